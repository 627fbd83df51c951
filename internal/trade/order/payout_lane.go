package order

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

const (
	// laneWorkers is how many of a lane's orders are worked on at once. It is high because they mostly wait for the channel.
	laneWorkers = 128
	// refundWorkers come on top of those, so that a refund never waits for a settlement's worker.
	refundWorkers = 32
	// cancellationWorkers come on top of both, so that a cancellation's refunds never take a worker from another's.
	cancellationWorkers = 64

	// The breaker opens when this many calls in a row have had no answer, and lets one order through after each pause.
	breakerFailures = 16
	breakerPause    = 15 * time.Second

	// spotCheckEvery is for one in how many ordinary shares the channel is asked what it holds. A wrong setting affects them all.
	spotCheckEvery = 16
)

// lane is what one instance knows of one merchant account's payouts: the orders that it is working on,
// its rate limit and its breaker. A channel that is slow or down fills only its own lanes.
type lane struct {
	name    string
	limiter *rate.Limiter
	shares  atomic.Int64 // how many ordinary shares it has sent

	mu         sync.Mutex
	working    map[Key]urgency
	workers    map[urgency]int // how many of those have each urgency
	unanswered int             // calls in a row
	pausedTill time.Time
}

// lanes holds an instance's lanes, by name.
type lanes struct {
	mu     sync.Mutex
	byName map[string]*lane
}

func (all *lanes) get(name string) *lane {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byName[name] == nil {
		all.byName[name] = &lane{name: name, limiter: rate.NewLimiter(rate.Inf, 1), working: map[Key]urgency{}, workers: map[urgency]int{}}
	}
	return all.byName[name]
}

// setRate sets how many calls the lane may start in a second; 0 is no limit. A tenth of them may go at once.
func (l *lane) setRate(callsPerSecond int) {
	if callsPerSecond == 0 {
		l.limiter.SetLimit(rate.Inf)
		return
	}
	l.limiter.SetLimit(rate.Limit(callsPerSecond))
	l.limiter.SetBurst(callsPerSecond/10 + 1)
}

// room says how many more orders of an urgency the lane can take now.
// Refunds pass the breaker, since a channel's refunds may work while its sharing does not.
func (l *lane) room(u urgency, now time.Time) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.roomLocked(u, now)
}

func (l *lane) roomLocked(u urgency, now time.Time) int {
	others := l.workers[routine] + l.workers[forDeadline]
	switch {
	case u == forRefund:
		return refundWorkers - l.workers[u]
	case u == forCancellation:
		return cancellationWorkers - l.workers[u]
	case l.unanswered < breakerFailures:
		return laneWorkers - others
	case now.Before(l.pausedTill):
		return 0
	default:
		return max(1-others, 0)
	}
}

// admit gives an order a worker, if the lane has room and is not working on it already. Only a single buyer's refund may pass its rate.
func (l *lane) admit(key Key, u urgency, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, taken := l.working[key]
	if taken || l.roomLocked(u, now) <= 0 {
		return false
	}
	if u != forRefund && !l.limiter.Allow() {
		return false
	}
	l.working[key] = u
	l.workers[u]++
	return true
}

// leave frees an order's worker.
func (l *lane) leave(key Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.workers[l.working[key]]--
	delete(l.working, key)
}

// awaitRate waits until the lane may make one more call.
func (l *lane) awaitRate(ctx context.Context) error { return l.limiter.Wait(ctx) }

// spotCheck counts an ordinary share, and reports whether it is one of those that are checked.
func (l *lane) spotCheck() bool { return l.shares.Add(1)%spotCheckEvery == 1 }

// noteCall tells the breaker how a call went. It reports whether that opened the breaker.
// A refusal is an answer; silence and the channel's own system errors are not.
func (l *lane) noteCall(failure error, now time.Time) (opened bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	answered := failure == nil || channel.ClaimOf(failure) != channel.Unknown || channel.IsMismatch(failure)
	if answered {
		l.unanswered = 0
		return false
	}
	l.unanswered++
	l.pausedTill = now.Add(breakerPause)
	return l.unanswered == breakerFailures
}

func (l *lane) breakerOpen() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unanswered >= breakerFailures
}

func (l *lane) closeBreaker() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unanswered = 0
}
