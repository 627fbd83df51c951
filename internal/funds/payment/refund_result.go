package payment

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// nextRefundStatus returns the status that a refund has after its channel reports a state.
func nextRefundStatus(current Status, reported channel.State) Status {
	switch {
	case reported == channel.Succeeded:
		return Succeeded
	case reported == channel.Failed && refundStates.Allows(current, Failed):
		return Failed
	case reported == channel.Abnormal && refundStates.Allows(current, Abnormal):
		return Abnormal
	}
	return current
}

// applyRefundResult applies the channel's result to a locked refund. The caller saves the refund.
func (s *Service) applyRefundResult(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult, actor string) error {
	theirs := channelSide(result.State, result.Amount, result.ChannelNumber)
	applicable, err := refunds.checkResult(ctx, s, tx, r.Header, r.Amount, theirs)
	if err != nil {
		return err
	}
	if !applicable {
		return nil
	}
	r.ChannelNumber = cmp.Or(r.ChannelNumber, result.ChannelNumber)
	r.CostsBack = result.CostsBack.Or(r.CostsBack)
	result.ReceivedBy = cmp.Or(result.ReceivedBy, r.ReceivedBy)
	switch nextRefundStatus(r.Status, result.State) {
	case r.Status:
		return s.noteLateAccount(ctx, tx, r, result)
	case Succeeded:
		return s.completeRefund(ctx, tx, r, result, actor)
	case Failed:
		return s.failRefund(ctx, tx, r, result, actor)
	default:
		d := refunds.newDiscrepancy(r.Header, discrepancy.StatusMismatch, theirs, refundAbnormal)
		r.Status = Abnormal
		return s.raiseDiscrepancy(ctx, tx, d)
	}
}

// failRefund ends a refund as Failed, and releases its money.
func (s *Service) failRefund(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult, actor string) error {
	if _, err := endRedirectionsOf(ctx, tx, r, result); err != nil {
		return err
	}
	r.finish(Failed, result.Reason)
	if err := s.repairDiscrepancies(ctx, tx, r.Number, refundReleased.With(), discrepancy.StatusMismatch); err != nil {
		return err
	}
	if r.Source != "" {
		if _, err := s.Orders.RefundEnded(ctx, tx, r, result, actor); err != nil {
			return fmt.Errorf("fail the order's refund %s: %w", r.Source, err)
		}
		return nil
	}
	if err := s.Wallets.ReleaseReserves(ctx, tx, r.external(actor)); err != nil {
		return fmt.Errorf("release the money of refund %s: %w", r.Number, err)
	}
	return nil
}

// completeRefund posts a refund that the channel has paid, and ends it as Succeeded.
func (s *Service) completeRefund(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult, actor string) error {
	if err := s.noteDelivery(ctx, tx, r, result); err != nil {
		return err
	}
	var err error
	switch {
	case r.Status == Failed:
		theirs := channelSide(result.State, result.Amount, result.ChannelNumber)
		r.Posting, err = refunds.bookShortfall(ctx, s, tx, r.Header, r.Amount, theirs, actor)
	case r.Source != "":
		err = s.postOrderRefund(ctx, tx, r, result, actor)
	default:
		err = s.postWalletRefund(ctx, tx, r, actor)
	}
	if err != nil {
		return err
	}
	r.finish(Succeeded, reason.Reason{})
	r.ReceivedBy = result.ReceivedBy
	r.SucceededAt = cmp.Or(result.RefundedAt, tx.Now()).UTC()
	return nil
}

// postOrderRefund has the order book its refund, and notes on the refund where that was booked.
func (s *Service) postOrderRefund(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult, actor string) error {
	booking, err := s.Orders.RefundEnded(ctx, tx, r, result, actor)
	if err != nil {
		return fmt.Errorf("book the order's refund %s: %w", r.Source, err)
	}
	r.Clearing = booking.Clearing
	r.Posting = booking.Posting
	return nil
}

// postWalletRefund posts the refund of a recharge or of a surplus, and notes the transaction on the refund.
func (s *Service) postWalletRefund(ctx context.Context, tx *db.Tx, r *Refund, actor string) error {
	// Lock the payment, so that the later of two concurrent refunds sees whether it is now fully refunded.
	p, err := payments.lock(ctx, tx, r.Payment)
	if err != nil {
		return err
	}
	refundedInFull := p.Refunded+r.Amount == p.Paid
	if p.Surplus != "" && refundedInFull {
		if err := s.repairDiscrepancies(ctx, tx, p.Number, paymentRefunded.With(), surplusCauses[p.Surplus].kind); err != nil {
			return err
		}
	}
	posted, err := s.Wallets.CompleteRefund(ctx, tx, r.outgoing(p.Account, actor), p.Posting)
	if err != nil {
		return fmt.Errorf("post refund %s: %w", r.Number, err)
	}
	r.Posting = posted.Number
	return nil
}
