package orders_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestOrderRefundThatLacksFundsSaysWhyAndRaisesAnAlert(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		m.SettleAndPayOut(o)
		startOutage(m.Service, sandbox.OpRefund, "NOT_ENOUGH")
		refund := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(5000))
		require.Equal(t, order.Processing, refund.Status)
		require.Contains(t, refund.Reason.String(), "NOT_ENOUGH")
		behind := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(1000))
		require.Contains(t, behind.Reason.String(), refund.Number)

		payoutEvery(m.Service, 5*time.Minute, 3)
		payoutEvery(m.Service, 6*harness.Day, 2)
		alerts := harness.Items[alert.Alert](m.Service, "/v1/alerts?kind=payout_stuck")
		require.Len(t, alerts, 1)
		require.Equal(t, o.Number, alerts[0].Subject)
		require.Regexp(t, refund.Number+".*NOT_ENOUGH", alerts[0].Message.String())

		endOutage(m.Service)
		payoutEvery(m.Service, 5*time.Minute, 3)
		for _, r := range []order.OrderRefund{getOrderRefund(m.Service, refund), getOrderRefund(m.Service, behind)} {
			require.Equal(t, order.Succeeded, r.Status)
			require.Empty(t, r.Reason)
		}
	})
}

func TestAbnormalOrderRefundSaysWhyAndRaisesAnAlert(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		m.InjectFault(sandbox.OpRefund, sandbox.MakeAbnormal)
		refund := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(5000))
		payoutEvery(m.Service, 10*time.Minute, 2)
		require.Contains(t, getOrderRefund(m.Service, refund).Reason.String(), "could not reach the buyer")
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, m.AlertKinds(o.Number))
	})
}

// The supplier may be able to refund only with what the returns bring back.
func TestReturnsGoOnWhileTheirRefundLacksFunds(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		m.SettleAndPayOut(o)
		_, err := m.Sandbox.Withdraw(t.Context(), m.Supplier.Payout.WeChat.Account, sandbox.BasicPurse, sandbox.OpeningBalance)
		require.NoError(t, err)
		startOutage(m.Service, sandbox.OpReturnShare, "")
		refund := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(10000))
		require.Equal(t, order.Processing, refund.Status)

		endOutage(m.Service)
		payoutEvery(m.Service, 5*time.Minute, 3)
		require.Equal(t, order.Succeeded, getOrderRefund(m.Service, refund).Status)
		require.Empty(t, m.DebtsByRole())
	})
}
