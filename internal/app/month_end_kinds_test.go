package app_test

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
)

// toNextMonth moves the clock to 11:00 on the first of the next month, and returns that month.
func (s *service) toNextMonth() string {
	now := s.DB.Clock().Now()
	start := clock.StartOfMonth(now).AddDate(0, 1, 0)
	if wait := start.Add(11 * time.Hour).Sub(now); s.clock != nil {
		s.clock.Advance(wait)
	} else {
		s.advance(wait)
	}
	return start.Format("2006-01")
}

// playRareKinds causes the kinds of entry that playMonths does not.
func playRareKinds(m *market) {
	m.imports(importer.Balances, balanceTitles+",frozen", "old,balance,50,5", "old,bonus,3,", "old,points,300,")
	m.imports(importer.Debts, debtTitles, "d1,small,platform,3")
	owed := "/v1/debts/" + m.openDebts()[0].Number
	create[identity](m.service, owed+"/repayments", debt.DebtStepRequest{Reference: "a", Amount: 200, Evidence: "转账"})
	create[identity](m.service, owed+"/write-offs", debt.DebtStepRequest{Reference: "b", Amount: 100, Evidence: "零头"})
	m.refundOrder(m.importOrder("OTHER0001", 0, true), returning(5000))

	p := m.promoting()
	m.pushRows(m.orderRow("1", network.Settled, 2000), m.orderRow("2", network.Settled, 1000))
	m.pushRows(m.orderRow("1", network.Void, 0))
	jd := m.orderRow("3", network.Settled, 1000)
	m.pushUpdates(rebate.Updates{Network: network.JD, Orders: []network.OrderRow{jd}})
	create[identity](m.service, networkPayouts, payingOut(network.JD, clock.Date(m.Sandbox.Now())[:7], 900))
	m.move(ledger.Transfer, p.Account, m.accountOf("old", ledger.Balance).Number, 100)

	buyer := m.funded("payer", 0)
	create[identity](m.service, "/v1/fee-rules", raw(`{"kind":"consume",`+onePercent+`}`))
	recharge := m.move(ledger.Recharge, "", buyer, 10000)
	create[identity](m.service, transactions, giving(m.open("payer", ledger.Bonus), 2000, recharge.Number))
	m.refund(recharge.Number, 1000)
	create[identity](m.service, reversalsOf(m.move(ledger.Consume, buyer, p.Account, 3000).Number), reversing())
	create[identity](m.service, "/v1/commissions", order.AdjustmentRequest{Reference: "bonus", Leader: m.helper.Number, Amount: 400, Reason: "活动补贴"})

	late := m.startPayment(buyer, channel.WeChat, 500)
	m.sweepAfter(31 * time.Minute)
	m.pay(late, sandbox.Paying{Late: true})
	m.paid(buyer, channel.WeChat, 10000)
	m.paidElsewhere("wechat", "STRANGE0001", 1700)
	m.reconcileTomorrow()
	m.correct(m.discrepancyOf("STRANGE0001"), correcting(correction.Book, buyer))
}

func TestImportsRebatesAndCorrectionsReachTheAccountant(t *testing.T) {
	eachImportedMarket(t, []mode{direct}, func(t *testing.T, m *market) {
		month := m.toNextMonth()
		playRareKinds(m)
		m.toNextMonth()
		m.closeDays()
		statement := get[closing.MonthlyClose](m.service, "/v1/monthly-closes/"+month)
		require.True(t, statement.Agrees)

		summaries := map[string]bool{}
		for _, row := range m.table("/v1/reports/vouchers?by=month&month=" + month) {
			summaries[strings.TrimSuffix(strings.TrimPrefix(row["摘要"], month+" "), "汇总")] = true
		}
		require.ElementsMatch(t, strings.Fields(`期初余额 欠款归还 欠款核销 订单退款 渠道手续费 供货方垫付退款 联盟佣金 返利 返利扣回 联盟结算 转账
			充值 赠送 退款 收回赠送 消费 平台手续费 冲正 佣金调整 待处理收款 渠道账单入账 差异调账`), slices.Collect(maps.Keys(summaries)))
		vouchersBalance(t, m, statement)

		journal := m.journal("?month=" + month)
		for _, row := range m.table("/v1/reports/journal?month=" + month) {
			require.Contains(t, journal, "("+row["number"]+") ")
		}
		hledgerAgrees(t, journal, statement)
	})
}

func TestMonthAgreesWhenLeadersBalancesCancelOut(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.imports(importer.Leaders, "reference,name", "big,果园", "small,小王")
		s.imports(importer.Debts, debtTitles, "d1,small,big,2")
		quiet := s.toNextMonth()
		s.toNextMonth()
		s.run("close")
		statement := get[closing.MonthlyClose](s, "/v1/monthly-closes/"+quiet)
		require.Len(t, statement.Accounts, 2)
		require.True(t, statement.Agrees)
	})
}

func TestVouchersCoverWholePeriodsAndKeepTheirNumbers(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.funded("a", 100)
		s.clock.Advance(day)
		s.funded("b", 200)
		s.toNextMonth()
		s.funded("c", 400)
		s.clock.Advance(day)
		s.run("close")
		vouchers := func(query string) (all []string) {
			for _, row := range s.table("/v1/reports/vouchers?" + query) {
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
			answer := s.call(http.MethodGet, "/v1/reports/vouchers?"+query, nil)
			require.Equal(t, "by", decode[api.Problem](answer, http.StatusUnprocessableEntity).Field, query)
		}
	})
}

func TestPromotersIncomeCountsWhenItWasBooked(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		s.addPromoter("8")
		s.pushRows(s.orderRow("1", network.Settled, 2000), s.orderRow("2", network.Settled, 1000), s.orderRow("3", network.Paid, 5000))
		s.toNextMonth()
		create[identity](s, networkPayouts, payingOut(network.Taobao, "2026-01", 2700))
		s.move(ledger.Transfer, p.Account, s.funded("friend", 0), 1800)
		s.pushRows(s.orderRow("1", network.Void, 0)) // all but 90 becomes a debt
		s.toNextMonth()
		s.toNextMonth()
		s.pushRows(s.orderRow("3", network.Settled, 5000))

		income := func(s *service, query string) (all []string) {
			for _, row := range s.table("/v1/reports/promoter-earnings?" + query) {
				all = append(all, strings.Join([]string{row["period"], row["reference"], row["gross"], row["refunded"], row["net"]}, " "))
			}
			return all
		}
		require.Equal(t, []string{"2026-01 user-7 18.90 0.00 18.90", "2026-02 user-7 0.00 12.60 -12.60", "2026-04 user-7 31.50 0.00 31.50"}, income(s, "by=month"))
		require.Equal(t, []string{"2026Q1 user-7 18.90 12.60 6.30", "2026Q2 user-7 31.50 0.00 31.50"}, income(s, "by=quarter"))
		require.Equal(t, []string{"2026-02 user-7 0.00 12.60 -12.60"}, income(s, "by=month&month=2026-02"))
		require.Equal(t, s.promoterEarnings(p).Settled, sumOf(t, s.table("/v1/reports/promoter-earnings"), "net"))
		require.Empty(t, income(s.as("mall"), ""))
	})
}
