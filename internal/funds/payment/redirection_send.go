package payment

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// QueryRedirection asks the channel about a redirection's refund now, and applies the answer.
func (s *Service) QueryRedirection(ctx context.Context, caller idempotency.Caller, number string) (Redirection, error) {
	d, err := s.FindRedirection(ctx, caller.Application, number)
	if err != nil {
		return d, err
	}
	return s.followRedirection(ctx, d, caller.Actor)
}

// sweepRedirections follows up the redirections that are due, and returns how many. They are rare, so it takes one at a time.
func (s *Service) sweepRedirections(ctx context.Context) (int, error) {
	due, err := db.All[Redirection](ctx, s.DB,
		selectRedirections+` WHERE next_query_at > 0 AND next_query_at <= $1 ORDER BY next_query_at, id LIMIT $2`, s.DB.Clock().Now(), sweepPage)
	if err != nil {
		return 0, fmt.Errorf("find the redirections that are due: %w", err)
	}
	var failures []error
	for i, d := range due {
		if err := ctx.Err(); err != nil {
			return i, err
		}
		if _, err := s.followRedirection(ctx, d, sweepActor); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", d.Number, err))
		}
	}
	return len(due), errors.Join(failures...)
}

// followRedirection queries an open redirection's refund, and sends the redirection again if the channel may not have it.
func (s *Service) followRedirection(ctx context.Context, seen Redirection, actor string) (Redirection, error) {
	if !seen.Open() {
		return seen, nil
	}
	began := s.DB.Clock().Now()
	answer, err := s.QueryChannel(ctx, discrepancy.Refund, seen.Refund, actor) // if the refund has ended, this ends the redirection too
	if err != nil {
		return seen, err
	}
	ctx, cancel := Detach(ctx)
	defer cancel()
	var resend bool
	d, err := s.changeOpenRedirection(ctx, seen, func(tx *db.Tx, d *Redirection) error {
		resend = false // the transaction may be run more than once
		*d = d.afterQuery(seen, began, answer.State, answer.Err)
		d.NextQueryAt = d.nextQuery(tx.Now())
		mayLackIt := d.Status == RedirectionSending && answer.State == channel.Abnormal && began.Sub(d.SentAt) >= ResendGap
		if !mayLackIt {
			return d.alertIfStuck(ctx, tx)
		}
		paused, err := recovery.Paused(ctx, tx)
		if err != nil {
			return err
		}
		if paused {
			d.ChannelMessage = recovery.ErrPaused.Reason
			return nil
		}
		d.Sends++
		d.SentAt = tx.Now()
		resend = true
		return nil
	})
	if err != nil {
		return d, err
	}
	if !resend {
		return d, nil
	}
	return s.sendRedirection(ctx, d, actor)
}

// sendRedirection makes the send that has just been committed, and saves the answer.
func (s *Service) sendRedirection(ctx context.Context, sent Redirection, actor string) (Redirection, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	r, err := refunds.byNumber(ctx, s.DB, sent.Refund)
	if err != nil {
		return sent, err
	}
	p, err := payments.byID(ctx, s.DB, r.PaymentID)
	if err != nil {
		return sent, err
	}
	redirector, err := s.redirectorFor(r)
	if err != nil {
		return sent, err
	}
	// Without its card, the call would send the money to the merchant.
	if sent.To == BuyerCard && sent.SealedCard == nil {
		return sent, fmt.Errorf("redirection %s has lost its card", sent.Number)
	}
	result, callErr := redirector.RedirectRefund(ctx, channel.Redirection{
		Refund:        channel.Refund{Number: r.Number, PaymentNumber: p.Number, SubMerchant: p.SubMerchant},
		ChannelNumber: r.ChannelNumber,
		Card:          sent.SealedCard,
	})
	s.logCallError(r.Header, callErr)
	if callErr == nil {
		_, err := refunds.update(ctx, s.DB, r.Number, func(tx *db.Tx, r *Refund) error { return s.applyRefundResult(ctx, tx, r, result, actor) })
		if err != nil {
			return sent, err
		}
	}
	return s.changeOpenRedirection(ctx, sent, func(tx *db.Tx, d *Redirection) error {
		*d = d.afterSend(result.State, callErr)
		return d.alertIfStuck(ctx, tx)
	})
}

// AbandonRedirection gives up a redirection that the channel shows no sign of carrying out, so that another can be made.
// That cannot pay twice. If the channel had this one after all, it refuses the next, and this one succeeds.
func (s *Service) AbandonRedirection(ctx context.Context, caller idempotency.Caller, number, why string) (Redirection, error) {
	seen, err := s.FindRedirection(ctx, caller.Application, number)
	if err != nil {
		return seen, err
	}
	if err := fault.CheckReason("reason", why); err != nil {
		return seen, err
	}
	if seen.Status == RedirectionFailed {
		return seen, nil
	}
	mayBeUnderWay := fault.Refuse("may_be_paid",
		redirectionMayBeUnderWay.With(reason.Record(number))).About(number)
	if seen.Status == RedirectionSucceeded || s.DB.Clock().Now().Sub(seen.SentAt) < ResendGap {
		return seen, mayBeUnderWay
	}
	if err := s.confirmAbnormal(ctx, seen.Refund, caller.Actor); err != nil {
		return seen, err
	}
	d, err := s.changeOpenRedirection(ctx, seen, func(tx *db.Tx, d *Redirection) error {
		*d = d.failedBy(RedirectionAbandoned, d.ChannelMessage)
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "redirection.abandoned", Subject: number, Reason: reason.Text(why)}, &seen, d)
	})
	if err != nil {
		return d, err
	}
	if d.Status != RedirectionFailed {
		return d, mayBeUnderWay
	}
	return d, nil
}

// changeOpenRedirection lets change alter a redirection under its refund's lock, and returns it as it then stands.
// It changes nothing if the redirection has ended, or if a later send has begun since it was read as seen.
func (s *Service) changeOpenRedirection(ctx context.Context, seen Redirection, change func(*db.Tx, *Redirection) error) (Redirection, error) {
	var after Redirection
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		if _, err := refunds.lock(ctx, tx, seen.Refund); err != nil {
			return err
		}
		before, err := redirectionByID(ctx, tx, seen.ID)
		if err != nil {
			return err
		}
		after = before
		if !before.Open() || before.Sends != seen.Sends {
			return nil
		}
		if err := change(tx, &after); err != nil {
			return err
		}
		return saveRedirection(ctx, tx, before, &after)
	})
	return after, err
}
