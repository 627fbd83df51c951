package order

import (
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// This file works out when a commission should arrive. Nothing in it reads the database.

const (
	// payoutLag allows for the job payout, which runs every 5 minutes, and for the channel's answer.
	payoutLag = 15 * time.Minute
	// settlementLag allows also for the jobs unfreeze and settle, which run every 10 minutes and every hour.
	settlementLag = 70*time.Minute + payoutLag
)

// forecast is what is known of an unpaid commission that nothing holds up without an end.
type forecast struct {
	now      time.Time
	period   Period
	supplier bool

	maturesAt    time.Time // when its freeze ends or ended; zero if that is not known yet
	onSettlement bool
	retryAt      time.Time // of a share that has failed: its own, or the platform's before it
	queue        settlementQueue

	// These are for an order whose money a channel holds.
	deadline time.Time
	earners  []forecast // the unpaid shares that come before the supplier's money
}

// settlementQueue is what decides when a leader's next settlements are made.
type settlementQueue struct {
	hasSettlement bool        // for the present period
	maturities    []time.Time // of their commissions that are on no settlement yet
	incomplete    bool        // there are others, which may mature first
}

// expectedAt returns the whole hour by which the commission should have been paid, or the zero time if nobody can know.
func (f forecast) expectedAt() time.Time {
	at := f.ownTurn()
	if at.IsZero() {
		return time.Time{}
	}
	for _, earner := range f.earners {
		// A share that is held up keeps the supplier waiting until the deadline, when the channel releases everything.
		shared := earner.ownTurn()
		if shared.IsZero() {
			shared = f.deadline.Add(payoutLag)
		}
		at = later(at, shared)
	}
	return at.Add(time.Hour - 1).Truncate(time.Hour).UTC()
}

// ownTurn is when the commission is paid if it waits for no other earner. It is zero if that is not known.
func (f forecast) ownTurn() time.Time {
	if f.maturesAt.IsZero() {
		return time.Time{}
	}
	ready := later(f.now, f.maturesAt, f.retryAt)
	heldUntilReady := ready.Before(f.deadline)
	tooLateToShare := !f.deadline.IsZero() && !heldUntilReady && !f.supplier
	if tooLateToShare { // it will become the supplier's debt
		return time.Time{}
	}
	if f.onSettlement {
		return ready.Add(payoutLag)
	}
	settled := f.queue.settlementOf(f.maturesAt, f.period, f.now)
	at := later(settled.Add(settlementLag), ready.Add(payoutLag))
	if !heldUntilReady {
		return at
	}
	// Near the deadline a matured commission does not wait for its settlement.
	early := later(ready, f.deadline.Add(-split.DeadlineMargin)).Add(settlementLag)
	if early.Before(at) {
		return early
	}
	return at
}

// settlementOf returns when the settlement is made that takes a commission which matures at some time.
//
// A leader gets one settlement in a period, as soon as anything is settleable. So the first
// commission to mature in a period is settled at once, and the others when the next period begins.
func (q settlementQueue) settlementOf(maturesAt time.Time, period Period, now time.Time) time.Time {
	earliest := now
	if q.hasSettlement {
		earliest = period.Next(now)
	}
	if !maturesAt.After(earliest) {
		return earliest
	}
	if q.incomplete {
		return period.Next(maturesAt)
	}
	var made time.Time
	for _, other := range slices.SortedFunc(slices.Values(q.maturities), time.Time.Compare) {
		if !other.Before(maturesAt) {
			break
		}
		if other.After(made) {
			made = later(other, earliest)
			earliest = period.Next(made.Add(settlementLag)) // the job may come just after the period has turned
		}
	}
	if !maturesAt.After(made) {
		return made
	}
	return later(maturesAt, earliest)
}

func later(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
