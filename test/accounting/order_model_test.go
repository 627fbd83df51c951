package accounting_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// voucherLinesOf returns the lines of a day's voucher with a summary, as "subject debit credit".
func voucherLinesOf(s *harness.Service, day, summary string) (lines []string) {
	s.T.Helper()
	for _, row := range reportTable(s, "/v1/reports/vouchers?day="+day) {
		if row["摘要"] == day+" "+summary+"汇总" {
			lines = append(lines, fmt.Sprint(row["科目名称"], " ", row["借方金额"], "/", row["贷方金额"]))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestOrderThatAWalletAndAChannelPaidIsCountedOnce(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		today := s.AdvanceTo(11 * time.Hour)
		s.AddRule("commission", `{"inviter_bp": 1000, "max_subsidy": 2000}`)
		inviter := s.AddLeader(harness.WeChatPartner)
		helper := harness.Create[leader.Leader](s, "/v1/leaders", leader.LeaderRequest{Reference: "helper", Name: "小王", Inviter: inviter.Number})
		m := s.OpenMarket(harness.WeChatPartner, helper)
		wallet := s.FundedAccount("buyer", 100_00)
		place := func() order.Order {
			request := m.OrderRequest(1)
			request.Discount = &split.Discount{Amount: 20_00, FundedBy: split.Platform}
			request.Account, request.AccountAmount = wallet, 30_00
			return harness.Create[order.Order](s, "/v1/orders", request)
		}
		o, cancelled := place(), place()
		require.Equal(t, split.Parts{Supplier: 80_00, Helper: 10_00, Inviter: 1_00, Platform: -11_00}, o.Parts)
		s.PostOK("/v1/orders/"+cancelled.Number+"/cancel", nil)
		request := m.PaymentRequestFor(o)
		request.Amount = o.Due
		s.Pay(harness.Create[payment.Payment](s, "/v1/payments", request).Number, sandbox.Paying{})
		s.RefundOrder(o, harness.OrderRefundRequest(40_00))

		// This one is still unpaid at midnight.
		s.Advance(clock.StartOfDay(s.Sandbox.Now()).Add(harness.Day - 5*time.Minute).Sub(s.Sandbox.Now()))
		place()
		closeDays(s)

		statement := harness.Get[closing.DailyClose](s, dailyCloses+today)
		require.True(t, statement.Balanced, "%+v", statement.Ties)
		require.Equal(t, money.Fen(30_00), statement.Held)
		require.Equal(t, money.Fen(45_50), statement.Leaders.Commissions)
		require.Contains(t, trialLines(statement.TrialBalance), "marketing 0 1100 550 -550")
		require.Empty(t, s.AllDiscrepancies(nil))

		// Wallets and leaders have one subject: the wallet is the debit of the order, and the credit of its refund.
		require.Equal(t, []string{"其他应付款 /91.00", "其他应付款 30.00/", "其他货币资金 50.00/", "销售费用 11.00/"}, voucherLinesOf(s, today, "团购订单"))
		require.Equal(t, []string{"其他应付款 /15.00", "其他应付款 45.50/", "其他货币资金 /25.00", "销售费用 /5.50"}, voucherLinesOf(s, today, "订单退款"))
		for number, want := range map[string]string{m.Supplier.Number: "80.00 40.00", helper.Number: "10.00 5.00", inviter.Number: "1.00 0.50"} {
			earned := reportTable(s, "/v1/reports/earnings?leader="+number)[0]
			require.Equal(t, want, earned["gross"]+" "+earned["refunded"])
		}

		aboutTheWallet := func(name string) (all []string) {
			for _, item := range timelineOf(s, name) {
				if strings.HasPrefix(item.Event, "hold.") || strings.HasPrefix(item.Event, "transaction.") {
					all = append(all, fmt.Sprint(item.Event, " ", item.Amount))
				}
			}
			return all
		}
		require.ElementsMatch(t, []string{
			"hold.created 3000", "hold.capture 3000", "transaction.order 3000", "transaction.order 5000",
			"transaction.order_refund 2500", "transaction.order_refund 1500",
		}, aboutTheWallet(o.Number))
		require.Equal(t, []string{"hold.created 3000", "hold.release 3000"}, aboutTheWallet(cancelled.Number))
		all := timelineOf(s, o.Number)
		for _, item := range all {
			if strings.HasPrefix(item.Event, "hold.") || strings.HasPrefix(item.Event, "transaction.") || strings.HasPrefix(item.Detail.String(), "inviter") {
				require.Equal(t, all, timelineOf(s, item.Number), "from %s", item.Event)
			}
		}
	})
}
