package order

import (
	"context"
	"time"
)

// turn is an order's turn in its lane.
type turn struct {
	lane     *lane
	urgency  urgency
	queuedAt time.Time // the order's place in the lane, once the pass has taken it
	calls    int
}

// takeTurn reports false if another worker has taken the order since the queue was read.
// Later in the pass, it gives the order back its place, which a worker that took over a slow step may have given up.
func (p *payoutPass) takeTurn(f *orderFunds, now time.Time) bool {
	switch {
	case p.turn == nil:
		return true
	case !p.turn.queuedAt.IsZero():
		f.NextStepAt = now
		f.QueuedAt = p.turn.queuedAt
		return true
	default:
		p.turn.queuedAt = f.QueuedAt
		return !f.NextStepAt.IsZero() && !f.NextStepAt.After(now)
	}
}

// takeOrLeave returns a planned action if this pass is to take it, and otherwise leaves it to the queue.
// Either way it schedules the order, so that the queue has it even after a crash.
func (p *payoutPass) takeOrLeave(f *orderFunds, planned nextAction, now time.Time) nextAction {
	f.Urgency = f.urgency(now)
	switch {
	case planned.isNothing():
		f.schedule(now, time.Time{})
	case !planned.after.IsZero() && !p.sleepsFor(planned.after.Sub(now)):
		f.schedule(now, planned.after)
	case planned.subject() != "" && p.memory.asked[planned.subject()] >= p.asksAbout(planned):
		f.schedule(now, now.Add(f.nextPoll(planned, now)))
	default:
		f.schedule(now, now.Add(lease))
		return planned
	}
	return nextAction{}
}

// asksAbout is how often the pass takes up one call or refund. A cancellation's refund is sent, and left to its callback or the next poll.
func (p *payoutPass) asksAbout(a nextAction) int {
	if a.refund != "" && p.forCancellation() {
		return 1
	}
	return maxAsks
}

func (p *payoutPass) forCancellation() bool {
	return p.turn != nil && p.turn.urgency == forCancellation
}

// nextPoll is how soon the channel is asked again about a call or a refund that has no result yet.
func (f *orderFunds) nextPoll(a nextAction, now time.Time) time.Duration {
	refund := nextRefund(f.refunds, f.shareOrders)
	switch {
	case refund == nil || refund.Status != Created:
		return pollAfter(now.Sub(a.since))
	case now.Sub(refund.CreatedAt) < hurryFor:
		return hurriedPoll
	default:
		return shortestPoll
	}
}

// awaitRate keeps a pass within its lane's rate. Its first call was counted when it was admitted.
func (p *payoutPass) awaitRate(ctx context.Context) error {
	if p.turn == nil || p.turn.urgency == forRefund {
		return nil
	}
	p.turn.calls++
	if p.turn.calls == 1 {
		return nil
	}
	return p.turn.lane.awaitRate(ctx)
}

// awaitRefundRate counts a cancellation's refund as two of its lane's calls, since WeChat takes half as many refunds as shares.
// The first was counted when the pass was admitted.
func (p *payoutPass) awaitRefundRate(ctx context.Context) error {
	if !p.forCancellation() {
		return nil
	}
	return p.turn.lane.awaitRate(ctx)
}

// tellBreaker tells the lane's breaker how a call went. It is not told of
// calls that hold up a refund, which come so often that one order could keep it open.
func (p *payoutPass) tellBreaker(failure error) {
	if p.turn == nil || p.turn.urgency.isRefund() {
		return
	}
	if p.turn.lane.noteCall(failure, p.service.DB.Clock().Now()) {
		p.service.Log.Warn("the channel does not answer, so this account's payouts slow down until it does",
			"merchant_account", p.turn.lane.name, "error", failure)
	}
}

// asksHeldBefore reports whether the channel is asked what it holds before some shares are sent. Asking for every
// order would add a quarter to a payout's calls. So one that nothing has happened to gets only its lane's spot checks.
func (p *payoutPass) asksHeldBefore(call shareCall) bool {
	untouched := call.funds.Refunded == 0 && len(call.funds.ShareOrders) == len(call.lines)
	if p.turn == nil || !untouched {
		return true
	}
	return p.turn.lane.spotCheck()
}
