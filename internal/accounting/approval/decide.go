package approval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// When two people approve at once, one may be refused and put the proposal back just before the other posts it.
// The money has then moved, so the proposal becomes applied from any status, even if it was rejected meanwhile.
var states = db.Machine[Status]{
	Proposed: {Posting, Rejected, Applied},
	Posting:  {Applied, Proposed},
	Rejected: {Applied},
}

// Approve posts a proposal that someone else has made.
//
// The posting has a transaction of its own, with the approval's number as its reference. If the service stops
// in between, the approval stays [Posting], and approving it again finishes it without posting twice.
// If the posting is refused, the proposal waits again, to be approved later or rejected.
func (s *Service) Approve(ctx context.Context, caller idempotency.Caller, number, why string) (Approval, error) {
	approved, err := s.change(ctx, caller, number, func(tx *db.Tx, a *Approval) error {
		if !a.Open() {
			return a.errDecided()
		}
		same, err := auth.SamePerson(ctx, tx, caller.Actor, a.Actor)
		if err != nil {
			return fmt.Errorf("compare %s with %s: %w", caller.Actor, a.Actor, err)
		}
		if same {
			return fault.Refuse("own_proposal", ownProposal.With(reason.Text(a.Actor))).About(a.Number)
		}
		a.setDecision(Posting, caller.Actor, tx.Now())
		return nil
	})
	if err != nil {
		return approved, err
	}

	refusal := s.post(ctx, caller, approved)
	if fault.Internal(refusal) != nil { // it may have been posted
		return approved, fmt.Errorf("post approval %s: %w", number, refusal)
	}
	if refusal != nil {
		_, err := s.change(ctx, caller, number, putBack)
		return approved, errors.Join(refusal, err)
	}
	return s.change(ctx, caller, number, func(tx *db.Tx, a *Approval) error {
		if a.Status == Applied {
			return nil
		}
		a.setDecision(Applied, caller.Actor, tx.Now())
		return a.audit(ctx, tx, "applied", caller.Actor, why)
	})
}

// putBack makes a proposal wait again after its posting was refused.
func putBack(_ *db.Tx, a *Approval) error {
	if a.Status == Posting {
		a.setDecision(Proposed, "", time.Time{})
	}
	return nil
}

// Reject turns a proposal down, or lets its proposer withdraw it.
func (s *Service) Reject(ctx context.Context, caller idempotency.Caller, number, why string) (Approval, error) {
	if err := fault.CheckReason("reason", why); err != nil {
		return Approval{}, err
	}
	return s.change(ctx, caller, number, func(tx *db.Tx, a *Approval) error {
		if a.Status != Proposed {
			return a.errDecided()
		}
		a.setDecision(Rejected, caller.Actor, tx.Now())
		return a.audit(ctx, tx, "rejected", caller.Actor, why)
	})
}

func (a *Approval) setDecision(status Status, actor string, at time.Time) {
	a.Status = status
	a.DecidedBy = actor
	a.DecidedAt = at
	if !a.Open() {
		a.SealedDestination = nil
		a.UnmaskedPayout = nil
	}
}

func (a Approval) errDecided() error {
	return fault.Refuse("wrong_status", alreadyDecided.With(reason.Text(a.DecidedBy), reason.Record(a.Number), reason.Term(a.Status))).About(a.Number)
}

// change runs fn on an approval under its lock, and saves it.
func (s *Service) change(ctx context.Context, caller idempotency.Caller, number string, fn func(*db.Tx, *Approval) error) (a Approval, err error) {
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		stored, err := find(ctx, tx, caller.Application, number, " FOR UPDATE")
		if err != nil {
			return err
		}
		a = stored
		if err := fn(tx, &a); err != nil {
			return err
		}
		if err := db.Advance(ctx, tx, "approvals", states, stored.Status, a); err != nil {
			return fmt.Errorf("save approval %s: %w", number, err)
		}
		return nil
	})
	return a, err
}

// post makes the write that a proposal asks for. Making it again changes nothing.
func (s *Service) post(ctx context.Context, caller idempotency.Caller, a Approval) (err error) {
	step := debt.DebtStepRequest{Debt: a.Subject, Reference: a.Number, Amount: a.Amount, Evidence: a.Reason}
	switch a.Kind {
	case Adjustment:
		request := order.AdjustmentRequest{Reference: a.Number, Leader: a.Subject, Amount: a.Amount, Reason: a.Reason}
		_, err = s.Orders.Adjust(ctx, caller, request)
	case Repayment:
		_, err = s.Debts.Repay(ctx, caller, step)
	case WriteOff:
		_, err = s.Debts.WriteOff(ctx, caller, step)
	case Redirection:
		err = s.redirect(ctx, caller, a)
	case PayoutDetails:
		_, err = s.Leaders.ChangePayout(ctx, caller, a.Subject, *a.UnmaskedPayout, a.Number+": "+a.Reason)
	case Recharge, Gift, PointsGift:
		_, err = s.Wallets.Transact(ctx, caller, a.credit(a.Number))
	case OutsidePayout:
		_, err = s.Orders.PayOutsideAsChecked(ctx, caller, a.Subject, order.OutsidePayout{Amount: a.Amount, Evidence: a.Reason})
	default:
		err = fmt.Errorf("no way to post the kind %q", a.Kind)
	}
	return err
}
