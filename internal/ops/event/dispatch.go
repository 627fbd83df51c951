package event

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

const (
	roundSize    = 1000 // deliveries started or pruned in a round, which keeps its commit short
	roundTimeout = 30 * time.Second
	closeTimeout = 5 * time.Second
	pruneEvery   = time.Minute
)

// dispatcher keeps a lane for each enabled webhook, and does all their work on the
// database in rounds, with one commit for each. A delivery is stored before it is
// sent and stays pending until its attempt is saved, so a crash can only repeat it.
type dispatcher struct {
	*Service
	lanes     map[int64]*lane // by webhook
	nextPrune time.Time
}

// round is what one commit stores, and what is sent after it.
type round struct {
	attempted []Delivery
	created   []Delivery
	progress  []progress
	alerts    []alert.Alert
	parcels   []parcel
}

type progress struct{ ID, LastEventID int64 }

// dispatch delivers to webhooks until ctx ends or the database fails.
func (s *Service) dispatch(ctx context.Context) (err error) {
	d := &dispatcher{Service: s, lanes: map[int64]*lane{}}
	for ; err == nil && ctx.Err() == nil; pause(ctx, pollEvery) {
		err = d.turn(ctx)
	}
	var last round
	for id := range d.lanes {
		d.closeLane(id, &last)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	return errors.Join(err, last.save(ctx, s.db))
}

func (d *dispatcher) turn(serving context.Context) (err error) {
	// A shutdown lets the round finish, so that the attempts it has collected are saved.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(serving), roundTimeout)
	defer cancel()
	// The horizon is read first, so that no event is judged by settings that were changed before it.
	var horizon int64
	if len(d.lanes) > 0 {
		if horizon, err = d.horizon.Read(ctx); err != nil {
			return err
		}
	}
	webhooks, err := d.endpoints(ctx)
	if err != nil {
		return err
	}
	var r round
	if err := d.follow(serving, webhooks, &r); err != nil {
		return err
	}
	rand.Shuffle(len(webhooks), func(i, j int) { webhooks[i], webhooks[j] = webhooks[j], webhooks[i] }) // none is always last in a full round
	for _, w := range webhooks {
		if err := d.plan(ctx, d.lanes[w.ID], horizon, &r); err != nil {
			return err
		}
	}
	if err := r.save(ctx, d.db); err != nil {
		return err
	}
	d.handOver(r)
	return d.tidy(ctx)
}

// endpoints returns the webhooks to send to. One whose secret cannot be read waits as a disabled one does.
func (d *dispatcher) endpoints(ctx context.Context) ([]*endpoint, error) {
	webhooks, err := db.All[Webhook](ctx, d.db, selectWebhooks+" WHERE enabled")
	if err != nil {
		return nil, fmt.Errorf("read the webhooks: %w", err)
	}
	var ready []*endpoint
	for _, w := range webhooks {
		if e, err := d.endpointOf(w); err == nil {
			ready = append(ready, e)
		}
	}
	return ready, nil
}

// follow makes the lanes match the webhooks.
func (d *dispatcher) follow(ctx context.Context, webhooks []*endpoint, r *round) error {
	for id := range d.lanes {
		if !slices.ContainsFunc(webhooks, func(w *endpoint) bool { return w.ID == id }) {
			d.closeLane(id, r)
		}
	}
	for _, w := range webhooks {
		switch l := d.lanes[w.ID]; {
		case l == nil:
			d.lanes[w.ID] = openLane(ctx, d.db.Clock(), w)
		case l.saved != w.LastEventID:
			return errRival
		default:
			l.endpoint.Store(w)
		}
	}
	return nil
}

func (d *dispatcher) closeLane(id int64, r *round) {
	d.lanes[id].stop()
	r.attempted = append(r.attempted, d.lanes[id].collect()...)
	delete(d.lanes, id)
}

// plan adds a lane's work to the round. Retries get half its room, so that they cannot keep new events out.
func (d *dispatcher) plan(ctx context.Context, l *lane, horizon int64, r *round) error {
	attempted := l.collect()
	r.attempted = append(r.attempted, attempted...)
	now := d.db.Clock().Now()
	r.alerts = append(r.alerts, l.outageAlerts(attempted, now)...)
	room := min(l.size()-len(l.out)+len(attempted), roundSize-len(r.parcels))
	if room <= 0 {
		return nil
	}
	due, err := l.due(ctx, d.db, now, (room+1)/2)
	if err != nil {
		return err
	}
	fresh, err := l.fresh(ctx, d.db, now, horizon, room-len(due))
	if err != nil {
		return err
	}
	r.parcels = slices.Concat(r.parcels, due, fresh)
	for _, p := range fresh {
		r.created = append(r.created, p.delivery)
	}
	// Passing over others' events is worth a write only now and then.
	if len(fresh) > 0 || l.reached-l.saved >= maxScan {
		l.saved = l.reached
		r.progress = append(r.progress, progress{l.endpoint.Load().ID, l.saved})
	}
	return nil
}

func (r round) save(ctx context.Context, d *db.DB) error {
	if len(r.attempted)+len(r.progress) == 0 {
		return nil
	}
	return d.Write(ctx, func(tx *db.Tx) error {
		if err := db.ExecSet(ctx, tx, `UPDATE webhooks SET last_event_id = given.last_event_id FROM {set} WHERE webhooks.id = given.id`, r.progress); err != nil {
			return err
		}
		if err := db.Insert(ctx, tx, "webhook_deliveries", r.created...); err != nil {
			return err
		}
		for _, a := range r.alerts {
			if err := alert.Raise(ctx, tx, a); err != nil {
				return err
			}
		}
		return saveAttempts(ctx, tx, r.attempted)
	})
}

// handOver follows a round's commit. It never blocks, since no lane was planned more than it has room for.
func (d *dispatcher) handOver(r round) {
	for _, delivery := range r.attempted {
		if l := d.lanes[delivery.WebhookID]; l != nil {
			delete(l.out, delivery.EventID)
		}
	}
	for _, p := range r.parcels {
		l := d.lanes[p.delivery.WebhookID]
		l.out[p.delivery.EventID] = true
		l.queue <- p
	}
}

func (d *dispatcher) tidy(ctx context.Context) error {
	now := d.db.Clock().Now()
	if now.Before(d.nextPrune) {
		return nil
	}
	pruned, err := d.prune(ctx, now, roundSize)
	if pruned < roundSize {
		d.nextPrune = now.Add(pruneEvery)
	}
	return err
}
