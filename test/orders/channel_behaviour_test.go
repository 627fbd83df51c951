package orders_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestMoneyThatAMiniProgramKeepsFrozenIsSharedOnceItIsSettled(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatDirect, harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatSettlesOnReceipt = true })
		o := m.Sell()
		m.SettleAndPayOut(o)
		payoutEvery(m.Service, harness.Day, 10)
		require.Empty(t, m.DebtsByRole())
		require.Contains(t, m.CommissionOf(o, split.Helper).Waiting, "小程序交易被冻结")
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, m.AlertKinds(o.Number))

		m.RefundOrder(o, harness.OrderRefundRequest(5000))
		_, err := m.Sandbox.SettlePayment(t.Context(), o.Funding.Payment)
		require.NoError(t, err)
		payoutEvery(m.Service, 5*time.Minute, 1)
		require.Equal(t, harness.Parts(4000, 500, 470), m.RequireBooksMatchChannel())
		require.Empty(t, m.DebtsByRole())
	})
}

// A ¥100 order gives the helper ¥10 and the platform ¥15. Then ¥30 is refunded at the supplier's cost.
func TestSharesShrinkToTheCapThatIsLeftAfterARefund(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		mode     harness.PayMode
		base     sandbox.CapBase
		platform money.Fen
		debt     []string
	}{
		{harness.WeChatPartner, sandbox.CapOnAmount, 1100, []string{"supplier platform 358"}},
		{harness.WeChatPartner, sandbox.CapLessRefunds, 1100, []string{"supplier platform 358"}},
		{harness.WeChatPartner, sandbox.CapLessRefundsAndFee, 1087, []string{"supplier platform 371"}},
		{harness.AlipayPage, sandbox.CapOnAmount, 1440, nil},
		{harness.AlipayPage, sandbox.CapLessRefunds, 1100, []string{"supplier platform 340"}},
		{harness.AlipayPage, sandbox.CapLessRefundsAndFee, 1082, []string{"supplier platform 358"}},
	} {
		t.Run(string(tc.base), func(t *testing.T) {
			harness.EachMode(t, []harness.PayMode{tc.mode}, func(t *testing.T, m *harness.Market) {
				m.ChangeSandboxRules(func(r *sandbox.Rules) { r.ShareCapBase = tc.base })
				campaign := m.CampaignRequest(m.Supplier.Number)
				campaign.SKUs[0].SupplyPrice = 7500
				m.Campaign = harness.Create[order.Campaign](m.Service, "/v1/campaigns", campaign).Number
				o := m.Sell()
				refund := harness.OrderRefundRequest(3000)
				refund.BorneBy = split.Supplier
				m.RefundOrder(o, refund)

				m.SettleAndPayOut(o)
				got := m.RequireBooksMatchChannel()
				require.EqualValues(t, 1000, got.Helper)
				require.Equal(t, tc.platform, got.Platform)
				require.Equal(t, tc.debt, m.DebtsByRole())
			})
		})
	}
}

func TestSharesShrinkThoughTheRefusalIsUnsigned(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		m.ChangeSandboxRules(func(r *sandbox.Rules) {
			r.ShareCapBase = sandbox.CapLessRefundsAndFee
			r.UnsignedErrors = true
		})
		o := m.Sell()
		refund := harness.OrderRefundRequest(5000)
		refund.BorneBy = split.Supplier
		m.RefundOrder(o, refund)
		m.SettleAndPayOut(o)
		require.Zero(t, m.ReceivedAtChannel(), "an unsigned refusal does not prove that nothing was paid")

		payoutEvery(m.Service, 2*time.Minute, 2)
		got := m.RequireBooksMatchChannel()
		require.EqualValues(t, 1000, got.Helper)
		// The cap is 30% of ¥50 less the fee, half of which only WeChat has given back.
		require.Equal(t, map[harness.PayMode]money.Fen{harness.WeChatPartner: 491, harness.AlipayPage: 482}[m.PayMode], got.Platform)
	})
}

func TestSharesShrinkToTheRatioThatAlipayHasGranted(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.ShareCapBP = 1500 })
		m.SettleAndPayOut(m.Sell())
		require.Equal(t, harness.Parts(8440, 1000, 500), m.RequireBooksMatchChannel())
		require.Equal(t, []string{"supplier platform 440"}, m.DebtsByRole())
	})
}

// sellWithHelpersShareUnfrozen returns an order whose helper's share has failed, and has gone to the supplier.
// The books hold 9000 of it, and the channel 8000.
func sellWithHelpersShareUnfrozen(m *harness.Market) order.Order {
	m.T.Helper()
	m.ChangeSandboxRules(func(r *sandbox.Rules) { r.UnfreezeFailedShare = true })
	m.AddFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Number: m.Helper.Payout.WeChat.Account})
	o := m.Sell()
	m.SettleAndPayOut(o)
	require.EqualValues(m.T, 9000, m.GetPayout(o).Held)
	return o
}

