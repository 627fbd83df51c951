package order

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// channelAnswer is what came of one call to a channel: a result, or else a failure.
type channelAnswer struct {
	result  channel.ShareResult
	failure error
}

func failedResult(reason string) channel.ShareResult {
	return channel.ShareResult{State: channel.Failed, Reason: reason}
}

// callChannel sends a new share order. It queries an older one, and sends that again under the same
// number if the channel does not have it. Errors and silence never fail a share order, however
// many there are: it stays open until it has a result or is cancelled.
func (p *payoutPass) callChannel(ctx context.Context, call shareCall, isNew bool) error {
	ctx, cancel := payment.Detach(ctx)
	defer cancel()
	if !isNew {
		resend, err := p.queryShareOrder(ctx, call)
		if err != nil {
			return err
		}
		if !resend {
			return nil
		}
		call.Sends++
	}
	return p.sendShareOrder(ctx, call)
}

func (p *payoutPass) sendShareOrder(ctx context.Context, call shareCall) error {
	// SendOnce may follow the send with a query, and then returns the query's error.
	var sendFailure error
	send := func(ctx context.Context) (channel.ShareResult, error) {
		result, err := call.send(ctx)
		sendFailure = err
		return result, err
	}
	var answer channelAnswer
	answer.result, answer.failure = payment.SendOnce(ctx, send, call.query, failedResult)

	return p.service.changeFunds(ctx, p.key, p.actor, func(tx *db.Tx, f *orderFunds) error {
		o := stillAwaiting(f, call)
		if o == nil {
			return nil
		}
		o.Refused = refusedForNow(sendFailure)
		return p.service.applyAnswer(ctx, tx, f, o, answer)
	})
}

// queryShareOrder reports whether the caller has won the right to send the share order again.
func (p *payoutPass) queryShareOrder(ctx context.Context, call shareCall) (bool, error) {
	askedAt := p.service.DB.Clock().Now()
	var answer channelAnswer
	answer.result, answer.failure = call.query(ctx)

	var resend bool
	err := p.service.changeFunds(ctx, p.key, p.actor, func(tx *db.Tx, f *orderFunds) error {
		resend = false // a try that was rolled back may have won the right, and lost it again
		o := stillAwaiting(f, call)
		if o == nil {
			return nil
		}
		var err error
		resend, err = p.service.applyQueryAnswer(ctx, tx, f, o, answer, askedAt)
		return err
	})
	return resend, err
}

// stillAwaiting returns a call's share order, or nil if that has ended or someone else has sent it again.
func stillAwaiting(f *orderFunds, call shareCall) *ShareOrder {
	return first(f.shareOrders, func(o ShareOrder) bool {
		return o.ID == call.ID && o.Status == Processing && o.Sends == call.Sends
	})
}

// refusedForNow reports whether a send's error shows that the channel did nothing, and may do it later.
func refusedForNow(failure error) bool {
	switch channel.OutcomeOf(failure) {
	case channel.Throttled, channel.Misconfigured, channel.NeedsFunds:
		return true
	default:
		return false
	}
}

// applyQueryAnswer acts on the answer to a query, and reports whether the caller is to send the share order again.
func (s *Service) applyQueryAnswer(
	ctx context.Context, tx *db.Tx, f *orderFunds, o *ShareOrder, answer channelAnswer, askedAt time.Time,
) (bool, error) {
	paused, err := outflowsPaused(ctx, tx)
	if err != nil {
		return false, err
	}
	if o.neverAccepted(answer.failure, askedAt, paused) {
		why, err := reasonToCancel(ctx, tx, f, *o)
		if err != nil {
			return false, err
		}
		if why != "" {
			return false, cancelShareOrder(ctx, tx, f, o, why)
		}
	}

	missing := channel.OutcomeOf(answer.failure) == channel.NotFound
	// A WeChat return that waits for funds moves on only when it is sent again.
	stalled := answer.failure == nil && o.Kind == split.Return && answer.result.State == channel.Pending
	if !missing && !stalled {
		return false, s.applyAnswer(ctx, tx, f, o, answer)
	}
	if paused || tx.Now().Sub(o.SentAt) < payment.ResendGap {
		return false, nil
	}
	o.Sends++
	o.SentAt = tx.Now()
	o.Refused = false
	return true, updateShareOrder(ctx, tx, o)
}

// applyAnswer applies a channel's result, or notes why there was none.
func (s *Service) applyAnswer(ctx context.Context, tx *db.Tx, f *orderFunds, o *ShareOrder, answer channelAnswer) error {
	switch {
	case answer.failure != nil:
		o.Reason = answer.failure.Error()
		if tx.Now().Sub(o.CreatedAt) >= payment.AlertAfter {
			if err := warnOfShareOrder(ctx, tx, f, *o, "is waiting, and will be tried again"); err != nil {
				return err
			}
		}
		return updateShareOrder(ctx, tx, o)
	case answer.result.State == channel.Pending:
		o.Reason = ""
		o.Refused = false
		return updateShareOrder(ctx, tx, o)
	default:
		f.NextStepAt = tx.Now()
		return s.endShareOrder(ctx, tx, f, o, answer.result)
	}
}
