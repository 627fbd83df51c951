package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// checkOut places an order of one box, and starts its payment.
func (m *market) checkOut() (order.Order, string) {
	m.t.Helper()
	o := create[order.Order](m.service, orders, m.ordering(1))
	return o, create[payment.Payment](m.service, payments, m.payingFor(o)).Number
}

func TestOrdersPaidInTimeOutliveLostCallbacksAndSilentQueries(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		const buyers = 20
		for range buyers {
			_, number := m.checkOut()
			m.pay(number, sandbox.Paying{Sending: lost})
		}
		unpaid, _ := m.checkOut()
		m.addFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Drop, Times: 1000})
		m.advance(35 * time.Minute)
		m.run("advance-orders")
		m.run("query-pending")
		require.Len(t, items[order.Order](m.service, orders+"?status=unpaid"), buyers+1)
		require.Zero(t, m.run("advance-orders"), "they wait for the sweep")

		require.NoError(t, m.Sandbox.ClearFaults(t.Context()))
		m.sweepAfter(5 * time.Minute)
		m.run("advance-orders")
		require.Len(t, items[order.Order](m.service, orders+"?status=paid"), buyers)
		require.Empty(t, items[payment.Refund](m.service, "/v1/refunds"))
		require.Equal(t, order.Expired, m.order(unpaid).Status)
		require.EqualValues(t, 100-buyers, m.stock())
	})
}

func TestChannelsTimeOfPaymentDecidesAnOverdueOrder(t *testing.T) {
	eachMode(t, []mode{partner, alipayPage}, func(t *testing.T, m *market) {
		inTime, first := m.checkOut()
		tooLate, second := m.checkOut()
		unpaid, third := m.checkOut()
		m.advance(29 * time.Minute)
		m.pay(first, sandbox.Paying{Sending: lost})
		m.advance(5 * time.Minute)
		m.pay(second, sandbox.Paying{Sending: lost, Late: true})

		require.Equal(t, 2, m.run("advance-orders"))
		require.Equal(t, order.Paid, m.order(inTime).Status)
		require.Equal(t, order.Expired, m.order(tooLate).Status)
		require.Equal(t, order.Expired, m.order(unpaid).Status)
		require.Equal(t, payment.Closed, m.payment(third).Status)
		require.EqualValues(t, 99, m.stock())
		m.refundedAsSurplus(second, payment.Late, "status_mismatch")
	})
}

func TestOrderIsCancelledOnlyOnceItsPaymentIsClosed(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		paid, number := m.checkOut()
		m.pay(number, sandbox.Paying{Sending: lost})
		refusal := decode[api.Problem](m.post(orders+"/"+paid.Number+"/cancel", nil), http.StatusUnprocessableEntity)
		require.Equal(t, "wrong_status", refusal.Code)
		require.Equal(t, order.Paid, m.order(paid).Status)

		unpaid, number := m.checkOut()
		m.addFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Drop, Times: 1000})
		refusal = decode[api.Problem](m.post(orders+"/"+unpaid.Number+"/cancel", nil), http.StatusServiceUnavailable)
		require.Equal(t, "channel_unavailable", refusal.Code)
		require.Equal(t, order.Unpaid, m.order(unpaid).Status)

		require.NoError(t, m.Sandbox.ClearFaults(t.Context()))
		m.do(orders+"/"+unpaid.Number+"/cancel", nil)
		require.Equal(t, payment.Closed, m.payment(number).Status)
		require.EqualValues(t, 99, m.stock())
	})
}
