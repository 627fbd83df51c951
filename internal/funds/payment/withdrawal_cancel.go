package payment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// CancelStatus is what has come of the wish to cancel a withdrawal.
type CancelStatus string

// The statuses of a cancel.
const (
	CancelPending CancelStatus = "pending"   // the money is still held, and may yet be paid
	Cancelled     CancelStatus = "cancelled" // the money is back in the wallet
	CancelTooLate CancelStatus = "too_late"  // the payee has the money
)

// ReasonCancelled is the reason of a withdrawal that was cancelled. Its English is also WeChat's word for such a transfer.
var ReasonCancelled = reason.Define("outflow.cancelled", "CANCELLED", "已撤销").With()

const cancelRequested = "withdrawal.cancel_requested" // the event, and the audit log's action

// WithdrawalCancel (撤销) is the wish to cancel a withdrawal. It is stored as JSON.
type WithdrawalCancel struct {
	Status      CancelStatus `json:"status" enum:"pending,cancelled,too_late" doc:"While it is pending, the money is held and the payee may still get it."`
	Reason      string       `json:"reason,omitempty"`
	Actor       string       `json:"actor"`
	RequestedAt time.Time    `json:"requested_at"`
	AcceptedAt  time.Time    `json:"accepted_at,omitzero" doc:"When WeChat began to cancel it."`
}

// settle gives a cancel its outcome, if there has been a wish to cancel.
func (c *WithdrawalCancel) settle(outcome CancelStatus) {
	if c.Status != "" {
		c.Status = outcome
	}
}

// checkCancel says why a withdrawal that has not failed or been closed cannot be cancelled.
func (w Withdrawal) checkCancel(now time.Time) error {
	switch {
	case w.Status == Succeeded:
		return fault.Refuse("already_received", alreadyReceived.With(reason.Record(w.Number))).About(w.Number)
	case w.unsent():
		return nil
	case w.Channel == channel.Manual:
		return fault.Refuse("not_cancellable", alreadyListed.With(reason.Record(w.Number))).About(w.Number)
	case w.Channel != channel.WeChat:
		return fault.Refuse("not_cancellable", channelCannotCancel.With(reason.Record(w.Number), reason.Term(w.Channel))).About(w.Number)
	case w.TooOldToQuery(now):
		return fault.Refuse("not_cancellable", tooOldToCancel.With(reason.Record(w.Number))).About(w.Number)
	}
	return nil
}

func (w Withdrawal) unsent() bool { return w.Status == Review || w.Status == Created }

// CancelWithdrawal takes back a withdrawal that has not been paid. One that has not been sent is closed at once.
// One that is at WeChat keeps its money held until WeChat says how it ended, and its
// Cancel says what came of the wish. One that is known to be paid is refused. Cancelling again changes nothing.
func (s *Service) CancelWithdrawal(ctx context.Context, caller idempotency.Caller, number, why string) (Withdrawal, error) {
	// The wish is committed before WeChat is called, so the sweep carries it out if this call does not.
	w, err := withdrawals.update(ctx, s.DB, number, func(tx *db.Tx, w *Withdrawal) error {
		if w.Application != caller.Application {
			return fault.Missing("withdrawal", number)
		}
		return s.requestCancel(ctx, tx, w, caller.Actor, why)
	})
	if err != nil {
		return w, err
	}
	if w.Cancel.Status != CancelPending {
		return w, nil
	}
	return s.followWithdrawal(ctx, w, caller.Actor)
}

// requestCancel notes the wish on a locked withdrawal, and closes it if it has not been sent.
func (s *Service) requestCancel(ctx context.Context, tx *db.Tx, w *Withdrawal, actor, why string) error {
	if w.Cancel.Status != "" || w.Status == Failed || w.Status == Closed {
		return nil
	}
	if err := w.checkCancel(tx.Now()); err != nil {
		return err
	}
	before := w.Header
	w.Cancel = WithdrawalCancel{Status: CancelPending, Reason: why, Actor: actor, RequestedAt: tx.Now()}
	neverSent, err := w.surelyUnsent(ctx, tx)
	if err != nil {
		return err
	}
	if neverSent {
		if err := s.releaseWithdrawal(ctx, tx, w, Closed, ReasonCancelled, actor); err != nil {
			return err
		}
	} else {
		w.Confirmation = nil
		w.NextQueryAt = tx.Now()
		if err := event.Emit(ctx, tx, w.Application, cancelRequested, w); err != nil {
			return fmt.Errorf("emit %s: %w", cancelRequested, err)
		}
	}
	entry := audit.Change{Actor: actor, Action: cancelRequested, Subject: w.Number, Reason: reason.Text(why)}
	if err := audit.Write(ctx, tx, entry, &before, &w.Header); err != nil {
		return fmt.Errorf("audit %s: %w", cancelRequested, err)
	}
	return nil
}

