package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

// Abnormal reports whether the refund was abnormal at its channel when it was last followed up.
func (r OrderRefund) Abnormal() bool { return r.Status == Processing && r.Reason.Is(awaitsRedirection) }

// explainRefund saves what an open refund is waiting for.
func explainRefund(ctx context.Context, tx *db.Tx, r *OrderRefund, why reason.Reason) error {
	if r.Reason == why {
		return nil
	}
	r.Reason = why
	if err := db.Advance(ctx, tx, "order_refunds", progressStates, r.Status, *r); err != nil {
		return fmt.Errorf("save why refund %s waits: %w", r.Number, err)
	}
	return nil
}

// explainQueuedRefunds gives one reason to the refunds that have not gone to the channel, except the one of that number.
func explainQueuedRefunds(ctx context.Context, tx *db.Tx, f *orderFunds, why reason.Reason, except string) error {
	for i, r := range f.refunds {
		if r.Status != Created || r.Number == except {
			continue
		}
		if err := explainRefund(ctx, tx, &f.refunds[i], why); err != nil {
			return err
		}
	}
	return nil
}

// followRefund takes a refund as far as its channel lets it. If it must wait, it says why, and soon raises an alert.
func (p *payoutPass) followRefund(ctx context.Context, channelRefund string) error {
	sent, err := p.service.Payments.FollowRefund(ctx, channelRefund, p.actor)
	if err != nil {
		return fmt.Errorf("follow refund %s: %w", channelRefund, err)
	}
	if sent.Status == payment.Succeeded || sent.Status == payment.Failed {
		return nil
	}
	if sent.NeedsRelease {
		p.memory.releaseFor = sent.Source
	}
	return p.changeFunds(ctx, func(tx *db.Tx, f *orderFunds) error { return noteObstacle(ctx, tx, f, sent) })
}

func noteObstacle(ctx context.Context, tx *db.Tx, f *orderFunds, sent payment.Refund) error {
	r := refundAtChannel(f, sent.Source)
	if r == nil { // it has ended meanwhile
		return nil
	}
	if err := explainRefund(ctx, tx, r, obstacleTo(sent)); err != nil {
		return err
	}
	if r.Reason.IsZero() || tx.Now().Sub(r.CreatedAt) < payment.AlertAfter {
		return nil
	}
	message := buyerWaits
	if f.merchant.AdvanceAccount != "" && r.Advance == "" && !sent.Accepted {
		message = buyerWaitsForAdvance
	}
	return warnOfStuck(ctx, tx, f, r.Number, message.With(reason.Record(r.Number), reason.Text(sent.MerchantAccount), r.Reason))
}

// obstacleTo says what keeps a refund at the channel from ending. It says nothing if it only takes its time.
func obstacleTo(r payment.Refund) reason.Reason {
	if r.Status == payment.Abnormal {
		return awaitsRedirection.With()
	}
	return r.LastError
}
