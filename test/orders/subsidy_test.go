package orders_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// refundAndFollow also lets the payout take the steps that come after a refund.
func refundAndFollow(m *harness.Market, o order.Order, request order.OrderRefundRequest) {
	m.T.Helper()
	request.Reference = harness.NewReference()
	m.RefundOrder(o, request)
	m.RunJob("payout")
}

func paymentOf(m *harness.Market, o order.Order) payment.Payment {
	return harness.Items[payment.Payment](m.Service, "/v1/payments?order="+o.Number)[0]
}

// subsidiesOf returns an order's subsidies and their returns as ShareOrders does.
func subsidiesOf(m *harness.Market, o order.Order) (all []string) {
	described := m.ShareOrders(o)
	for i, sent := range m.GetPayout(o).ShareOrders {
		if sent.Kind.AboutSubsidy() {
			all = append(all, described[i])
		}
	}
	return all
}

func TestASubsidyFollowsItsOrdersRefunds(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		m := s.OpenSubsidisedMarket()
		s.ChangeSandboxRules(func(r *sandbox.Rules) {
			r.WechatCapWithoutSubsidy = true
			r.ShareCapBase = sandbox.CapLessRefunds
			r.WechatRefusesUnknownFields = true
		})
		half := order.OrderRefundRequest{Amount: 4250}
		rest := order.OrderRefundRequest{Remainder: true}

		// Refunds before the subsidy make it smaller, if only by the fee that comes back.
		whole, halved, lessFee, refunded := m.SellSubsidised(), m.SellSubsidised(), m.SellSubsidised(), m.SellSubsidised()
		require.EqualValues(t, 551, paymentOf(m, whole).Subsidy)
		refundAndFollow(m, halved, half)
		refundAndFollow(m, lessFee, order.OrderRefundRequest{Amount: 1000, BorneBy: split.Supplier})
		refundAndFollow(m, refunded, rest)
		require.Zero(t, m.SubsidiesPaid())
		m.SettleAndPayOut(whole, halved, lessFee)
		require.Equal(t, []string{"subsidy platform 551 succeeded", "share helper 1000 succeeded", "release supplier 8000 succeeded"}, m.ShareOrders(whole))
		require.Equal(t, []string{"subsidy platform 275 succeeded"}, subsidiesOf(m, halved))
		require.Equal(t, []string{"subsidy platform 545 succeeded"}, subsidiesOf(m, lessFee))
		require.Empty(t, m.ShareOrders(refunded))
		require.Equal(t, harness.Parts(19000, 2500, 0), m.RequireBooksMatchChannel())

		// After the release, the supplier gives it back.
		refundAndFollow(m, whole, half)
		refundAndFollow(m, whole, rest)
		require.Equal(t, []string{
			"subsidy platform 551 succeeded", "subsidy_return platform 276 succeeded", "subsidy_return platform 275 succeeded",
		}, subsidiesOf(m, whole))
		require.Equal(t, harness.Parts(11000, 1500, 0), m.RequireBooksMatchChannel())

		// Until then it comes out of what is held.
		held := m.SellSubsidised()
		m.PostOK("/v1/leaders/"+m.Supplier.Number+"/dispute", harness.Raw(`{"reason":"投诉"}`))
		m.SettleAndPayOut(held)
		refundAndFollow(m, held, half)
		atChannel, err := m.Sandbox.Payment(t.Context(), paymentOf(m, held).Number)
		require.NoError(t, err)
		require.Len(t, atChannel.Subsidies, 2)
		require.EqualValues(t, 276, atChannel.Subsidies[1].FromFrozen)
		require.Equal(t, atChannel.Frozen, m.GetPayout(held).Held)
		m.PostOK("/v1/leaders/"+m.Supplier.Number+"/end-dispute", nil)
		m.SettleAndPayOut()
		require.Equal(t, harness.Parts(15000, 2000, 0), m.RequireBooksMatchChannel())

		require.EqualValues(t, 275+545+275, m.SubsidiesPaid())
		require.Empty(t, m.DebtsByRole())
		m.ReconcileTomorrow()
		require.Empty(t, m.AllDiscrepancies(nil))
	})
}

func TestASubsidyThatARefundMakesNeedlessIsCancelled(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		m := s.OpenSubsidisedMarket()
		request := m.OrderRequest(1)
		request.Discounts = []split.Discount{{Amount: 950, FundedBy: split.Platform}} // which leaves 50 for a fee of 54
		o := m.PayByChannel(harness.Create[order.Order](s, "/v1/orders", request))
		require.EqualValues(t, 4, paymentOf(m, o).Subsidy)
		refundAndFollow(m, o, order.OrderRefundRequest{Amount: 1000, BorneBy: split.Supplier})
		m.InjectFault(sandbox.OpSubsidy, sandbox.ExecuteThenDrop)
		m.SettleAndPayOut(o)
		payOutAfter(m, 5*time.Minute)
		require.Equal(t, []string{"subsidy platform 0 succeeded"}, subsidiesOf(m, o))
		require.Equal(t, harness.Parts(7000, 1000, 2), m.RequireBooksMatchChannel())
		require.Zero(t, m.SubsidiesPaid())
		m.ReconcileTomorrow()
		require.Empty(t, m.AllDiscrepancies(nil))
	})
}

