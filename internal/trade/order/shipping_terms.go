package order

import (
	"cmp"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

const day = 24 * time.Hour

// Completes names the event from which the days to an order's completion are counted.
type Completes string

// The two events.
const (
	AfterPayment  Completes = "after_payment"
	AfterShipping Completes = "after_shipping"
)

// DeliveryTerms (履约条款) say when goods are to be sent, and when their order completes by itself.
// An order keeps those that it was placed under.
type DeliveryTerms struct {
	Completes         Completes `json:"completes,omitempty" enum:"after_payment,after_shipping" doc:"after_payment if left out. With after_shipping, an order never completes before it is shipped."`
	CompleteAfterDays int       `json:"complete_after_days,omitempty" minimum:"1" maximum:"180" doc:"How long after that event an order completes by itself. Without it, the setting orders.complete_after: 10 days."`
	ShipBy            time.Time `json:"ship_by,omitzero" doc:"When the goods are promised, as in a pre-sale. It needs after_shipping."`
}

// withDefaults returns the terms as they are stored.
func (t DeliveryTerms) withDefaults() DeliveryTerms {
	t.Completes = cmp.Or(t.Completes, AfterPayment)
	t.ShipBy = t.ShipBy.UTC().Truncate(time.Microsecond)
	return t
}

// forOrderAt returns the terms of an order that is placed at a time. A day to ship by that has passed promises it nothing.
func (t DeliveryTerms) forOrderAt(placed time.Time) DeliveryTerms {
	if !t.ShipBy.After(placed) {
		t.ShipBy = time.Time{}
	}
	return t.withDefaults()
}

// changedBy returns the terms with what a change names. A promise to ship lapses if orders no longer wait for shipping.
func (t DeliveryTerms) changedBy(change DeliveryTerms) DeliveryTerms {
	if change.Completes == AfterPayment {
		t.ShipBy = time.Time{}
	}
	return DeliveryTerms{
		Completes:         cmp.Or(change.Completes, t.Completes),
		CompleteAfterDays: cmp.Or(change.CompleteAfterDays, t.CompleteAfterDays),
		ShipBy:            cmp.Or(change.ShipBy, t.ShipBy),
	}.withDefaults()
}

// checkShipBy refuses a new promise to ship that cannot be kept to.
func (t DeliveryTerms) checkShipBy(now time.Time) error {
	switch {
	case t.ShipBy.IsZero():
		return nil
	case t.Completes != AfterShipping:
		return fault.Within("ship_by", fault.Refuse("completes_unshipped", completesUnshipped.With(reason.Term(AfterShipping))))
	case !t.ShipBy.After(now):
		return fault.NotFuture("ship_by")
	case t.ShipBy.Sub(now) > channel.LongestPresale:
		return fault.Within("ship_by", fault.Refuse("presale_too_long", presaleTooLong.With(reason.Duration(channel.LongestPresale))))
	default:
		return nil
	}
}

// completesAt is when an order completes by itself, given the time of the event that Completes names.
func (t DeliveryTerms) completesAt(event time.Time, usualWait time.Duration) time.Time {
	return event.Add(cmp.Or(time.Duration(t.CompleteAfterDays)*day, usualWait))
}

// AwaitsShipment reports whether the order is paid, and cannot complete until it is shipped.
func (o Order) AwaitsShipment() bool {
	return o.Status == Paid && o.Completes == AfterShipping && o.ShippedAt.IsZero()
}

// isUnshipped is [Order.AwaitsShipment] in SQL, as the index orders_unshipped has it.
const isUnshipped = `o.status = 'paid' AND o.completes = 'after_shipping' AND o.shipped_at = 0`

// scheduled returns a paid order with the time at which it completes by itself, which is zero while it waits for something else.
func (o Order) scheduled(usualWait time.Duration) Order {
	switch {
	case o.Status != Paid, o.AwaitsShipment(), o.ShippingReport.open(), o.ShippingReport.Status == ReportSettled:
		o.DueAt = time.Time{}
	case o.Completes == AfterShipping:
		o.DueAt = o.completesAt(o.ShippedAt, usualWait)
	default:
		o.DueAt = o.completesAt(o.PaidAt, usualWait)
	}
	return o
}
