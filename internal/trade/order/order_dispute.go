package order

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// Dispute keeps everybody from being paid out of an order (争议冻结), for a reason.
func (s *Service) Dispute(ctx context.Context, caller idempotency.Caller, number, reason string) (Order, error) {
	if err := fault.CheckReason("reason", reason); err != nil {
		return Order{}, err
	}
	return s.setDispute(ctx, caller, number, reason, reason)
}

// EndDispute lets an order be paid out again.
func (s *Service) EndDispute(ctx context.Context, caller idempotency.Caller, number, reason string) (Order, error) {
	return s.setDispute(ctx, caller, number, "", reason)
}

// setDispute sets an order's dispute, or ends it if dispute is "". The reason goes into the audit log.
func (s *Service) setDispute(ctx context.Context, caller idempotency.Caller, number, dispute, why string) (Order, error) {
	o, err := s.FindOrder(ctx, caller.Application, number)
	if err != nil {
		return Order{}, err
	}
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		before, err := lockPayout(ctx, tx, &o)
		if err != nil {
			return err
		}
		if before.Dispute == dispute {
			return nil
		}
		after := before
		after.Dispute = dispute
		change := audit.Change{Actor: caller.Actor, Action: "order.disputed", Subject: o.Number, Reason: reason.Text(why)}
		if dispute == "" {
			change.Action = "order.dispute_ended"
			if after.Held > 0 {
				// Its commissions may all be finished, and then no settlement leads the payout job to it.
				after.schedule(tx.Now(), tx.Now())
			}
		}
		if err := updatePayout(ctx, tx, after); err != nil {
			return err
		}
		return writeAudit(ctx, tx, change, &before, &after)
	})
	if err != nil {
		return Order{}, err
	}
	o.Dispute = dispute
	return s.withPayable(ctx, o)
}
