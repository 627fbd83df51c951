package payment

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// QueryRefund asks the channel about a refund now, and applies the answer.
func (s *Service) QueryRefund(ctx context.Context, caller idempotency.Caller, number string) (Refund, error) {
	r, err := s.FindRefund(ctx, caller.Application, number)
	if err != nil {
		return r, err
	}
	return s.followRefund(ctx, r, caller.Actor)
}

// AbandonRefund fails a refund that the channel will not take, and frees its money.
func (s *Service) AbandonRefund(ctx context.Context, caller idempotency.Caller, number, why string) (Refund, error) {
	r, err := s.FindRefund(ctx, caller.Application, number)
	if err != nil {
		return r, err
	}
	o, err := s.newRefundOutflow(ctx, r, caller.Actor)
	if err != nil {
		return r, err
	}
	return o.abandon(ctx, r, caller.Actor, why)
}

func (s *Service) followRefund(ctx context.Context, r Refund, actor string) (Refund, error) {
	o, err := s.newRefundOutflow(ctx, r, actor)
	if err != nil {
		return r, err
	}
	return o.follow(ctx, r)
}

type refundOutflow = outflow[Refund, *Refund, channel.RefundResult]

func (s *Service) newRefundOutflow(ctx context.Context, r Refund, actor string) (refundOutflow, error) {
	client, err := s.clientFor(r.Header)
	if err != nil {
		return refundOutflow{}, err
	}
	p, err := payments.byID(ctx, s.DB, r.PaymentID)
	if err != nil {
		return refundOutflow{}, err
	}
	permission, err := s.advancePermission(ctx, s.DB, &r)
	if err != nil {
		return refundOutflow{}, err
	}
	request := channel.Refund{
		Number:        r.Number,
		PaymentNumber: p.Number,
		SubMerchant:   p.SubMerchant,
		Amount:        r.Amount,
		PaymentAmount: p.Paid,
		Reason:        r.Remark,
		MayAdvance:    permission == AllowedNow,

		Method:               p.Method,
		PaymentChannelNumber: p.ChannelNumber,
		SharedWith:           r.SharedWith,
	}
	return refundOutflow{
		Service:  s,
		table:    refunds,
		forOrder: r.Source != "",
		send: func(ctx context.Context) (channel.RefundResult, error) {
			return client.Refund(ctx, request)
		},
		query: func(ctx context.Context) (channel.RefundResult, error) {
			return client.QueryRefund(ctx, request)
		},
		apply: func(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult) error {
			return s.applyRefundResult(ctx, tx, r, result, actor)
		},
		noteError: func(ctx context.Context, tx *db.Tx, r *Refund, callErr error) error {
			if channel.OutcomeOf(callErr) == channel.AdvanceRefused {
				return s.Advances.Withdraw(ctx, tx, r.Source, callErr)
			}
			if channel.OutcomeOf(callErr) == channel.NeedsRelease {
				r.NeedsRelease = true
			}
			// Alipay tells that an accepted refund has failed only by refusing it when it is sent again.
			// Without a signature that fails nothing, but a person must be able to abandon the refund.
			unsigned := channel.OutcomeOf(callErr) == channel.Unknown
			if unsigned && channel.ClaimOf(callErr) == channel.Rejected {
				r.Accepted = false
			}
			return nil
		},
		failed: func(why reason.Reason) channel.RefundResult {
			return channel.RefundResult{State: channel.Failed, Reason: why}
		},
	}, nil
}
