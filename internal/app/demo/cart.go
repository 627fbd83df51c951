package demo

import (
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// sellCart has one buyer order from two suppliers, and pay both with one checkout (合单支付).
// It happens twice: early enough to be paid out, and lately.
func (s *story) sellCart() {
	cartDay := s.today == 12 || s.today == days-2
	if s.err != nil || !cartDay {
		return
	}
	s.later()
	request := payment.PaymentRequest{Reference: s.reference("ZF"), Description: "购物车合并付款"}
	for _, c := range s.campaigns[:2] {
		o := recordOf(s.Orders.Place(s.ctx, s.caller, order.OrderRequest{
			Reference: s.reference("DD"),
			Campaign:  c.Number,
			Helper:    s.helpers[0].Number,
			Buyer:     s.buyers[0].Owner,
			Items:     []split.Item{{SKU: c.SKUs[0].Code, Quantity: 1}},
		}))(s)
		s.sold[s.today] = append(s.sold[s.today], o)
		request.Orders = append(request.Orders, o.Number)
		request.Amount += o.Due
	}
	cart := recordOf(s.Payments.Pay(s.ctx, s.caller, request))(s)
	s.check(errorOf(s.Sandbox.Pay(s.ctx, cart.Number, sandbox.Paying{})))
}
