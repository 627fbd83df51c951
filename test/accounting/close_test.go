package accounting_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const dailyCloses = "/v1/daily-closes/"

func closeDays(s *harness.Service) {
	s.T.Helper()
	s.ReconcileTomorrow()
	s.RunJob("close")
}

func trialLines(lines []closing.TrialLine) (all []string) {
	for _, l := range lines {
		all = append(all, fmt.Sprint(l.Name, " ", l.Opening, " ", l.Debit, " ", l.Credit, " ", l.Closing))
	}
	return all
}

func TestDailyCloseTiesEverythingAsOfMidnightAndIsSigned(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		closeDays(s)
		today := clock.Date(s.Sandbox.Now())
		m := s.OpenMarket(harness.WeChatPartner, s.AddLeader(harness.WeChatPartner))
		buyer := s.FundedAccount("buyer", 0)
		s.PaidPayment(buyer, channel.Alipay, 5000)
		s.Transact(ledger.Gift, "", s.OpenAccount("buyer", ledger.Points), 70)
		hold, placed := s.Hold(buyer, 300), m.Sell()
		harness.Create[harness.Identity](s, "/v1/commissions", order.AdjustmentRequest{
			Reference: "fine",
			Leader:    m.Helper.Number,
			Amount:    -400,
			Reason:    "罚款",
		})
		paidElsewhere(s, "wechat", "STRANGE0001", 1000)

		s.AdvanceTo(5 * time.Minute)
		require.Zero(t, s.RunJob("close"), "a commit may still be on its way")
		harness.Create[wallet.HoldStep](s, hold+"/release", harness.ReleaseRequest(100))
		harness.Create[harness.Identity](s, "/v1/debts/"+s.OpenDebts()[0].Number+"/repayments", debt.DebtStepRequest{
			Reference: "back",
			Amount:    400,
			Evidence:  "已还",
		})
		s.RefundOrder(placed, harness.OrderRefundRequest(5000))
		s.Advance(10 * time.Minute)
		require.Equal(t, 1, s.RunJob("close"))
		require.Zero(t, s.RunJob("close"))

		sealed := harness.Get[closing.DailyClose](s, dailyCloses+today)
		require.Equal(t, closing.Waiting, sealed.Status)
		require.True(t, sealed.Balanced)
		require.Equal(t, []closing.Tie{{Name: "wallets", Ledger: 5000, Records: 5000}, {Name: "holds", Ledger: 300, Records: 300},
			{Name: "leaders", Ledger: 8600, Records: 8600}, {Name: "escrow", Ledger: -9940, Records: -9940}}, sealed.Ties)
		require.Equal(t, closing.LeaderTotals{Commissions: 9000, Debts: 400}, sealed.Leaders)
		require.Subset(t,
			trialLines(sealed.TrialBalance),
			[]string{"customers:balance 0 0 5000 5000", "customers:points 0 0 70 70", "leaders 0 400 9000 8600", "commission_income 0 0 1400 1400"},
		)
		s.Refused("wrong_status", dailyCloses+today+"/sign", nil)

		s.ReconcileTomorrow()
		s.Refused("invalid_request", dailyCloses+today+"/sign", nil)
		signed := harness.Decode[closing.DailyClose](s.Post(dailyCloses+today+"/sign", api.Reason{Reason: "一笔待查"}), http.StatusOK)
		require.Equal(t, bill.Tally{Count: 1, Amount: 1000}, signed.Unresolved)
		require.Len(t, signed.Reconciliations, 3)
		require.Equal(t, sealed.SealedDay, signed.SealedDay)

		s.Correct(s.DiscrepancyOf("STRANGE0001"), harness.CorrectionRequest(correction.Book, ""))
		tomorrow := clock.Date(s.Sandbox.Now())
		closeDays(s)
		require.Equal(t, signed, harness.Get[closing.DailyClose](s, dailyCloses+today))
		next := harness.Get[closing.DailyClose](s, dailyCloses+tomorrow)
		require.Equal(t, []string{sealed.Hash, closing.Ready}, []string{next.Previous, next.Status})
		require.Contains(t, trialLines(next.TrialBalance), "suspense 0 0 1000 1000")
		require.True(t, next.Balanced)
	})
}

