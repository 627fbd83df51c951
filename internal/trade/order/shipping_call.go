package order

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// shippingCall takes one order a step further with WeChat's shipping service.
// Its methods return only errors of our own. What WeChat fails to do is noted on the order.
type shippingCall struct {
	service *Service
	order   Order // as it was last read
	shipper channel.Shipper
	failure error // of the call to WeChat, if it has failed
}

func (c *shippingCall) run(ctx context.Context) error {
	funding := c.order.Funding
	merchant, err := c.service.Payments.Merchant(funding.MerchantAccount)
	if err != nil {
		return c.fail(ctx, err)
	}
	shipper, ships := merchant.Client.(channel.Shipper)
	if !ships || shipper.ShippingApp(funding.Method, funding.MiniProgram) == "" {
		return c.fail(ctx, errNoSecret)
	}
	c.shipper = shipper
	if c.order.ShippingReport.Status == ReportWaiting {
		return c.declare(ctx)
	}

	// A query comes before every report. Our own records cannot tell whether WeChat has one:
	// its answer may have been lost, the books may be a backup, or the seller may have reported it by hand.
	askedAt := c.service.DB.Clock().Now()
	theirs, err := shipper.QueryShipping(ctx, funding.shippedPayment())
	if err != nil {
		return c.fail(ctx, err)
	}
	if !c.order.needsReport(theirs) {
		return c.inform(ctx, theirs)
	}
	if askedAt.Sub(c.order.ShippingReport.UnansweredAt) < reportInFlightFor {
		return c.book(ctx, func(o Order, now time.Time) Order {
			o.ReportDueAt = now.Add(reportInFlightFor)
			return o
		})
	}
	return c.report(ctx, theirs)
}

func (f Funding) shippedPayment() channel.ShippedPayment {
	return channel.ShippedPayment{AppID: f.MiniProgram, Number: f.Payment, ChannelNumber: f.ChannelNumber, SubMerchant: f.SubMerchant}
}

func (c *shippingCall) declare(ctx context.Context) error {
	if err := c.shipper.DeclarePresale(ctx, c.order.Funding.shippedPayment(), c.order.ShipBy); err != nil {
		return c.fail(ctx, err)
	}
	return c.book(ctx, Order.declared)
}

// report sends the shipment that WeChat has just been seen to lack.
func (c *shippingCall) report(ctx context.Context, theirs channel.ShippingState) error {
	shipment, err := c.service.shipmentOf(ctx, c.order, theirs.Payer)
	if err != nil {
		return err
	}
	begun, err := c.beginReport(ctx)
	if err != nil {
		return err
	}
	if !begun {
		return nil
	}
	shipment.At = c.order.ShippingReport.UnansweredAt
	err = c.shipper.ReportShipment(ctx, shipment)
	outcome := channel.OutcomeOf(err)
	switch {
	case err == nil:
		theirs.Reports++
	case outcome == channel.Exists:
		theirs.Reports = max(theirs.Reports, 1)
	case outcome == channel.Rejected && theirs.Stage == channel.ShownRefunded:
		// Either WeChat wants no report after a partial refund, or the report is wrong. A person has a day to correct it.
		return c.fail(ctx, errors.Join(shownRefunded.With(reason.Of(err)).Err(), errShownRefunded, err))
	case outcome == channel.NotFound:
		// The query has just found the payment. So WeChat does manage it, and it must not be given up as one that it does not.
		return c.fail(ctx, paymentLost.With(reason.Of(err)).Err())
	default:
		return c.fail(ctx, err)
	}
	if theirs.Stage == channel.ToShip {
		theirs.Stage = channel.Shipped
	}
	return c.inform(ctx, theirs)
}

