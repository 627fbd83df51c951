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

// dispatcher keeps a worker for each enabled webhook, and does all the workers' database work in rounds.
// Each round has one commit. A delivery is stored before it is sent, and stays pending until its
// attempt is saved. So a crash can repeat a delivery, but cannot lose it.
type dispatcher struct {
	*Service
	workers   map[int64]*worker // by webhook id
	nextPrune time.Time
}

// round is what one commit stores, and what is sent after it.
type round struct {
	attempted []Delivery
	created   []Delivery
	positions []webhookPosition
	alerts    []alert.Alert
	outgoing  []outgoing
}

// webhookPosition is how far a webhook has read the events table.
type webhookPosition struct{ ID, LastEventID int64 }

// dispatch delivers to webhooks until ctx ends or the database fails.
func (s *Service) dispatch(ctx context.Context) error {
	d := &dispatcher{Service: s, workers: map[int64]*worker{}}
	runErr := d.run(ctx)
	closeErr := d.close(ctx)
	return errors.Join(runErr, closeErr)
}

func (d *dispatcher) run(ctx context.Context) error {
	for ctx.Err() == nil {
		err := d.runRound(ctx)
		// The pause follows a failed round too, which lets attempts finish before close saves them.
		pause(ctx, pollEvery)
		if err != nil {
			return err
		}
	}
	return nil
}

// close stops the workers and saves the attempts that they have finished, even if ctx has ended.
func (d *dispatcher) close(ctx context.Context) error {
	var last round
	for id := range d.workers {
		d.stopWorker(id, &last)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	return last.save(ctx, d.db)
}

// runRound collects the finished attempts, plans new ones, commits both, and hands the new ones to the workers.
func (d *dispatcher) runRound(serving context.Context) (err error) {
	// A shutdown lets the round finish, so that the attempts it has collected are saved.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(serving), roundTimeout)
	defer cancel()
	// The horizon is read first, so that every event up to it is filtered by settings that are at least as new as the event.
	var horizon int64
	if len(d.workers) > 0 {
		horizon, err = d.horizon.Read(ctx)
		if err != nil {
			return fmt.Errorf("find the last committed event: %w", err)
		}
	}
	webhooks, err := d.endpoints(ctx)
	if err != nil {
		return err
	}
	var r round
	if err := d.syncWorkers(serving, webhooks, &r); err != nil {
		return err
	}
	// A round has limited room, so no webhook may always come last.
	rand.Shuffle(len(webhooks), func(i, j int) { webhooks[i], webhooks[j] = webhooks[j], webhooks[i] })
	for _, w := range webhooks {
		if err := d.plan(ctx, d.workers[w.ID], horizon, &r); err != nil {
			return err
		}
	}
	if err := r.save(ctx, d.db); err != nil {
		return err
	}
	d.enqueue(r)
	return d.pruneIfDue(ctx)
}

// endpoints returns the webhooks to send to. A webhook whose secret cannot be read waits, as a disabled one does.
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

// syncWorkers starts, updates and stops workers so that there is one for each webhook.
func (d *dispatcher) syncWorkers(ctx context.Context, webhooks []*endpoint, r *round) error {
	for id := range d.workers {
		if !slices.ContainsFunc(webhooks, func(w *endpoint) bool { return w.ID == id }) {
			d.stopWorker(id, r)
		}
	}
	for _, w := range webhooks {
		wk, running := d.workers[w.ID]
		if !running {
			d.workers[w.ID] = startWorker(ctx, d.db.Clock(), w)
			continue
		}
		if wk.savedThrough != w.LastEventID {
			return errOtherInstance
		}
		wk.endpoint.Store(w)
	}
	return nil
}

// stopWorker stops a worker, and adds the attempts that it has finished to the round.
func (d *dispatcher) stopWorker(id int64, r *round) {
	d.workers[id].stop()
	r.attempted = append(r.attempted, d.workers[id].collect()...)
	delete(d.workers, id)
}

// plan adds a worker's work to the round. Retries get half its room, so that they cannot keep new events out.
func (d *dispatcher) plan(ctx context.Context, wk *worker, horizon int64, r *round) error {
	attempted := wk.collect()
	r.attempted = append(r.attempted, attempted...)
	now := d.db.Clock().Now()
	r.alerts = append(r.alerts, wk.outageAlerts(attempted, now)...)
	stillInFlight := len(wk.inFlight) - len(attempted)
	room := min(wk.capacity()-stillInFlight, roundSize-len(r.outgoing))
	if room <= 0 {
		return nil
	}
	retries, err := wk.loadRetries(ctx, d.db, now, (room+1)/2)
	if err != nil {
		return err
	}
	fresh, err := wk.loadNew(ctx, d.db, now, horizon, room-len(retries))
	if err != nil {
		return err
	}
	r.outgoing = slices.Concat(r.outgoing, retries, fresh)
	for _, out := range fresh {
		r.created = append(r.created, out.delivery)
	}
	// A worker that has only skipped events saves its position rarely, to spare the write.
	if len(fresh) > 0 || wk.readThrough-wk.savedThrough >= maxScan {
		wk.savedThrough = wk.readThrough
		r.positions = append(r.positions, webhookPosition{ID: wk.endpoint.Load().ID, LastEventID: wk.savedThrough})
	}
	return nil
}

// save commits the round. It writes nothing if the round is empty.
func (r round) save(ctx context.Context, d *db.DB) error {
	if len(r.attempted)+len(r.positions) == 0 {
		return nil
	}
	return d.Write(ctx, func(tx *db.Tx) error {
		err := db.ExecSet(ctx, tx, `UPDATE webhooks SET last_event_id = given.last_event_id FROM {set} WHERE webhooks.id = given.id`, r.positions)
		if err != nil {
			return fmt.Errorf("save the webhooks' positions: %w", err)
		}
		if err := db.Insert(ctx, tx, "webhook_deliveries", r.created...); err != nil {
			return fmt.Errorf("insert deliveries: %w", err)
		}
		for _, a := range r.alerts {
			if err := alert.Raise(ctx, tx, a); err != nil {
				return err
			}
		}
		return saveAttempts(ctx, tx, r.attempted)
	})
}

// enqueue hands a committed round's deliveries to the workers. It never blocks, because plan gives no worker more than it has room for.
func (d *dispatcher) enqueue(r round) {
	for _, delivery := range r.attempted {
		if wk := d.workers[delivery.WebhookID]; wk != nil {
			delete(wk.inFlight, delivery.EventID)
		}
	}
	for _, out := range r.outgoing {
		wk := d.workers[out.delivery.WebhookID]
		wk.inFlight[out.delivery.EventID] = true
		wk.queue <- out
	}
}

// pruneIfDue removes old deliveries once a minute, or in every round while there is a backlog of them.
func (d *dispatcher) pruneIfDue(ctx context.Context) error {
	now := d.db.Clock().Now()
	if now.Before(d.nextPrune) {
		return nil
	}
	pruned, err := d.prune(ctx, now, roundSize)
	if err != nil {
		return err
	}
	if pruned < roundSize {
		d.nextPrune = now.Add(pruneEvery)
	}
	return nil
}
