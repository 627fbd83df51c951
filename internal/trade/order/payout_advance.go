package order

import (
	"context"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

const (
	// maxSteps bounds one pass over an order.
	maxSteps = 100
	// maxAsks is how often one pass asks about the same call or refund.
	// It is two, since a channel often has the result a moment after accepting.
	maxAsks = 2
	// shortWait is the longest that a caller of AdvancePayout is kept waiting for a channel to be ready.
	shortWait = 2 * time.Second
)

// nextAction is what must happen outside the database transaction. The zero value means nothing.
type nextAction struct {
	call    string    // the number of a call about share orders
	send    bool      // that call is new, and is sent; otherwise it is queried
	refund  string    // or: follow this refund at the channel
	since   time.Time // when that call or refund began
	askHeld bool      // or: ask the channel how much it holds
	after   time.Time // or: come back then
	again   bool      // or: plan again at once
}

func queryAction(o ShareOrder) nextAction { return nextAction{call: o.CallNumber, since: o.CreatedAt} }

func (a nextAction) isNothing() bool { return a == nextAction{} }

// subject is the number of the call or the refund that the action is about, or "".
func (a nextAction) subject() string { return a.call + a.refund }

// payoutPass takes one order's money as far as it can go now. It plans in a database transaction, acts outside it, and plans again.
type payoutPass struct {
	service *Service
	key     Key
	actor   string
	turn    *turn // nil unless the pass comes from the queue
	memory  passMemory

	scheduled bool // its last plan has saved when the order's next step is due
	stopping  bool
	ahead     *plannedStep // a plan that was made in the transaction that booked the last step
}

// plannedStep is the next action, with its call if it needs the channel.
type plannedStep struct {
	nextAction
	shareCall shareCall
}

// passMemory is what a pass has learnt, and its plans need.
type passMemory struct {
	asked      map[string]int     // how often it has taken up each call and refund, by number
	held       *split.ChannelHeld // what the channel has just said it holds; nil if it has not just been asked
	releaseFor string             // the refund that the channel will not make before a release
	search     lostSearch
}

func (s *Service) newPass(key Key, actor string) *payoutPass {
	return &payoutPass{service: s, key: key, actor: actor, memory: passMemory{asked: map[string]int{}}}
}

// AdvancePayout takes an order's money as far as it can go now, out of its turn. Any number of callers may do so at once.
func (s *Service) AdvancePayout(ctx context.Context, key Key, actor string) error {
	return s.newPass(key, actor).run(ctx)
}

// FollowPayment takes the money of the order that a payment has paid as far as it can go now.
func (s *Service) FollowPayment(ctx context.Context, paymentNumber, actor string) error {
	key, err := orderPaidBy(ctx, s.DB, paymentNumber)
	if err != nil {
		return err
	}
	return s.AdvancePayout(ctx, key, actor)
}

func (p *payoutPass) run(ctx context.Context) error {
	for range maxSteps {
		// A plan that has been saved is carried out, even if the caller has gone. The pass ends at the next.
		p.stopping = ctx.Err() != nil
		more, err := p.step(ctx)
		if err != nil {
			return err
		}
		if !more {
			break
		}
	}
	return nil
}

// step plans one action and carries it out. It reports whether the pass should go on.
func (p *payoutPass) step(ctx context.Context) (bool, error) {
	next, err := p.plan(ctx)
	if errors.Is(err, recovery.ErrPaused) {
		return p.lookForLost(ctx, next.shareCall)
	}
	if err != nil {
		return false, err
	}
	p.scheduled = next.isNothing()
	p.memory.held = nil
	p.memory.asked[next.subject()]++

	switch {
	case next.call != "":
		return true, p.callChannel(ctx, next.shareCall, next.send)
	case next.refund != "":
		if err := p.awaitRefundRate(ctx); err != nil {
			return false, err
		}
		return true, p.followRefund(ctx, next.refund)
	case next.askHeld:
		p.memory.held = new(next.shareCall.askHeld(ctx))
		return true, nil
	case !next.after.IsZero():
		return true, p.sleepUntil(ctx, next.after)
	default:
		return next.again, nil
	}
}

// plan decides the next action in one database transaction, unless that has been done.
// It returns the call even with [recovery.ErrPaused], when the call's share orders have been rolled back.
func (p *payoutPass) plan(ctx context.Context) (next plannedStep, err error) {
	if p.ahead != nil {
		next = *p.ahead
		p.ahead = nil
		return next, nil
	}
	err = p.changeFunds(ctx, func(tx *db.Tx, f *orderFunds) (err error) {
		next, err = p.planIn(ctx, tx, f)
		return err
	})
	return next, err
}

func (p *payoutPass) planIn(ctx context.Context, tx *db.Tx, f *orderFunds) (next plannedStep, err error) {
	p.memory.search.beforeRefund = "" // an earlier try of this transaction may have set it
	if !p.takeTurn(f, tx.Now()) {
		return next, nil
	}
	plan := planner{service: p.service, tx: tx, funds: f, memory: &p.memory}
	planned, err := plan.next(ctx)
	if err != nil {
		return next, err
	}
	if planned.call != "" || planned.askHeld {
		next.shareCall = p.service.newShareCall(f, planned.call, tx.Now())
	}
	if planned.send {
		planned.send, err = p.memory.search.maySend(ctx, tx, next.shareCall)
		if err != nil {
			return next, err
		}
	}
	next.nextAction = p.takeOrLeave(f, planned, tx.Now())
	return next, nil
}

// bookAndPlan books the answer to a call, and plans the next step in the same database transaction.
// That spares a payout a third of its transactions. If the two fail together, the answer is booked alone.
func (p *payoutPass) bookAndPlan(ctx context.Context, call shareCall, book func(*db.Tx, *orderFunds) error) error {
	var ahead *plannedStep
	err := p.changeFunds(ctx, func(tx *db.Tx, f *orderFunds) error {
		ahead = nil
		if !stillOpen(f, call) {
			return nil
		}
		if err := book(tx, f); err != nil {
			return err
		}
		// After a share to a creditor, one leader's debt is locked, and the plan could lock another's.
		if p.stopping || call.lines[0].DebtID != 0 {
			return nil
		}
		next, err := p.planIn(ctx, tx, f)
		ahead = &next
		return err
	})
	if err != nil {
		return p.changeOpen(ctx, call, book)
	}
	p.ahead = ahead
	return nil
}

// sleepsFor reports whether the pass waits that long for its channel to be ready. The queue's workers never do.
func (p *payoutPass) sleepsFor(wait time.Duration) bool {
	return p.turn == nil && !p.service.Serial && wait <= shortWait
}

func (p *payoutPass) sleepUntil(ctx context.Context, t time.Time) error {
	if p.service.SkipWait != nil {
		p.service.SkipWait(t)
		return nil
	}
	return sleep(ctx, t.Sub(p.service.DB.Clock().Now()))
}
