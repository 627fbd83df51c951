package alert

import (
	"context"
	"fmt"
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
	// sendTimeSlice is how long one run goes on sending to a destination. The next run, and so every other destination, waits for it.
	sendTimeSlice = 5 * time.Second
	// maxCatchUp limits how old an alert a destination is sent after it was removed from the configuration and added again.
	maxCatchUp = 24 * time.Hour
)

// Type is the protocol of a destination.
type Type string

// The types of destination.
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
	style        Style
	destinations []Destination
	horizon      *db.Horizon
	client       *http.Client
	started      time.Time
}

// NewOutbox returns an outbox whose messages have one style. A new destination is told of what is raised from now on.
func NewOutbox(d *db.DB, log *slog.Logger, style Style, destinations []Destination) *Outbox {
	return &Outbox{
		db:           d,
		log:          log,
		style:        style,
		destinations: destinations,
		horizon:      db.NewHorizon(d, "alerts"),
		client:       newClient(),
		started:      d.Clock().Now(),
	}
}

// Due reports whether Send has anything to do.
func (o *Outbox) Due(ctx context.Context) (bool, error) {
	all, err := Destinations(ctx, o.db)
	if err != nil {
		return false, err
	}
	if !o.matchesConfig(all) {
		return true, nil
	}
	now := o.db.Clock().Now()
	return slices.ContainsFunc(all, func(p Progress) bool { return p.Waiting > 0 && p.ready(now) }), nil
}

// Send sends the waiting alerts to each destination that is ready for them, and returns how many were delivered.
// A destination's failure is kept in its [Progress], and is not returned as an error.
func (o *Outbox) Send(ctx context.Context) (int, error) {
	all, err := o.syncDestinations(ctx)
	if err != nil {
		return 0, err
	}
	horizon, err := o.horizon.Read(ctx)
	if err != nil {
		return 0, fmt.Errorf("find the last committed alert: %w", err)
	}
	var delivered atomic.Int64
	var senders errgroup.Group
	for _, p := range all {
		if to, ok := o.destination(p); ok {
			senders.Go(func() error {
				count, err := o.sendPending(ctx, to, p, horizon)
				delivered.Add(int64(count))
				return err
			})
		}
	}
	err = senders.Wait()
	return int(delivered.Load()), err
}

// message is one request to a destination.
type message struct {
	id      string // set for a webhook; the same on every attempt
	body    []byte
	alerts  int   // how many alerts it covers
	through int64 // the id of the last of them
}

// sendPending sends messages to one destination until no alert is left, the destination must wait, or its time slice is over.
func (o *Outbox) sendPending(ctx context.Context, to Destination, p Progress, horizon int64) (delivered int, err error) {
	began := time.Now()
	for p.ready(o.db.Clock().Now()) && time.Since(began) < sendTimeSlice {
		m, err := o.compose(ctx, to, p.LastAlertID, horizon)
		if err != nil {
			return delivered, fmt.Errorf("compose a message for %s: %w", to.Name, err)
		}
		if m.alerts == 0 {
			break
		}
		acquired, err := p.acquireAttempt(ctx, o.db)
		if err != nil {
			return delivered, err
		}
		if !acquired {
			break // another instance is sending
		}
		count, err := o.attempt(ctx, to, &p, m)
		delivered += count
		if err != nil {
			return delivered, err
		}
	}
	return delivered, nil
}

// attempt sends a message once and saves the outcome. It returns how many alerts were delivered.
func (o *Outbox) attempt(ctx context.Context, to Destination, p *Progress, m message) (int, error) {
	// A shutdown waits for the answer, because without it the message would be sent again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*sendTimeout)
	defer cancel()
	failed := o.send(ctx, to, m)
	p.record(m, failed, o.db.Clock().Now())
	err := p.save(ctx, o.db)
	if failed != nil {
		o.log.Warn("alerts were not delivered", "destination", to.Name, "alerts", m.alerts, "error", failed.why.String(), "dropped", failed.permanent)
		return 0, err
	}
	return m.alerts, err
}

// compose makes a destination's next message from a range of alert ids. The message covers no alert if the range has none.
func (o *Outbox) compose(ctx context.Context, to Destination, after, through int64) (message, error) {
	if to.Type == Robot {
		return o.composeForRobot(ctx, after, through)
	}
	return o.composeForWebhook(ctx, after, through)
}

func (o *Outbox) send(ctx context.Context, to Destination, m message) *failure {
	if to.Type == Robot {
		return o.sendToRobot(ctx, to, m)
	}
	return o.sendToWebhook(ctx, to, m)
}

// loadAlerts loads the first alerts of a range of ids.
func (o *Outbox) loadAlerts(ctx context.Context, after, through int64, limit int) ([]Alert, error) {
	alerts, err := db.All[Alert](ctx, o.db, selectAlerts+" WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3", after, through, limit)
	if err != nil {
		return nil, fmt.Errorf("load alerts: %w", err)
	}
	return alerts, nil
}
