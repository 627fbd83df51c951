package event

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

const (
	senders  = 8   // requests to one webhook at a time
	laneSize = 400 // deliveries to one webhook that are in memory at a time
)

// lane sends to one webhook, with senders and connections of its own, so that it
// can hang without holding up another. Its senders never touch the database.
type lane struct {
	endpoint  atomic.Pointer[endpoint]
	queue     chan parcel
	attempted chan Delivery
	stop      func()

	// The rest is the dispatcher's alone.
	out     map[int64]bool // events that have been handed over, and whose attempts are not yet saved
	failing bool
	reached int64 // the last event looked at
	saved   int64 // what the webhook's row says of that

	alertedOn string // the last day on which it told of an outage
}

type parcel struct {
	delivery Delivery
	event    Event
}

func openLane(ctx context.Context, c clock.Clock, w *endpoint) *lane {
	l := &lane{
		queue: make(chan parcel, laneSize), attempted: make(chan Delivery, laneSize),
		out: map[int64]bool{}, reached: w.LastEventID, saved: w.LastEventID,
	}
	l.endpoint.Store(w)
	ctx, cancel := context.WithCancel(ctx)
	client := newClient()
	var running sync.WaitGroup
	for range senders {
		running.Go(func() {
			for p := range l.queue {
				// An attempt that we cut short says nothing about the receiver, and is made again.
				if a := attempt(ctx, client, l.endpoint.Load(), p.event, c.Now()); a.Status != 0 || ctx.Err() == nil {
					l.attempted <- p.delivery.after(a)
				}
			}
		})
	}
	l.stop = func() {
		cancel()
		close(l.queue)
		running.Wait()
		client.CloseIdleConnections()
	}
	return l
}

// collect takes the deliveries that have been attempted since the last call.
func (l *lane) collect() []Delivery {
	attempted := make([]Delivery, len(l.attempted))
	for i := range attempted {
		attempted[i] = <-l.attempted
	}
	if len(attempted) > 0 {
		l.failing = !slices.ContainsFunc(attempted, func(d Delivery) bool { return d.Status == Succeeded })
	}
	return attempted
}

// size shrinks while a receiver only fails, so that a dead one causes a trickle of
// writes however busy its application is. The rest wait in the events table.
func (l *lane) size() int {
	if l.failing {
		return senders
	}
	return laneSize
}

// due finds up to limit deliveries to try again.
func (l *lane) due(ctx context.Context, q db.Querier, now time.Time, limit int) ([]parcel, error) {
	deliveries, err := db.All[Delivery](ctx, q, selectDeliveries+`
		WHERE webhook_id = $1 AND status = 'pending' AND next_attempt_at <= $2 AND NOT (event_id = ANY($3))
		ORDER BY next_attempt_at, event_id LIMIT $4`, l.endpoint.Load().ID, now, slices.AppendSeq([]int64{}, maps.Keys(l.out)), limit)
	if err != nil || len(deliveries) == 0 {
		return nil, err
	}
	byEvent := make(map[int64]Delivery, len(deliveries))
	for _, d := range deliveries {
		byEvent[d.EventID] = d
	}
	events, err := load(ctx, q, " WHERE id = ANY($1) ORDER BY id", slices.Collect(maps.Keys(byEvent)))
	parcels := make([]parcel, len(events))
	for i, e := range events {
		parcels[i] = parcel{byEvent[e.rowID], e}
	}
	return parcels, err
}

// fresh makes deliveries for up to limit new events, and moves the lane past them.
func (l *lane) fresh(ctx context.Context, q db.Querier, now time.Time, horizon int64, limit int) (parcels []parcel, err error) {
	if limit == 0 {
		return nil, nil
	}
	w := l.endpoint.Load()
	events, reached, err := selection{w.Application, w.Types}.read(ctx, q, l.reached, horizon, limit)
	if err != nil {
		return nil, err
	}
	l.reached = reached
	for _, e := range events {
		parcels = append(parcels, parcel{newDelivery(&w.Webhook, e, now), e})
	}
	return parcels, nil
}
