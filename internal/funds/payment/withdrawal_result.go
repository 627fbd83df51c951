package payment

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// nextWithdrawalStatus returns the status that a withdrawal has after its channel reports a state.
func nextWithdrawalStatus(current Status, reported channel.State) Status {
	switch {
	case reported == channel.Succeeded:
		return Succeeded
	case reported == channel.Failed && withdrawalStates.Allows(current, Failed):
		return Failed
	case reported == channel.AwaitsPayee && withdrawalStates.Allows(current, AwaitsPayee):
		return AwaitsPayee
	}
	return current
}

// applyTransferResult applies the result of a channel transfer to its locked withdrawal. The caller saves the withdrawal.
func (s *Service) applyTransferResult(ctx context.Context, tx *db.Tx, w *Withdrawal, result channel.TransferResult, actor string) error {
	theirs := channelSide(result.State, result.Amount, result.ChannelNumber)
	applicable, err := withdrawals.checkResult(ctx, s, tx, w.Header, w.Net(), theirs)
	if err != nil {
		return err
	}
	if !applicable {
		return nil
	}
	w.ChannelNumber = cmp.Or(w.ChannelNumber, result.ChannelNumber)
	switch nextWithdrawalStatus(w.Status, result.State) {
	case AwaitsPayee:
		// Save the confirmation even if the status is unchanged. Only the reply to a send has one.
		w.Status = AwaitsPayee
		w.goByConfirmation()
		if w.Cancel.Status != CancelPending {
			w.Confirmation = cmp.Or(result.Confirmation, w.Confirmation)
		}
		return nil
	case w.Status:
		return nil
	case Succeeded:
		return s.completeWithdrawal(ctx, tx, w, result, actor)
	default:
		return s.releaseWithdrawal(ctx, tx, w, Failed, result.Reason, actor)
	}
}

// completeWithdrawal posts a withdrawal that has been paid, and ends it as Succeeded.
func (s *Service) completeWithdrawal(ctx context.Context, tx *db.Tx, w *Withdrawal, result channel.TransferResult, actor string) error {
	posting, err := s.postWithdrawal(ctx, tx, w, result, actor)
	if err != nil {
		return err
	}
	w.finish(Succeeded, reason.Reason{})
	w.Posting = posting
	w.Cancel.settle(CancelTooLate)
	w.Confirmation = nil
	w.SucceededAt = cmp.Or(result.FinishedAt, tx.Now()).UTC()
	return nil
}

// postWithdrawal captures the withdrawal's hold, or books a shortfall if the hold has been released. It returns the transaction's number.
func (s *Service) postWithdrawal(ctx context.Context, tx *db.Tx, w *Withdrawal, result channel.TransferResult, actor string) (string, error) {
	if w.Status == Failed || w.Status == Closed {
		theirs := channelSide(result.State, result.Amount, result.ChannelNumber)
		return withdrawals.bookShortfall(ctx, s, tx, w.Header, w.Net(), theirs, actor)
	}
	posted, err := s.Wallets.CompleteWithdrawal(ctx, tx, w.outgoing(actor))
	if err != nil {
		return "", fmt.Errorf("post withdrawal %s: %w", w.Number, err)
	}
	return posted.Number, nil
}

// releaseWithdrawal ends a withdrawal as Failed or Closed, and gives the wallet back its limits and its money.
func (s *Service) releaseWithdrawal(ctx context.Context, tx *db.Tx, w *Withdrawal, status Status, why reason.Reason, actor string) error {
	w.finish(status, why)
	w.Cancel.settle(Cancelled)
	w.Confirmation = nil
	if err := risk.FreeLimits(ctx, tx, ledger.Withdrawal, w.Account); err != nil {
		return fmt.Errorf("give back the withdrawal limits of account %s: %w", w.Account, err)
	}
	if err := s.Wallets.ReleaseReserves(ctx, tx, w.outgoing(actor)); err != nil {
		return fmt.Errorf("release the money of withdrawal %s: %w", w.Number, err)
	}
	return nil
}
