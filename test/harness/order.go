package harness

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// GetOrder returns an order as it is now.
func (s *Service) GetOrder(o order.Order) order.Order {
	return Get[order.Order](s, "/v1/orders/"+o.Number)
}

// Settle completes orders, lets their freeze run out, and puts their commissions on settlements (结算单).
func (s *Service) Settle(all ...order.Order) {
	s.T.Helper()
	for _, o := range all {
		s.PostOK("/v1/orders/"+o.Number+"/complete", nil)
	}
	s.advanceAnyClock(7 * Day)
	s.RunJob("unfreeze")
	s.RunJob("settle")
}

// SettleAndPayOut settles orders as [Service.Settle] does, and then runs the job payout.
func (s *Service) SettleAndPayOut(all ...order.Order) {
	s.T.Helper()
	s.Settle(all...)
	s.RunJob("payout")
}

// OrderRefundsPath is where an order's refunds are posted.
func OrderRefundsPath(o order.Order) string { return "/v1/orders/" + o.Number + "/refunds" }

// OrderRefundRequest returns a request to refund an amount of an order.
func OrderRefundRequest(amount money.Fen) order.OrderRefundRequest {
	return order.OrderRefundRequest{Reference: NewReference(), Amount: amount}
}

// RefundOrder refunds an order, gives the channel time to finish, and requires that the refund succeeds.
func (s *Service) RefundOrder(o order.Order, r order.OrderRefundRequest) order.OrderRefund {
	s.T.Helper()
	refund := Create[order.OrderRefund](s, OrderRefundsPath(o), r)
	s.advanceAnyClock(2 * time.Minute)
	refund = Get[order.OrderRefund](s, "/v1/order-refunds/"+refund.Number)
	require.Equal(s.T, order.Succeeded, refund.Status, "%+v", s.GetPayout(o))
	return refund
}

// GetPayout returns the record of where an order's money stands.
func (s *Service) GetPayout(o order.Order) order.Payout {
	return Get[order.Payout](s, "/v1/orders/"+o.Number+"/payout")
}

// ShareOrders returns an order's share orders (分账单) as "kind role amount status".
func (s *Service) ShareOrders(o order.Order) (all []string) {
	for _, sent := range s.GetPayout(o).ShareOrders {
		all = append(all, fmt.Sprint(sent.Kind, " ", sent.Role, " ", sent.Amount, " ", sent.Status))
	}
	return all
}

// CommissionOf returns the commission that an order earned one role.
func (s *Service) CommissionOf(o order.Order, role split.Role) order.Commission {
	s.T.Helper()
	return Items[order.Commission](s, "/v1/commissions?source=order&order="+o.Number+"&role="+string(role))[0]
}

// Settlements returns a leader's settlements as "status total count", oldest first.
func (s *Service) Settlements(l leader.Leader) (all []string) {
	for _, settlement := range Items[order.Settlement](s, "/v1/settlements?sort=oldest&leader="+l.Number) {
		all = append(all, fmt.Sprint(settlement.Status, " ", settlement.TotalAmount, settlement.ItemCount))
	}
	return all
}

// Earnings returns a leader's earnings without the leader's number, so that a test can compare the whole struct.
func (s *Service) Earnings(l leader.Leader) order.Earnings {
	e := Get[order.Earnings](s, "/v1/leaders/"+l.Number+"/earnings")
	e.Leader = ""
	return e
}

// OpenDebts returns the debts that are still open, oldest first.
func (s *Service) OpenDebts() []debt.Debt {
	return Items[debt.Debt](s, "/v1/debts?status=open&sort=oldest")
}
