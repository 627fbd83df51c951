package correction

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Effect is what a correction does to its discrepancy.
type Effect struct {
	GapBefore     money.Fen `json:"gap_before" doc:"The discrepancy's gap before the correction." example:"3200"`
	GapAfter      money.Fen `json:"gap_after" doc:"What is left of it. Unless this is 0, the discrepancy stays open." example:"0"`
	SuspenseAfter money.Fen `json:"suspense_after" doc:"The discrepancy's money that is still to be moved out of suspense; negative if suspense is left short. Unless this is 0, it stays open." example:"0"`
}

// Settles reports whether it leaves nothing to correct.
func (e Effect) Settles() bool { return e.GapAfter == 0 && e.SuspenseAfter == 0 }

// suspenseLeft is what a discrepancy has in suspense after some corrections, if its record put an amount there.
// Money that is only booked into suspense stays there on purpose, so it counts only against an adjustment.
func suspenseLeft(ofRecord money.Fen, corrections []Proposal) money.Fen {
	left, booked := ofRecord, money.Fen(0)
	for _, p := range corrections {
		if p.Action == Adjust {
			left -= p.Amount
		}
		if p.Action == Book && p.Account == "" {
			booked += p.Amount
		}
	}
	if left == 0 {
		return 0
	}
	return left + booked
}

// target is a locked discrepancy, with what a correction of it depends on.
type target struct {
	discrepancy.Discrepancy
	record  *recon.Record      // nil if we have none
	posting ledger.Transaction // the record's, locked
	applied []Proposal         // its corrections so far
}

func loadTarget(ctx context.Context, tx *db.Tx, d discrepancy.Discrepancy) (s target, err error) {
	s.Discrepancy = d
	s.applied, err = db.All[Proposal](ctx, tx, `SELECT action, amount, account FROM corrections WHERE discrepancy = $1 AND status = $2`, d.Number, Applied)
	if err != nil {
		return s, fmt.Errorf("load the corrections of %s: %w", d.Number, err)
	}
	s.record, err = recon.RecordOf(ctx, tx, d)
	if err != nil {
		return s, fmt.Errorf("load the record of %s: %w", d.Number, err)
	}
	if s.record == nil || s.record.Posting == "" {
		return s, nil
	}
	found, err := ledger.LockTransactions(ctx, tx, s.record.Posting)
	if err != nil {
		return s, fmt.Errorf("lock the posting of %s: %w", s.record.Number, err)
	}
	if len(found) > 0 {
		s.posting = found[0]
	}
	return s, nil
}

// effectOf works out the effect of a proposal that adds cleared to the clearing account.
func (s target) effectOf(p Proposal, cleared money.Fen) Effect {
	e := Effect{GapBefore: s.Gap, GapAfter: s.Gap}
	if s.Clearing != "" { // otherwise no gap has been measured
		e.GapAfter -= cleared
	}
	all := append([]Proposal{p}, s.applied...)
	// The discrepancy that was raised with the posting answers for its money. A bill's, about the same record, does not.
	answers := s.DedupKey == ""
	switch {
	case answers && s.posting.Kind == ledger.Surplus:
		e.SuspenseAfter = suspenseLeft(s.posting.Refundable(), all[:1]) // earlier adjustments have come off already
	case answers && s.posting.Kind == ledger.Shortfall:
		e.SuspenseAfter = suspenseLeft(-s.posting.Amount, all)
	default:
		e.SuspenseAfter = suspenseLeft(0, all)
	}
	return e
}
