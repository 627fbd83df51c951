package discrepancy

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// Dismiss closes a discrepancy with no entry and no second person's approval. Dismissing it again changes nothing.
func (q *Queue) Dismiss(ctx context.Context, caller idempotency.Caller, number, why string) (Discrepancy, error) {
	if err := fault.CheckReason("reason", why); err != nil {
		return Discrepancy{}, err
	}
	return q.Change(ctx, number, func(tx *db.Tx, d *Discrepancy) error {
		if d.Status == Dismissed {
			return nil
		}
		if err := d.RequireOpen(); err != nil {
			return err
		}
		return d.MarkDismissed(ctx, tx, caller.Actor, reason.Text(why))
	})
}

// MarkDismissed closes a locked discrepancy with no entry, and puts that in the audit log.
func (d *Discrepancy) MarkDismissed(ctx context.Context, tx *db.Tx, actor string, why reason.Reason) error {
	before := d.Status
	if err := d.Move(ctx, tx, Dismissed, HistoryStep{Action: "dismissed", Note: why, Actor: actor}); err != nil {
		return err
	}
	change := audit.Change{Actor: actor, Action: "discrepancy.dismissed", Subject: d.Number, Reason: why}
	if err := audit.Write(ctx, tx, change, &before, &d.Status); err != nil {
		return fmt.Errorf("audit the dismissal of %s: %w", d.Number, err)
	}
	return nil
}

// DismissIfEven dismisses some discrepancies together, if all of them are open and their gaps add up to zero.
func (q *Queue) DismissIfEven(ctx context.Context, actor string, numbers []string) error {
	return q.db.Write(ctx, func(tx *db.Tx) error {
		var all []Discrepancy
		var sum money.Fen
		for _, number := range numbers {
			d, err := Lock(ctx, tx, number)
			if err != nil {
				return err
			}
			if d.Status != Open {
				return nil
			}
			all = append(all, d)
			sum += d.Gap
		}
		if sum != 0 {
			return nil
		}
		step := HistoryStep{Action: "dismissed", Note: addUpToNothing.With(reason.Each(reason.Record, numbers)), Actor: actor}
		for _, d := range all {
			if err := d.Move(ctx, tx, Dismissed, step); err != nil {
				return err
			}
		}
		return nil
	})
}
