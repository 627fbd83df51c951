package event

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

const (
	senders        = 8   // requests to one webhook at a time
	workerCapacity = 400 // deliveries to one webhook that are in memory at a time
)

// worker sends to one webhook, with goroutines and connections of its own, so that a receiver
// that hangs holds up no other. Those goroutines never touch the database.
type worker struct {
	endpoint  atomic.Pointer[endpoint]
	queue     chan outgoing
	attempted chan Delivery
	stop      func()

	// Only the dispatcher's goroutine uses the rest.
	inFlight     map[int64]bool // the events that have been queued, and whose attempts are not yet saved
	failing      bool           // none of the last attempts collected has succeeded
	readThrough  int64          // the last event looked at
	savedThrough int64          // the position stored in the webhook's row

	alertedOn string // the last day on which it raised an outage alert
}

// outgoing is a delivery together with the event to send.
type outgoing struct {
	delivery Delivery
	event    Event
}

func startWorker(ctx context.Context, c clock.Clock, w *endpoint) *worker {
	wk := &worker{
		queue:        make(chan outgoing, workerCapacity),
		attempted:    make(chan Delivery, workerCapacity),
		inFlight:     map[int64]bool{},
		readThrough:  w.LastEventID,
		savedThrough: w.LastEventID,
	}
	wk.endpoint.Store(w)
	ctx, cancel := context.WithCancel(ctx)
	client := newClient()
	var running sync.WaitGroup
	for range senders {
		running.Go(func() { wk.sendQueued(ctx, client, c) })
	}
	wk.stop = func() {
		cancel()
		close(wk.queue)
		running.Wait()
		client.CloseIdleConnections()
	}
	return wk
}

// sendQueued attempts deliveries until the queue is closed.
func (wk *worker) sendQueued(ctx context.Context, client *http.Client, c clock.Clock) {
	for out := range wk.queue {
		a := attempt(ctx, client, wk.endpoint.Load(), out.event, c.Now())
		// An attempt that we interrupted says nothing about the receiver. It is not saved, and so is made again.
		interrupted := a.Status == 0 && ctx.Err() != nil
		if !interrupted {
			wk.attempted <- out.delivery.afterAttempt(a)
		}
	}
}

// collect takes the deliveries that have been attempted since the last call.
func (wk *worker) collect() []Delivery {
	attempted := make([]Delivery, len(wk.attempted))
	for i := range attempted {
		attempted[i] = <-wk.attempted
	}
	if len(attempted) > 0 {
		wk.failing = !slices.ContainsFunc(attempted, func(d Delivery) bool { return d.Status == Succeeded })
	}
	return attempted
}

// capacity returns how many deliveries the worker may have in flight. It is small while the receiver only fails,
// so that a dead receiver causes few writes however busy its application is. The other events wait in the events table.
func (wk *worker) capacity() int {
	if wk.failing {
		return senders
	}
	return workerCapacity
}

// loadRetries loads up to limit deliveries whose next attempt is due.
func (wk *worker) loadRetries(ctx context.Context, q db.Querier, now time.Time, limit int) ([]outgoing, error) {
	w := wk.endpoint.Load()
	inFlight := slices.AppendSeq([]int64{}, maps.Keys(wk.inFlight)) // an empty list, never nil
	deliveries, err := db.All[Delivery](ctx, q, selectDeliveries+`
		WHERE webhook_id = $1 AND status = 'pending' AND next_attempt_at <= $2 AND NOT (event_id = ANY($3))
		ORDER BY next_attempt_at, event_id LIMIT $4`, w.ID, now, inFlight, limit)
	if err != nil {
		return nil, fmt.Errorf("load the due deliveries of webhook %s: %w", w.Number, err)
	}
	if len(deliveries) == 0 {
		return nil, nil
	}
	byEvent := make(map[int64]Delivery, len(deliveries))
	for _, d := range deliveries {
		byEvent[d.EventID] = d
	}
	events, err := loadEvents(ctx, q, " WHERE id = ANY($1) ORDER BY id", slices.Collect(maps.Keys(byEvent)))
	if err != nil {
		return nil, err
	}
	retries := make([]outgoing, len(events))
	for i, e := range events {
		retries[i] = outgoing{delivery: byEvent[e.rowID], event: e}
	}
	return retries, nil
}

// loadNew makes deliveries for up to limit new events, and moves the worker past them.
func (wk *worker) loadNew(ctx context.Context, q db.Querier, now time.Time, horizon int64, limit int) (fresh []outgoing, err error) {
	if limit == 0 {
		return nil, nil
	}
	w := wk.endpoint.Load()
	wanted := selection{application: w.Application, types: w.Types}
	events, reached, err := wanted.read(ctx, q, wk.readThrough, horizon, limit)
	if err != nil {
		return nil, err
	}
	wk.readThrough = reached
	for _, e := range events {
		fresh = append(fresh, outgoing{delivery: newDelivery(&w.Webhook, e, now), event: e})
	}
	return fresh, nil
}
