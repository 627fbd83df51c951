package correction

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// DismissOrPropose closes a discrepancy with no entry. If it has a gap, money in suspense or money owed, this only proposes
// the dismissal as a correction, for a second person to approve. Dismissing it again changes nothing.
func (s *Service) DismissOrPropose(ctx context.Context, caller idempotency.Caller, number, why string) (discrepancy.Discrepancy, error) {
	if err := fault.CheckReason("reason", why); err != nil {
		return discrepancy.Discrepancy{}, err
	}
	d, err := s.Discrepancies.Change(ctx, number, func(tx *db.Tx, d *discrepancy.Discrepancy) error {
		return dismissIfNoMoney(ctx, tx, d, caller.Actor, why)
	})
	if err != nil {
		return d, err
	}
	if d.Status != discrepancy.Open {
		return d, nil
	}
	// The length of the history tells a second request, after a rejection, from a repeat of the first.
	reference := fmt.Sprintf("dismiss-%s-%d", d.Number, len(d.History))
	request := CorrectionRequest{Discrepancy: d.Number, Reference: reference, Proposal: Proposal{Action: Dismiss}, Reason: why}
	if _, err := s.Propose(ctx, caller, request); err != nil {
		return d, err
	}
	return s.Discrepancies.Find(ctx, number)
}

// dismissIfNoMoney dismisses a locked discrepancy that has no gap, no money in suspense and none owed. It leaves any other as it is.
func dismissIfNoMoney(ctx context.Context, tx *db.Tx, d *discrepancy.Discrepancy, actor, why string) error {
	proposed, err := db.One[bool](ctx, tx, `SELECT EXISTS (SELECT 1 FROM corrections WHERE discrepancy = $1 AND status = $2 AND action = $3)`,
		d.Number, Proposed, Dismiss)
	if err != nil {
		return fmt.Errorf("look for a dismissal of %s: %w", d.Number, err)
	}
	if proposed || d.Status == discrepancy.Dismissed {
		return nil
	}
	if err := d.RequireOpen(); err != nil {
		return err
	}
	t, err := loadTarget(ctx, tx, *d)
	if err != nil {
		return err
	}
	if d.Owed != 0 || !t.effectOf(Proposal{Action: Dismiss}, 0).LeavesNothing() {
		return nil
	}
	return d.MarkDismissed(ctx, tx, actor, reason.Text(why))
}
