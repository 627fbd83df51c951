package payment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// passReview makes a withdrawal ready to be sent or, if it is manual, to go on the next payment list.
func (w *Withdrawal) passReview(now time.Time) {
	w.Status = Created
	w.Reason = reason.Reason{}
	if w.Channel != channel.Manual {
		w.NextQueryAt = now
	}
}

// applyDecision applies a person's decision to a withdrawal, and audits it under action if it changed the status.
func (s *Service) applyDecision(
	ctx context.Context, caller idempotency.Caller, number, action, why string, decide func(*db.Tx, *Withdrawal) error,
) (Withdrawal, error) {
	return withdrawals.update(ctx, s.DB, number, func(tx *db.Tx, w *Withdrawal) error {
		if w.Application != caller.Application {
			return fault.Missing("withdrawal", number)
		}
		before := w.Header
		if err := decide(tx, w); err != nil {
			return err
		}
		if w.Status == before.Status {
			return nil
		}
		entry := audit.Change{Actor: caller.Actor, Action: action, Subject: number, Reason: reason.Text(why)}
		if err := audit.Write(ctx, tx, entry, &before, &w.Header); err != nil {
			return fmt.Errorf("audit %s: %w", action, err)
		}
		return nil
	})
}

// Approve passes a withdrawal that is in review, and sends it. The caller must
// not be the one who requested the withdrawal. Approving it again changes nothing.
func (s *Service) Approve(ctx context.Context, caller idempotency.Caller, number, why string) (Withdrawal, error) {
	w, err := s.applyDecision(ctx, caller, number, "withdrawal.approved", why, func(tx *db.Tx, w *Withdrawal) error {
		if w.Status == Closed {
			return w.wrongStatus()
		}
		if w.Status != Review {
			return nil
		}
		own, err := isRequester(ctx, tx, caller.Actor, w)
		if err != nil {
			return err
		}
		if own {
			return fault.Refuse("own_withdrawal", ownWithdrawal.With(reason.Record(w.Number))).About(w.Number)
		}
		w.passReview(tx.Now())
		return s.checkOutgoing(ctx, tx, w)
	})
	if err != nil {
		return w, err
	}
	if w.Status != Created {
		return w, nil
	}
	return s.followWithdrawal(ctx, w, caller.Actor)
}

// isRequester reports whether an actor is the one who requested a withdrawal. A console user and the keys
// that they made count as one person. A key made on the command line belongs to a shop's server, which
// requests withdrawals for its customers, so only that very key counts as the requester.
func isRequester(ctx context.Context, q db.Querier, actor string, w *Withdrawal) (bool, error) {
	if actor == w.Actor {
		return true, nil
	}
	byServer, err := db.One[bool](ctx, q, `SELECT EXISTS (SELECT 1 FROM api_keys WHERE 'key:' || id = $1 AND maker NOT LIKE $2)`,
		w.Actor, auth.UserPrefix+"%")
	if err != nil {
		return false, fmt.Errorf("find who made %s: %w", w.Actor, err)
	}
	if byServer {
		return false, nil
	}
	same, err := auth.SamePerson(ctx, q, actor, w.Actor)
	if err != nil {
		return false, fmt.Errorf("compare the approver with the requester: %w", err)
	}
	return same, nil
}

// Reject closes a withdrawal that has not been sent or put on a payment list, and releases its money.
func (s *Service) Reject(ctx context.Context, caller idempotency.Caller, number, why string) (Withdrawal, error) {
	if err := fault.CheckReason("reason", why); err != nil {
		return Withdrawal{}, err
	}
	return s.applyDecision(ctx, caller, number, "withdrawal.rejected", why, func(tx *db.Tx, w *Withdrawal) error {
		switch {
		case w.Status == Closed:
			return nil
		case !withdrawalStates.Allows(w.Status, Closed):
			return w.wrongStatus()
		}
		return s.releaseWithdrawal(ctx, tx, w, Closed, reason.Text(why), caller.Actor)
	})
}

// ManualResult is a person's report of how a withdrawal ended, usually at the bank.
type ManualResult struct {
	Status        Status `json:"status" enum:"succeeded,failed"`
	Evidence      string `json:"evidence" minLength:"1" maxLength:"1024" doc:"What shows it: the bank's receipt number, a link to the receipt, or the bank's reason for refusing." example:"电子回单 2026010700018842"`
	ChannelNumber string `json:"channel_number,omitempty" maxLength:"64" doc:"The bank's serial number."`
}

// RecordResult ends a manual withdrawal that is on a payment list, or one that
// is [Withdrawal.TooOldToQuery]. Recording the same result again changes nothing.
func (s *Service) RecordResult(ctx context.Context, caller idempotency.Caller, number string, r ManualResult) (Withdrawal, error) {
	if err := fault.CheckReason("evidence", r.Evidence); err != nil {
		return Withdrawal{}, err
	}
	return s.applyDecision(ctx, caller, number, "withdrawal.recorded", r.Evidence, func(tx *db.Tx, w *Withdrawal) error {
		recovering, err := recovery.Paused(ctx, tx)
		if err != nil {
			return fmt.Errorf("check for a recovery: %w", err)
		}
		alreadyRecorded := w.Status == r.Status && w.Evidence != ""
		if alreadyRecorded {
			return nil
		}
		if err := w.checkManualResult(r.Status, recovering, tx.Now()); err != nil {
			return err
		}
		w.Evidence = r.Evidence
		result := channel.TransferResult{State: channel.State(r.Status), ChannelNumber: r.ChannelNumber, Reason: reason.Text(r.Evidence)}
		return s.applyTransferResult(ctx, tx, w, result, caller.Actor)
	})
}

// checkManualResult refuses to let a person record that the withdrawal ended with a status.
func (w *Withdrawal) checkManualResult(status Status, recovering bool, now time.Time) error {
	if w.TooOldToQuery(now) {
		return nil
	}
	if w.Channel != channel.Manual {
		return fault.Refuse("not_manual", onlyChannelSays.With(reason.Record(w.Number), reason.Term(w.Channel))).About(w.Number)
	}
	if w.Status == Processing {
		return nil
	}
	// It may have been paid from a payment list that was lost when a backup was restored.
	unlisted := w.Status == Review || w.Status == Created
	if recovering && unlisted && status == Succeeded {
		return nil
	}
	return w.wrongStatus()
}
