package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

// explainRefund saves what an open refund is waiting for.
func (p *orderFunds) explainRefund(ctx context.Context, r *OrderRefund, why string) error {
	if r.Reason == why {
		return nil
	}
	r.Reason = why
	return db.Advance(ctx, p.tx, "order_refunds", progress, r.Status, *r)
}

// explainQueuedRefunds gives one reason to the refunds that have not gone to the channel, except the one of that number.
func (p *orderFunds) explainQueuedRefunds(ctx context.Context, why, except string) error {
	for i, r := range p.refunds {
		if r.Status != Created || r.Number == except {
			continue
		}
		if err := p.explainRefund(ctx, &p.refunds[i], why); err != nil {
			return err
		}
	}
	return nil
}

// obstacleTo says what keeps a refund at the channel from ending, or "" if it only takes its time.
func obstacleTo(r payment.Refund) string {
	if r.Status == payment.Abnormal {
		return "the money could not reach the buyer; say where it should go in the channel's console"
	}
	return r.LastError
}

// followRefund takes a refund as far as its channel lets it. If it must wait, it says why, and soon raises an alert.
func (m *Service) followRefund(ctx context.Context, order Key, actor, channelRefund string) error {
	if err := m.Payments.FollowRefund(ctx, channelRefund, actor); err != nil {
		return err
	}
	application, err := db.One[string](ctx, m.DB, `SELECT application FROM payouts`+byKey, order.LeaderID, order.ID)
	if err != nil {
		return fmt.Errorf("read the order of refund %s: %w", channelRefund, err)
	}
	sent, err := m.Payments.FindRefund(ctx, application, channelRefund)
	if err != nil {
		return err
	}
	if sent.Status == payment.Succeeded || sent.Status == payment.Failed {
		return nil
	}
	return m.DB.Write(ctx, func(tx *db.Tx) error {
		return m.with(ctx, tx, order, actor, func(p *orderFunds) error { return p.noteObstacle(ctx, sent) })
	})
}

func (p *orderFunds) noteObstacle(ctx context.Context, sent payment.Refund) error {
	r := p.findRefund(func(r OrderRefund) bool { return r.Number == sent.Source && r.Status == Processing })
	if r == nil { // it has ended meanwhile
		return nil
	}
	if err := p.explainRefund(ctx, r, obstacleTo(sent)); err != nil {
		return err
	}
	if r.Reason == "" || p.now().Sub(r.CreatedAt) < payment.AlertAfter {
		return nil
	}
	return p.warnOfStuck(ctx, r.Number, fmt.Sprintf("The buyer is waiting for refund %s through %s: %s", r.Number, sent.MerchantAccount, r.Reason))
}
