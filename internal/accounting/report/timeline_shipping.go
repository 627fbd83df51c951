package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// shippedOrder is what an order's row says of its goods.
type shippedOrder struct {
	Number         string
	ShippedAt      time.Time
	Shipment       order.Shipment
	ShippingReport order.ShippingReport
	ReportError    reason.Reason
}

// shippingItems tells of the orders' shipments, and of what WeChat has been told and has said.
func (r *Reporter) shippingItems(ctx context.Context, numbers []string) (all []TimelineItem, err error) {
	among := inCollections(numbers, orders)
	if len(among) == 0 {
		return nil, nil
	}
	err = db.Each(ctx, r.DB, func(o shippedOrder) error {
		all = append(all, o.items()...)
		return nil
	}, `SELECT number, shipped_at, shipment, shipping_report, report_error FROM orders`+whereNumberedSharded, among)
	if err != nil {
		return nil, fmt.Errorf("load the orders' shipments: %w", err)
	}
	return all, nil
}

func (o shippedOrder) items() []TimelineItem {
	sent, report := o.Shipment, o.ShippingReport
	parcel := sideBySide(term(sent.Method), reason.Text(sent.Courier), reason.Text(sent.TrackingNo))
	shipped := TimelineItem{At: o.ShippedAt, Event: "order.shipped", Number: o.Number}
	if sent.CorrectedAt.IsZero() { // otherwise the details are the correction's
		shipped.Detail = parcel
		shipped.Actor = sent.Actor
	}
	items := []TimelineItem{
		{At: report.DeclaredAt, Event: "shipment.declared", Number: o.Number},
		shipped,
		{At: report.ReportedAt, Event: "shipment.reported", Number: o.Number},
		{At: sent.CorrectedAt, Event: "shipment.amended", Number: o.Number, Detail: parcel, Actor: sent.Actor},
		{At: report.FailingSince, Event: "shipment.failed", Number: o.Number, Detail: cmp.Or(o.ReportError, reason.Text(report.LastError))},
		{At: report.ReceivedAt, Event: "shipment.received", Number: o.Number},
		{At: report.SettledAt, Event: "shipment.settled", Number: o.Number},
	}
	return slices.DeleteFunc(items, func(item TimelineItem) bool { return item.At.IsZero() })
}
