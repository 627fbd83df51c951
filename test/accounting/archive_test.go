package accounting_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestArchivedMonthsLeaveVerifyBalancesAndRepeatsWhole(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		archive := func(month time.Time) ([]string, error) { return closing.Archive(t.Context(), s.DB, "cli", month) }
		if s.DB.Dialect() == db.SQLite {
			require.ErrorContains(t, harness.ErrorOf(archive(harness.Epoch)), "only PostgreSQL")
			return
		}
		harness.Create[fee.FeeRule](s, "/v1/fee-rules", harness.Raw(`{"kind":"transfer","tiers":[{"from":0,"rate_bp":100}]}`))
		buyer := s.FundedAccount("buyer", 10_000)
		seller := s.FundedAccount("seller", 0)
		idle := s.FundedAccount("idle", 700)
		january := harness.TransactionRequest(ledger.Transfer, buyer, seller, 1000)
		old := harness.Create[ledger.Transaction](s, "/v1/transactions", january)
		for range 2 {
			s.Clock.Advance(31 * harness.Day)
			s.Transact(ledger.Transfer, buyer, seller, 1000)
		}
		require.ErrorContains(t, harness.ErrorOf(archive(harness.Epoch)), "last 3 whole months")
		s.Clock.Advance(95 * harness.Day)
		require.ErrorContains(t, harness.ErrorOf(archive(harness.Epoch)), "has been closed")
		s.RunJob("close")

		for _, month := range []time.Time{harness.Epoch, harness.Epoch.AddDate(0, 1, 0)} {
			tables, err := archive(month)
			require.NoError(t, err)
			require.Equal(t, []string{month.Format("archived_entries_2006_01")}, tables)
			require.NoError(t, s.Exec("DROP TABLE "+tables[0]))
			require.Empty(t, s.Breaches())
		}
		tables, err := archive(harness.Epoch)
		require.NoError(t, err)
		require.Empty(t, tables)

		require.Equal(t, old.Number, harness.Decode[ledger.Transaction](s.Post("/v1/transactions", january), http.StatusOK).Number)
		s.RefundTransaction(old.Number, 500)
		s.Transact(ledger.Transfer, idle, seller, 100)
		s.RequireBalance(buyer, 7500, 0)
		balanceAt := func(account, date string) harness.Response {
			return s.Call(http.MethodGet, "/v1/accounts/"+account+"/balance?at="+date+"T00:00:00%2B08:00", nil)
		}
		require.EqualValues(t, 8000, harness.Decode[wallet.Balance](balanceAt(buyer, "2026-03-01"), http.StatusOK).Balance)
		require.EqualValues(t, 700, harness.Decode[wallet.Balance](balanceAt(idle, "2026-04-01"), http.StatusOK).Balance)
		statement := harness.Items[ledger.Entry](s, "/v1/accounts/"+buyer+"/entries?sort=oldest")
		require.Equal(t, []int64{4, 8000}, []int64{statement[0].Sequence, int64(statement[0].BalanceBefore)})
		require.True(t, harness.Get[closing.MonthlyClose](s, "/v1/monthly-closes/2026-03").Agrees)

		require.Equal(t, "archived", harness.Decode[api.Problem](balanceAt(buyer, "2026-02-20"), http.StatusUnprocessableEntity).Code)
		for _, path := range []string{
			"/v1/accounts/" + buyer + "/entries?month=2026-02", "/v1/monthly-closes/2026-02", "/v1/reports/journal?month=2026-01", "/v1/reports/statement?account=" + buyer,
		} {
			require.Equal(t, "archived", harness.Decode[api.Problem](s.Call(http.MethodGet, path, nil), http.StatusUnprocessableEntity).Code, path)
		}
		s.Clock.Advance(2 * harness.Day)
		s.RunJob("close")
		require.Empty(t, s.Breaches())

		require.NoError(t, s.Exec(`UPDATE archived_balances SET balance = balance + 1`))
		require.NotEmpty(t, s.Breaches())
		require.NoError(t, s.Exec(`UPDATE archived_balances SET balance = balance - 1`))
	})
}

func TestArchivedDaysAreNotReconciledAgain(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		if db.DialectOf(location) == db.SQLite {
			t.Skip("only PostgreSQL archives")
		}
		lastDay := time.Date(2026, 1, 31, 11, 0, 0, 0, clock.Beijing)
		february := clock.StartOfDay(lastDay).Add(harness.Day)
		s := harness.Start(t, app.Options{Database: location, Sandbox: true, Clock: clock.Wall{Behind: time.Since(lastDay)}, NoTimetable: true})
		wallet := s.FundedAccount("buyer", 0)
		s.PaidPayment(wallet, channel.WeChat, 10_000)
		s.ReconcileTomorrow()
		s.RunJob("close")
		old := reconciliationOf(s, "wechat", "2026-01-31")

		inJune := dbtest.Open(t, location, clock.NewManual(february.AddDate(0, 4, 0)))
		require.NoError(t, s.Exec(`UPDATE reconciliations SET status = 'waiting', balances = '' WHERE number = '`+old.Number+`'`))
		require.ErrorContains(t, closing.CheckArchivable(t.Context(), inJune, lastDay), "wechat of 2026-01-31 is not finished")
		require.NoError(t, s.Exec(`UPDATE reconciliations SET status = 'done'`))
		s.RunJob("reconcile")
		require.NoError(t, harness.ErrorOf(closing.Archive(t.Context(), inJune, "cli", lastDay)))

		s.Refused("archived", "/v1/reconciliations/"+old.Number+"/rerun", nil)
		s.Refused(
			"archived",
			"/v1/rule-trials",
			harness.Raw(`{"risk_rule":{"name":"a","action":"deny","expression":"true"},"since":"`+lastDay.Format(time.RFC3339)+`"}`),
		)
		until := "/v1/accounts/" + wallet + "/entries?until=" + s.DB.Clock().Now().UTC().Format(time.RFC3339)
		require.Equal(t, "archived", harness.Decode[api.Problem](s.Call(http.MethodGet, until, nil), http.StatusUnprocessableEntity).Code)
		require.NoError(t, s.Exec(`UPDATE bills SET stale = 1 WHERE day = '`+old.Day+`'`))
		today := clock.Date(s.DB.Clock().Now())
		s.ReconcileTomorrow()
		require.Equal(t, old.Balances, reconciliationOf(s, "wechat", old.Day).Balances)
		require.NotEmpty(t, reconciliationOf(s, "wechat", today).Balances)
	})
}
