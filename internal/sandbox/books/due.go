package books

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Agenda is when something next happens by itself. A zero time means that nothing will.
type Agenda struct{ Record, Callback time.Time }

// Next is the earlier of the two times.
func (a Agenda) Next() time.Time {
	if a.Record.IsZero() || !a.Callback.IsZero() && a.Callback.Before(a.Record) {
		return a.Callback
	}
	return a.Record
}

// Agenda says when a record next changes, and when a callback is next sent.
func (b *Books) Agenda(ctx context.Context) (Agenda, error) {
	return db.One[Agenda](ctx, b, `
		SELECT min(due_at) AS record, (SELECT min(due_at) FROM sandbox_callbacks WHERE due_at > 0) AS callback FROM (
			SELECT min(due_at) AS due_at FROM sandbox_payments WHERE due_at > 0
			UNION ALL SELECT min(due_at) FROM sandbox_refunds WHERE due_at > 0
			UNION ALL SELECT min(due_at) FROM sandbox_shares WHERE due_at > 0
			UNION ALL SELECT min(due_at) FROM sandbox_transfers WHERE due_at > 0
		) AS earliest`)
}

// Ripen lets a batch of due records close, unfreeze or meet their fate.
func (tx *Tx) Ripen(ctx context.Context) error {
	err := eachDue(ctx, tx, selectPayment, func(p *Payment) error {
		if p.Status == Waiting {
			return tx.ClosePayment(ctx, p)
		}
		return tx.unfreeze(ctx, p)
	})
	if err != nil {
		return err
	}
	err = eachDue(ctx, tx, selectRefund, func(r *Refund) error {
		_, err := tx.SettleRefund(ctx, r, r.Fate)
		return err
	})
	if err != nil {
		return err
	}
	if err := eachDue(ctx, tx, selectShare, func(s *Share) error { return tx.PursueShare(ctx, s) }); err != nil {
		return err
	}
	return eachDue(ctx, tx, selectTransfer, func(t *Transfer) error {
		if t.Status == Waiting {
			t.Reason = Overdue
		}
		_, err := tx.SettleTransfer(ctx, t, t.Fate, t.Reason)
		return err
	})
}

func eachDue[T any](ctx context.Context, tx *Tx, selectAll string, fn func(*T) error) error {
	due, err := db.All[T](ctx, tx, selectAll+` WHERE due_at > 0 AND due_at <= $1 ORDER BY due_at LIMIT 200`, tx.At)
	for i := 0; i < len(due) && err == nil; i++ {
		err = fn(&due[i])
	}
	return err
}