func TestShareIsTriedAgainThoughItsMoneyWentToTheSupplier(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatDirect, harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		sellWithHelpersShareUnfrozen(m)
		payoutEvery(m.Service, harness.Day, 1)
		require.Equal(t, harness.Parts(8000, 1000, 940), m.RequireBooksMatchChannel())
		require.Empty(t, m.AlertKinds(m.MerchantAccount))
	})
}

func TestRefundAsksWhatTheChannelHoldsAndReleasesFirst(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := sellWithHelpersShareUnfrozen(m)
		m.RefundOrder(o, harness.OrderRefundRequest(8500))
		payoutEvery(m.Service, harness.Day, 1)
		require.Equal(t, harness.Parts(1350, 0, 141), m.RequireBooksMatchChannel())
	})
}

func TestRefundThatIsRefusedForWantOfAReleaseGetsOne(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := sellWithHelpersShareUnfrozen(m)
		m.AddFault(sandbox.Fault{Operation: sandbox.OpQueryShare, Effect: sandbox.Error})
		refund := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(8500))
		require.Contains(t, refund.Reason.String(), "RULE_LIMIT")
		require.True(t, m.GetPayout(o).Released)

		payoutEvery(m.Service, time.Minute, 1)
		require.Equal(t, order.Succeeded, getOrderRefund(m.Service, refund).Status)
		payoutEvery(m.Service, harness.Day, 1)
		require.Equal(t, harness.Parts(1350, 0, 141), m.RequireBooksMatchChannel())
	})
}

func TestChannelThatHoldsAnotherAmountRaisesOneAlert(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.FeeRateBP = 0 })
		m.SettleAndPayOut(m.Sell(), m.Sell())
		alerts := harness.Items[alert.Alert](m.Service, "/v1/alerts?kind=held_differs")
		require.Len(t, alerts, 1)
		require.Regexp(t, `holds ¥100.00 of order \w+, and the books say ¥99.40`, alerts[0].Message.String())
	})
}

func TestPenalisedSellersBuyerIsRefundedAtOnce(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		require.NoError(t, m.Sandbox.Penalise(t.Context(), o.Funding.SubMerchant, sandbox.Penalty{Sharing: true}))
		m.SettleAndPayOut(o)
		require.Contains(t, m.CommissionOf(o, split.Helper).Waiting, "NO_AUTH")

		refund := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(10000))
		require.Equal(t, order.Succeeded, refund.Status)
		require.Zero(t, m.RequireBooksMatchChannel())
	})
}

func TestSharesThatAlipayFailedTogetherCostThePlatformNoTry(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.UnfreezeFailedShare = true })
		m.InjectFault(sandbox.OpShare, sandbox.Hold)
		o := m.Sell()
		m.SettleAndPayOut(o)
		_, err := m.Sandbox.ResolveShare(t.Context(), m.GetPayout(o).ShareOrders[0].CallNumber, sandbox.ShareEnding{Status: sandbox.Failed})
		require.NoError(t, err)

		payoutEvery(m.Service, time.Minute, 1)
		require.Equal(t, harness.Parts(8000, 1000, 940), m.RequireBooksMatchChannel())
		require.Empty(t, m.AlertKinds(m.MerchantAccount))
	})
}

func TestHelperWhoBecomesPayableDoesNotWaitForThePlatformsRetry(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		m.Settle(o)
		m.PostOK("/v1/leaders/"+m.Helper.Number+"/dispute", complaint)
		m.InjectFault(sandbox.OpShare, sandbox.Fail)
		payoutEvery(m.Service, 21*harness.Day, 1)
		require.Equal(t, []string{"share platform 940 failed"}, m.ShareOrders(o))

		m.PostOK("/v1/leaders/"+m.Helper.Number+"/end-dispute", nil)
		serveQueue(m.Service)
		queuePayouts(m.Service)
		awaitReleased(m, o)
	})
}

func TestPenalisedSellersBuyerIsRefundedThoughTheRefusalsAreUnsigned(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.UnsignedErrors = true })
		o := m.Sell()
		require.NoError(t, m.Sandbox.Penalise(t.Context(), o.Funding.SubMerchant, sandbox.Penalty{Sharing: true}))
		m.SettleAndPayOut(o)
		m.Advance(time.Minute)

		refund := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(10000))
		require.Equal(t, order.Succeeded, refund.Status)
		require.Zero(t, m.RequireBooksMatchChannel())
	})
}
