package alert

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// SendJob is the name of the job that calls [Outbox.Send].
const SendJob = "send-alerts"

const (
	// turn is how long one run goes on sending to a destination. The next run, and so every other destination, waits for it.
	turn = 5 * time.Second
	// catchUp is how far back a destination is served that was taken out of the configuration and put back.
	catchUp = 24 * time.Hour
)

// Type says what a destination speaks.
type Type string

// The types.
const (
	Robot   Type = "robot" // a WeCom group robot (群机器人)
	Webhook Type = "webhook"
)

// Destination is a place that is told of every alert.
type Destination struct {
	Name   string
	Type   Type
	URL    string // a secret
	Secret string // signs a webhook's requests; may be empty
}

// Outbox sends alerts, in order and at least once. It queues nothing of its own:
// each destination has a position in the alerts table.
type Outbox struct {
	db           *db.DB
	log          *slog.Logger
	title        string
	destinations []Destination
	horizon      *db.Horizon
	client       *http.Client
	started      time.Time
}

// NewOutbox returns an outbox whose messages go under a title. A new destination is told of what is raised from now on.
func NewOutbox(d *db.DB, log *slog.Logger, title string, destinations []Destination) *Outbox {
	return &Outbox{db: d, log: log, title: title, destinations: destinations, horizon: db.NewHorizon(d, "alerts"), client: newClient(), started: d.Clock().Now()}
}

// Due reports whether Send has anything to do.
func (o *Outbox) Due(ctx context.Context) (bool, error) {
	all, err := Destinations(ctx, o.db)
	if err != nil {
		return false, err
	}
	now := o.db.Clock().Now()
	return !o.enrolled(all) || slices.ContainsFunc(all, func(p Progress) bool { return p.Waiting > 0 && p.ready(now) }), nil
}

// Send gives each destination what it may have now, and says how many alerts were taken.
// A destination's failure is kept in its [Progress], and is no error.
func (o *Outbox) Send(ctx context.Context) (int, error) {
	all, err := o.enrol(ctx)
	if err != nil {
		return 0, err
	}
	horizon, err := o.horizon.Read(ctx)
	if err != nil {
		return 0, err
	}
	var taken atomic.Int64
	var senders errgroup.Group
	for _, p := range all {
		if to, ok := o.destination(p); ok {
			senders.Go(func() error {
				count, err := o.serve(ctx, to, p, horizon)
				taken.Add(int64(count))
				return err
			})
		}
	}
	err = senders.Wait()
	return int(taken.Load()), err
}

// message is one request to a destination.
type message struct {
	id      string // a webhook's; the same on every attempt
	body    []byte
	alerts  int   // how many it tells of
	through int64 // the id of the last of them
}

func (o *Outbox) serve(ctx context.Context, to Destination, p Progress, horizon int64) (taken int, err error) {
	compose, send := o.forWebhook, o.sendToWebhook
	if to.Type == Robot {
		compose, send = o.forRobot, o.sendToRobot
	}
	for began := time.Now(); p.ready(o.db.Clock().Now()) && time.Since(began) < turn; {
		m, err := compose(ctx, p.LastAlertID, horizon)
		if err != nil || m.alerts == 0 {
			return taken, err
		}
		if won, err := p.claim(ctx, o.db); err != nil || !won {
			return taken, err
		}
		// A shutdown waits for the answer, since without it the message would be sent again.
		finish, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*sendTimeout)
		failed := send(finish, to, m)
		p.record(m, failed, o.db.Clock().Now())
		err = p.save(finish, o.db)
		cancel()
		if failed == nil {
			taken += m.alerts
		} else {
			o.log.Warn("alerts were not delivered", "destination", to.Name, "alerts", m.alerts, "error", failed.reason, "dropped", failed.hopeless)
		}
		if err != nil {
			return taken, err
		}
	}
	return taken, nil
}

// between reads the first alerts of a range of ids.
func (o *Outbox) between(ctx context.Context, after, through int64, limit int) ([]Alert, error) {
	return db.All[Alert](ctx, o.db, selectAlerts+" WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3", after, through, limit)
}

func (o *Outbox) destination(p Progress) (Destination, bool) {
	i := slices.IndexFunc(o.destinations, func(d Destination) bool { return d.Name == p.Name && d.Type == p.Type })
	if i < 0 {
		return Destination{}, false
	}
	return o.destinations[i], true
}

func (o *Outbox) enrolled(all []Progress) bool {
	return len(all) == len(o.destinations) && !slices.ContainsFunc(all, func(p Progress) bool { _, ok := o.destination(p); return !ok })
}

// enrol brings the stored destinations in line with the configuration, and returns them. One that is
// no longer there keeps its position: during a rollout, instances disagree about which there are.
func (o *Outbox) enrol(ctx context.Context) ([]Progress, error) {
	all, err := Destinations(ctx, o.db)
	if err != nil || o.enrolled(all) {
		return all, err
	}
	err = o.db.Write(ctx, func(tx *db.Tx) error {
		start, startErr := lastBefore(ctx, tx, o.started)
		stale, staleErr := lastBefore(ctx, tx, tx.Now().Add(-catchUp))
		if err := errors.Join(startErr, staleErr); err != nil {
			return err
		}
		names := []string{}
		for _, d := range o.destinations {
			names = append(names, d.Name)
			if err := db.InsertNew(ctx, tx, "alert_destinations", Progress{Name: d.Name, Configured: true, LastAlertID: start}); err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, `UPDATE alert_destinations SET type = $1, configured = true,
				last_alert_id = CASE WHEN configured OR last_alert_id > $2 THEN last_alert_id ELSE $2 END WHERE name = $3`, d.Type, stale, d.Name); err != nil {
				return err
			}
		}
		_, err := tx.Exec(ctx, `UPDATE alert_destinations SET configured = false WHERE NOT (name = ANY($1))`, names)
		return err
	})
	if err != nil {
		return nil, err
	}
	return Destinations(ctx, o.db)
}

// lastBefore returns the id of the last alert before a time, or 0.
func lastBefore(ctx context.Context, q db.Querier, t time.Time) (int64, error) {
	id, err := db.One[int64](ctx, q, `SELECT id FROM alerts WHERE created_at < $1 ORDER BY created_at DESC, id DESC LIMIT 1`, t)
	return id, db.OrMissing(err, nil)
}
