package simulation

import (
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// cancelCampaign cancels a supplier's campaign, or its one SKU, which comes to the same. The supplier then opens another.
func (w *world) cancelCampaign() bool {
	latest := pickRecent(w, w.orders, func(o *modelOrder) bool { return o.campaign.cancellation == "" })
	if latest == nil {
		return false
	}
	c := latest.campaign
	request := order.CancellationRequest{Reference: w.reference(), Reason: "未成团", SKU: pick(w, "", sku)}
	standing := w.standingOrders(c)
	made := must[order.Cancellation](w, "/v1/campaigns/"+c.number+"/cancel", request)
	require.Len(w.t, standing, made.Counts.Orders)
	c.cancellation = made.Number
	c.whole = request.SKU == ""
	w.cancelled = append(w.cancelled, c)
	w.followFeed()

	_, late := w.draftOrder(latest.supplier, latest.supplier, 1)
	expect[order.Order](w, refusals{"campaign_not_open", "sku_cancelled"}, "/v1/orders", late)
	w.openCampaign(latest.supplier)
	return true
}

func (w *world) standingOrders(c *campaign) []*modelOrder {
	return filter(w.orders, func(o *modelOrder) bool { return o.campaign == c && !o.abandoned() && o.status != order.Refunded })
}

// refundedByCancellation requires that a refund which nobody asked for is all that is left of a cancelled order.
func (w *world) refundedByCancellation(made order.OrderRefund) {
	o, known := w.byNumber[made.OrderNumber].(*modelOrder)
	require.True(w.t, known && o.paid, "%s refunds %s, which is not paid", made.Number, made.OrderNumber)
	require.NotEmpty(w.t, made.Cancellation, "nobody asked for %s", made.Number)
	require.Equal(w.t, o.campaign.cancellation, made.Cancellation)
	refund := &modelOrderRefund{order: o, parts: o.left}
	w.addOrderRefund(made, refund)
	o.campaign.refunds = append(o.campaign.refunds, refund)
}

// resolveCancellations does what an operator would about failed orders: it waives those whose wallet is closed, and retries the others.
func (w *world) resolveCancellations() {
	w.run("advance-cancellations")
	for _, c := range w.cancelled {
		path := "/v1/cancellations/" + c.cancellation
		retry := false
		for _, failed := range list[order.CancelledOrder](w, path+"/orders?status=failed") {
			if failed.Code == order.CodeRefundFailed {
				retry = true
				continue
			}
			require.Equal(w.t, "account_closed", failed.Code, failed.Reason)
			must[order.Cancellation](w, path+"/waive", order.Waiver{Order: failed.OrderNumber, Reason: "线下退款"})
			c.waived++
			if o := w.byNumber[failed.OrderNumber].(*modelOrder); c.whole && o.unshipped() {
				o.deliveryTerms.Completes = order.AfterPayment
			}
		}
		if retry {
			must[order.Cancellation](w, path+"/retry", nil)
		}
	}
	w.followFeed()
}

// checkCancellations requires that only waived orders of a cancelled campaign still stand, and that the progress shows what was refunded.
func (w *world) checkCancellations() {
	for _, c := range w.cancelled {
		standing := w.standingOrders(c)
		require.LessOrEqual(w.t, len(standing), c.waived, "the orders that %s has left", c.cancellation)
		var refunded fen
		for _, r := range filter(c.refunds, func(r *modelOrderRefund) bool { return r.status == order.Succeeded }) {
			refunded += r.parts.sum()
		}
		theirs := get[order.Cancellation](w, "/v1/cancellations/"+c.cancellation)
		require.Equal(w.t, order.CancellationCompleted, theirs.Status)
		require.Equal(w.t, refunded, theirs.Amounts.Refunded)
		require.Equal(w.t, c.waived, theirs.Counts.Waived)
		require.Equal(w.t, c.Offer, get[order.Campaign](w, "/v1/campaigns/"+c.number).SKUs[0].Offer)
	}
}