// surelyUnsent reports whether a withdrawal shows no send, and no restore can have lost one.
// No channel can be asked about a manual one, so that is refused for as long as a recovery lasts.
func (w *Withdrawal) surelyUnsent(ctx context.Context, tx *db.Tx) (bool, error) {
	if !w.unsent() {
		return false, nil
	}
	paused, err := recovery.Paused(ctx, tx)
	if err != nil {
		return false, fmt.Errorf("check for a recovery: %w", err)
	}
	if w.Channel == channel.Manual && paused {
		return false, recovery.ErrPaused
	}
	restored, err := recovery.BeganSince(ctx, tx, w.CreatedAt)
	if err != nil {
		return false, fmt.Errorf("look for a recovery: %w", err)
	}
	return w.Channel == channel.Manual || !paused && !restored, nil
}

// followUnsentCancel asks the channel about a withdrawal that shows no send, since a restore may have lost one.
func (s *Service) followUnsentCancel(ctx context.Context, w Withdrawal, actor string) (Withdrawal, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	client, err := s.clientFor(w.Header)
	if err != nil {
		return w, err
	}
	result, callErr := client.QueryTransfer(ctx, w.forChannel())
	canceller, cancels := client.(channel.TransferCanceller)
	if callErr == nil && result.State == channel.AwaitsPayee && cancels {
		callErr = canceller.CancelTransfer(ctx, w.forChannel()) // the next query says what came of it
	}
	return withdrawals.update(ctx, s.DB, w.Number, func(tx *db.Tx, w *Withdrawal) error {
		switch {
		case !w.unsent():
			return nil
		case result.State == channel.Succeeded:
			return s.applyTransferResult(ctx, tx, w, result, actor)
		case result.State == channel.Failed, result.State == "" && channel.OutcomeOf(callErr) == channel.NotFound:
			return s.releaseWithdrawal(ctx, tx, w, Closed, ReasonCancelled, actor)
		default:
			return w.awaitCancel(ctx, tx, callErr)
		}
	})
}

// cancelRound is what WeChat answered in one attempt to cancel a withdrawal.
type cancelRound struct {
	seen      Header // the withdrawal when the attempt began
	beganAt   time.Time
	cancelErr error // nil if WeChat has accepted the cancellation, now or before
	result    channel.TransferResult
	queryErr  error
}

// provesNeverSent reports whether the round shows that WeChat does not have a withdrawal, and that no send is under way.
func (r cancelRound) provesNeverSent(h Header) bool {
	return channel.OutcomeOf(r.queryErr) == channel.NotFound && !h.Accepted && h.idleSince(r.seen, r.beganAt)
}

// followCancel asks WeChat to cancel a withdrawal, until it has accepted that, and then how the withdrawal stands. It never sends it.
func (s *Service) followCancel(ctx context.Context, w Withdrawal, actor string) (Withdrawal, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	client, err := s.clientFor(w.Header)
	if err != nil {
		return w, err
	}
	canceller, ok := client.(channel.TransferCanceller)
	if !ok {
		return w, fmt.Errorf("cancel withdrawal %s: merchant account %s cancels no transfer", w.Number, w.MerchantAccount)
	}
	round := cancelRound{seen: w.Header, beganAt: s.DB.Clock().Now()}
	if w.Cancel.AcceptedAt.IsZero() {
		round.cancelErr = canceller.CancelTransfer(ctx, w.forChannel())
	}
	round.result, round.queryErr = client.QueryTransfer(ctx, w.forChannel())
	s.logCallError(w.Header, cmp.Or(round.cancelErr, round.queryErr))
	return withdrawals.update(ctx, s.DB, w.Number, func(tx *db.Tx, w *Withdrawal) error {
		return s.applyCancelRound(ctx, tx, w, round, actor)
	})
}

func (s *Service) applyCancelRound(ctx context.Context, tx *db.Tx, w *Withdrawal, round cancelRound, actor string) error {
	if round.cancelErr == nil {
		w.Accepted = true
		w.Cancel.AcceptedAt = cmp.Or(w.Cancel.AcceptedAt, tx.Now())
	}
	if round.provesNeverSent(w.Header) {
		return s.applyTransferResult(ctx, tx, w, channel.TransferResult{State: channel.Failed, Reason: ReasonCancelled}, actor)
	}
	if round.queryErr == nil {
		w.Accepted = true
		if err := s.applyTransferResult(ctx, tx, w, round.result, actor); err != nil {
			return err
		}
	}
	if !w.awaitsChannel() {
		return nil
	}
	return w.awaitCancel(ctx, tx, cmp.Or(round.queryErr, round.cancelErr))
}

// awaitCancel sets the next query of a withdrawal whose cancel is pending, and soon raises an alert.
func (w *Withdrawal) awaitCancel(ctx context.Context, tx *db.Tx, callErr error) error {
	w.scheduleQuery(tx.Now(), callErr)
	// The payee can confirm until WeChat has heard, so the wish's age sets the pace, and not the withdrawal's.
	w.NextQueryAt = nextQueryAfter(w.Cancel.RequestedAt, tx.Now())
	if tx.Now().Sub(w.Cancel.RequestedAt) < AlertAfter {
		return nil
	}
	return alert.Raise(ctx, tx, alert.Alert{
		Application: w.Application,
		Kind:        alert.PayoutStuck,
		Subject:     w.Number,
		DedupKey:    "cancel",
		Message:     cancelStuck.With(reason.Text(w.MerchantAccount), cmp.Or(w.LastError, noError.With())),
	})
}
