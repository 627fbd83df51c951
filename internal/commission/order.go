package commission

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
)

// Void rolls back the commissions of an order that will never be paid.
func (m *Paymaster) Void(ctx context.Context, tx *db.Tx, order Key, actor string) error {
	return m.with(ctx, tx, order, actor, func(p *position) error {
		for _, l := range p.lines() {
			l.Status, l.Net = RolledBack, 0
		}
		return nil
	})
}

// StartFreeze starts the freeze of an order that is complete.
func (m *Paymaster) StartFreeze(ctx context.Context, tx *db.Tx, order Key, completedAt time.Time) error {
	return m.withoutHistory(ctx, tx, order, "", func(p *position) error {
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
func (m *Paymaster) SetDispute(ctx context.Context, order Key, actor, dispute, reason string) error {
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
func (m *Paymaster) FindPayout(ctx context.Context, application, order string) (Payout, error) {
	p, err := directory.FindSharded[Payout](ctx, m.DB, selectPayouts+byKey, application, order, directory.Orders)
	if err != nil {
		return p, db.OrMissing(err, fault.Missing("order", order))
	}
	p.Sent, err = instructionsOf(ctx, m.DB, p.Key)
	return p, err
}
