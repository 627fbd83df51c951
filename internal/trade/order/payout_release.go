package order

import (
	"cmp"
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// releaseWatchedEvery is how often the channel is asked whether a release in doubt has failed.
const releaseWatchedEvery = 24 * time.Hour

// watchRelease keeps an order in the queue while its release is in doubt, and repeats one that has failed.
func (p *planner) watchRelease(ctx context.Context) (nextAction, error) {
	if !p.snapshot().ReleaseInDoubt() || p.memory.search.underWay() {
		return nextAction{}, nil
	}
	later := nextAction{after: p.tx.Now().Add(releaseWatchedEvery)}
	withheld, err := reasonToWithhold(ctx, p.tx, p.funds, split.Supplier)
	if err != nil {
		return nextAction{}, err
	}
	if !withheld.none() {
		return later, nil
	}
	next, err := p.repeatFailedRelease(ctx, "")
	return cmp.Or(next, later), err
}

// repeatFailedRelease releases again if the channel holds money after a release in doubt.
// The first has been booked, so this one's amount is 0. A refund that needs it gives its number.
func (p *planner) repeatFailedRelease(ctx context.Context, refundNumber string) (nextAction, error) {
	switch {
	case !p.snapshot().ReleaseInDoubt():
		return nextAction{}, nil
	case p.memory.held == nil:
		return nextAction{askHeld: true}, nil
	case p.memory.held.Amount == 0:
		return nextAction{}, nil
	default:
		return p.releaseRest(ctx, refundNumber)
	}
}
