package order

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

const (
	// maxParcelField is the most bytes that WeChat takes as a courier's code or a tracking number.
	maxParcelField = 128
	// contactDigits is how much of a telephone number is kept.
	contactDigits = 4
)

// ShipmentDetails say how an order's goods were sent.
type ShipmentDetails struct {
	Method     channel.ShippingMethod `json:"method" enum:"courier,local,pickup,virtual"`
	Courier    string                 `json:"courier,omitempty" maxLength:"128" doc:"Needed for courier. Use WeChat's code for the company." example:"ZTO"`
	TrackingNo string                 `json:"tracking_no,omitempty" maxLength:"128" doc:"Needed for courier." example:"75312345678901"`
	Contact    string                 `json:"contact,omitempty" maxLength:"32" doc:"The receiver's telephone number, which WeChat needs for the courier SF. Only its last four digits are kept."`
	Goods      string                 `json:"goods,omitempty" maxLength:"120" doc:"What WeChat shows the buyer. Without it, the campaign's title and the items."`
}

// ShipRequest says that all of an order's goods have been sent.
type ShipRequest struct {
	Order     string `json:"-" key:"order"`
	Reference string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for the shipment, and the idempotency key." example:"parcel-20260106-0001"`
	ShipmentDetails
	Corrects bool `json:"corrects,omitempty" doc:"Replaces the details of an order that has been shipped. WeChat takes one such change."`
}

// Shipment (发货) is the record that an order's goods were sent.
type Shipment struct {
	Reference string `json:"reference" example:"parcel-20260106-0001"`
	ShipmentDetails
	Actor       string    `json:"actor" example:"key:3fk9x2qa"`
	CorrectedAt time.Time `json:"corrected_at,omitzero"`
}

// Ship records a paid order's shipment. If the order was paid in a mini-program
// whose secret we have, [Service.FollowShipments] then reports it to WeChat.
func (s *Service) Ship(ctx context.Context, caller idempotency.Caller, r ShipRequest) (idempotency.Written[Order], error) {
	if err := r.check(); err != nil {
		return idempotency.Written[Order]{}, err
	}
	r.Contact = maskContact(r.Contact) // before the fingerprint, from which a whole number could be guessed
	key, err := s.Directory.Key(idempotency.Shipments, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Order]{}, err
	}
	load := func(ctx context.Context, q db.Querier, _ int64) (Order, error) {
		return findOrder(ctx, q, caller.Application, r.Order)
	}
	return idempotency.Once(ctx, s.DB, key, load, func(tx *db.Tx, _ int64) (Order, error) {
		o, err := lockOrder(ctx, tx, caller.Application, r.Order)
		if err != nil {
			return Order{}, err
		}
		if err := o.checkShippable(r); err != nil {
			return Order{}, err
		}
		if err := refuseIfCancelledWhole(ctx, tx, o); err != nil {
			return Order{}, err
		}
		shipment := Shipment{Reference: r.Reference, ShipmentDetails: r.ShipmentDetails, Actor: caller.Actor}
		if err := updateOrder(ctx, tx, &o, o.shipped(shipment, tx.Now()).scheduled(s.CompleteAfter)); err != nil {
			return Order{}, err
		}
		if err := event.Emit(ctx, tx, o.Application, "order.shipped", o); err != nil {
			return Order{}, fmt.Errorf("emit the shipment of order %s: %w", o.Number, err)
		}
		return o, nil
	})
}

func (d ShipmentDetails) check() error {
	for _, field := range []struct{ name, value string }{{"courier", d.Courier}, {"tracking_no", d.TrackingNo}} {
		if field.value == "" && d.Method != channel.ByCourier {
			continue
		}
		if err := fault.CheckName(field.name, field.value, maxParcelField); err != nil {
			return err
		}
		if len(field.value) > maxParcelField {
			return fault.BadField(field.name, tooManyBytes.With(reason.Count(maxParcelField)))
		}
	}
	if d.Contact != "" && maskContact(d.Contact) == "" {
		return fault.BadField("contact", contactWithoutDigits.With(reason.Count(contactDigits)))
	}
	return nil
}

// maskContact hides all of a telephone number but its last digits. It returns "" if the number does not end in digits.
func maskContact(number string) string {
	if len(number) < contactDigits {
		return ""
	}
	ending := number[len(number)-contactDigits:]
	if strings.Trim(ending, "0123456789") != "" {
		return ""
	}
	return "****" + ending
}

func (d ShipmentDetails) parcel() channel.Parcel {
	return channel.Parcel{Method: d.Method, Courier: d.Courier, TrackingNo: d.TrackingNo}
}

func (o Order) checkShippable(r ShipRequest) error {
	wasShipped := !o.ShippedAt.IsZero()
	needsContact := o.ShippingReport.open() && r.Method == channel.ByCourier && r.Courier == channel.SFExpress
	switch {
	case o.Status != Paid && o.Status != Completed:
		return o.wrongStatus(cannotShip)
	case wasShipped && !r.Corrects:
		return fault.Refuse("already_shipped", alreadyShipped.With(reason.Record(o.Number))).About(o.Number)
	case !wasShipped && r.Corrects:
		return fault.Refuse("not_shipped", nothingToCorrect.With(reason.Record(o.Number))).On("corrects").About(o.Number)
	case r.Corrects && !o.ShippingReport.takesCorrection():
		return fault.Refuse("correction_too_late", correctionTooLate.With(reason.Record(o.Number))).On("corrects").About(o.Number)
	case needsContact && r.Contact == "":
		return fault.Within("contact", fault.Refuse("contact_needed", contactNeeded.With(reason.Text(r.Courier))))
	default:
		return nil
	}
}

// shipped returns the order with a shipment. A correction leaves the time of the first.
func (o Order) shipped(shipment Shipment, now time.Time) Order {
	if o.ShippedAt.IsZero() {
		o.ShippedAt = now
	} else {
		shipment.CorrectedAt = now
	}
	o.Shipment = shipment
	if o.ShippingReport.open() {
		o.ShippingReport.Status = ReportSending
		o.clearReportError()
		o.ReportDueAt = now
	}
	return o
}
