package correction

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Approve posts a correction that someone else has proposed. Approving it again changes nothing.
func (s *Service) Approve(ctx context.Context, caller idempotency.Caller, number, why string) (Correction, error) {
	unlocked, err := Find(ctx, s.DB, number)
	if err != nil {
		return Correction{}, err
	}
	var answer *payment.ChannelAnswer
	if unlocked.Status == Proposed && unlocked.Application == caller.Application {
		answer, err = s.queryChannel(ctx, caller.Actor, unlocked.Discrepancy, unlocked.Proposal)
		if err != nil {
			return Correction{}, err
		}
	}
	return s.decide(ctx, caller, number, Applied, func(tx *db.Tx, c *Correction, d *discrepancy.Discrepancy) error {
		same, err := auth.SamePerson(ctx, tx, caller.Actor, c.Actor)
		if err != nil {
			return fmt.Errorf("compare %s with %s: %w", caller.Actor, c.Actor, err)
		}
		if same {
			return fault.Refuse("own_correction", ownCorrection.With(reason.Text(c.Actor))).About(c.Number)
		}
		shown := *c
		if err := s.post(ctx, tx, c, *d, answer); err != nil {
			return err
		}
		if !slices.Equal(shown.Entries, c.Entries) || shown.GapBefore != c.GapBefore {
			return fault.Refuse("amount_changed", entriesChanged.With()).About(c.Number)
		}
		return c.updateDiscrepancy(ctx, tx, d, cmp.Or(why, c.Reason))
	})
}

// updateDiscrepancy closes the discrepancy of a correction that has been approved, or reopens it with what is left.
func (c *Correction) updateDiscrepancy(ctx context.Context, tx *db.Tx, d *discrepancy.Discrepancy, why string) error {
	if c.Action == Dismiss {
		if err := d.MarkDismissed(ctx, tx, c.DecidedBy, c.note(why)); err != nil {
			return err
		}
		return c.audit(ctx, tx, c.DecidedBy, why)
	}
	if c.LeavesNothing() {
		return c.recordStep(ctx, tx, d, discrepancy.Corrected, "corrected", c.DecidedBy, why)
	}
	d.SetGapLeft(c.GapAfter)
	note := leftOpen.With(c.note(why), reason.Yuan(c.GapAfter), reason.Yuan(c.SuspenseAfter))
	if err := d.Move(ctx, tx, discrepancy.Open, discrepancy.HistoryStep{Action: "corrected", Note: note, Actor: c.DecidedBy}); err != nil {
		return err
	}
	return c.audit(ctx, tx, c.DecidedBy, why)
}

// Reject turns a correction down, or lets its proposer withdraw it. The discrepancy is open again.
func (s *Service) Reject(ctx context.Context, caller idempotency.Caller, number, why string) (Correction, error) {
	if err := fault.CheckReason("reason", why); err != nil {
		return Correction{}, err
	}
	return s.decide(ctx, caller, number, Rejected, func(tx *db.Tx, c *Correction, d *discrepancy.Discrepancy) error {
		return c.recordStep(ctx, tx, d, discrepancy.Open, "rejected", caller.Actor, why)
	})
}

// decide takes a proposed correction to a final status. It calls apply while it holds the discrepancy's lock.
func (s *Service) decide(
	ctx context.Context, caller idempotency.Caller, number string, to Status,
	apply func(*db.Tx, *Correction, *discrepancy.Discrepancy) error,
) (Correction, error) {
	var c Correction
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		var err error
		c, err = Find(ctx, tx, number)
		if err != nil {
			return err
		}
		if c.Application != caller.Application {
			return fault.Missing("correction", number)
		}
		d, err := lockWithPayment(ctx, tx, c.Discrepancy)
		if err != nil {
			return err
		}
		// Someone else may have decided while we waited for the lock.
		c, err = byID(ctx, tx, c.ID)
		if err != nil {
			return err
		}
		if c.Status == to {
			return nil
		}
		if c.Status != Proposed {
			return fault.Refuse("wrong_status", alreadyDecided.With(reason.Record(c.Number), reason.Term(c.Status))).About(c.Number)
		}
		c.Status = to
		c.DecidedBy = caller.Actor
		if err := apply(tx, &c, &d); err != nil {
			return err
		}
		c.DecidedAt = cmp.Or(c.DecidedAt, tx.Now()) // one that has posted has the time of its entries
		if err := db.Advance(ctx, tx, "corrections", states, Proposed, c); err != nil {
			return fmt.Errorf("save correction %s: %w", c.Number, err)
		}
		return nil
	})
	return c, err
}

// Lapse ends the correction that waits for approval on a locked discrepancy, if there is one.
// It is the [discrepancy.LapseCorrection] that the queue calls when a discrepancy no longer needs correcting.
func Lapse(ctx context.Context, tx *db.Tx, discrepancyNumber string) error {
	_, err := tx.Exec(ctx, `UPDATE corrections SET status = 'lapsed', decided_at = $2 WHERE discrepancy = $1 AND status = 'proposed'`,
		discrepancyNumber, tx.Now())
	if err != nil {
		return fmt.Errorf("lapse the correction of %s: %w", discrepancyNumber, err)
	}
	return nil
}
