package sandbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// Refund reads a refund from the channel's books.
func (s *Sandbox) Refund(ctx context.Context, number string) (Refund, error) {
	return books.NamedRefund(ctx, s.books, number)
}

// RefundEnding says what becomes of an open refund.
type RefundEnding struct {
	Sending
	Status     Status `json:"status" enum:"succeeded,failed,abnormal" example:"succeeded" doc:"failed is WeChat's CLOSED. Only WeChat has abnormal."`
	ToMerchant bool   `json:"to_merchant,omitempty" doc:"An abnormal refund succeeds into the merchant's bank account, and not to the buyer."`
}

// ResolveRefund moves a processing or abnormal refund on, and returns after its callbacks have been answered.
// A refund finishes by itself within a second unless it met the effect [Hold].
func (s *Sandbox) ResolveRefund(ctx context.Context, number string, ending RefundEnding) ([]Delivery, error) {
	return s.notifier.Raise(ctx, ending.Sending, func(tx *books.Tx) (Callback, error) {
		r, err := books.NamedRefund(ctx, tx, number)
		if err != nil {
			return Callback{}, err
		}
		p, err := books.FindPayment(ctx, tx, r.Merchant, r.PaymentNumber, "")
		if err != nil {
			return Callback{}, fmt.Errorf("load the payment of refund %s: %w", r.Number, err)
		}
		abnormalAtWeChat := ending.Status == Abnormal && p.Channel == channel.WeChat
		switch {
		case ending.Status != Succeeded && ending.Status != Failed && !abnormalAtWeChat:
			return Callback{}, fault.BadField("status", badRefundEnding.With())
		case ending.ToMerchant && (r.Status != Abnormal || ending.Status != Succeeded):
			return Callback{}, fault.BadField("to_merchant", onlyAfterAbnormal.With())
		case !r.FinishedAt.IsZero() || r.Status == ending.Status:
			return Callback{}, fault.Refuse("already_resolved", alreadyResolved.With(reason.Term("refund"), reason.Text(r.Number), reason.Term(r.Status)))
		}
		r.ToMerchant = r.ToMerchant || ending.ToMerchant // a redirection may have said so
		callback, err := tx.SettleRefund(ctx, &r, ending.Status)
		if errors.Is(err, books.ErrInsufficientFunds) {
			err = fault.Refuse("insufficient_funds", sharesSpent.With(reason.Text(r.Number)))
		}
		return callback, err
	})
}