// beginReport commits that a report is about to be sent. It reports false if the order has changed since it was read.
func (c *shippingCall) beginReport(ctx context.Context) (begun bool, err error) {
	c.order, err = c.service.changeOrder(ctx, c.order.Application, c.order.Number, func(tx *db.Tx, o *Order) error {
		begun = c.isCurrent(*o)
		if !begun {
			return nil
		}
		after := *o
		after.ShippingReport.UnansweredAt = tx.Now()
		after.ReportDueAt = tx.Now().Add(reportInFlightFor)
		return updateOrder(ctx, tx, o, after)
	})
	return begun, err
}

// isCurrent reports whether no refund, correction or other run has touched the order since it was read.
func (c *shippingCall) isCurrent(o Order) bool {
	was, is := c.order.ShippingReport, o.ShippingReport
	return o.Shipment.Reference == c.order.Shipment.Reference &&
		is.Status == was.Status && is.Reports == was.Reports && is.UnansweredAt.Equal(was.UnansweredAt)
}

func (s *Service) shipmentOf(ctx context.Context, o Order, payer string) (channel.Shipment, error) {
	shipment := channel.Shipment{
		Parcel:  o.Shipment.parcel(),
		Payment: o.Funding.shippedPayment(),
		Payer:   payer,
		Goods:   strings.TrimSpace(o.Shipment.Goods),
		Contact: o.Shipment.Contact,
	}
	paid, err := s.Payments.FindPayment(ctx, o.Application, o.Funding.Payment)
	if err != nil {
		return channel.Shipment{}, fmt.Errorf("load payment %s: %w", o.Funding.Payment, err)
	}
	shipment.Payment.Cart = paid.Cart
	if shipment.Goods != "" {
		return shipment, nil
	}
	campaign, err := findCampaign(ctx, s.DB, o.Application, o.Campaign, noLock)
	if fault.Internal(err) != nil { // an order with priced lines has none
		return channel.Shipment{}, err
	}
	goods := []string{campaign.Title}
	for _, line := range o.Lines {
		goods = append(goods, fmt.Sprintf("%s*%d", line.SKU, line.Quantity))
	}
	shipment.Goods = strings.TrimSpace(strings.Join(goods, " "))
	return shipment, nil
}

func (c *shippingCall) inform(ctx context.Context, theirs channel.ShippingState) error {
	if theirs.Stage == channel.ToShip {
		return c.fail(ctx, errNoReports)
	}
	return c.book(ctx, func(o Order, now time.Time) Order { return o.informed(theirs, now) })
}

func (c *shippingCall) fail(ctx context.Context, failure error) error {
	c.failure = failure
	return c.book(ctx, func(o Order, now time.Time) Order { return o.reportFailed(failure, now) })
}

// book saves what came of a call, with all that follows from it. If the order has
// changed meanwhile, the result is thrown away, and the next query finds it again.
func (c *shippingCall) book(ctx context.Context, result func(Order, time.Time) Order) error {
	s := c.service
	_, err := s.changeOrder(ctx, c.order.Application, c.order.Number, func(tx *db.Tx, o *Order) error {
		if !c.isCurrent(*o) {
			return nil
		}
		if err := updateOrder(ctx, tx, o, result(*o, tx.Now()).scheduled(s.CompleteAfter)); err != nil {
			return err
		}
		if err := warnOfShippingReport(ctx, tx, *o, c.failure); err != nil {
			return err
		}
		if o.Status == Paid && !o.ShippingReport.ReceivedAt.IsZero() {
			if err := s.complete(ctx, tx, o); err != nil {
				return err
			}
		}
		if o.ShippingReport.open() {
			return nil
		}
		return s.withBareFunds(ctx, tx, o.Key, "", func(f *orderFunds) error {
			f.markSettled(tx.Now())
			return nil
		})
	})
	return err
}

// markSettled lets the order's money be shared, and queues the order if a commission has been waiting for that.
func (f *orderFunds) markSettled(now time.Time) {
	f.Unsettled = false
	if slices.ContainsFunc(f.commissions, func(c *lockedCommission) bool { return c.matured() || c.finished() }) {
		f.schedule(now, now)
	}
}
