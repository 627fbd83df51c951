package sandbox

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/alipay"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/wechat"
)

// Transfer reads a transfer from the channel's books.
func (s *Sandbox) Transfer(ctx context.Context, number string) (Transfer, error) {
	return books.NamedTransfer(ctx, s.books, number)
}

// TransferEnding says what becomes of an open transfer. The zero value is the payee's confirmation.
type TransferEnding struct {
	Sending
	Status Status `json:"status,omitempty" enum:"succeeded,failed,expired,closed" example:"succeeded" doc:"succeeded if left out. expired fails it as an unconfirmed WeChat transfer fails after a day. closed ends one that is being cancelled."`
	Reason string `json:"reason,omitempty" maxLength:"64" doc:"The channel's code for a failure."`
}

var defaultFailures = map[channel.Name]string{channel.WeChat: wechat.DefaultFailure, channel.Alipay: alipay.DefaultFailure}

// ResolveTransfer ends a waiting or processing transfer, and returns after its callbacks have been answered.
func (s *Sandbox) ResolveTransfer(ctx context.Context, number string, ending TransferEnding) ([]Delivery, error) {
	status := cmp.Or(ending.Status, Succeeded)
	if status == Expired {
		status, ending.Reason = Failed, books.Overdue
	}
	if status != Succeeded && status != Failed && status != Closed {
		return nil, fault.NotOneOf("status", Succeeded, Failed, Expired, Closed)
	}
	return s.notifier.Raise(ctx, ending.Sending, func(tx *books.Tx) (Callback, error) {
		t, err := books.NamedTransfer(ctx, tx, number)
		if err != nil {
			return Callback{}, err
		}
		if !t.Open() {
			return Callback{}, fault.Refuse("already_resolved", alreadyResolved.With(reason.Term("transfer"), reason.Text(t.Number), reason.Term(t.Status)))
		}
		if status == Closed && !t.Cancelling {
			return Callback{}, fault.BadField("status", notBeingCancelled.With())
		}
		return tx.SettleTransfer(ctx, &t, status, cmp.Or(ending.Reason, defaultFailures[t.Channel]))
	})
}

// TransferReceipt reads the request for a transfer's receipt from WeChat's books.
func (s *Sandbox) TransferReceipt(ctx context.Context, number string) (books.TransferReceipt, error) {
	return books.NamedTransferReceipt(ctx, s.books, number)
}

// FinishTransferReceipt lets a receipt that has been asked for be ready now.
func (s *Sandbox) FinishTransferReceipt(ctx context.Context, number string) (r books.TransferReceipt, err error) {
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		r, err = books.NamedTransferReceipt(ctx, tx, number)
		if err != nil {
			return err
		}
		r.Outcome = Succeeded
		r.EndsAt = tx.At
		return tx.SaveTransferReceipt(ctx, r)
	})
	return r, err
}
