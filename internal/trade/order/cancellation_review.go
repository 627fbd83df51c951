package order

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// orderCancellations are a locked order's rows in cancelled_orders. It has several if, say, a SKU was cancelled and then the campaign.
type orderCancellations struct {
	order  *Order
	rows   []CancelledOrder
	stored []CancelledOrder // as they are in the database
}

func newOrderCancellations(o *Order, stored []CancelledOrder) *orderCancellations {
	return &orderCancellations{order: o, rows: slices.Clone(stored), stored: stored}
}

// of returns the row of one cancellation, or nil.
func (oc *orderCancellations) of(c Cancellation) *CancelledOrder {
	return first(oc.rows, func(row CancelledOrder) bool { return row.CancellationID == c.ID })
}

func (oc *orderCancellations) review(refunds []OrderRefund, now time.Time) {
	for i, row := range oc.rows {
		oc.rows[i] = row.reviewed(*oc.order, refunds, now)
	}
}

// save writes the rows that have changed. It returns the cancellation that has yet to finish with the order, or "".
func (oc *orderCancellations) save(ctx context.Context, tx *db.Tx) (cancelling string, err error) {
	for i, row := range oc.rows {
		if !row.finished() {
			cancelling = cmp.Or(cancelling, row.Cancellation)
		}
		was := oc.stored[i]
		if row == was {
			continue
		}
		if row.Status != was.Status && !cancelledStates.Allows(was.Status, row.Status) {
			return "", fmt.Errorf("cancelled order %s cannot go from %s to %s", row.OrderNumber, was.Status, row.Status)
		}
		if err := db.Update(ctx, tx, "cancelled_orders", row, "order_id", "cancellation_id"); err != nil {
			return "", fmt.Errorf("save cancelled order %s: %w", row.OrderNumber, err)
		}
	}
	return cancelling, nil
}

// changeCancelled brings a locked order's rows up to date, lets fn change them, and saves them.
func (s *Service) changeCancelled(ctx context.Context, tx *db.Tx, f *orderFunds, fn func(*orderCancellations, []OrderRefund) error) error {
	o, err := orderByKey(ctx, tx, f.Key)
	if err != nil {
		return err
	}
	stored, err := CancellationsOf(ctx, tx, f.Key)
	if err != nil {
		return err
	}
	refunds, err := s.ListRefunds(ctx, tx, f.Key)
	if err != nil {
		return err
	}
	oc := newOrderCancellations(&o, stored[f.Key])
	oc.review(refunds, tx.Now())
	if err := fn(oc, refunds); err != nil {
		return err
	}
	f.Cancelling, err = oc.save(ctx, tx)
	return err
}

// tellCancellations is called when a refund of a locked order has begun or ended. It makes no query unless the order is being cancelled.
func (s *Service) tellCancellations(ctx context.Context, tx *db.Tx, f *orderFunds) error {
	if f.Cancelling == "" {
		return nil
	}
	return s.changeCancelled(ctx, tx, f, func(*orderCancellations, []OrderRefund) error { return nil })
}

// wakeCancellations is called when a payment of a locked order has ended, for which a cancellation may be waiting.
func wakeCancellations(ctx context.Context, tx *db.Tx, o *Order) error {
	if o.Cancelling == "" {
		return nil
	}
	_, err := tx.Exec(ctx, `UPDATE cancelled_orders SET next_step_at = $2 WHERE order_id = $1 AND status = 'closing'`, o.ID, tx.Now())
	if err != nil {
		return fmt.Errorf("wake the cancellation of order %s: %w", o.Number, err)
	}
	return nil
}

// refuseIfCancelledWhole refuses the first shipment of a locked order whose buyer is to get everything back.
func refuseIfCancelledWhole(ctx context.Context, tx *db.Tx, o Order) error {
	if o.Cancelling == "" || !o.ShippedAt.IsZero() {
		return nil
	}
	rows, err := CancellationsOf(ctx, tx, o.Key)
	if err != nil {
		return err
	}
	for _, row := range rows[o.Key] {
		if row.SKU == "" && !row.finished() {
			why := cancellingUnshipped.With(reason.Record(o.Number), reason.Record(row.Cancellation))
			return fault.Refuse("wrong_status", why).About(o.Number)
		}
	}
	return nil
}