func TestASubsidyWaitsAndNoBuyerWaitsForIt(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		m := s.OpenSubsidisedMarket()
		platform := s.Sandbox.Credentials().WeChatPlatform.MerchantID
		_, err := s.Sandbox.Withdraw(t.Context(), platform, sandbox.OperationPurse, sandbox.OpeningBalance-100)
		require.NoError(t, err)

		// The operation account is short.
		short := m.SellSubsidised()
		m.SettleAndPayOut(short)
		payOutAfter(m, 2*time.Hour)
		require.Equal(t, []string{"subsidy platform 551 processing"}, m.ShareOrders(short))
		require.Contains(t, m.GetPayout(short).ShareOrders[0].Reason.String(), "NOT_ENOUGH")
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, m.AlertKinds(short.Number))
		refundAndFollow(m, short, order.OrderRefundRequest{Amount: 4250})
		_, err = s.Sandbox.TopUp(t.Context(), platform, sandbox.OperationPurse, 900)
		require.NoError(t, err)
		payOutAfter(m, 2*time.Hour)
		require.Equal(t, []string{"subsidy platform 551 cancelled", "subsidy platform 275 succeeded"}, subsidiesOf(m, short))
		require.Equal(t, harness.Parts(4000, 500, 0), m.RequireBooksMatchChannel())

		// A mini-program's payment is frozen, and one send has met silence.
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatSettlesOnReceipt = true })
		frozen := m.SellSubsidised()
		m.InjectFault(sandbox.OpSubsidy, sandbox.Drop)
		m.SettleAndPayOut(frozen)
		payOutAfter(m, 2*time.Hour)
		m.Advance(2 * time.Minute)
		refundAndFollow(m, frozen, order.OrderRefundRequest{Amount: 4250})
		m.PostOK("/sandbox/payments/"+paymentOf(m, frozen).Number+"/settle", nil)
		payOutAfter(m, 2*time.Hour)
		require.Equal(t, harness.Parts(8000, 1000, 0), m.RequireBooksMatchChannel())

		require.EqualValues(t, 1000-275-275, m.OperationBalance())
		require.Empty(t, m.DebtsByRole())
		m.ReconcileTomorrow()
		require.Empty(t, m.AllDiscrepancies(nil))
	})
}

func TestASubsidyMovesOnceWhateverGoesWrong(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		m := s.OpenSubsidisedMarket()
		o := m.SellSubsidised()
		for _, effect := range []sandbox.Effect{sandbox.Fail, sandbox.Error, sandbox.ExecuteThenDrop, sandbox.BadSignature, sandbox.ExecuteThenError} {
			m.InjectFault(sandbox.OpSubsidy, effect)
		}
		m.SettleAndPayOut(o)
		for range 6 {
			payOutAfter(m, 2*time.Hour)
		}
		require.Equal(t, []string{"subsidy platform 551 failed", "subsidy platform 551 succeeded"}, subsidiesOf(m, o))
		require.Equal(t, harness.Parts(8000, 1000, 0), m.RequireBooksMatchChannel())

		m.InjectFault(sandbox.OpSubsidyReturn, sandbox.ExecuteThenDrop)
		m.RefundOrder(o, harness.OrderRefundRequest(4250))
		require.Equal(t, "subsidy_return platform 276 processing", subsidiesOf(m, o)[2])
		payOutAfter(m, 5*time.Minute)
		require.Equal(t, "subsidy_return platform 276 succeeded", subsidiesOf(m, o)[2])

		// The supplier keeps just enough for the refund, with the helper's share and the fee that come back.
		supplier, err := s.Sandbox.Account(t.Context(), m.Supplier.Payout.WeChat.Account, sandbox.BasicPurse)
		require.NoError(t, err)
		const needed money.Fen = 4250 - 500 - 25
		_, err = s.Sandbox.Withdraw(t.Context(), supplier.Merchant, sandbox.BasicPurse, supplier.Balance-needed)
		require.NoError(t, err)
		refundAndFollow(m, o, order.OrderRefundRequest{Remainder: true})
		require.Equal(t, "subsidy_return platform 275 failed", subsidiesOf(m, o)[3])
		require.Equal(t, []string{"supplier platform 275"}, m.DebtsByRole())

		// The failed subsidy's money is in one day's bill going out, and in the next coming back.
		for range 5 {
			m.ReconcileTomorrow()
		}
		require.EqualValues(t, 275, m.SubsidiesPaid())
		require.Empty(t, m.AllDiscrepancies(nil))
	})
}
