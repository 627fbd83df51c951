package commission

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/recovery"
)

// maxSends is how often an instruction is sent while the channel goes on having no record of it. It has then failed.
const maxSends = 5

// call is an instruction, ready for its channel.
type call struct {
	Instruction
	send, query func(context.Context) (channel.ShareResult, error)
}

func bind[R any](request R, send, query func(context.Context, R) (channel.ShareResult, error), i Instruction) call {
	return call{i,
		func(ctx context.Context) (channel.ShareResult, error) { return send(ctx, request) },
		func(ctx context.Context) (channel.ShareResult, error) { return query(ctx, request) },
	}
}

func (p *position) callFor(i Instruction) call {
	client, from := p.merchant.Client, p.Funding.shared()
	shareOf := func(i Instruction) channel.Share {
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
		share := p.find(func(s Instruction) bool { return s.Number == i.Share })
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
func (m *Paymaster) carryOut(ctx context.Context, order Key, actor string, c call, send bool) error {
	ctx, cancel := payment.Detach(ctx)
	defer cancel()
	// update runs fn unless the instruction has ended, or has been sent again by someone else.
	update := func(fn func(*position, *Instruction) error) error {
		return m.DB.Write(ctx, func(tx *db.Tx) error {
			send = false // an attempt that was rolled back may have won the right to send, and lost it again
			return m.with(ctx, tx, order, actor, func(p *position) error {
				if i := p.find(func(i Instruction) bool { return i.ID == c.ID }); i.Status == Processing && i.Sends == c.Sends {
					return fn(p, i)
				}
				return nil
			})
		})
	}
	if !send {
		result, failure := c.query(ctx)
		missing := channel.OutcomeOf(failure) == channel.NotFound
		// A WeChat return that waits for funds moves on only when it is sent again.
		if stalled := failure == nil && c.Kind == Return && result.State == channel.Pending; !missing && !stalled {
			return update(func(p *position, i *Instruction) error { return p.hear(ctx, i, result, failure) })
		}
		if err := update(func(p *position, i *Instruction) (err error) {
			send, err = p.beginResend(ctx, i, missing)
			return err
		}); err != nil || !send {
			return err
		}
		c.Sends++
	}
	result, failure := payment.SendOnce(ctx, c.send, c.query, failed)
	return update(func(p *position, i *Instruction) error { return p.hear(ctx, i, result, failure) })
}

func (p *position) beginResend(ctx context.Context, i *Instruction, missing bool) (bool, error) {
	switch paused, err := recovery.Paused(ctx, p.tx); {
	case err != nil || paused || p.now().Sub(i.SentAt) < payment.ResendGap:
		return false, err
	case missing && i.Sends >= maxSends && i.Reason != "": // with no reason, the last send was accepted
		return false, p.conclude(ctx, i, failed("it does not get through: "+i.Reason))
	}
	i.Sends, i.SentAt = i.Sends+1, p.now()
	return true, p.saveInstruction(ctx, i)
}

// hear applies a channel's answer, or notes why there was none.
func (p *position) hear(ctx context.Context, i *Instruction, result channel.ShareResult, failure error) error {
	if failure == nil && result.State != channel.Pending {
		p.NextStepAt = p.now()
		return p.conclude(ctx, i, result)
	}
	if i.Reason = ""; failure != nil {
		i.Reason = failure.Error()
	}
	return p.saveInstruction(ctx, i)
}
