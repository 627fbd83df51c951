package payment

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// applyTransfer brings a locked withdrawal in line with the channel's word on it.
func (c *Service) applyTransfer(ctx context.Context, tx *db.Tx, w *Withdrawal, result channel.TransferResult, actor string) error {
	theirs := side(result.State, result.Amount, result.ChannelNumber)
	if queued, err := contradicts(ctx, c, tx, withdrawals, &w.Header, w.net(), theirs); queued || err != nil {
		return err
	}
	w.ChannelNumber = cmp.Or(w.ChannelNumber, result.ChannelNumber)
	switch {
	case result.State == channel.Succeeded && w.Status != Succeeded:
		return c.completeWithdrawal(ctx, tx, w, result, actor)
	case result.State == channel.Failed && withdrawalStates.Allows(w.Status, Failed):
		return c.cancelWithdrawal(ctx, tx, w, Failed, result.Reason, actor)
	case result.State == channel.AwaitsPayee && (w.Status == AwaitsPayee || withdrawalStates.Allows(w.Status, AwaitsPayee)):
		w.Status, w.Confirmation = AwaitsPayee, cmp.Or(result.Confirmation, w.Confirmation)
	}
	return nil
}

func (c *Service) completeWithdrawal(ctx context.Context, tx *db.Tx, w *Withdrawal, result channel.TransferResult, actor string) (err error) {
	if w.Status == Failed || w.Status == Closed {
		w.Posting, err = bookUnreserved(ctx, c, tx, withdrawals, &w.Header, w.net(), side(result.State, result.Amount, result.ChannelNumber), actor)
	} else {
		posting, failure := c.Wallets.CompleteWithdrawal(ctx, tx, w.outgoing(actor))
		w.Posting, err = posting.Number, failure
	}
	w.finish(Succeeded, "")
	w.Confirmation, w.SucceededAt = nil, cmp.Or(result.FinishedAt, tx.Now()).UTC()
	return err
}

func (c *Service) cancelWithdrawal(ctx context.Context, tx *db.Tx, w *Withdrawal, status Status, reason, actor string) error {
	w.finish(status, reason)
	w.Confirmation = nil
	if err := risk.GiveBack(ctx, tx, ledger.Withdrawal, w.Account); err != nil {
		return err
	}
	return c.Wallets.Cancel(ctx, tx, w.outgoing(actor))
}
