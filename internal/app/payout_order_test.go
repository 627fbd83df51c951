package app_test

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
)

// payoutOfOneOrder is a run that reaches its time limit as it comes to its second order.
func (s *service) payoutOfOneOrder() {
	s.t.Helper()
	s.advance(5 * time.Minute)
	s.Orders.Serial = true
	ctx, stop := context.WithCancel(s.t.Context())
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
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		stuck, delayed, sound := m.sell(), m.sell(), m.sell()
		m.addFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Error, Number: stuck.Funding.Payment, Times: 1000})
		m.addFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Error, Number: delayed.Funding.Payment})
		m.onSheet(stuck, delayed, sound)
		for range 6 {
			m.payoutOfOneOrder()
		}
		require.Equal(t, parts(16000, 2000, 1880), m.atChannel())
	})
}

func TestPayoutTakesQueuedRefundsFirst(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		first, refunded := m.sell(), m.sell()
		m.outage(sandbox.OpShare, "")
		m.paidOut(first, refunded)
		refund := create[order.OrderRefund](m.service, refundsOfOrder(refunded), returning(10000))
		m.payoutOfOneOrder()
		require.Equal(t, order.Succeeded, m.orderRefund(refund).Status)
	})
}