func TestCloseShowsRecordsThatDisagreeWithTheLedger(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		s := harness.Start(t, app.Options{Database: location, Clock: clock.NewManual(harness.Epoch), NoTimetable: true})
		s.FundedAccount("buyer", 100)
		require.NoError(t, s.Exec(`UPDATE accounts SET available = 101 WHERE owner = 'buyer'`))
		s.Clock.Advance(harness.Day)
		s.RunJob("close")
		statement := harness.Get[closing.DailyClose](s, dailyCloses+clock.Date(harness.Epoch))
		require.False(t, statement.Balanced)
		require.Equal(t, closing.Tie{Name: "wallets", Ledger: 100, Records: 101}, statement.Ties[0])
	})
}

func TestVerifyNamesTheDayThatWasTamperedWith(t *testing.T) {
	const second = ` WHERE created_at = (SELECT created_at FROM transactions WHERE amount = 2)`
	for want, statements := range map[string][]string{
		"day 2026-01-06: an entry or a transaction was altered": {"UPDATE transactions SET remark = 'x'" + second},
		"day 2026-01-06: an entry or a transaction was alt":     {"UPDATE entries SET kind = 'gift'" + second},
		"day 2026-01-06: an entry or a transaction":             {"DELETE FROM entries" + second, "DELETE FROM transactions" + second},
		"day 2026-01-06: its statement was altered":             {"UPDATE closes SET figures = REPLACE(figures, '2', '3') WHERE day = '2026-01-06'"},
		"day 2026-01-07: the close before it was removed":       {"DELETE FROM closes WHERE day = '2026-01-06'"},
		"day 2026-01-05: its roll-up does not agree":            {"UPDATE daily_entries SET credit = 5 WHERE credit = 1"},
		"day 2026-01-07: its roll-up does not agree":            {"UPDATE daily_transactions SET fee = 1 WHERE amount = 3"},
	} {
		t.Run(want, func(t *testing.T) {
			harness.EachDatabase(t, func(t *testing.T, location string) {
				s := harness.Start(t, app.Options{Database: location, Clock: clock.NewManual(harness.Epoch), NoTimetable: true})
				for amount := range money.Fen(3) {
					s.FundedAccount(fmt.Sprint("buyer", amount), amount+1)
					s.Clock.Advance(harness.Day)
				}
				require.Equal(t, 3, s.RunJob("close"))
				require.Empty(t, s.Breaches())
				for _, table := range []string{"transactions", "entries", "closes"} {
					unguard := fmt.Sprintf("DROP TRIGGER %[1]s_no_update; DROP TRIGGER %[1]s_no_delete", table)
					if s.DB.Dialect() == db.Postgres {
						unguard = "DROP TRIGGER append_only ON " + table
					}
					require.NoError(t, s.Exec(unguard))
				}
				for _, statement := range statements {
					require.NoError(t, s.Exec(statement))
				}
				finding, err := closing.Verify(t.Context(), s.DB)
				require.NoError(t, err)
				require.Len(t, finding.Breaches, 1)
				require.Contains(t, finding.Breaches[0], want)
				require.Contains(t, strings.Join(s.Breaches(), "\n"), want)
			})
		})
	}
}

func TestMonthlyCloseExportNamesLeaders(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		requireImports(s, importer.Leaders, "reference,name", "big,果园")
		requireImports(s, importer.Debts, debtTitles, "d1,big,platform,2")
		s.Clock.Advance(harness.Day)
		s.RunJob("close")
		names := map[string]string{}
		for _, row := range reportTable(s, "/v1/reports/monthly-close?month=2026-01") {
			names[row["leader"]] = row["leader name"]
		}
		require.Equal(t, map[string]string{"": "", leaderByReference(s, "big").Number: "果园"}, names)
	})
}
