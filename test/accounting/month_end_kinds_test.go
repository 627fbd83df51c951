package accounting_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// toNextMonth moves the clock to 11:00 on the first of the next month, and returns that month.
func toNextMonth(s *harness.Service) string {
	now := s.DB.Clock().Now()
	start := clock.StartOfMonth(now).AddDate(0, 1, 0)
	if wait := start.Add(11 * time.Hour).Sub(now); s.Clock != nil {
		s.Clock.Advance(wait)
	} else {
		s.Advance(wait)
	}
	return start.Format("2006-01")
}

// playRareKinds causes the kinds of entry that playMonths does not.
func playRareKinds(m *harness.Market) {
	requireImports(m.Service, importer.Balances, balanceTitles+",frozen", "old,balance,50,5", "old,bonus,3,", "old,points,300,")
	requireImports(m.Service, importer.Debts, debtTitles, "d1,small,platform,3")
	owed := "/v1/debts/" + m.OpenDebts()[0].Number
	harness.Create[harness.Identity](m.Service, owed+"/repayments", debt.DebtStepRequest{Reference: "a", Amount: 200, Evidence: "转账"})
	harness.Create[harness.Identity](m.Service, owed+"/write-offs", debt.DebtStepRequest{Reference: "b", Amount: 100, Evidence: "零头"})
	m.RefundOrder(importOrder(m, "OTHER0001", 0, true), harness.OrderRefundRequest(5000))

	p := m.SetUpPromoter()
	m.PushRows(m.OrderRow("1", network.Settled, 2000), m.OrderRow("2", network.Settled, 1000))
	m.PushRows(m.OrderRow("1", network.Void, 0))
	jd := m.OrderRow("3", network.Settled, 1000)
	m.PushUpdates(rebate.Updates{Network: network.JD, Orders: []network.OrderRow{jd}})
	harness.Create[harness.Identity](m.Service, "/v1/network-payouts", harness.NetworkPayoutRequest(network.JD, clock.Date(m.Sandbox.Now())[:7], 900))
	m.Transact(ledger.Transfer, p.Account, accountOf(m.Service, "old", ledger.Balance).Number, 100)

	buyer := m.FundedAccount("payer", 0)
	harness.Create[harness.Identity](m.Service, "/v1/fee-rules", harness.Raw(`{"kind":"consume",`+harness.OnePercent+`}`))
	recharge := m.Transact(ledger.Recharge, "", buyer, 10000)
	harness.Create[harness.Identity](m.Service, "/v1/transactions", harness.GiftRequest(m.OpenAccount("payer", ledger.Bonus), 2000, recharge.Number))
	m.RefundTransaction(recharge.Number, 1000)
	harness.Create[harness.Identity](
		m.Service,
		harness.ReversalsPath(m.Transact(ledger.Consume, buyer, p.Account, 3000).Number),
		harness.ReversalRequest(),
	)
	harness.Create[harness.Identity](m.Service, "/v1/commissions", order.AdjustmentRequest{
		Reference: "bonus",
		Leader:    m.Helper.Number,
		Amount:    400,
		Reason:    "活动补贴",
	})

	late := m.StartPayment(buyer, channel.WeChat, 500)
	m.QueryPendingAfter(31 * time.Minute)
	m.Pay(late, sandbox.Paying{Late: true})
	m.PaidPayment(buyer, channel.WeChat, 10000)
	paidElsewhere(m.Service, "wechat", "STRANGE0001", 1700)
	m.ReconcileTomorrow()
	m.Correct(m.DiscrepancyOf("STRANGE0001"), harness.CorrectionRequest(correction.Book, buyer))
}

func TestImportsRebatesAndCorrectionsReachTheAccountant(t *testing.T) {
	eachImportedMarket(t, []harness.PayMode{harness.WeChatDirect}, func(t *testing.T, m *harness.Market) {
		month := toNextMonth(m.Service)
		playRareKinds(m)
		toNextMonth(m.Service)
		closeDays(m.Service)
		statement := harness.Get[closing.MonthlyClose](m.Service, "/v1/monthly-closes/"+month)
		require.True(t, statement.Agrees)

		summaries := map[string]bool{}
		for _, row := range reportTable(m.Service, "/v1/reports/vouchers?by=month&month="+month) {
			summaries[strings.TrimSuffix(strings.TrimPrefix(row["摘要"], month+" "), "汇总")] = true
		}
		require.ElementsMatch(t, strings.Fields(`期初余额 欠款归还 欠款核销 订单退款 渠道手续费 供货方垫付退款 联盟佣金 返利 返利扣回 联盟结算 转账
			充值 赠送 退款 收回赠送 消费 平台手续费 冲正 佣金调整 待处理收款 渠道账单入账 差异调账`), slices.Collect(maps.Keys(summaries)))
		vouchersBalance(t, m, statement)

		journal := hledgerJournal(m.Service, "?month="+month)
		for _, row := range reportTable(m.Service, "/v1/reports/journal?month="+month) {
			require.Contains(t, journal, "("+row["number"]+") ")
		}
		hledgerAgrees(t, journal, statement)
	})
}

