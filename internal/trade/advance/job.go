package advance

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

const (
	jobActor = "job:recover-advances"
	// soon is short, since the supplier can withdraw what a sale has just brought.
	soon   = 10 * time.Minute
	seldom = 6 * time.Hour
)

// RecoverDue follows the advances whose time has come, or whose debt has ended, and returns how many there were.
func (s *Service) RecoverDue(ctx context.Context) (int, error) {
	return s.recoverUntil(ctx, s.DB.Clock().Now())
}

// RecoverAll follows every advance that has not come back.
func (s *Service) RecoverAll(ctx context.Context) (int, error) {
	return s.recoverUntil(ctx, s.DB.Clock().Now().Add(seldom))
}

// recoverUntil goes on after an error with one advance. The oldest debt is served first.
func (s *Service) recoverUntil(ctx context.Context, due time.Time) (int, error) {
	advances, err := db.All[Advance](ctx, s.DB, selectAdvances+` WHERE next_step_at > 0 AND (next_step_at <= $1
		OR status = 'owed' AND (SELECT remaining FROM debts WHERE id = refund_advances.debt_id) = 0) ORDER BY id`, due)
	if err != nil {
		return 0, fmt.Errorf("load the advances that are due: %w", err)
	}
	var firstErr error
	for i, a := range advances {
		if err := ctx.Err(); err != nil {
			return i, err
		}
		_, err := s.follow(ctx, a, jobActor)
		firstErr = cmp.Or(firstErr, err)
	}
	return len(advances), firstErr
}

// Recover asks the channel about an advance now, and has it recovered if that can be done.
func (s *Service) Recover(ctx context.Context, caller idempotency.Caller, number string) (Advance, error) {
	a, err := s.Find(ctx, caller.Application, number)
	if err != nil {
		return a, err
	}
	if a.Amount == 0 {
		return a, fault.Refuse("wrong_status", nothingAdvanced.With(reason.Record(a.Number))).About(a.Number)
	}
	if a.Status == Recovered {
		return a, nil
	}
	return s.follow(ctx, a, caller.Actor)
}

// schedule ends an advance whose debt has ended, lets netting begin when waiting for the channel is of no more use, and sets the next step.
func (s *Service) schedule(ctx context.Context, tx *db.Tx, a *Advance, owed *debt.Debt, actor string) error {
	if a.Status == Recovered {
		return nil
	}
	if a.Status == Owed && owed.Remaining < a.Amount {
		a.wait(PartlyRepaid, nil)
	}
	if a.WaitingCode.onlyNetting() && a.NettedFrom.After(tx.Now()) {
		a.NettedFrom = tx.Now()
	}
	overdue := !a.NettedFrom.After(tx.Now())
	if overdue && a.Status == Owed {
		if err := s.Debts.EndDeferral(ctx, tx, owed, actor); err != nil {
			return err
		}
	}

	if owed.Remaining == 0 {
		a.Status = Cleared
		// If the channel is at work all the same, what it takes must be given back.
		if a.RecoveryReceipt == "" || a.WaitingCode == RecoveryFailed {
			a.stopWaiting()
			return nil
		}
	}
	a.NextStepAt = tx.Now().Add(soon)
	if a.WaitingCode.onlyNetting() || a.WaitingCode == RecoveryRefused {
		a.NextStepAt = tx.Now().Add(seldom)
	}
	return a.warn(ctx, tx, overdue)
}

// warn raises one alert for each way in which an advance fails to come back through the channel.
func (a *Advance) warn(ctx context.Context, tx *db.Tx, overdue bool) error {
	cause := string(a.WaitingCode)
	var why reason.Reason
	switch {
	case a.WaitingCode == RecoveryFailed:
		why = recoveryGivenUp.With()
	case a.WaitingCode == RecoveryRefused:
		why = recoveryDenied.With(a.LastError)
	case overdue && a.WaitingCode != PartlyRepaid:
		cause = "overdue"
		why = recoveryOverdue.With()
	default:
		return nil
	}
	message := unrecoveredAlert.With(reason.Record(a.Leader), reason.Yuan(a.Amount), reason.Record(a.Refund), why)
	return a.raiseAlert(ctx, tx, alert.AdvanceUnrecovered, cause, message)
}
