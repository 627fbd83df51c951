package order

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// neverAccepted reports whether an open share order is sure not to be at the channel, nor on
// its way there, given the error of a query that began at askedAt. Only then may it be cancelled.
func (o ShareOrder) neverAccepted(queryFailure error, askedAt time.Time, recovering bool) bool {
	missing := channel.OutcomeOf(queryFailure) == channel.NotFound
	switch {
	case queryFailure == nil, channel.IsMismatch(queryFailure): // the channel knows its number
		return false
	case o.Refused: // a restore may have lost a later send
		return missing || !recovering
	case o.Reason.IsZero(): // the last send was accepted, or its answer is still to come
		return false
	default:
		return missing && askedAt.Sub(o.SentAt) >= payment.ResendGap
	}
}

// reasonToCancelCall says why any share order of a call that the channel never accepted should not be sent again, if there is a reason.
func reasonToCancelCall(ctx context.Context, tx *db.Tx, f *orderFunds, open []*ShareOrder) (reason.Reason, error) {
	for _, o := range open {
		why, err := reasonToCancel(ctx, tx, f, *o)
		if err != nil {
			return reason.Reason{}, err
		}
		if !why.IsZero() {
			return why, nil
		}
	}
	return reason.Reason{}, nil
}

// reasonToCancel says why a share order that the channel never accepted should not be sent again, if there is a reason.
func reasonToCancel(ctx context.Context, tx *db.Tx, f *orderFunds, o ShareOrder) (reason.Reason, error) {
	funds := f.snapshot(tx.Now())
	refundOpen := nextRefund(f.refunds, f.shareOrders) != nil
	why := funds.ReasonToCancel(o.snapshot(), refundOpen)
	if !why.IsZero() || funds.MustGoAhead(o.snapshot()) {
		return why, nil
	}
	withheld, err := reasonToWithhold(ctx, tx, f, o.Role)
	if err != nil {
		return reason.Reason{}, err
	}
	if !withheld.none() {
		return shareWithheld.With(withheld.why(), o.Reason), nil
	}
	if o.Kind != split.Share {
		return reason.Reason{}, nil
	}
	return reasonAgainstReceiver(ctx, tx, f, o)
}

// reasonAgainstReceiver says why a share's receiver should not have it any more, if there is a reason.
func reasonAgainstReceiver(ctx context.Context, tx *db.Tx, f *orderFunds, share ShareOrder) (reason.Reason, error) {
	current := f.receiverOf(share.Role)
	if share.DebtID != 0 {
		d, err := lockDebtOf(ctx, tx, share)
		if err != nil {
			return reason.Reason{}, err
		}
		creditor, err := loadCreditor(ctx, tx, d)
		if err != nil {
			return reason.Reason{}, err
		}
		why, err := reasonAgainstLeader(ctx, tx, creditor)
		if err != nil {
			return reason.Reason{}, err
		}
		if !why.none() {
			return shareWithheld.With(why.why(), share.Reason), nil
		}
		current = f.receiverFor(creditor)
	}
	if current == nil || *current != *share.Receiver {
		return shareWithheld.With(receiverChanged.With(), share.Reason), nil
	}
	return reason.Reason{}, nil
}

// cancelCall withdraws all the share orders of a call, since its number cannot be used for other lines.
func cancelCall(ctx context.Context, tx *db.Tx, f *orderFunds, open []*ShareOrder, why reason.Reason) error {
	for _, o := range open {
		if err := cancelShareOrder(ctx, tx, f, o, why); err != nil {
			return err
		}
	}
	return nil
}

// cancelShareOrder withdraws a share order that the channel never accepted. That uses up none of a share's tries.
func cancelShareOrder(ctx context.Context, tx *db.Tx, f *orderFunds, o *ShareOrder, why reason.Reason) error {
	now := tx.Now()
	if why.Is(split.GivesWay) && o.Role.EarnsByShare() && o.DebtID == 0 {
		// Without this wait, the same earner would be next again.
		f.commission(o.Role).RetryAt = now.Add(shortestPoll)
	}
	o.Status = ShareCancelled
	o.Reason = why
	o.UpdatedAt = now
	if o.DebtID != 0 {
		if err := endShareWithCreditor(ctx, tx, f, *o); err != nil {
			return err
		}
	}
	return updateShareOrder(ctx, tx, o)
}
