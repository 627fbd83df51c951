package order

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// Void rolls back the commissions of an order that will never be paid.
func (m *Service) Void(ctx context.Context, tx *db.Tx, order Key, actor string) error {
	return m.with(ctx, tx, order, actor, func(p *orderFunds) error {
		for _, l := range p.lines() {
			l.Status, l.Net = RolledBack, 0
		}
		return nil
	})
}

// StartFreeze starts the freeze of an order that is complete.
func (m *Service) StartFreeze(ctx context.Context, tx *db.Tx, order Key, completedAt time.Time) error {
	return m.withoutHistory(ctx, tx, order, "", func(p *orderFunds) error {
		for _, l := range p.lines() {
			l.startFreeze(completedAt)
		}
		return nil
	})
}

func (l *line) startFreeze(completedAt time.Time) {
	l.FrozenUntil = completedAt.AddDate(0, 0, l.Basis.FreezeDays)
}

// SetDispute keeps everybody from being paid out of an order, or with no dispute lets them be again.
func (m *Service) SetDispute(ctx context.Context, order Key, actor, dispute, reason string) error {
	return m.DB.Write(ctx, func(tx *db.Tx) error {
		before, err := Lock(ctx, tx, order)
		if err != nil || before.Dispute == dispute {
			return err
		}
		after, action := before, "order.disputed"
		if after.Dispute = dispute; dispute == "" {
			action = "order.dispute_ended"
		}
		if dispute == "" && after.Held > 0 { // its lines may all be dealt with, and then no sheet leads to it
			after.NextStepAt = tx.Now()
		}
		if err := db.Update(ctx, tx, "payouts", after, "leader_id", "id"); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: action, Subject: after.OrderNumber, Reason: reason}, &before, &after)
	})
}

// FindPayout loads an order's payout, with its instructions.
func (m *Service) FindPayout(ctx context.Context, application, order string) (Payout, error) {
	p, err := idempotency.FindSharded[Payout](ctx, m.DB, selectPayouts+byKey, application, order, idempotency.Orders)
	if err != nil {
		return p, db.OrMissing(err, fault.Missing("order", order))
	}
	p.Sent, err = instructionsOf(ctx, m.DB, p.Key)
	return p, err
}
