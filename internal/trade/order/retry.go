package order

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

const (
	// shareAttempts is how many times the channel may fail a share before it becomes a debt.
	shareAttempts = 3
	retryAfter    = 24 * time.Hour
	// slowRetryAfter keeps 180 days of tries within the 50 calls that a channel takes for an order.
	slowRetryAfter = 7 * 24 * time.Hour
)

// shareFailures are the shares to one party that the channel has failed, oldest first.
// A call that met an error or silence is not among them, because it stays open.
type shareFailures []ShareOrder

// failuresOf leaves out shares to the party's creditors.
func (p *orderFunds) failuresOf(role split.Role) (failures shareFailures) {
	for _, i := range p.Sent {
		if i.Kind == Share && i.Role == role && i.Status == Failed && i.DebtID == 0 {
			failures = append(failures, i)
		}
	}
	return failures
}

// permanent reports whether there is no use in another try.
func (failures shareFailures) permanent() bool {
	tries := 0
	for _, i := range failures {
		if i.ForGood {
			return true
		}
		if !i.Transient {
			tries++
		}
	}
	return tries >= shareAttempts
}

// retryDelay is the wait after a failure. The next try must come while the channel
// still holds the money, which it does for heldFor; 0 means that it holds none.
func retryDelay(failures int, heldFor time.Duration) time.Duration {
	delay := retryAfter
	if failures > shareAttempts {
		delay = slowRetryAfter
	}
	if heldFor > 0 {
		delay = min(delay, max(heldFor/2, pollAfter))
	}
	return delay
}

// retryAt is when to try again to pay a party, after a failure at some time.
func (p *orderFunds) retryAt(role split.Role, failedAt time.Time) time.Time {
	var heldFor time.Duration
	if p.Held > 0 {
		heldFor = p.Deadline.Sub(failedAt)
	}
	return failedAt.Add(retryDelay(len(p.failuresOf(role)), heldFor))
}

func (p *orderFunds) markFailed(l *line, reason string) {
	l.LineStatus, l.Waiting, l.RetryAt = LineFailed, reason, p.retryAt(l.Role, p.now())
}

func (p *orderFunds) canShare(role split.Role) bool {
	return p.shareable() > 0 && !p.failuresOf(role).permanent()
}
