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

// NextStep is what a person should do about a discrepancy.
type NextStep int

// The next steps.
const (
	NoStep        NextStep = iota // it is closed
	AwaitApproval                 // a correction has been proposed
	AwaitRefund                   // its money is on its way back to the payer
	FinishRecord                  // its refund or withdrawal has not ended
	QueryChannel                  // the channel's answer may settle it
	RefundSurplus                 // send its money back, or else adjust it out of suspense
	ClearSuspense                 // adjust it out of suspense
	ReverseRecord                 // undo the posting, if the channel denies the record
	BookGap                       // bring the clearing account in line
	CheckRate                     // the fee is booked; the contract rate or the channel is wrong
	SettleOutside                 // no entry can settle it
	FollowCause                   // only its cause says what to do
)

// Suggestion is the likely way to settle a discrepancy.
type Suggestion struct {
	Step       NextStep
	Proposal   Proposal  // the correction that fits, if one does; an adjustment may lack its account
	InSuspense money.Fen // still to be moved out of suspense; negative if suspense is short
	Reversible bool
}

// situation is what a suggestion depends on.
type situation struct {
	discrepancy.Discrepancy
	unfinished bool // its record may still change by itself
	refunding  bool
	surplus    bool
	reversible bool
	inSuspense money.Fen
	wallet     string // the open wallet that its payment or withdrawal was for
}

// Suggest says what to do about a discrepancy. It does not ask the channel, so a correction may still be refused.
func (s *Service) Suggest(ctx context.Context, d discrepancy.Discrepancy) (Suggestion, error) {
	found := situation{Discrepancy: d}
	if d.Status != discrepancy.Open {
		return found.suggestion(), nil
	}
	err := s.DB.Write(ctx, func(tx *db.Tx) (err error) {
		found, err = loadSituation(ctx, tx, d)
		return err
	})
	if err != nil {
		return Suggestion{}, fmt.Errorf("look into discrepancy %s: %w", d.Number, err)
	}
	return found.suggestion(), nil
}

func loadSituation(ctx context.Context, tx *db.Tx, d discrepancy.Discrepancy) (situation, error) {
	t, err := loadTarget(ctx, tx, d)
	if err != nil {
		return situation{}, err
	}
	s := situation{Discrepancy: d, inSuspense: t.effectOf(Proposal{Action: Dismiss}, 0).SuspenseAfter}
	if t.record == nil {
		return s, nil
	}
	s.unfinished = recon.RequireRecordFinal(d, t.record) != nil
	s.surplus = t.posting.Kind == ledger.Surplus
	s.reversible = t.record.Reversible()
	s.refunding, err = t.isBeingRefunded(ctx, tx)
	if err != nil {
		return situation{}, err
	}
	s.wallet, err = db.One[string](ctx, tx, `SELECT COALESCE(MAX(number), '') FROM accounts WHERE type = 'balance' AND status <> 'closed'
		AND number IN (SELECT account FROM payments WHERE id = $1 UNION ALL SELECT account FROM withdrawals WHERE id = $1)`, t.record.ID)
	if err != nil {
		return situation{}, fmt.Errorf("find the wallet of %s: %w", t.record.Number, err)
	}
	return s, nil
}

func (s situation) suggestion() Suggestion {
	step := s.nextStep()
	return Suggestion{Step: step, Proposal: s.proposalFor(step), InSuspense: s.inSuspense, Reversible: s.reversible}
}

func (s situation) nextStep() NextStep {
	isOutflow := s.RecordType == discrepancy.Refund || s.RecordType == discrepancy.Withdrawal
	bookable := s.Gap != 0 && s.Clearing != ""
	switch {
	case s.Resolved():
		return NoStep
	case s.Status == discrepancy.Review:
		return AwaitApproval
	case s.Kind == discrepancy.FeeMismatch:
		return CheckRate
	case s.Owed != 0 && !s.InSuspense:
		return SettleOutside
	case s.unfinished && isOutflow && s.BillID == 0:
		return FinishRecord
	case s.unfinished:
		return QueryChannel
	case s.OutsideClearing():
		return SettleOutside
	case s.refunding:
		return AwaitRefund
	case s.inSuspense > 0 && s.surplus:
		return RefundSurplus
	case bookable && s.reversible && s.Kind == discrepancy.LocalOnly && s.Cleared == 0:
		return ReverseRecord
	case bookable:
		return BookGap
	case s.inSuspense != 0:
		return ClearSuspense
	default:
		return FollowCause
	}
}

func (s situation) proposalFor(step NextStep) Proposal {
	switch step {
	case RefundSurplus, ClearSuspense:
		return Proposal{Action: Adjust, Amount: s.inSuspense, Account: s.wallet}
	case ReverseRecord:
		return Proposal{Action: Reverse}
	case BookGap:
		return Proposal{Action: Book, Amount: s.Gap}
	default:
		return Proposal{}
	}
}