func TestMonthAgreesWhenLeadersBalancesCancelOut(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		requireImports(s, importer.Leaders, "reference,name", "big,果园", "small,小王")
		requireImports(s, importer.Debts, debtTitles, "d1,small,big,2")
		quiet := toNextMonth(s)
		toNextMonth(s)
		s.RunJob("close")
		statement := harness.Get[closing.MonthlyClose](s, "/v1/monthly-closes/"+quiet)
		require.Len(t, statement.Accounts, 2)
		require.True(t, statement.Agrees)
	})
}

func TestVouchersCoverWholePeriodsAndKeepTheirNumbers(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.FundedAccount("a", 100)
		s.Clock.Advance(harness.Day)
		s.FundedAccount("b", 200)
		toNextMonth(s)
		s.FundedAccount("c", 400)
		s.Clock.Advance(harness.Day)
		s.RunJob("close")
		vouchers := func(query string) (all []string) {
			for _, row := range reportTable(s, "/v1/reports/vouchers?"+query) {
				if row["借方金额"] != "" {
					all = append(all, row["日期"]+" "+row["凭证号"]+" "+row["借方金额"])
				}
			}
			return all
		}
		require.Equal(t, []string{"2026-01-05 1 1.00", "2026-01-06 2 2.00", "2026-02-01 1 4.00"}, vouchers("by=day"))
		require.Equal(t, []string{"2026-01-06 2 2.00"}, vouchers("day=2026-01-06"))
		require.Equal(t, []string{"2026-01-31 1 3.00"}, vouchers("by=month"), "February is not over")
		for _, query := range []string{"by=month&day=2026-01-06", "by=month&since=2026-01-06T00:00:00%2B08:00", "by=quarter"} {
			answer := s.Call(http.MethodGet, "/v1/reports/vouchers?"+query, nil)
			require.Equal(t, "by", harness.Decode[api.Problem](answer, http.StatusUnprocessableEntity).Field, query)
		}
	})
}

func TestPromotersIncomeCountsWhenItWasBooked(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		s.AddPromoter("8")
		s.PushRows(s.OrderRow("1", network.Settled, 2000), s.OrderRow("2", network.Settled, 1000), s.OrderRow("3", network.Paid, 5000))
		toNextMonth(s)
		harness.Create[harness.Identity](s, "/v1/network-payouts", harness.NetworkPayoutRequest(network.Taobao, "2026-01", 2700))
		s.Transact(ledger.Transfer, p.Account, s.FundedAccount("friend", 0), 1800)
		s.PushRows(s.OrderRow("1", network.Void, 0)) // all but 90 becomes a debt
		toNextMonth(s)
		toNextMonth(s)
		s.PushRows(s.OrderRow("3", network.Settled, 5000))

		income := func(s *harness.Service, query string) (all []string) {
			for _, row := range reportTable(s, "/v1/reports/promoter-earnings?"+query) {
				all = append(all, strings.Join([]string{row["period"], row["reference"], row["gross"], row["refunded"], row["net"]}, " "))
			}
			return all
		}
		require.Equal(t,
			[]string{"2026-01 user-7 18.90 0.00 18.90", "2026-02 user-7 0.00 12.60 -12.60", "2026-04 user-7 31.50 0.00 31.50"},
			income(s, "by=month"),
		)
		require.Equal(t, []string{"2026Q1 user-7 18.90 12.60 6.30", "2026Q2 user-7 31.50 0.00 31.50"}, income(s, "by=quarter"))
		require.Equal(t, []string{"2026-02 user-7 0.00 12.60 -12.60"}, income(s, "by=month&month=2026-02"))
		require.Equal(t, s.PromoterEarnings(p).Settled, sumOf(t, reportTable(s, "/v1/reports/promoter-earnings"), "net"))
		require.Empty(t, income(s.As("mall"), ""))
	})
}
