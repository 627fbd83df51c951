package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// RetryCancellation gives each failed order of a cancellation a new refund.
func (s *Service) RetryCancellation(ctx context.Context, caller idempotency.Caller, number, justification string) (Cancellation, error) {
	c, err := s.FindCancellation(ctx, caller.Application, number)
	if err != nil {
		return Cancellation{}, err
	}
	if c.Counts.Failed == 0 {
		return Cancellation{}, fault.Refuse("wrong_status", noFailedOrder.With(reason.Record(number))).About(number)
	}
	work := &canceller{service: s, Cancellation: c}
	err = work.change(ctx, func(tx *db.Tx, _ *Cancellation) error {
		change := audit.Change{Actor: caller.Actor, Action: "cancellation.retried", Subject: number, Reason: reason.Text(justification)}
		return writeAudit(ctx, tx, change, &c, &c)
	})
	if err != nil {
		return Cancellation{}, err
	}
	err = eachInPages(ctx, s.DB, Key.id, func(key Key) error { return work.changeOrder(ctx, key, retryOrder) },
		`SELECT leader_id, order_id AS id FROM cancelled_orders
		WHERE cancellation_id = $1 AND status = 'failed' AND next_step_at = 0 AND order_id > $2 ORDER BY order_id LIMIT $3`, c.ID)
	if err != nil {
		return Cancellation{}, fmt.Errorf("retry cancellation %s: %w", number, err)
	}
	// It is processing again first, so that it has another event if it fails again.
	if err := work.updateStatus(ctx); err != nil {
		return Cancellation{}, err
	}
	return s.advanceForCaller(ctx, work.Cancellation)
}

func retryOrder(tx *db.Tx, _ *orderFunds, row *CancelledOrder, refunds []OrderRefund) error {
	if row.Status == CancelFailed {
		row.Retried = len(row.failedRefunds(refunds))
		*row = row.as(CancelWaiting).dueAt(tx.Now())
	}
	return nil
}

// Waiver lets an order stand that its cancellation could not refund.
type Waiver struct {
	Order  string `json:"order" minLength:"1" maxLength:"32" example:"OD3F9W1K6XC8M2Q7HA0TV5NB4R"`
	Reason string `json:"reason" minLength:"1" maxLength:"256" example:"供货团长已线下退款"`
}

// WaiveRefund gives up a cancellation's refund of an order that has failed, so that the order is paid out as usual.
// It is for a buyer who has been paid back outside. Waiving it again changes nothing.
func (s *Service) WaiveRefund(ctx context.Context, caller idempotency.Caller, number string, waiver Waiver) (Cancellation, error) {
	if err := fault.CheckReason("reason", waiver.Reason); err != nil {
		return Cancellation{}, err
	}
	c, err := findCancellation(ctx, s.DB, caller.Application, number, noLock)
	if err != nil {
		return Cancellation{}, err
	}
	o, err := s.FindOrder(ctx, caller.Application, waiver.Order)
	if fault.From(err) != nil {
		return Cancellation{}, refuseUnknownOrder(waiver.Order)
	}
	if err != nil {
		return Cancellation{}, err
	}

	work := &canceller{service: s, Cancellation: c}
	err = work.changeOrder(ctx, o.Key, func(tx *db.Tx, f *orderFunds, row *CancelledOrder, _ []OrderRefund) error {
		if row.Status == CancelWaived {
			return nil
		}
		if row.Status != CancelFailed {
			return fault.Refuse("wrong_status", cannotWaive.With(reason.Record(o.Number))).On("order").About(o.Number)
		}
		before := *row
		*row = row.as(CancelWaived).because("", reason.Text(waiver.Reason))
		if row.SKU == "" {
			if err := s.stopAwaitingShipment(ctx, tx, f.Key); err != nil {
				return err
			}
		}
		if f.Held > 0 {
			// Its commissions may all be finished, and then no settlement leads the payout job to it.
			f.schedule(tx.Now(), tx.Now())
		}
		change := audit.Change{Actor: caller.Actor, Action: "order.refund_waived", Subject: o.Number, Reason: reason.Text(waiver.Reason)}
		return writeAudit(ctx, tx, change, &before, row)
	})
	if err != nil {
		return Cancellation{}, err
	}
	return s.advanceForCaller(ctx, c)
}

// stopAwaitingShipment lets a locked order complete by the clock, since its goods will never be sent.
// One that WeChat manages must still be shipped, because its money stays frozen without a report.
func (s *Service) stopAwaitingShipment(ctx context.Context, tx *db.Tx, key Key) error {
	o, err := orderByKey(ctx, tx, key)
	if err != nil {
		return err
	}
	if !o.AwaitsShipment() || o.ShippingReport.open() {
		return nil
	}
	after := o
	after.DeliveryTerms = o.changedBy(DeliveryTerms{Completes: AfterPayment})
	return updateOrder(ctx, tx, &o, after.scheduled(s.CompleteAfter))
}
