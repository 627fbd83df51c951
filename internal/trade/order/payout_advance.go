package order

import (
	"context"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

const (
	// maxSteps bounds one pass over an order.
	maxSteps = 100
	// maxAsks is how often one pass takes up the same share order or refund.
	// It is two, since a channel often has the result a moment after accepting.
	maxAsks = 2
	// shortWait is the longest that a pass sleeps. A longer wait is left to the next run of the payout job.
	shortWait = 2 * time.Second
	// pollAfter is how soon the payout job looks again at an order that is waiting for its channel.
	pollAfter = time.Minute
)

// nextAction is what must happen outside the database transaction. The zero value means nothing.
type nextAction struct {
	shareOrder *ShareOrder // a copy, since it outlives the transaction
	send       bool        // send shareOrder; otherwise query it
	refund     string      // or: follow this refund at the channel
	after      time.Time   // or: come back then
	again      bool        // or: plan again at once
}

func queryAction(o ShareOrder) nextAction { return nextAction{shareOrder: &o} }

func (a nextAction) isNothing() bool { return a == nextAction{} }

// payoutPass is one call of [Service.AdvancePayout]. It plans in a database transaction, acts outside it, and plans again.
type payoutPass struct {
	service *Service
	key     Key
	actor   string
	asked   map[string]int // how often it has taken up each share order and refund, by number
	search  lostSearch
}

// AdvancePayout takes an order's money as far as it can go now. Any number of callers may do so at once.
func (s *Service) AdvancePayout(ctx context.Context, key Key, actor string) error {
	pass := &payoutPass{service: s, key: key, actor: actor, asked: map[string]int{}}
	for range maxSteps {
		more, err := pass.step(ctx)
		if err != nil {
			return err
		}
		if !more {
			break
		}
	}
	return nil
}

// FollowPayment takes the money of the order that a payment has paid as far as it can go now.
func (s *Service) FollowPayment(ctx context.Context, paymentNumber, actor string) error {
	key, err := orderPaidBy(ctx, s.DB, paymentNumber)
	if err != nil {
		return err
	}
	return s.AdvancePayout(ctx, key, actor)
}

// step plans one action and carries it out. It reports whether the pass should go on.
func (p *payoutPass) step(ctx context.Context) (bool, error) {
	next, call, err := p.plan(ctx)
	if errors.Is(err, recovery.ErrPaused) {
		return p.lookForLost(ctx, call)
	}
	if err != nil {
		return false, err
	}

	switch {
	case next.shareOrder != nil:
		if !p.countAttempt(call.Number) {
			return false, nil
		}
		return true, p.callChannel(ctx, call, next.send)
	case next.refund != "":
		if !p.countAttempt(next.refund) {
			return false, nil
		}
		return true, p.service.followRefund(ctx, p.key, p.actor, next.refund)
	case !next.after.IsZero():
		return p.sleepUntil(ctx, next.after)
	default:
		return next.again, nil
	}
}

// plan decides the next action in one database transaction. If that is about a share order, it also
// returns the call. It does so even with [recovery.ErrPaused], when the share order has been rolled back.
func (p *payoutPass) plan(ctx context.Context) (next nextAction, call shareCall, err error) {
	err = p.service.changeFunds(ctx, p.key, p.actor, func(tx *db.Tx, f *orderFunds) error {
		// An earlier try of this transaction may have set these.
		call = shareCall{}
		p.search.beforeRefund = ""

		plan := planner{service: p.service, tx: tx, funds: f, asked: p.asked, search: &p.search}
		var err error
		next, err = plan.next(ctx)
		if err != nil {
			return err
		}
		if next.shareOrder != nil {
			call = newShareCall(f, *next.shareOrder)
		}
		if next.send {
			next.send, err = p.search.maySend(ctx, tx, call.Number)
			if err != nil {
				return err
			}
		}

		// This is saved before the action, so that the payout job finds the order after a crash.
		f.NextStepAt = next.after
		if !next.isNothing() && next.after.IsZero() {
			f.NextStepAt = tx.Now().Add(pollAfter)
		}
		return nil
	})
	return next, call, err
}

// countAttempt counts one more call about a share order or a refund, and reports whether this pass may make it.
func (p *payoutPass) countAttempt(number string) bool {
	p.asked[number]++
	return p.asked[number] <= maxAsks
}

// sleepUntil sleeps through a short wait, and reports whether it did.
func (p *payoutPass) sleepUntil(ctx context.Context, t time.Time) (bool, error) {
	wait := t.Sub(p.service.DB.Clock().Now())
	if wait > shortWait || p.service.Serial {
		return false, nil
	}
	if p.service.SkipWait != nil {
		p.service.SkipWait(t)
		return true, nil
	}
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case <-time.After(wait):
		return true, nil
	}
}
