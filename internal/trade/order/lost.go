package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// search is one go's hunt, during a recovery, for instructions from the time that a restore has lost.
//
// An instruction's number follows from its order and purpose. So the next one is drawn up,
// rolled back, asked about, and drawn up for good only if the channel has it.
type search struct {
	found  string // an instruction that the channel has
	before string // the refund that is being kept waiting
	passed string // the last refund that nothing more came before
}

func (s *search) underWay() bool { return s != nil && s.before != "" }

// maySend stops a new instruction during a recovery, unless it has been found; then it only has to be asked about.
func (p *orderFunds) maySend(ctx context.Context, i *ShareOrder) (bool, error) {
	paused, err := recovery.Paused(ctx, p.tx)
	if paused && i.Number != p.search.found {
		return false, recovery.ErrPaused
	}
	return !paused, err
}

// lostBefore draws up the next step of the payout as if it were due, since a refund that a caller repeats
// may have come after it. Booked first, the refund would change every amount, and nothing would be found.
func (p *orderFunds) lostBefore(ctx context.Context, r *OrderRefund) (nextAction, error) {
	if r.Status != Created || p.Held == 0 || p.search.passed == r.Number {
		return nextAction{}, nil
	}
	if paused, err := recovery.Paused(ctx, p.tx); err != nil || !paused {
		return nextAction{}, err
	}
	p.search.before = r.Number
	for _, l := range p.lines() {
		if l.Status == Frozen {
			l.Status = Settleable
		}
	}
	for range maxSteps {
		next, err := p.payLines(ctx)
		if err != nil || next.send {
			return next, err
		}
		if !next.again {
			break
		}
	}
	return nextAction{}, recovery.ErrPaused
}

// lookFor asks about an instruction that was rolled back, if there was one, and reports whether the order can go on.
func (m *Service) lookFor(ctx context.Context, order Key, actor string, c call, s *search) (bool, error) {
	if c.Number != "" {
		result, failure := c.query(ctx)
		switch {
		case failure == nil && !result.Inferred: // a refund empties a payment too
			s.found = c.Number
			return true, nil
		case channel.IsMismatch(failure) && !s.underWay():
			return false, m.warnOfMismatch(ctx, order, actor, c.ShareOrder)
		case failure != nil && !channel.IsMismatch(failure) && channel.OutcomeOf(failure) != channel.NotFound:
			return false, nil
		}
	}
	s.passed = s.before
	return s.underWay(), nil
}

func (m *Service) warnOfMismatch(ctx context.Context, order Key, actor string, i ShareOrder) error {
	return m.DB.Write(ctx, func(tx *db.Tx) error {
		return m.withoutHistory(ctx, tx, order, actor, func(p *orderFunds) error {
			return alert.Raise(ctx, tx, alert.Alert{
				Application: p.Application, Kind: alert.PayoutStuck, Subject: p.OrderNumber, DedupKey: i.Number,
				Message: fmt.Sprintf("The channel has %s %s for another amount or receiver. A refund of this order, or a change of payout details, was lost with the restore: have it sent again.", i.Kind, i.Number),
			})
		})
	})
}
