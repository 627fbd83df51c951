package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

func TestArchivedMonthsLeaveVerifyBalancesAndRepeatsWhole(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		archive := func(month time.Time) ([]string, error) { return closing.Archive(t.Context(), s.DB, "cli", month) }
		if s.DB.Dialect() == db.SQLite {
			require.ErrorContains(t, errorOf(archive(epoch)), "only PostgreSQL")
			return
		}
		create[fee.FeeRule](s, "/v1/fee-rules", raw(`{"kind":"transfer","tiers":[{"from":0,"rate_bp":100}]}`))
		buyer, seller, idle := s.funded("buyer", 10_000), s.funded("seller", 0), s.funded("idle", 700)
		january := moving(ledger.Transfer, buyer, seller, 1000)
		old := create[ledger.Transaction](s, transactions, january)
		for range 2 {
			s.clock.Advance(31 * day)
			s.move(ledger.Transfer, buyer, seller, 1000)
		}
		require.ErrorContains(t, errorOf(archive(epoch)), "last 3 whole months")
		s.clock.Advance(95 * day)
		require.ErrorContains(t, errorOf(archive(epoch)), "has been closed")
		s.run("close")

		for _, month := range []time.Time{epoch, epoch.AddDate(0, 1, 0)} {
			tables, err := archive(month)
			require.NoError(t, err)
			require.Equal(t, []string{month.Format("archived_entries_2006_01")}, tables)
			require.NoError(t, s.exec("DROP TABLE "+tables[0]))
			require.Empty(t, s.breaches())
		}
		tables, err := archive(epoch)
		require.NoError(t, err)
		require.Empty(t, tables)

		require.Equal(t, old.Number, decode[ledger.Transaction](s.post(transactions, january), http.StatusOK).Number)
		s.refund(old.Number, 500)
		s.move(ledger.Transfer, idle, seller, 100)
		s.has(buyer, 7500, 0)
		balanceAt := func(account, date string) response {
			return s.call(http.MethodGet, "/v1/accounts/"+account+"/balance?at="+date+"T00:00:00%2B08:00", nil)
		}
		require.EqualValues(t, 8000, decode[wallet.Balance](balanceAt(buyer, "2026-03-01"), http.StatusOK).Balance)
		require.EqualValues(t, 700, decode[wallet.Balance](balanceAt(idle, "2026-04-01"), http.StatusOK).Balance)
		statement := items[ledger.Entry](s, "/v1/accounts/"+buyer+"/entries?sort=oldest")
		require.Equal(t, []int64{4, 8000}, []int64{statement[0].Sequence, int64(statement[0].BalanceBefore)})
		require.True(t, get[closing.MonthlyClose](s, "/v1/monthly-closes/2026-03").Agrees)

		require.Equal(t, "archived", decode[api.Problem](balanceAt(buyer, "2026-02-20"), http.StatusUnprocessableEntity).Code)
		for _, path := range []string{
			"/v1/accounts/" + buyer + "/entries?month=2026-02", "/v1/monthly-closes/2026-02", "/v1/reports/journal?month=2026-01", "/v1/reports/statement?account=" + buyer,
		} {
			require.Equal(t, "archived", decode[api.Problem](s.call(http.MethodGet, path, nil), http.StatusUnprocessableEntity).Code, path)
		}
		s.clock.Advance(2 * day)
		s.run("close")
		require.Empty(t, s.breaches())

		require.NoError(t, s.exec(`UPDATE archived_balances SET balance = balance + 1`))
		require.NotEmpty(t, s.breaches())
		require.NoError(t, s.exec(`UPDATE archived_balances SET balance = balance - 1`))
	})
}

func TestArchivedDaysAreNotReconciledAgain(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		if db.DialectOf(location) == db.SQLite {
			t.Skip("only PostgreSQL archives")
		}
		lastDay := time.Date(2026, 1, 31, 11, 0, 0, 0, clock.Beijing)
		february := clock.StartOfDay(lastDay).Add(day)
		s := start(t, app.Options{Database: location, Sandbox: true, Clock: clock.Wall{Behind: time.Since(lastDay)}, NoTimetable: true})
		wallet := s.funded("buyer", 0)
		s.paid(wallet, channel.WeChat, 10_000)
		s.reconcileTomorrow()
		s.run("close")
		old := s.reconciliation("wechat", "2026-01-31")

		inJune := dbtest.Open(t, location, clock.NewManual(february.AddDate(0, 4, 0)))
		require.NoError(t, s.exec(`UPDATE reconciliations SET status = 'waiting', balances = '' WHERE number = '`+old.Number+`'`))
		require.ErrorContains(t, closing.CheckArchivable(t.Context(), inJune, lastDay), "wechat of 2026-01-31 is not finished")
		require.NoError(t, s.exec(`UPDATE reconciliations SET status = 'done'`))
		s.run("reconcile")
		require.NoError(t, errorOf(closing.Archive(t.Context(), inJune, "cli", lastDay)))

		s.refused("archived", reconciliations+"/"+old.Number+"/rerun", nil)
		s.refused("archived", "/v1/rule-trials", raw(`{"risk_rule":{"name":"a","action":"deny","expression":"true"},"since":"`+lastDay.Format(time.RFC3339)+`"}`))
		until := "/v1/accounts/" + wallet + "/entries?until=" + s.DB.Clock().Now().UTC().Format(time.RFC3339)
		require.Equal(t, "archived", decode[api.Problem](s.call(http.MethodGet, until, nil), http.StatusUnprocessableEntity).Code)
		require.NoError(t, s.exec(`UPDATE bills SET stale = 1 WHERE day = '`+old.Day+`'`))
		today := clock.Date(s.DB.Clock().Now())
		s.reconcileTomorrow()
		require.Equal(t, old.Balances, s.reconciliation("wechat", old.Day).Balances)
		require.NotEmpty(t, s.reconciliation("wechat", today).Balances)
	})
}
