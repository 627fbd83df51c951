package order

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

const (
	// queueCheck is how often an instance looks for due orders.
	queueCheck = 500 * time.Millisecond
	// laneCheck is how often it does so in a lane that it is working on.
	laneCheck = 50 * time.Millisecond
)

// mostUrgentFirst is the sequence in which a lane's orders get their workers.
var mostUrgentFirst = []urgency{forRefund, forDeadline, forCancellation, routine}

// ServePayouts works on the payout queue until ctx ends. Every instance does, and they share its orders.
func (s *Service) ServePayouts(ctx context.Context) {
	var dispatchers sync.WaitGroup
	defer dispatchers.Wait()
	var busy sync.Map // the names of the lanes that have a dispatcher
	for sleep(ctx, queueCheck) == nil {
		names, err := s.lanesIfAnyDue(ctx)
		s.logUnlessStopped(ctx, err)
		for _, name := range names {
			if _, taken := busy.LoadOrStore(name, true); taken {
				continue
			}
			dispatchers.Go(func() {
				defer busy.Delete(name)
				s.logUnlessStopped(ctx, s.newDispatcher(name).run(ctx))
			})
		}
	}
}

func (s *Service) lanesIfAnyDue(ctx context.Context) ([]string, error) {
	due, err := db.One[bool](ctx, s.DB, `SELECT EXISTS (SELECT 1 FROM payouts WHERE next_step_at > 0 AND queued_at <= $1)`, s.DB.Clock().Now())
	if err != nil {
		return nil, fmt.Errorf("look for due orders: %w", err)
	}
	if !due {
		return nil, nil
	}
	return s.queuedLanes(ctx)
}

func (s *Service) logUnlessStopped(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		s.Log.Error("cannot work on the payout queue", "error", err)
	}
}

// dispatcher hands the due orders of one lane to workers. Only it ever waits for a time to come.
type dispatcher struct {
	service *Service
	lane    *lane
	// queuedBy is set for a run by hand, which takes the orders that were queued by then, and waits until they are done.
	queuedBy time.Time

	workers sync.WaitGroup
	running atomic.Int64
	idle    chan struct{} // told when the last worker ends
	passes  int
	broken  atomic.Pointer[error] // an order could not be postponed, so going on would only meet it again
}

func (s *Service) newDispatcher(laneName string) *dispatcher {
	return &dispatcher{service: s, lane: s.lanes.get(laneName), idle: make(chan struct{}, 1)}
}

// run works on the lane until it has nothing more to do.
func (d *dispatcher) run(ctx context.Context) error {
	defer d.workers.Wait()
	for d.followMerchant() {
		// A worker that ends meanwhile may make its order due again, so this is read before the queue.
		wasIdle := d.running.Load() == 0
		found, err := d.startDue(ctx)
		// Its workers may be hanging, and the lane would have no dispatcher until they end. So it stays while they do.
		if err != nil && (wasIdle || !d.queuedBy.IsZero()) {
			return err
		}
		if wasIdle && !found {
			more, err := d.awaitShortWait(ctx)
			if err != nil {
				return err
			}
			if !more {
				return nil
			}
			continue
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-d.idle:
		case <-time.After(laneCheck):
		}
	}
	return nil
}

// followMerchant keeps the lane's rate in step with the configuration, which can be reloaded.
// It reports false if this instance lacks the merchant account, and must leave its orders to one that has it.
func (d *dispatcher) followMerchant() bool {
	if d.lane.name == walletLane {
		return true
	}
	merchant, err := d.service.Payments.Merchant(d.lane.name)
	if err != nil {
		d.service.failure.CompareAndSwap(nil, &err)
		return false
	}
	d.lane.setRate(merchant.ShareCallsPerSecond)
	return true
}

// startDue starts as many due orders as the lane takes, and reports whether any was due and had room.
func (d *dispatcher) startDue(ctx context.Context) (found bool, err error) {
	s := d.service
	if broken := d.broken.Load(); broken != nil {
		return false, *broken
	}
	for _, u := range mostUrgentFirst {
		now := s.DB.Clock().Now()
		if d.lane.room(u, now) == 0 {
			continue
		}
		// Some of these may have a worker that has yet to take its lease, so more are read than there is room for.
		keys, err := s.dueInLane(ctx, d.lane.name, u, cmp.Or(d.queuedBy, now), 2*laneWorkers)
		if err != nil {
			return false, err
		}
		found = found || len(keys) > 0
		for _, key := range keys {
			if ctx.Err() == nil && d.lane.admit(key, u, now) {
				d.start(ctx, key, u)
			}
		}
	}
	return found, nil
}

func (d *dispatcher) start(ctx context.Context, key Key, u urgency) {
	d.passes++
	d.running.Add(1)
	d.workers.Go(func() {
		err := d.service.advanceQueued(ctx, d.lane, key, u)
		if err != nil {
			d.broken.Store(&err)
		}
		d.lane.leave(key)
		if d.running.Add(-1) == 0 {
			select {
			case d.idle <- struct{}{}:
			default:
			}
		}
	})
	if d.service.Serial {
		d.workers.Wait()
	}
}

// awaitShortWait lets a run by hand wait while any of its orders is in a gap between two calls,
// or with another dispatcher. It reports whether there was such an order.
func (d *dispatcher) awaitShortWait(ctx context.Context) (bool, error) {
	s := d.service
	if d.queuedBy.IsZero() || s.Serial {
		return false, nil
	}
	for _, u := range mostUrgentFirst {
		if !u.isRefund() && d.lane.breakerOpen() {
			continue
		}
		due, err := db.One[time.Time](ctx, s.DB, `SELECT next_step_at`+inLane+` ORDER BY queued_at, id LIMIT 1`, d.lane.name, u, d.queuedBy)
		if errors.Is(err, db.ErrNoRows) {
			continue
		}
		if err != nil {
			return false, fmt.Errorf("look for unfinished orders in lane %q: %w", d.lane.name, err)
		}
		if s.SkipWait != nil {
			s.SkipWait(due)
			return true, nil
		}
		return true, sleep(ctx, laneCheck)
	}
	return false, nil
}

// advanceQueued makes one pass over an order from the queue. An order that meets an error holds up
// no other: it is postponed, and the payout job reports the error. It fails only if postponing does.
func (s *Service) advanceQueued(ctx context.Context, l *lane, key Key, u urgency) error {
	pass := s.newPass(key, payoutActor)
	pass.turn = &turn{lane: l, urgency: u}
	err := pass.run(ctx)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the run is stopping, and the order keeps its place
	}
	if err != nil {
		s.noteFailure(fmt.Errorf("order %d: %w", key.ID, err))
	}
	if pass.scheduled {
		return nil
	}
	return s.postpone(ctx, key)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
