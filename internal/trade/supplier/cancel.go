package supplier

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// CancelWithdrawal gives up a withdrawal. It refuses unless the channel says, at this moment, that it has not accepted it.
func (s *Service) CancelWithdrawal(ctx context.Context, caller idempotency.Caller, number, why string) (Withdrawal, error) {
	seen, err := s.FindWithdrawal(ctx, caller.Application, number)
	if err != nil {
		return seen, err
	}
	if err := fault.CheckReason("reason", why); err != nil {
		return seen, err
	}
	if seen.Status == Closed {
		return seen, nil
	}
	if !seen.AwaitsSend() {
		return seen, fault.Refuse("wrong_status", pastCancelling.With(reason.Record(number), reason.Term(seen.Status))).About(number)
	}
	queried := s.query(ctx, seen.account(), number)
	return s.update(ctx, number, func(tx *db.Tx, w Withdrawal) (Withdrawal, error) {
		restored, err := recovery.BeganSince(ctx, tx, w.CreatedAt)
		if err != nil {
			return w, fmt.Errorf("look for a recovery: %w", err)
		}
		// One that we never sent needs no proof, unless a restore may have lost its send.
		neverSent := w.Sends == 0 && !restored && w.AwaitsSend() && queried.unanswered()
		proved := w.Sends == seen.Sends && w.awaitsSendAfter(queried, tx.Now())
		if !neverSent && !proved {
			return w, fault.Refuse("may_be_paid", mayBePaid.With(reason.Record(number))).About(number)
		}
		closed := w.givenUp(Cancelled, tx.Now())
		change := audit.Change{Actor: caller.Actor, Action: "supplier_withdrawal.cancelled", Subject: number, Reason: reason.Text(why)}
		if err := audit.Write(ctx, tx, change, &w, &closed); err != nil {
			return w, fmt.Errorf("audit %s: %w", change.Action, err)
		}
		return closed, nil
	})
}
