package order

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// call is an instruction, ready for its channel.
type call struct {
	ShareOrder
	send, query func(context.Context) (channel.ShareResult, error)
}

func bind[R any](request R, send, query func(context.Context, R) (channel.ShareResult, error), i ShareOrder) call {
	return call{i,
		func(ctx context.Context) (channel.ShareResult, error) { return send(ctx, request) },
		func(ctx context.Context) (channel.ShareResult, error) { return query(ctx, request) },
	}
}

func (p *orderFunds) callFor(i ShareOrder) call {
	client, from := p.merchant.Client, p.Funding.shared()
	shareOf := func(i ShareOrder) channel.Share {
		return channel.Share{Number: i.Number, From: from, Receiver: *i.Receiver, Amount: i.Amount, Description: "订单分账 " + p.OrderNumber}
	}
	switch i.Kind {
	case Release:
		return bind(channel.Release{Number: i.Number, From: from}, client.Release, func(ctx context.Context, release channel.Release) (channel.ShareResult, error) {
			// A send under way empties the payment too.
			if result, err := client.QueryRelease(ctx, release); err != nil || !result.Inferred {
				return result, err
			}
			return client.QueryRelease(ctx, release)
		}, i)
	case Return:
		share := p.find(func(s ShareOrder) bool { return s.Number == i.Share })
		return bind(channel.ShareReturn{Number: i.Number, Share: shareOf(*share), Amount: i.Amount}, client.ReturnShare, client.QueryReturn, i)
	default:
		return bind(shareOf(i), func(ctx context.Context, share channel.Share) (channel.ShareResult, error) {
			if err := client.AddReceiver(ctx, from, share.Receiver); err != nil {
				return channel.ShareResult{}, err
			}
			return client.Share(ctx, share)
		}, client.QueryShare, i)
	}
}

func failed(reason string) channel.ShareResult {
	return channel.ShareResult{State: channel.Failed, Reason: reason}
}

// carryOut sends an instruction, or queries it and sends it again under the same number if the channel has none such.
// Errors and silence never fail it, however many there are: it stays open until it has a result or is cancelled.
func (m *Service) carryOut(ctx context.Context, order Key, actor string, c call, send bool) error {
	ctx, cancel := payment.Detach(ctx)
	defer cancel()
	// update runs fn unless the instruction has ended, or has been sent again by someone else.
	update := func(fn func(*orderFunds, *ShareOrder) error) error {
		return m.DB.Write(ctx, func(tx *db.Tx) error {
			send = false // an attempt that was rolled back may have won the right to send, and lost it again
			return m.with(ctx, tx, order, actor, func(p *orderFunds) error {
				if i := p.find(func(i ShareOrder) bool { return i.ID == c.ID }); i.Status == Processing && i.Sends == c.Sends {
					return fn(p, i)
				}
				return nil
			})
		})
	}
	if !send {
		askedAt := m.DB.Clock().Now()
		result, failure := c.query(ctx)
		err := update(func(p *orderFunds, i *ShareOrder) (err error) {
			send, err = p.applyQuery(ctx, i, askedAt, result, failure)
			return err
		})
		if err != nil || !send {
			return err
		}
		c.Sends++
	}
	var sendFailure error
	result, failure := payment.SendOnce(ctx, func(ctx context.Context) (result channel.ShareResult, _ error) {
		result, sendFailure = c.send(ctx)
		return result, sendFailure
	}, c.query, failed)
	return update(func(p *orderFunds, i *ShareOrder) error {
		i.Refused = turnedAway(sendFailure)
		return p.applyChannelResult(ctx, i, result, failure)
	})
}

// turnedAway reports whether a send's error shows that the channel did nothing, and may do it later.
func turnedAway(failure error) bool {
	outcome := channel.OutcomeOf(failure)
	return outcome == channel.Throttled || outcome == channel.Misconfigured || outcome == channel.NeedsFunds
}

// applyQuery acts on the answer to a query, and reports whether the caller is to send the instruction again.
func (p *orderFunds) applyQuery(ctx context.Context, i *ShareOrder, askedAt time.Time, result channel.ShareResult, failure error) (resend bool, err error) {
	paused, err := recovery.Paused(ctx, p.tx)
	if err != nil {
		return false, err
	}
	if i.neverAccepted(failure, askedAt, paused) {
		why, err := p.reasonToCancel(ctx, *i)
		if err != nil {
			return false, err
		}
		if why != "" {
			return false, p.cancel(ctx, i, why)
		}
	}
	missing := channel.OutcomeOf(failure) == channel.NotFound
	// A WeChat return that waits for funds moves on only when it is sent again.
	stalled := failure == nil && i.Kind == Return && result.State == channel.Pending
	if !missing && !stalled {
		return false, p.applyChannelResult(ctx, i, result, failure)
	}
	if paused || p.now().Sub(i.SentAt) < payment.ResendGap {
		return false, nil
	}
	i.Sends, i.SentAt, i.Refused = i.Sends+1, p.now(), false
	return true, p.saveInstruction(ctx, i)
}

// applyChannelResult applies a channel's answer, or notes why there was none.
func (p *orderFunds) applyChannelResult(ctx context.Context, i *ShareOrder, result channel.ShareResult, failure error) error {
	switch {
	case failure != nil:
		i.Reason = failure.Error()
	case result.State == channel.Pending:
		i.Reason, i.Refused = "", false
	default:
		p.NextStepAt = p.now()
		return p.conclude(ctx, i, result)
	}
	if failure != nil && p.now().Sub(i.CreatedAt) >= payment.AlertAfter {
		if err := p.warnOfInstruction(ctx, *i, "is waiting, and will be tried again"); err != nil {
			return err
		}
	}
	return p.saveInstruction(ctx, i)
}
