package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// inMiniProgram is the way to pay whose shipments the service reports.
var inMiniProgram = payMode{"wechat-partner", channel.JSAPI}

// never is when an order is due to complete while it waits for its shipment or its receipt.
var never = startTime.Add(20000 * day)

// delivery is what the model expects of an order's goods.
type delivery struct {
	deliveryTerms order.DeliveryTerms
	reported      string // the payment whose shipment WeChat must be told of, or ""
	shippedAt     time.Time
	trackingNos   []string // of its shipment, and of each correction
	confirmed     bool     // the caller has said that the buyer has the goods
}

// deliveryTermsOf gives the first leader the default terms, the second next-day goods, and the third a pre-sale.
func (w *world) deliveryTermsOf(supplier *modelLeader) order.DeliveryTerms {
	return []order.DeliveryTerms{
		{},
		{Completes: order.AfterShipping, CompleteAfterDays: 1},
		{Completes: order.AfterShipping, ShipBy: startTime.Add(60 * day)},
	}[slices.Index(w.leaders, supplier)]
}

func (o *modelOrder) waitsForShipping() bool {
	return o.deliveryTerms.Completes == order.AfterShipping || o.reported != ""
}

func (o *modelOrder) unshipped() bool {
	return o.status == order.Paid && o.waitsForShipping() && o.shippedAt.IsZero()
}

// toShip is false for an order whose whole campaign is cancelled, since it is refunded instead.
func (o *modelOrder) toShip() bool { return o.unshipped() && !o.campaign.whole }

func (o *modelOrder) completesAfter() time.Duration {
	return time.Duration(cmp.Or(o.deliveryTerms.CompleteAfterDays, 10)) * day
}

// startDelivery sets when an order that has just been paid completes by itself.
func (w *world) startDelivery(o *modelOrder) {
	o.deliveryTerms = w.deliveryTermsOf(o.supplier)
	o.dueAt = w.now().Add(o.completesAfter())
	if o.waitsForShipping() {
		o.dueAt = never
	}
}

// followDelivery checks what an order's event says of its goods.
func (w *world) followDelivery(o *modelOrder, theirs order.Order) {
	if theirs.Status == order.Paid && theirs.ShippedAt.IsZero() && theirs.Funding.Channel == channel.WeChat && theirs.Funding.Method == channel.JSAPI {
		o.reported = theirs.Funding.Payment
		o.dueAt = never
	}
	if theirs.Status != order.Completed || !o.waitsForShipping() {
		return
	}
	require.NotZero(w.t, o.shippedAt, "%s completed unshipped", o.number)
	switch {
	case o.confirmed:
	case o.reported != "" && theirs.ShippingReport.Status != order.ReportDropped:
		require.Contains(w.t, []books.ShippingStage{books.GoodsReceived, books.MoneySettled}, w.shipmentAtWeChat(o).Stage, o.number)
	default:
		require.True(w.t, theirs.CompletedAt.Equal(o.shippedAt.Add(o.completesAfter())), "%s completed at the wrong time", o.number)
	}
}

func (w *world) shipmentAtWeChat(o *modelOrder) *books.Shipment {
	theirs, err := w.Sandbox.Payment(w.ctx, o.reported)
	require.NoError(w.t, err)
	return theirs.Shipment
}

func (w *world) shipSomeOrder() bool {
	o := pickRecent(w, w.orders, func(o *modelOrder) bool { return o.unshipped() || w.chance(1, 10) })
	if o == nil {
		return false
	}
	// One correction is always in time, unless WeChat has the receipt.
	correctable := len(o.trackingNos) == 1 && (o.reported == "" || w.shipmentAtWeChat(o).Stage == books.GoodsShipped)
	w.ship(o, correctable && w.chance(2, 3))
	if w.chance(1, 2) {
		w.run("follow-shipments")
	}
	return true
}

func (w *world) ship(o *modelOrder, corrects bool) {
	request := harness.ByCourier(w.reference())
	request.Reference = w.reference()
	request.Corrects = corrects
	request.Method = pick(w, channel.ByCourier, channel.Pickup)
	var r refusals
	r.when(o.status != order.Paid && o.status != order.Completed, "wrong_status")
	r.when(o.campaign.whole && o.shippedAt.IsZero(), "wrong_status")
	r.when(!o.shippedAt.IsZero() && !corrects, "already_shipped")
	shipped, ok := expect[order.Order](w, r, "/v1/orders/"+o.number+"/ship", request)
	if !ok {
		return
	}
	o.trackingNos = append(o.trackingNos, request.TrackingNo)
	if corrects {
		return
	}
	o.shippedAt = shipped.ShippedAt
	if o.waitsForShipping() && o.reported == "" {
		o.dueAt = o.shippedAt.Add(o.completesAfter())
	}
}

// complain has a buyer open or end a complaint at WeChat.
func (w *world) complain() bool {
	o := pickRecent(w, w.orders, func(o *modelOrder) bool { return o.reported != "" })
	if o != nil {
		w.setComplaint(o, !w.shipmentAtWeChat(o).InComplaint)
	}
	return o != nil
}

func (w *world) setComplaint(o *modelOrder, open bool) {
	w.trace("the complaint about %s is open: %v", o.number, open)
	_, err := w.Sandbox.Complain(w.ctx, o.reported, sandbox.Complaint{Open: open})
	require.NoError(w.t, err)
}

// finishDeliveries goes on until every order has been paid or has ended, and WeChat has settled each one that it was told of.
func (w *world) finishDeliveries() {
	require.NoError(w.t, w.Sandbox.ClearFaults(w.ctx))
	for round := 0; w.deliveriesUnderWay(); round++ {
		require.Less(w.t, round, 10, "some order is never paid, shipped or settled")
		for _, o := range w.orders {
			if o.toShip() {
				w.ship(o, false)
			}
			if o.reported != "" && w.shipmentAtWeChat(o).InComplaint {
				w.setComplaint(o, false)
			}
		}
		for w.confirmReceipt() {
			w.counts["receipt confirmed at the end"]++
		}
		w.advance(day)
		for _, job := range []string{"query-pending", "advance-orders", "follow-shipments"} {
			w.run(job)
		}
	}
}

func (w *world) deliveriesUnderWay() bool {
	followed, err := db.One[bool](w.ctx, w.DB, `SELECT EXISTS (SELECT 1 FROM orders WHERE report_due_at > 0)`)
	require.NoError(w.t, err)
	return followed || slices.ContainsFunc(w.orders, func(o *modelOrder) bool { return o.status == order.Unpaid || o.toShip() })
}

// checkShipments requires that WeChat was told of each shipment, and no more often than the caller told us.
func (w *world) checkShipments() {
	for _, o := range filter(w.orders, func(o *modelOrder) bool { return o.reported != "" }) {
		theirs := w.shipmentAtWeChat(o)
		require.LessOrEqual(w.t, theirs.Reports, len(o.trackingNos), "reports of %s", o.number)
		if o.status != order.Refunded {
			require.Contains(w.t, o.trackingNos, theirs.TrackingNo, o.number)
		}
		w.counts["shipment reported"] += theirs.Reports
	}
}
