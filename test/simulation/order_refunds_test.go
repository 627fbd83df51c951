package simulation

import (
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

type modelOrderRefund struct {
	number            string
	order             *modelOrder
	parts             parts
	boxes             int64
	freight, toWallet fen
	status            order.Progress
}

func (w *world) refundOrder() bool {
	// Refunds after a payout are the hard case, and only old orders have been paid out. So pick among those half of the time.
	among := pick(w, w.orders, filter(w.orders, func(o *modelOrder) bool { return o.paid && !w.now().Before(o.dueAt.Add(o.freeze)) }))
	o := pickRecent(w, among, func(o *modelOrder) bool { return o.paid && o.left.sum() > 0 || w.chance(1, 20) })
	if o == nil {
		return false
	}
	request := order.OrderRefundRequest{Reference: w.reference()}
	draft := pick(w, w.draftProRata, w.draftProRata, w.draftProRata, w.draftBorneByOne, w.draftBorneByOne, w.draftGoods, w.draftGoods, w.draftRemainder)
	borne, r := draft(o, &request)
	r.when(!o.paid, "wrong_status")
	r.when(borne.sum() > o.left.sum(), "exceeds_original")
	r.when(o.wallet != nil && o.wallet.status == ledger.Closed, "account_closed")
	w.requestOrderRefund(o, r, request, borne)
	return true
}

func (w *world) draftProRata(o *modelOrder, request *order.OrderRefundRequest) (parts, refusals) {
	request.Amount = w.amountNear(o.left.sum())
	if request.Amount > o.left.sum() {
		return parts{supplierPart: request.Amount}, nil
	}
	// Whoever has less than nothing gets their proportion back, and the others bear that too.
	var borne parts
	var positive fen
	for i, left := range o.left {
		borne[i] = -proportion(max(-left, 0), request.Amount, o.left.sum())
		positive += max(left, 0)
	}
	toBear := request.Amount - borne.sum()
	var soFar fen
	for _, i := range []int{helperPart, inviterPart, platformPart, supplierPart} {
		before := proportion(toBear, soFar, positive)
		soFar += max(o.left[i], 0)
		borne[i] += proportion(toBear, soFar, positive) - before
	}
	return borne, nil
}

func (w *world) draftBorneByOne(o *modelOrder, request *order.OrderRefundRequest) (borne parts, r refusals) {
	bearer := w.random.IntN(len(roles))
	request.BorneBy = roles[bearer]
	request.Amount = w.amountNear(max(o.left[bearer], 0))
	borne[bearer] = request.Amount
	r.when(request.Amount > o.left[bearer], "exceeds_part")
	return borne, r
}

// draftGoods asks for a box, the freight, or both.
func (w *world) draftGoods(o *modelOrder, request *order.OrderRefundRequest) (borne parts, r refusals) {
	request.Freight = pick(w, 0, o.freight)
	borne[supplierPart] = request.Freight
	r.when(request.Freight > o.freightLeft, "exceeds_original")
	if request.Freight > 0 && w.chance(1, 2) {
		return borne, r
	}
	request.Items = []split.Item{{SKU: sku, Quantity: 1}}
	r.when(o.boxesLeft == 0, "exceeds_original")
	returned := fen(o.quantity - o.boxesLeft)
	ofNextBox := func(whole fen) fen {
		return proportion(whole, returned+1, fen(o.quantity)) - proportion(whole, returned, fen(o.quantity))
	}
	goods := o.parts.plus(-1, parts{supplierPart: o.freight})
	box := parts{ofNextBox(goods[supplierPart]), ofNextBox(goods[helperPart]), ofNextBox(goods[inviterPart])}
	box[platformPart] = ofNextBox(goods.sum()) - box.sum()
	return borne.plus(1, box), r
}

func (w *world) draftRemainder(o *modelOrder, request *order.OrderRefundRequest) (borne parts, r refusals) {
	request.Remainder = true
	r.when(o.left.sum() == 0, "exceeds_original")
	return o.left, r
}

func (w *world) requestOrderRefund(o *modelOrder, r refusals, request order.OrderRefundRequest, borne parts) {
	made, ok := expect[order.OrderRefund](w, r, fmt.Sprintf("/v1/orders/%s/refunds", o.number), request)
	if ok {
		w.addOrderRefund(made, &modelOrderRefund{order: o, parts: borne, boxes: int64(len(request.Items)), freight: request.Freight})
	}
}

// addOrderRefund requires that the service has made the refund that the model expects, and reserves it.
func (w *world) addOrderRefund(made order.OrderRefund, refund *modelOrderRefund) {
	o := refund.order
	amount := refund.parts.sum()
	refund.number = made.Number
	refund.toWallet = amount - proportion(amount, o.left.sum()-o.part.left, o.left.sum())
	require.Equal(w.t, refund.parts, partsOf(made.Parts))
	require.Equal(w.t, refund.toWallet, made.ToWallet)
	refund.reserve(1)
	w.orderRefunds = append(w.orderRefunds, refund)
	w.byNumber[made.Number] = refund
}

// reserve takes the refund off what is left of its order, or with a sign of -1 puts it back.
func (r *modelOrderRefund) reserve(sign fen) {
	o := r.order
	o.left = o.left.plus(-sign, r.parts)
	o.part.left -= sign * r.toWallet
	o.freightLeft -= sign * r.freight
	o.boxesLeft -= int64(sign) * r.boxes
}

func (r *modelOrderRefund) open() bool {
	return r.status != order.Succeeded && r.status != order.Failed
}

func (r *modelOrderRefund) applyEvent(w *world, status string, _ []byte) {
	require.True(w.t, r.open(), "%s went on from %s to %s", r.number, r.status, status)
	r.status = order.Progress(status)
	switch r.status {
	case order.Failed:
		r.reserve(-1)
	case order.Succeeded:
		r.book(w)
	default:
	}
}

func (r *modelOrderRefund) book(w *world) {
	o := r.order
	w.bookPlatformsPart(o.parts[platformPart]-o.refunded[platformPart], -1)
	o.refunded = o.refunded.plus(1, r.parts)
	w.bookPlatformsPart(o.parts[platformPart]-o.refunded[platformPart], 1)
	for i, l := range o.earners() {
		if l != nil {
			l.refunded += r.parts[i]
		}
	}
	if o.wallet != nil {
		w.post(o.wallet, r.parts.sum()-r.toWallet)
	}
	o.part.refunded += r.toWallet
	switch {
	case r.toWallet == 0:
	case o.part.account.status == ledger.Closed:
		w.post(w.platformAccount("suspense"), r.toWallet)
	default:
		w.post(o.part.account, r.toWallet)
	}
}
