package payment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

const (
	// ResendGap is longer than any call, so two sends of one record never overlap.
	// It is also the least that WeChat wants between two refunds of one payment.
	ResendGap = time.Minute
	// patience is how many sends may bring nothing before a person is called. Sending goes on.
	patience = 5
	// AlertAfter is how old money on its way out may be before a channel's error raises an alert. Sending goes on.
	AlertAfter = 10 * time.Minute
)

// outflow sends money out, for a refund or a withdrawal T whose result at the channel is R.
// It exists so that the care which that takes is written once.
type outflow[T any, P record[T], R any] struct {
	*Service
	table       table[T, P]
	send, query func(context.Context) (R, error)
	apply       func(context.Context, *db.Tx, P, R) error
	failed      func(reason string) R // the result that stands for a refusal

	// These may be left out.
	incomplete func(R) bool                           // only sending again would move the result on
	memory     time.Duration                          // beyond this age, "not found" does not prove that nothing was paid
	permit     func(context.Context, *db.Tx, P) error // a refusal puts the sending off
	forOrder   bool                                   // its order raises the alerts about it
}

// follow takes a record as far as the channel lets it. Unless it has never been
// sent, it is queried first, and is sent again only under the same number.
func (o outflow[T, P, R]) follow(ctx context.Context, r T) (T, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	h := *P(&r).header()
	paused, err := recovery.Paused(ctx, o.DB)
	if err != nil {
		return r, err
	}
	if paused {
		return o.onlyAsk(ctx, h)
	}
	if h.Sends > 0 {
		result, failure := o.query(ctx)
		missing := channel.OutcomeOf(failure) == channel.NotFound
		resend := missing && !o.forgotten(h) || failure == nil && o.incomplete != nil && o.incomplete(result)
		if !resend {
			return o.save(ctx, h, result, failure)
		}
	}
	r, mine, err := o.beginSend(ctx, h)
	if err != nil || !mine {
		return r, err
	}
	h = *P(&r).header()
	result, failure := SendOnce(ctx, o.send, o.query, o.failed)
	return o.save(ctx, h, result, failure)
}

// onlyAsk is follow during a recovery. Even a record that has never been sent may have been, in the time that was lost.
func (o outflow[T, P, R]) onlyAsk(ctx context.Context, h Header) (T, error) {
	if result, failure := o.query(ctx); channel.OutcomeOf(failure) != channel.NotFound {
		return o.save(ctx, h, result, failure)
	}
	return o.table.update(ctx, o.DB, h.Number, func(tx *db.Tx, r P) error {
		if h := r.header(); !h.NextQueryAt.IsZero() {
			h.LastError, h.NextQueryAt = recovery.PausedFor, tx.Now().Add(o.QueryAfter)
		}
		return nil
	})
}

func (o outflow[T, P, R]) forgotten(h Header) bool {
	return o.memory != 0 && o.DB.Clock().Now().Sub(h.CreatedAt) > o.memory
}

// beginSend commits the intent to send, unless someone else is sending or has just done so.
func (o outflow[T, P, R]) beginSend(ctx context.Context, seen Header) (r T, mine bool, err error) {
	r, err = o.table.update(ctx, o.DB, seen.Number, func(tx *db.Tx, r P) error {
		h := r.header()
		if mine = h.idleSince(seen, tx.Now()); !mine {
			return nil
		}
		if o.permit != nil {
			if err := o.permit(ctx, tx, r); err != nil {
				mine = false
				h.waitOn(tx.Now(), err)
				return fault.Internal(err)
			}
		}
		h.Sends, h.SentAt, h.NextQueryAt = h.Sends+1, tx.Now(), tx.Now().Add(o.QueryAfter)
		if h.Status == Created {
			h.Status = Processing
		}
		return nil
	})
	return r, mine, err
}

// idleSince reports whether the record is still open, with no send begun since it was seen and none under way.
func (h *Header) idleSince(seen Header, now time.Time) bool {
	return !h.NextQueryAt.IsZero() && h.Sends == seen.Sends && now.Sub(h.SentAt) >= ResendGap
}

