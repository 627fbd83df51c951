package order

import (
	"context"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

const (
	maxSteps  = 100             // of one order in one go
	shortWait = 2 * time.Second // is waited out; a longer one is left to the next run
	pollAfter = time.Minute
	// maxAsks is how often one go takes up an instruction or a refund: twice, since a channel often has the result a moment after accepting.
	maxAsks = 2
)

// nextAction is what must happen outside the transaction. The zero errand is nothing.
type nextAction struct {
	instruction *ShareOrder
	send        bool      // send it; otherwise query it
	refund      string    // or: follow this refund at the channel
	after       time.Time // or: come back then
	again       bool      // or: decide again at once
}

// askAbout is the errand of querying an instruction. It holds a copy, since it outlives the transaction.
func askAbout(i ShareOrder) nextAction { return nextAction{instruction: &i} }

func (e nextAction) any() bool { return e != nextAction{} }

// Drive takes an order's money as far as it can go now. Any number of callers may do so at once.
func (m *Service) Drive(ctx context.Context, order Key, actor string) error {
	asked, hunt := map[string]int{}, &search{}
	for range maxSteps {
		next, c, err := m.nextErrand(ctx, order, actor, asked, hunt)
		switch {
		case errors.Is(err, recovery.ErrPaused):
			var goOn bool
			if goOn, err = m.lookFor(ctx, order, actor, c, hunt); !goOn {
				return err
			}
		case err != nil || !next.any():
			return err
		case next.instruction != nil:
			if asked[c.Number]++; asked[c.Number] > maxAsks {
				return nil
			}
			err = m.carryOut(ctx, order, actor, c, next.send)
		case next.refund != "":
			if asked[next.refund]++; asked[next.refund] > maxAsks {
				return nil
			}
			err = m.followRefund(ctx, order, actor, next.refund)
		case !next.again:
			wait := next.after.Sub(m.DB.Clock().Now())
			if wait > shortWait || m.Serial {
				return nil
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(wait):
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nextErrand decides in one transaction. If the errand is an instruction, it also returns the call,
// even with [recovery.ErrPaused], when the instruction itself has been rolled back.
func (m *Service) nextErrand(ctx context.Context, order Key, actor string, asked map[string]int, hunt *search) (next nextAction, c call, err error) {
	err = m.DB.Write(ctx, func(tx *db.Tx) error {
		return m.with(ctx, tx, order, actor, func(p *orderFunds) (err error) {
			p.asked, p.search, hunt.before, c = asked, hunt, "", call{}
			if next, err = p.decide(ctx); next.instruction != nil {
				c = p.callFor(*next.instruction)
			}
			if next.send && err == nil {
				next.send, err = p.maySend(ctx, next.instruction)
			}
			// Saved first, so that a crash leaves the order to be found.
			if p.NextStepAt = next.after; next.any() && next.after.IsZero() {
				p.NextStepAt = p.now().Add(pollAfter)
			}
			return err
		})
	})
	return next, c, err
}
