package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// cancellationCheck is how often a cancellation that is still processing is checked for being stuck.
const cancellationCheck = 10 * time.Minute

// statusByOrders is the status that its orders give a listed row of cancellations.
const statusByOrders = `CASE
	WHEN EXISTS (SELECT 1 FROM cancelled_orders r WHERE r.cancellation_id = cancellations.id AND r.status IN ('waiting', 'closing', 'refunding'))
		THEN 'processing'
	WHEN EXISTS (SELECT 1 FROM cancelled_orders r WHERE r.cancellation_id = cancellations.id AND r.status = 'failed') THEN 'failed'
	ELSE 'completed' END`

// change runs fn on the locked cancellation in a database transaction of its own, and saves what it changes.
func (w *canceller) change(ctx context.Context, fn func(*db.Tx, *Cancellation) error) error {
	var after Cancellation
	err := w.service.DB.Write(ctx, func(tx *db.Tx) error {
		before, err := findCancellation(ctx, tx, w.Application, w.Number, forUpdate)
		if err != nil {
			return err
		}
		after = before
		if err := fn(tx, &after); err != nil {
			return err
		}
		return db.Amend(ctx, tx, "cancellations", cancellationStates, before, after)
	})
	if err != nil {
		return fmt.Errorf("update cancellation %s: %w", w.Number, err)
	}
	w.Cancellation = after
	return nil
}

// updateStatus gives a listed cancellation the status that its orders call for, and raises an alert if it has failed or is stuck.
func (w *canceller) updateStatus(ctx context.Context) error {
	return w.change(ctx, func(tx *db.Tx, c *Cancellation) error {
		if !c.Listed {
			return nil
		}
		status, err := db.One[CancellationStatus](ctx, tx, `SELECT `+statusByOrders+` FROM cancellations WHERE id = $1`, c.ID)
		if err != nil {
			return fmt.Errorf("work out its status: %w", err)
		}
		if status != c.Status {
			return c.enter(ctx, tx, status)
		}
		if c.CheckAt.IsZero() || c.CheckAt.After(tx.Now()) {
			return nil
		}
		c.CheckAt = tx.Now().Add(cancellationCheck)
		return warnIfStuck(ctx, tx, *c)
	})
}

func (c *Cancellation) enter(ctx context.Context, tx *db.Tx, status CancellationStatus) error {
	c.Status = status
	c.UpdatedAt = tx.Now()
	c.CheckAt = time.Time{}
	if status == CancellationProcessing {
		c.CheckAt = tx.Now().Add(cancellationCheck)
	}
	if err := emitCancellation(ctx, tx, *c); err != nil {
		return err
	}
	if status != CancellationFailed {
		return nil
	}
	return warnIfStuck(ctx, tx, *c)
}

// warnIfStuck raises an alert, at most once a day in each status. A refund that a channel
// has accepted is not stuck, since one to a card may rightly take days.
func warnIfStuck(ctx context.Context, tx *db.Tx, c Cancellation) error {
	if err := c.loadProgress(ctx, tx); err != nil {
		return err
	}
	obstructed, err := db.One[int](ctx, tx, `SELECT COUNT(*) FROM order_refunds WHERE cancellation <> '' AND cancellation = $1
		AND status IN ('created', 'processing') AND reason <> ''`, c.Number)
	if err != nil {
		return fmt.Errorf("count the refunds that are held up: %w", err)
	}
	if c.Counts.Failed+c.Counts.Waiting+obstructed == 0 {
		return nil
	}
	message := cancellationStuck.With(reason.Count(c.Counts.Orders), reason.Count(c.Counts.Failed), reason.Yuan(c.Amounts.Failed),
		reason.Count(obstructed), reason.Count(c.Counts.Waiting))
	return alert.Raise(ctx, tx, alert.Alert{
		Application: c.Application,
		Kind:        alert.CancellationStuck,
		Subject:     c.Number,
		DedupKey:    string(c.Status) + " " + clock.Date(tx.Now()),
		Message:     message,
	})
}