// SendOnce makes a call that moves money. A refusal says nothing about earlier
// sends, which after a restored backup we may not even know of, so it counts as
// a failure only if a query then finds nothing.
func SendOnce[R any](ctx context.Context, send, query func(context.Context) (R, error), failed func(reason string) R) (R, error) {
	result, failure := send(ctx)
	outcome := channel.OutcomeOf(failure)
	if outcome != channel.Rejected && outcome != channel.Exists {
		return result, failure
	}
	result, err := query(ctx)
	switch {
	case channel.OutcomeOf(err) != channel.NotFound:
		return result, err
	case outcome == channel.Rejected:
		return failed(failure.Error()), nil
	}
	return result, failure
}

func (o outflow[T, P, R]) save(ctx context.Context, seen Header, result R, failure error) (T, error) {
	o.logFailure(seen, failure)
	return o.table.update(ctx, o.DB, seen.Number, func(tx *db.Tx, r P) error {
		h := r.header()
		// An answer from before a later send may be out of date, and that send will bring its own.
		if h.Sends != seen.Sends {
			return nil
		}
		if failure == nil {
			h.Accepted = true
			if h.Status == Created { // it was sent before a restore
				h.Status, h.Sends, h.SentAt = Processing, 1, tx.Now()
			}
			if err := o.apply(ctx, tx, r, result); err != nil {
				return err
			}
		}
		if h.NextQueryAt.IsZero() {
			return nil
		}
		h.waitOn(tx.Now(), failure)
		if err := o.warnOfError(ctx, tx, h); err != nil {
			return err
		}
		if failure == nil || h.Sends < patience && !o.forgotten(*h) {
			return nil
		}
		return o.Discrepancies.Raise(ctx, tx, o.table.disagreement(*h, discrepancy.LocalOnly, nil, notGettingThrough(failure)))
	})
}

// warnOfError raises one alert for a record that goes on meeting errors.
func (o outflow[T, P, R]) warnOfError(ctx context.Context, tx *db.Tx, h *Header) error {
	if o.forOrder || h.LastError == "" || tx.Now().Sub(h.CreatedAt) < AlertAfter {
		return nil
	}
	return alert.Raise(ctx, tx, alert.Alert{
		Application: h.Application, Kind: alert.PayoutStuck, Subject: h.Number,
		Message: fmt.Sprintf("The %s is waiting, and will be tried again. The last call to %s met: %s", o.table.noun, h.MerchantAccount, h.LastError),
	})
}

// abandon fails a record that the channel will not take, on a person's word, provided that the channel says now that it has none such.
func (o outflow[T, P, R]) abandon(ctx context.Context, r T, actor, reason string) (T, error) {
	seen := *P(&r).header()
	switch err := fault.CheckReason("reason", reason); {
	case err != nil:
		return r, err
	case seen.Status == Failed:
		return r, nil
	case seen.Status != Processing:
		return r, wrongStatus(&seen, "abandoned")
	}
	stillLive := fault.Refuse("may_be_paid", "%s can be abandoned only when it has not been sent for a minute and the channel, which never accepted it, says that it has no record of it", seen.Number).About(seen.Number)
	// Alipay's query does not tell a refund that it is still working on from one that it never had.
	if o.DB.Clock().Now().Sub(seen.SentAt) < ResendGap || seen.Accepted {
		return r, stillLive
	}
	if _, failure := o.query(ctx); channel.OutcomeOf(failure) != channel.NotFound {
		return r, stillLive
	}
	return o.table.update(ctx, o.DB, seen.Number, func(tx *db.Tx, r P) error {
		if !r.header().idleSince(seen, tx.Now()) {
			return stillLive
		}
		if err := o.apply(ctx, tx, r, o.failed("abandoned: "+reason)); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: o.table.noun + ".abandoned", Subject: seen.Number, Reason: reason}, &seen, r.header())
	})
}
