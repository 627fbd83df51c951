package app_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func TestOrderRefundThatLacksFundsSaysWhyAndRaisesAnAlert(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sell()
		m.paidOut(o)
		m.outage(sandbox.OpRefund, "NOT_ENOUGH")
		refund := create[order.OrderRefund](m.service, refundsOfOrder(o), returning(5000))
		require.Equal(t, order.Processing, refund.Status)
		require.Contains(t, refund.Reason, "NOT_ENOUGH")
		behind := create[order.OrderRefund](m.service, refundsOfOrder(o), returning(1000))
		require.Contains(t, behind.Reason, refund.Number)

		m.payoutEvery(5*time.Minute, 3)
		m.payoutEvery(6*day, 2)
		alerts := items[alert.Alert](m.service, "/v1/alerts?kind=payout_stuck")
		require.Len(t, alerts, 1)
		require.Equal(t, o.Number, alerts[0].Subject)
		require.Regexp(t, refund.Number+".*NOT_ENOUGH", alerts[0].Message)

		m.endOutage()
		m.payoutEvery(5*time.Minute, 3)
		for _, r := range []order.OrderRefund{m.orderRefund(refund), m.orderRefund(behind)} {
			require.Equal(t, order.Succeeded, r.Status)
			require.Empty(t, r.Reason)
		}
	})
}

func TestAbnormalOrderRefundSaysWhyAndRaisesAnAlert(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sell()
		m.trouble(sandbox.OpRefund, sandbox.MakeAbnormal)
		refund := create[order.OrderRefund](m.service, refundsOfOrder(o), returning(5000))
		m.payoutEvery(10*time.Minute, 2)
		require.Contains(t, m.orderRefund(refund).Reason, "could not reach the buyer")
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, m.alerts(o.Number))
	})
}

// The supplier may be able to refund only with what the returns bring back.
func TestReturnsGoOnWhileTheirRefundLacksFunds(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sell()
		m.paidOut(o)
		_, err := m.Sandbox.Withdraw(t.Context(), m.supplier.Payout.WeChat.Account, sandbox.BasicPurse, sandbox.OpeningBalance)
		require.NoError(t, err)
		m.outage(sandbox.OpReturnShare, "")
		refund := create[order.OrderRefund](m.service, refundsOfOrder(o), returning(10000))
		require.Equal(t, order.Processing, refund.Status)

		m.endOutage()
		m.payoutEvery(5*time.Minute, 3)
		require.Equal(t, order.Succeeded, m.orderRefund(refund).Status)
		require.Empty(t, m.debts())
	})
}
