package orders_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// payoutOfOneOrder is a run that reaches its time limit as it comes to its second order.
func payoutOfOneOrder(s *harness.Service) {
	s.T.Helper()
	s.Advance(5 * time.Minute)
	s.Orders.Serial = true
	ctx, stop := context.WithCancel(s.T.Context())
	defer stop()
	locked := map[string]bool{}
	_, _ = s.Orders.PayOut(db.Watch(ctx, func(query string, args []any) {
		if strings.Contains(query, "FROM order_refunds") && strings.Contains(query, "order_id = ") {
			locked[fmt.Sprint(args)] = true
		}
		if len(locked) > 1 {
			stop()
		}
	}))
}

func TestPayoutsThatAreCutShortReachEveryOrder(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		stuck := m.Sell()
		delayed := m.Sell()
		sound := m.Sell()
		m.AddFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Error, Number: stuck.Funding.Payment, Times: 1000})
		m.AddFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Error, Number: delayed.Funding.Payment})
		m.Settle(stuck, delayed, sound)
		for range 6 {
			payoutOfOneOrder(m.Service)
		}
		require.Equal(t, harness.Parts(16000, 2000, 1880), m.ReceivedAtChannel())
	})
}

func TestPayoutTakesQueuedRefundsFirst(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		first, refunded := m.Sell(), m.Sell()
		startOutage(m.Service, sandbox.OpShare, "")
		m.SettleAndPayOut(first, refunded)
		refund := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(refunded), harness.OrderRefundRequest(10000))
		payoutOfOneOrder(m.Service)
		require.Equal(t, order.Succeeded, getOrderRefund(m.Service, refund).Status)
	})
}
