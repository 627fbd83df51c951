package payment

import (
	"cmp"
	"context"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// applyRefund brings a locked refund in line with the channel's word on it.
func (c *Service) applyRefund(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult, actor string) error {
	theirs := side(result.State, result.Amount, result.ChannelNumber)
	if queued, err := contradicts(ctx, c, tx, refunds, &r.Header, r.Amount, theirs); queued || err != nil {
		return err
	}
	r.ChannelNumber = cmp.Or(r.ChannelNumber, result.ChannelNumber)
	switch {
	case result.State == channel.Succeeded && r.Status != Succeeded:
		return c.completeRefund(ctx, tx, r, result, actor)
	case result.State == channel.Failed && refundStates.Allows(r.Status, Failed):
		r.finish(Failed, result.Reason)
		if err := c.Discrepancies.Repair(ctx, tx, r.Number, "The refund failed, and its money was released.", discrepancy.StatusMismatch); err != nil {
			return err
		}
		if r.Source != "" {
			_, err := c.Orders.RefundEnded(ctx, tx, r, result, actor)
			return err
		}
		return c.Wallets.Cancel(ctx, tx, r.external(actor))
	case result.State == channel.Abnormal && refundStates.Allows(r.Status, Abnormal):
		d := refunds.disagreement(r.Header, discrepancy.StatusMismatch, theirs, refundStranded)
		r.Status = Abnormal
		return c.Discrepancies.Raise(ctx, tx, d)
	}
	return nil
}

func (c *Service) completeRefund(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult, actor string) (err error) {
	if r.Status == Failed {
		r.Posting, err = bookUnreserved(ctx, c, tx, refunds, &r.Header, r.Amount, side(result.State, result.Amount, result.ChannelNumber), actor)
	} else {
		r.Posting, err = c.postRefund(ctx, tx, r, result, actor)
	}
	r.finish(Succeeded, "")
	r.ReceivedBy, r.SucceededAt = result.ReceivedBy, cmp.Or(result.RefundedAt, tx.Now()).UTC()
	return err
}

func (c *Service) postRefund(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult, actor string) (posting string, err error) {
	// An abnormal refund can end in the merchant's own bank account (商户…账户). The payer is then still owed, so it stays queued.
	if r.Status == Abnormal && !strings.HasPrefix(result.ReceivedBy, "商户") {
		if err := c.Discrepancies.Repair(ctx, tx, r.Number, "The refund reached the payer.", discrepancy.StatusMismatch); err != nil {
			return "", err
		}
	}
	if r.Source != "" {
		booked, err := c.Orders.RefundEnded(ctx, tx, r, result, actor)
		r.Clearing = booked.Clearing
		return booked.Posting, err
	}
	// Locked, so that of two last refunds one sees that nothing is left.
	p, err := payments.lock(ctx, tx, r.Payment)
	if err != nil {
		return "", err
	}
	if p.Surplus != "" && p.Refunded+r.Amount == p.Paid {
		if err := c.Discrepancies.Repair(ctx, tx, p.Number, "The payment was refunded in full.", surplusCauses[p.Surplus].kind); err != nil {
			return "", err
		}
	}
	back, err := c.Wallets.CompleteRefund(ctx, tx, r.outgoing(p.Account, actor), p.Posting)
	return back.Number, err
}
