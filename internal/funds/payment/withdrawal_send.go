package payment

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// QueryWithdrawal asks the channel about a withdrawal now, and applies the answer.
func (c *Service) QueryWithdrawal(ctx context.Context, caller idempotency.Caller, number string) (Withdrawal, error) {
	w, err := c.FindWithdrawal(ctx, caller.Application, number)
	if err != nil {
		return w, err
	}
	return c.followWithdrawal(ctx, w, caller.Actor)
}

// AbandonWithdrawal fails a withdrawal that the channel will not take, and frees its money.
func (c *Service) AbandonWithdrawal(ctx context.Context, caller idempotency.Caller, number, reason string) (Withdrawal, error) {
	w, err := c.FindWithdrawal(ctx, caller.Application, number)
	if err != nil {
		return w, err
	}
	if w.Channel == channel.Manual {
		return w, wrongStatus(&w.Header, "abandoned; reject it, or record its result")
	}
	o, err := c.transferOutflow(w, caller.Actor)
	if err != nil {
		return w, err
	}
	return o.abandon(ctx, w, caller.Actor, reason)
}

func (c *Service) followWithdrawal(ctx context.Context, w Withdrawal, actor string) (Withdrawal, error) {
	if w.Channel == channel.Manual {
		return w, nil
	}
	o, err := c.transferOutflow(w, actor)
	if err != nil {
		return w, err
	}
	return o.follow(ctx, w)
}

// WeChat forgets a transfer after 30 days, and honours a repeat only for three calendar days.
const (
	wechatMemory  = 28 * 24 * time.Hour
	wechatRepeats = 48 * time.Hour
	wechatStuck   = 10 * time.Minute
)

func (c *Service) transferOutflow(w Withdrawal, actor string) (o outflow[Withdrawal, *Withdrawal, channel.TransferResult], err error) {
	client, err := c.client(w.Header)
	o.Service, o.table, o.permit = c, withdrawals, c.checkOutgoing
	o.send = func(ctx context.Context) (channel.TransferResult, error) { return client.Transfer(ctx, w.forChannel()) }
	o.query = func(ctx context.Context) (channel.TransferResult, error) {
		return client.QueryTransfer(ctx, w.forChannel())
	}
	o.failed = func(reason string) channel.TransferResult {
		return channel.TransferResult{State: channel.Failed, Reason: reason}
	}
	o.apply = func(ctx context.Context, tx *db.Tx, w *Withdrawal, result channel.TransferResult) error {
		return c.applyTransfer(ctx, tx, w, result, actor)
	}
	if now := c.DB.Clock().Now(); w.Channel == channel.WeChat {
		o.memory = wechatMemory
		// Only the reply to a transfer has what the payee needs to confirm it; and one that
		// is stuck, as for want of funds, moves on only when it is sent again.
		o.incomplete = func(result channel.TransferResult) bool {
			return result.State == channel.AwaitsPayee && w.Confirmation == nil ||
				result.State == channel.Pending && now.Sub(w.SentAt) > wechatStuck && now.Sub(w.CreatedAt) < wechatRepeats
		}
	}
	return o, err
}

// checkOutgoing keeps money from leaving an account that was suspended or blocked while its withdrawal waited.
func (c *Service) checkOutgoing(ctx context.Context, tx *db.Tx, w *Withdrawal) error {
	return c.Wallets.CheckOutgoing(ctx, tx, w.outgoing(w.Actor))
}
