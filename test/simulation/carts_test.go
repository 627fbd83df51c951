package simulation

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// checkOutCart starts one payment for some new orders, and sometimes an older one, and mostly has the buyer pay it at once.
func (w *world) checkOutCart() bool {
	var orders []*modelOrder
	older := pickRecent(w, w.orders, func(o *modelOrder) bool { return o.status == order.Unpaid || w.chance(1, 20) })
	if older != nil && w.chance(1, 2) {
		orders = append(orders, older)
	}
	for range 2 {
		o, request := w.draftOrder(pick(w, w.leaders...), pick(w, w.leaders...), 1)
		var r refusals
		if w.chance(1, 4) {
			r = w.addCoupon(o, &request)
		}
		if !w.submitOrder(o, r, request) {
			return true
		}
		orders = append(orders, o)
	}
	var r refusals
	request := payment.PaymentRequest{Reference: w.reference(), Description: "购物车"}
	for _, o := range orders {
		request.Orders = append(request.Orders, o.number)
		request.Amount += o.due()
		r = append(r, w.payRefusals(o)...)
	}
	made, ok := expect[payment.Payment](w, r, "/v1/payments", request)
	if !ok {
		return true
	}
	require.Len(w.t, made.Payments, len(orders))
	cart := make([]*modelPayment, len(orders))
	for i, o := range orders {
		own := get[payment.Payment](w, "/v1/payments/"+made.Payments[i].Number)
		require.Equal(w.t, o.due(), own.Amount)
		cart[i] = w.addPayment(own)
		cart[i].order = o
		cart[i].cart = cart
	}
	w.followFeed()
	if cart[0].payable && w.chance(2, 3) {
		w.pay(pick(w, cart...))
	}
	return true
}

// paidWith returns the payments that the payer pays by paying p.
func (p *modelPayment) paidWith() []*modelPayment {
	if p.cart == nil {
		return []*modelPayment{p}
	}
	return p.cart
}

// cartChanged requires that a cart's event follows those of all its payments, and that they have one status.
func (w *world) cartChanged(theirs payment.Payment) {
	first, known := w.byNumber[theirs.Payments[0].Number].(*modelPayment)
	require.True(w.t, known, "cart %s, which nobody asked for", theirs.Number)
	differs := func(p *modelPayment) bool { return p.status != theirs.Status }
	require.False(w.t, slices.ContainsFunc(first.cart, differs), "only some of cart %s is %s", theirs.Number, theirs.Status)
}
