package harness

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/advance"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// AdvanceReason is the body of a request to advance (垫付) a refund.
var AdvanceReason = Raw(`{"reason":"供货团长余额不足"}`)

// AdvancePath is where a refund is advanced.
func AdvancePath(r order.OrderRefund) string { return "/v1/order-refunds/" + r.Number + "/advance" }

// StartUnfundedRefund empties the supplier's account, and asks for a refund of a whole order, which must then wait.
func (m *Market) StartUnfundedRefund(o order.Order) order.OrderRefund {
	m.T.Helper()
	m.SetSupplierBalance(m.Supplier, 0)
	refund := Create[order.OrderRefund](m.Service, OrderRefundsPath(o), OrderRefundRequest(o.Total))
	require.Contains(m.T, refund.Reason.String(), "NOT_ENOUGH")
	return refund
}

// AdvanceRefund advances a refund, and gives the channel time to take it and to finish it.
func (s *Service) AdvanceRefund(r order.OrderRefund) advance.Advance {
	s.T.Helper()
	s.PostOK(AdvancePath(r), AdvanceReason)
	s.QueryPendingAfter(2 * time.Minute)
	s.QueryPendingAfter(2 * time.Minute)
	return s.AdvanceOf(r)
}

// AdvanceOf returns a refund's advance.
func (s *Service) AdvanceOf(r order.OrderRefund) advance.Advance {
	s.T.Helper()
	number := Get[order.OrderRefund](s, "/v1/order-refunds/"+r.Number).Advance
	return Get[advance.Advance](s, "/v1/advances/"+number)
}
