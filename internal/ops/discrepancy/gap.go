package discrepancy

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Revises is the prefix of a revision's DedupKey. The number of the closed discrepancy that it revises follows.
const Revises = "revises "

// GapFound is by how much the two sides differ, before any correction.
func (d *Discrepancy) GapFound() money.Fen { return d.Gap + d.Cleared }

// OnlyCorrectionsLeft reports whether the sides have come to agree after corrections booked part of the gap.
// The gap that is left is then the amount needed to undo those corrections.
func (d *Discrepancy) OnlyCorrectionsLeft() bool { return d.Cleared != 0 && d.GapFound() == 0 }

// SetGapLeft records that a correction has changed the gap. The caller saves it with Move.
func (d *Discrepancy) SetGapLeft(gap money.Fen) {
	d.Cleared += d.Gap - gap
	d.Gap = gap
}

// MarkRepaired closes a locked discrepancy because the sides now agree. A correction that waits for approval lapses.
// If corrections have booked some of the gap, the discrepancy stays open until they are undone.
func (q *Queue) MarkRepaired(ctx context.Context, tx *db.Tx, d *Discrepancy, resolution reason.Reason, actor string) error {
	if d.OnlyCorrectionsLeft() {
		return nil
	}
	if err := q.lapseCorrection(ctx, tx, d.Number); err != nil {
		return err
	}
	step := HistoryStep{Action: "repaired", Note: resolution, Actor: actor}
	if d.Cleared == 0 {
		return d.Move(ctx, tx, Repaired, step)
	}
	d.Gap = -d.Cleared
	step.Note = correctionsLeft.With(resolution, reason.Yuan(d.Cleared))
	return d.Move(ctx, tx, Open, step)
}

// updateGap brings a queued discrepancy up to date with a new measure of its gap, such as a bill's.
// A finding that names neither a bill nor a clearing account has measured nothing.
func (q *Queue) updateGap(ctx context.Context, tx *db.Tx, found Discrepancy) error {
	if found.Clearing == "" && found.BillID == 0 {
		return nil
	}
	stored, err := db.One[Discrepancy](ctx, tx, selectAll+" WHERE id = $1 FOR UPDATE", found.ID)
	if err != nil {
		return fmt.Errorf("lock discrepancy %s: %w", found.Number, err)
	}
	if found.OutsideClearing() && found.BillID != stored.BillID {
		return nil // another bill has shown it, and goes on measuring it
	}
	d := stored
	d.Clearing = found.Clearing
	d.BillID = found.BillID
	d.Reconciliation = found.Reconciliation
	if d.Resolved() {
		if stored.Clearing != "" {
			return nil
		}
		// It was closed before its gap was known. Once it is linked to its bill, it gets a revision for that gap.
		if err := db.Amend(ctx, tx, "discrepancies", states, stored, d); err != nil {
			return fmt.Errorf("link discrepancy %s to its bill: %w", d.Number, err)
		}
		return nil
	}

	d.Ours = found.Ours
	d.Theirs = found.Theirs
	d.Gap = found.Gap - d.Cleared
	nowFullyBooked := stored.Gap != 0 && d.Gap == 0 && d.Cleared != 0
	if nowFullyBooked {
		if err := q.lapseCorrection(ctx, tx, d.Number); err != nil {
			return err
		}
		step := HistoryStep{Action: "corrected", Note: fullyBooked.With(), Actor: systemActor}
		return d.Move(ctx, tx, Corrected, step)
	}
	if err := db.Advance(ctx, tx, "discrepancies", states, stored.Status, d); err != nil {
		return fmt.Errorf("save the gap of discrepancy %s: %w", d.Number, err)
	}
	return nil
}

// Decided is a discrepancy that people have corrected or dismissed. It stays closed, so what is learnt later needs a new one.
type Decided struct {
	Discrepancy
	Booked money.Fen // how much of its gap all its corrections have booked
}

var selectWithBooked = `SELECT ` + db.Columns[Discrepancy]("d") + `,
	COALESCE((SELECT SUM(c.gap_before - c.gap_after) FROM corrections c WHERE c.discrepancy = d.number AND c.status = 'applied'), 0) AS booked
	FROM discrepancies d WHERE `

// AllDecided loads the decided discrepancies that meet an SQL condition, oldest first. The condition may call their table d.
func AllDecided(ctx context.Context, q db.Querier, condition string, args ...any) ([]Decided, error) {
	all, err := db.All[Decided](ctx, q, selectWithBooked+`status IN ('corrected', 'dismissed') AND `+condition+" ORDER BY id", args...)
	if err != nil {
		return nil, fmt.Errorf("load decided discrepancies: %w", err)
	}
	return all, nil
}

// Revision returns the discrepancy that follows d if the sides now differ by gap, counted before any correction.
// Its own gap is what is left to book, and is 0 if nothing is. A dismissal holds as long as the gap stays the same.
func (d Decided) Revision(gap money.Fen) Discrepancy {
	left := gap - d.Booked
	if d.Status == Dismissed && gap == d.GapFound() {
		left = 0
	}
	return Discrepancy{
		Kind:            AmountMismatch,
		Channel:         d.Channel,
		MerchantAccount: d.MerchantAccount,
		Reconciliation:  d.Reconciliation,
		BillID:          d.BillID,
		Clearing:        d.Clearing,
		RecordType:      d.RecordType,
		Record:          d.Record,
		Order:           d.Order,
		Leader:          d.Leader,
		Ours:            d.Ours,
		Theirs:          d.Theirs,
		DedupKey:        Revises + d.Number,
		Gap:             left,
		Cause:           revised.With(reason.Record(d.Number)),
	}
}

// Restate says that two sides now differ by found.Gap, before any correction, on the account found.Clearing. It raises,
// updates or repairs their discrepancy, or a revision if people have closed it. The resolution is for a repair.
func (q *Queue) Restate(ctx context.Context, tx *db.Tx, found Discrepancy, resolution reason.Reason) error {
	// Each pass follows a closed discrepancy to its revision, so the loop ends at the last revision.
	for {
		current, err := db.One[Decided](ctx, tx,
			selectWithBooked+`record = $1 AND kind = $2 AND occasion = $3 AND merchant_account = $4 AND status <> 'repaired' FOR UPDATE`,
			found.Record, found.Kind, found.DedupKey, found.MerchantAccount)
		missing := errors.Is(err, db.ErrNoRows)
		if err != nil && !missing {
			return fmt.Errorf("lock the discrepancy of %s: %w", found.Record, err)
		}
		switch {
		case !missing && current.Resolved():
			current.Ours = found.Ours
			current.Theirs = found.Theirs
			current.Clearing = found.Clearing
			found = current.Revision(found.Gap)
		case found.Gap != 0:
			return q.Raise(ctx, tx, found)
		case missing:
			return nil
		default:
			return q.MarkRepaired(ctx, tx, &current.Discrepancy, resolution, systemActor)
		}
	}
}
