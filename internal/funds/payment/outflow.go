package payment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

const (
	// ResendGap is the least time between two sends of one record. It is longer than any call, so the
	// sends never overlap. It is also the least that WeChat wants between two refunds of one payment.
	ResendGap = time.Minute
	// AlertAfter is the age from which an outflow that meets a channel's error raises an alert. The sends continue.
	AlertAfter = 10 * time.Minute
	// sendsBeforeDiscrepancy is how many sends may bring no result before a discrepancy calls for a person. The sends continue.
	sendsBeforeDiscrepancy = 5
)

// outflow (出款) sends the money of one refund or withdrawal, and sees that it is never paid twice.
// T is the record's type, P is a pointer to it, and R is the type of the channel's result.
type outflow[T any, P record[T], R any] struct {
	*Service
	table  table[T, P]
	send   func(context.Context) (R, error)
	query  func(context.Context) (R, error)
	apply  func(context.Context, *db.Tx, P, R) error // applies a result to the locked record
	failed func(why reason.Reason) R                 // makes the result that stands for a refusal

	// The fields below are optional.

	// needsResend reports whether a query's result can change only if the record is sent again.
	needsResend func(R) bool
	// queryableFor is the age beyond which the channel's "not found" no longer proves that nothing was paid.
	queryableFor time.Duration
	// checkBeforeSend may refuse a send, which is then tried again later.
	checkBeforeSend func(context.Context, *db.Tx, P) error
	// noteError keeps what must be known of a call's error about the locked record.
	noteError func(context.Context, *db.Tx, P, error) error
	// forOrder is set for an order's refund. Package order raises the alerts about those.
	forOrder bool
}

// follow makes the calls that a record needs next, and saves the answer. A record that
// has been sent before is queried first, and is only ever sent again under the same number.
func (o outflow[T, P, R]) follow(ctx context.Context, r T) (T, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	seen := *P(&r).header()
	paused, err := recovery.Paused(ctx, o.DB)
	if err != nil {
		return r, fmt.Errorf("check for a recovery: %w", err)
	}
	if paused {
		return o.queryOnly(ctx, seen)
	}
	if seen.Sends > 0 {
		result, callErr := o.query(ctx)
		if !o.shouldResend(seen, result, callErr, o.DB.Clock().Now()) {
			return o.saveAnswer(ctx, seen, result, callErr)
		}
	}
	r, maySend, err := o.beginSend(ctx, seen)
	if err != nil {
		return r, err
	}
	if !maySend {
		return r, nil
	}
	result, callErr := SendOnce(ctx, o.send, o.query, o.failed)
	return o.saveAnswer(ctx, *P(&r).header(), result, callErr)
}

// shouldResend decides, from the answer to a query, whether a record is sent again.
func (o outflow[T, P, R]) shouldResend(h Header, result R, callErr error, now time.Time) bool {
	if callErr != nil {
		return channel.OutcomeOf(callErr) == channel.NotFound && !o.tooOldToQuery(h, now)
	}
	return o.needsResend != nil && o.needsResend(result)
}

func (o outflow[T, P, R]) tooOldToQuery(h Header, now time.Time) bool {
	return o.queryableFor != 0 && now.Sub(h.CreatedAt) > o.queryableFor
}

// queryOnly takes the place of follow during a recovery, when nothing may be sent. It queries
// even a record that shows no send, because one may have been made after the backup was taken.
func (o outflow[T, P, R]) queryOnly(ctx context.Context, seen Header) (T, error) {
	result, callErr := o.query(ctx)
	if channel.OutcomeOf(callErr) != channel.NotFound {
		return o.saveAnswer(ctx, seen, result, callErr)
	}
	return o.table.update(ctx, o.DB, seen.Number, func(tx *db.Tx, r P) error {
		h := r.header()
		if h.awaitsChannel() {
			h.LastError = recovery.ErrPaused.Reason
			h.NextQueryAt = tx.Now().Add(o.QueryAfter)
		}
		return nil
	})
}

// beginSend commits the fact that a send is about to be made. It returns false, and the caller must
// not send, if another worker is sending or has just done so, or if checkBeforeSend refuses.
func (o outflow[T, P, R]) beginSend(ctx context.Context, seen Header) (T, bool, error) {
	var maySend bool
	saved, err := o.table.update(ctx, o.DB, seen.Number, func(tx *db.Tx, r P) error {
		maySend = false // the transaction may be run more than once
		h := r.header()
		if !h.idleSince(seen, tx.Now()) {
			return nil
		}
		if o.checkBeforeSend != nil {
			err := o.checkBeforeSend(ctx, tx, r)
			if refusal := fault.From(err); refusal != nil {
				h.scheduleQuery(tx.Now(), refusal)
				return nil
			}
			if err != nil {
				return err
			}
		}
		h.Sends++
		h.SentAt = tx.Now()
		h.NextQueryAt = tx.Now().Add(o.QueryAfter)
		if h.Status == Created {
			h.Status = Processing
		}
		maySend = true
		return nil
	})
	return saved, maySend, err
}

// idleSince reports whether the record still waits for its channel, no send has
// begun since it was read as seen, and the last send is too old to be under way.
func (h *Header) idleSince(seen Header, now time.Time) bool {
	return h.awaitsChannel() && h.Sends == seen.Sends && now.Sub(h.SentAt) >= ResendGap
}

// saveAnswer saves the result or the error of a call. seen is the record as it was when the call began.
func (o outflow[T, P, R]) saveAnswer(ctx context.Context, seen Header, result R, callErr error) (T, error) {
	o.logCallError(seen, callErr)
	return o.table.update(ctx, o.DB, seen.Number, func(tx *db.Tx, r P) error {
		h := r.header()
		if h.Sends != seen.Sends {
			// A later send has begun, so this answer may be out of date. That send will bring its own.
			return nil
		}
		if callErr == nil {
			h.Accepted = true
			if h.Status == Created {
				// The record was sent, but the note of that was lost when a backup was restored.
				h.Status = Processing
				h.Sends = 1
				h.SentAt = tx.Now()
			}
			if err := o.apply(ctx, tx, r, result); err != nil {
				return err
			}
		}
		if !h.awaitsChannel() {
			return nil
		}
		h.scheduleQuery(tx.Now(), callErr)
		if callErr == nil {
			return nil
		}
		if o.noteError != nil {
			if err := o.noteError(ctx, tx, r, callErr); err != nil {
				return err
			}
		}
		return o.reportStuck(ctx, tx, *h, callErr)
	})
}

// reportStuck tells people about a record that keeps meeting errors: with one alert once it is
// old enough, and with a discrepancy once it has been sent several times or can no longer be queried.
func (o outflow[T, P, R]) reportStuck(ctx context.Context, tx *db.Tx, h Header, callErr error) error {
	if !o.forOrder && tx.Now().Sub(h.CreatedAt) >= AlertAfter {
		err := alert.Raise(ctx, tx, alert.Alert{
			Application: h.Application,
			Kind:        alert.PayoutStuck,
			Subject:     h.Number,
			Message:     outflowStuck.With(reason.Term(o.table.noun), reason.Text(h.MerchantAccount), h.LastError),
		})
		if err != nil {
			return fmt.Errorf("alert that %s is stuck: %w", h.Number, err)
		}
	}
	needsPerson := h.Sends >= sendsBeforeDiscrepancy || o.tooOldToQuery(h, o.DB.Clock().Now())
	if !needsPerson {
		return nil
	}
	return o.raiseDiscrepancy(ctx, tx, o.table.newDiscrepancy(h, discrepancy.LocalOnly, nil, notGettingThrough.With(reason.Of(callErr))))
}
