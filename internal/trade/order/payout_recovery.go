package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// lostSearch is one pass's search, during a recovery (备份恢复), for share orders that were sent in the time that the restore has lost.
//
// A share order's number follows from its order and its purpose. So the pass plans the next one,
// rolls it back, and queries the channel. It saves the share order only if the channel has it.
type lostSearch struct {
	found         string // a call that the channel has
	beforeRefund  string // the refund that waits while we look for share orders that came before it
	clearedRefund string // the last refund before which nothing more was found
}

// underWay reports whether the planner is only pretending that the order is due, on behalf of a refund.
func (s *lostSearch) underWay() bool { return s.beforeRefund != "" }

// maySend reports whether a new call may be sent. During a recovery none may. One that has been
// found is kept and only queried, unless it has no query. Any other is rolled back with [recovery.ErrPaused].
func (s *lostSearch) maySend(ctx context.Context, tx *db.Tx, call shareCall) (bool, error) {
	paused, err := outflowsPaused(ctx, tx)
	if err != nil {
		return false, err
	}
	if paused && call.number != s.found {
		return false, recovery.ErrPaused
	}
	return !paused || call.kind().AboutSubsidy(), nil
}

func outflowsPaused(ctx context.Context, tx *db.Tx) (bool, error) {
	paused, err := db.Recall(tx, "recoveries", "paused", func() (bool, error) { return recovery.Paused(ctx, tx) })
	if err != nil {
		return false, fmt.Errorf("look for a recovery in progress: %w", err)
	}
	return paused, nil
}

// planLostBefore plans the order's next share or release as if it were due, during a recovery.
// A refund that a caller sends again may first have come after that share order. If the refund
// were booked first, it would change every amount, and the lost share order would never be found.
func (p *planner) planLostBefore(ctx context.Context, r *OrderRefund) (nextAction, error) {
	if r.Status != Created || p.funds.Held == 0 || p.memory.search.clearedRefund == r.Number {
		return nextAction{}, nil
	}
	paused, err := outflowsPaused(ctx, p.tx)
	if err != nil {
		return nextAction{}, err
	}
	if !paused {
		return nextAction{}, nil
	}

	p.memory.search.beforeRefund = r.Number
	for _, c := range p.funds.commissions {
		if c.Status == Frozen {
			c.Status = Settleable
		}
	}
	for range maxSteps {
		p.lockedDebts = false
		next, err := firstAction(ctx, p.takeSubsidyBack, p.payDue)
		if err != nil {
			return nextAction{}, err
		}
		if next.send {
			return next, nil
		}
		if !next.again {
			break
		}
	}
	// There is nothing to look for, and this error rolls back what was pretended.
	return nextAction{}, recovery.ErrPaused
}

// lookForLost queries a call that was rolled back, if there was one. It reports whether the pass can go on.
func (p *payoutPass) lookForLost(ctx context.Context, call shareCall) (bool, error) {
	if call.number != "" {
		report, failure := call.lookFor(ctx)
		switch {
		case failure == nil:
			// An inferred release proves nothing, because a refund empties a payment too.
			if !report.Results[0].Inferred {
				p.memory.search.found = call.number
				return true, nil
			}
		case channel.IsMismatch(failure):
			if !p.memory.search.underWay() {
				return false, p.warnOfMismatch(ctx, call.lines[0])
			}
		case channel.OutcomeOf(failure) != channel.NotFound:
			return false, nil // the channel gave no answer, so the next run asks again
		}
	}
	p.memory.search.clearedRefund = p.memory.search.beforeRefund
	return p.memory.search.underWay(), nil
}

func (p *payoutPass) warnOfMismatch(ctx context.Context, o ShareOrder) error {
	message := shareOrderDiffers.With(reason.Term(o.Kind), reason.Record(o.Number))
	return p.service.DB.Write(ctx, func(tx *db.Tx) error {
		return p.service.withBareFunds(ctx, tx, p.key, p.actor, func(f *orderFunds) error {
			return warnOfStuck(ctx, tx, f, o.Number, message)
		})
	})
}
