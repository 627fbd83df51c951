package payment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// QueryWithdrawal asks the channel about a withdrawal now, and applies the answer.
func (s *Service) QueryWithdrawal(ctx context.Context, caller idempotency.Caller, number string) (Withdrawal, error) {
	w, err := s.FindWithdrawal(ctx, caller.Application, number)
	if err != nil {
		return w, err
	}
	return s.followWithdrawal(ctx, w, caller.Actor)
}

// AbandonWithdrawal fails a withdrawal that the channel will not take, and frees its money.
func (s *Service) AbandonWithdrawal(ctx context.Context, caller idempotency.Caller, number, why string) (Withdrawal, error) {
	w, err := s.FindWithdrawal(ctx, caller.Application, number)
	if err != nil {
		return w, err
	}
	if w.Channel == channel.Manual {
		return w, fault.Refuse("wrong_status", bankNotAbandoned.With(reason.Record(w.Number))).About(w.Number)
	}
	o, err := s.newWithdrawalOutflow(w, caller.Actor)
	if err != nil {
		return w, err
	}
	return o.abandon(ctx, w, caller.Actor, why)
}

func (s *Service) followWithdrawal(ctx context.Context, w Withdrawal, actor string) (Withdrawal, error) {
	if w.Channel == channel.Manual {
		return w, nil
	}
	if w.Cancel.Status == CancelPending && w.unsent() {
		return s.followUnsentCancel(ctx, w, actor)
	}
	if w.Cancel.Status == CancelPending && !w.TooOldToQuery(s.DB.Clock().Now()) {
		return s.followCancel(ctx, w, actor)
	}
	o, err := s.newWithdrawalOutflow(w, actor)
	if err != nil {
		return w, err
	}
	if w.Channel == channel.WeChat && w.Status == Created {
		return s.sendFirstToWeChat(ctx, o, w)
	}
	return o.follow(ctx, w)
}

const (
	// WeChat forgets a channel transfer after 30 days. Its "not found" is trusted for two days less.
	wechatQueryableFor = 28 * 24 * time.Hour
	// WeChat recognises a repeat for three calendar days, which always include the first 48 hours.
	wechatRepeatableFor = 48 * time.Hour
	// A channel transfer that is still pending this long after it was sent counts as stuck.
	wechatStuckAfter = 10 * time.Minute
)

// needsResendAtWeChat reports whether a channel transfer that WeChat has must be sent again to make progress.
func (w *Withdrawal) needsResendAtWeChat(reported channel.State, now time.Time) bool {
	switch reported {
	case channel.AwaitsPayee:
		// Only the reply to a send has the confirmation that the payee needs. A query's reply does not.
		return w.Confirmation == nil
	case channel.Pending:
		// A channel transfer that is stuck, for example for lack of funds, moves on only when it is sent again.
		stuck := now.Sub(w.SentAt) > wechatStuckAfter
		repeatable := now.Sub(w.atChannelSince()) < wechatRepeatableFor
		return stuck && repeatable
	default:
		return false
	}
}

// TooOldToQuery reports whether a withdrawal was sent so long ago that its channel no longer says how it ended.
func (w Withdrawal) TooOldToQuery(now time.Time) bool {
	underWay := w.Status == Processing || w.Status == AwaitsPayee
	return w.Channel == channel.WeChat && underWay && now.Sub(w.atChannelSince()) > wechatQueryableFor
}

type withdrawalOutflow = outflow[Withdrawal, *Withdrawal, channel.TransferResult]

func (s *Service) newWithdrawalOutflow(w Withdrawal, actor string) (withdrawalOutflow, error) {
	client, err := s.clientFor(w.Header)
	if err != nil {
		return withdrawalOutflow{}, err
	}
	var sending Withdrawal // as it was saved for the send, with its way
	o := withdrawalOutflow{
		Service: s,
		table:   withdrawals,
		checkBeforeSend: func(ctx context.Context, tx *db.Tx, w *Withdrawal) error {
			err := s.prepareSend(ctx, tx, w)
			sending = *w
			return err
		},
		send: func(ctx context.Context) (channel.TransferResult, error) {
			return s.sendTransfer(ctx, client, sending)
		},
		query: func(ctx context.Context) (channel.TransferResult, error) {
			return client.QueryTransfer(ctx, w.forChannel())
		},
		apply: func(ctx context.Context, tx *db.Tx, w *Withdrawal, result channel.TransferResult) error {
			return s.applyTransferResult(ctx, tx, w, result, actor)
		},
		failed: func(why reason.Reason) channel.TransferResult {
			return channel.TransferResult{State: channel.Failed, Reason: why}
		},
	}
	if w.Channel == channel.WeChat {
		now := s.DB.Clock().Now()
		if w.Sends > 0 {
			o.queryableFor = wechatQueryableFor + w.atChannelSince().Sub(w.CreatedAt)
		}
		o.needsResend = func(result channel.TransferResult) bool {
			return w.needsResendAtWeChat(result.State, now) && w.mayRepeat(result.State)
		}
	}
	return o, nil
}

// prepareSend refuses to send a locked withdrawal that must not go now, and otherwise fixes its way.
func (s *Service) prepareSend(ctx context.Context, tx *db.Tx, w *Withdrawal) error {
	if w.Cancel.Status == CancelPending {
		return fault.Refuse("being_cancelled", beingCancelled.With(reason.Record(w.Number)))
	}
	if err := s.checkOutgoing(ctx, tx, w); err != nil {
		return err
	}
	if w.Channel != channel.WeChat {
		return nil
	}
	if err := w.noteFirstSend(ctx, tx); err != nil {
		return err
	}
	return s.fixWay(ctx, tx, w)
}

func (w *Withdrawal) noteFirstSend(ctx context.Context, tx *db.Tx) error {
	if w.Sends > 0 {
		return nil
	}
	restored, err := recovery.BeganSince(ctx, tx, w.CreatedAt)
	if err != nil {
		return fmt.Errorf("look for a recovery: %w", err)
	}
	if !restored {
		w.FirstSentAt = tx.Now()
	}
	return nil
}

// checkOutgoing keeps money from leaving an account that was suspended or blocked while its withdrawal waited.
func (s *Service) checkOutgoing(ctx context.Context, tx *db.Tx, w *Withdrawal) error {
	if err := s.Wallets.CheckOutgoing(ctx, tx, w.outgoing(w.Actor)); err != nil {
		return fmt.Errorf("check that money may leave account %s: %w", w.Account, err)
	}
	return nil
}
