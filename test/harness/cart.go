package harness

import (
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// CartRequest returns a request to pay for several orders with one checkout (合单支付).
func CartRequest(orders ...order.Order) payment.PaymentRequest {
	request := payment.PaymentRequest{Reference: NewReference(), Description: "购物车"}
	for _, o := range orders {
		request.Orders = append(request.Orders, o.Number)
		request.Amount += o.Due
	}
	return request
}

// StartCart creates a cart that waits for its payer.
func (s *Service) StartCart(orders ...order.Order) payment.Payment {
	s.T.Helper()
	cart := Create[payment.Payment](s, "/v1/payments", CartRequest(orders...))
	require.Equal(s.T, payment.Processing, cart.Status, cart.LastError.String()+cart.Reason.String())
	return cart
}

// PlaceInEach places an order of one box in each market.
func PlaceInEach(markets ...*Market) (orders []order.Order) {
	for _, m := range markets {
		orders = append(orders, Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1)))
	}
	return orders
}

// OrderStatuses returns the statuses that some orders have now.
func (s *Service) OrderStatuses(orders ...order.Order) (statuses []order.Status) {
	s.T.Helper()
	for _, o := range orders {
		statuses = append(statuses, s.GetOrder(o).Status)
	}
	return statuses
}
