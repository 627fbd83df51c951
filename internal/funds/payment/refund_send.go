package payment

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// QueryRefund asks the channel about a refund now, and applies the answer.
func (c *Service) QueryRefund(ctx context.Context, caller idempotency.Caller, number string) (Refund, error) {
	r, err := c.FindRefund(ctx, caller.Application, number)
	if err != nil {
		return r, err
	}
	return c.followRefund(ctx, r, caller.Actor)
}

// AbandonRefund fails a refund that the channel will not take, and frees its money.
func (c *Service) AbandonRefund(ctx context.Context, caller idempotency.Caller, number, reason string) (Refund, error) {
	r, err := c.FindRefund(ctx, caller.Application, number)
	if err != nil {
		return r, err
	}
	o, err := c.refundOutflow(ctx, r, caller.Actor)
	if err != nil {
		return r, err
	}
	return o.abandon(ctx, r, caller.Actor, reason)
}

func (c *Service) followRefund(ctx context.Context, r Refund, actor string) (Refund, error) {
	o, err := c.refundOutflow(ctx, r, actor)
	if err != nil {
		return r, err
	}
	return o.follow(ctx, r)
}

func (c *Service) refundOutflow(ctx context.Context, r Refund, actor string) (o outflow[Refund, *Refund, channel.RefundResult], err error) {
	client, err := c.client(r.Header)
	if err != nil {
		return o, err
	}
	p, err := payments.byID(ctx, c.DB, r.PaymentID)
	request := channel.Refund{Number: r.Number, PaymentNumber: p.Number, SubMerchant: p.SubMerchant, Amount: r.Amount, PaymentAmount: p.Paid, Reason: r.Remark, SharedWith: r.SharedWith}
	o.Service, o.table, o.forOrder = c, refunds, r.Source != ""
	o.send = func(ctx context.Context) (channel.RefundResult, error) { return client.Refund(ctx, request) }
	o.query = func(ctx context.Context) (channel.RefundResult, error) { return client.QueryRefund(ctx, request) }
	o.failed = func(reason string) channel.RefundResult {
		return channel.RefundResult{State: channel.Failed, Reason: reason}
	}
	o.apply = func(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult) error {
		return c.applyRefund(ctx, tx, r, result, actor)
	}
	return o, err
}
