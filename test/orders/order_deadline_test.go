package orders_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// checkOut places an order of one box, and starts its payment.
func checkOut(m *harness.Market) (order.Order, string) {
	m.T.Helper()
	o := harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1))
	return o, harness.Create[payment.Payment](m.Service, "/v1/payments", m.PaymentRequestFor(o)).Number
}

func TestOrdersPaidInTimeOutliveLostCallbacksAndSilentQueries(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		const buyers = 20
		for range buyers {
			_, number := checkOut(m)
			m.Pay(number, sandbox.Paying{Sending: harness.LostCallback})
		}
		unpaid, _ := checkOut(m)
		m.AddFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Drop, Times: 1000})
		m.Advance(35 * time.Minute)
		m.RunJob("advance-orders")
		m.RunJob("query-pending")
		require.Len(t, harness.Items[order.Order](m.Service, "/v1/orders?status=unpaid"), buyers+1)
		require.Zero(t, m.RunJob("advance-orders"), "they wait for the sweep")

		require.NoError(t, m.Sandbox.ClearFaults(t.Context()))
		m.QueryPendingAfter(5 * time.Minute)
		m.RunJob("advance-orders")
		require.Len(t, harness.Items[order.Order](m.Service, "/v1/orders?status=paid"), buyers)
		require.Empty(t, harness.Items[payment.Refund](m.Service, "/v1/refunds"))
		require.Equal(t, order.Expired, m.GetOrder(unpaid).Status)
		require.EqualValues(t, 100-buyers, stockOf(m))
	})
}

func TestChannelsTimeOfPaymentDecidesAnOverdueOrder(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		inTime, first := checkOut(m)
		tooLate, second := checkOut(m)
		unpaid, third := checkOut(m)
		m.Advance(29 * time.Minute)
		m.Pay(first, sandbox.Paying{Sending: harness.LostCallback})
		m.Advance(5 * time.Minute)
		m.Pay(second, sandbox.Paying{Sending: harness.LostCallback, Late: true})

		require.Equal(t, 2, m.RunJob("advance-orders"))
		require.Equal(t, order.Paid, m.GetOrder(inTime).Status)
		require.Equal(t, order.Expired, m.GetOrder(tooLate).Status)
		require.Equal(t, order.Expired, m.GetOrder(unpaid).Status)
		require.Equal(t, payment.Closed, m.GetPayment(third).Status)
		require.EqualValues(t, 99, stockOf(m))
		m.RequireSurplusRefunded(second, payment.Late, "status_mismatch")
	})
}

func TestOrderIsCancelledOnlyOnceItsPaymentIsClosed(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		paid, number := checkOut(m)
		m.Pay(number, sandbox.Paying{Sending: harness.LostCallback})
		refusal := harness.Decode[api.Problem](m.Post("/v1/orders/"+paid.Number+"/cancel", nil), http.StatusUnprocessableEntity)
		require.Equal(t, "wrong_status", refusal.Code)
		require.Equal(t, order.Paid, m.GetOrder(paid).Status)

		unpaid, number := checkOut(m)
		m.AddFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Drop, Times: 1000})
		refusal = harness.Decode[api.Problem](m.Post("/v1/orders/"+unpaid.Number+"/cancel", nil), http.StatusServiceUnavailable)
		require.Equal(t, "channel_unavailable", refusal.Code)
		require.Equal(t, order.Unpaid, m.GetOrder(unpaid).Status)

		require.NoError(t, m.Sandbox.ClearFaults(t.Context()))
		m.PostOK("/v1/orders/"+unpaid.Number+"/cancel", nil)
		require.Equal(t, payment.Closed, m.GetPayment(number).Status)
		require.EqualValues(t, 99, stockOf(m))
	})
}
