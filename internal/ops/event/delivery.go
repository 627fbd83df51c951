package event

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

const (
	retryAhead        = 24 * time.Hour      // how far RetryUntil lies after the last failure
	deliveryRetention = 30 * 24 * time.Hour // how long a finished delivery is kept after its RetryUntil
	keptAttempts      = 50
)

// retryDelays are the waits after the first failure, the second and so on. The last one repeats forever.
var retryDelays = []time.Duration{
	5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour,
}

// DeliveryStatus says how far a delivery has come. Only a resend makes one pending again.
type DeliveryStatus string

// The statuses of a delivery.
const (
	Pending   DeliveryStatus = "pending"
	Succeeded DeliveryStatus = "succeeded"
	Failed    DeliveryStatus = "failed" // given up by v0.1.0, which tried for a day; it waits for a resend
)

// Delivery (投递) is one event on its way to one webhook.
type Delivery struct {
	WebhookID     int64             `json:"-"`
	EventID       int64             `json:"-"`
	Event         string            `json:"event" doc:"The event's id." example:"EV0000000004H5T8B4NRD6VYE0"`
	Type          Type              `json:"type" example:"transaction.posted"`
	Status        DeliveryStatus    `json:"status" enum:"pending,succeeded,failed"`
	Attempts      []DeliveryAttempt `json:"attempts" doc:"The last 50, oldest first."`
	Failures      int               `json:"-"`
	Resends       int               `json:"resends"`
	NextAttemptAt time.Time         `json:"next_attempt_at,omitzero"`
	RetryUntil    time.Time         `json:"retry_until" doc:"It is retried at least until then. Each failure moves this on, so none is given up."`
	CreatedAt     time.Time         `json:"created_at"`
}

// DeliveryAttempt is one request to a webhook, and what came of it.
type DeliveryAttempt struct {
	At     time.Time `json:"at"`
	Status int       `json:"status,omitempty" doc:"The HTTP status, if there was an answer." example:"200"`
	Error  string    `json:"error,omitempty" doc:"Why there was none."`
	Millis int64     `json:"millis" doc:"How long it took."`
}

var selectDeliveries = db.Select[Delivery]("webhook_deliveries")

func newDelivery(w *Webhook, e Event, now time.Time) Delivery {
	return Delivery{
		WebhookID: w.ID, EventID: e.rowID, Event: e.ID, Type: e.Type, Status: Pending, Attempts: []DeliveryAttempt{},
		NextAttemptAt: now, RetryUntil: now.Add(retryAhead), CreatedAt: now,
	}
}

// afterAttempt returns the delivery as an attempt leaves it.
func (d Delivery) afterAttempt(a DeliveryAttempt) Delivery {
	d.Attempts = append(d.Attempts, a)
	if len(d.Attempts) > keptAttempts {
		d.Attempts = d.Attempts[len(d.Attempts)-keptAttempts:]
	}
	if a.succeeded() {
		d.Status = Succeeded
		d.NextAttemptAt = time.Time{}
		return d
	}
	delay := retryDelays[min(d.Failures, len(retryDelays)-1)]
	d.NextAttemptAt = a.At.Add(delay)
	d.RetryUntil = a.At.Add(retryAhead)
	d.Failures++
	return d
}

func (a DeliveryAttempt) succeeded() bool { return a.Status >= 200 && a.Status < 300 }

// saveAttempts saves deliveries that have been attempted. If someone resent one while its attempt was under way,
// its count of resends differs. Then only the attempt is saved, and the delivery stays due.
func saveAttempts(ctx context.Context, tx *db.Tx, attempted []Delivery) error {
	err := db.ExecSet(ctx, tx, `
		UPDATE webhook_deliveries AS d SET attempts = given.attempts,
			status          = CASE d.resends WHEN given.resends THEN given.status ELSE d.status END,
			failures        = CASE d.resends WHEN given.resends THEN given.failures ELSE d.failures END,
			retry_until     = CASE d.resends WHEN given.resends THEN given.retry_until ELSE d.retry_until END,
			next_attempt_at = CASE d.resends WHEN given.resends THEN given.next_attempt_at ELSE d.next_attempt_at END
		FROM {set} WHERE d.webhook_id = given.webhook_id AND d.event_id = given.event_id`, attempted)
	if err != nil {
		return fmt.Errorf("save the attempts: %w", err)
	}
	return nil
}

// DeliveryFilter narrows a webhook's log.
type DeliveryFilter struct {
	Status DeliveryStatus `query:"status" enum:"pending,succeeded,failed"`
	Event  string         `query:"event" doc:"An event's id."`
}

// ListDeliveries reads a webhook's log.
func (s *Service) ListDeliveries(ctx context.Context, w Webhook, f DeliveryFilter, paging db.Paging) (db.Page[Delivery], error) {
	rowID, _ := rowIDOf(f.Event) // only to use the key; a malformed id matches nothing
	filter := db.Filter{}.And("webhook_id = ?", w.ID).If("status = ?", f.Status).If("event_id = ?", rowID).If("event = ?", f.Event)
	return db.Listing[Delivery]{
		Select: selectDeliveries, Time: "created_at", ID: "event_id",
		Position: func(d Delivery) (time.Time, int64) { return d.CreatedAt, d.EventID },
	}.Page(ctx, s.db, filter, paging)
}

// prune removes up to limit old deliveries, and writes nothing if there are none.
// A delivery that has not succeeded is kept for as long as its webhook exists.
func (s *Service) prune(ctx context.Context, now time.Time, limit int) (int, error) {
	type key struct {
		WebhookID, EventID int64
		RetryUntil         time.Time // differs if it has been resent meanwhile
	}
	old, err := db.All[key](ctx, s.db, `
		SELECT webhook_id, event_id, retry_until FROM webhook_deliveries
		WHERE retry_until < $1 AND (status = 'succeeded' OR webhook_id NOT IN (SELECT id FROM webhooks))
		ORDER BY retry_until LIMIT $2`, now.Add(-deliveryRetention), limit)
	if err != nil {
		return 0, fmt.Errorf("find old deliveries: %w", err)
	}
	if len(old) == 0 {
		return 0, nil
	}
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		return db.ExecSet(ctx, tx, `DELETE FROM webhook_deliveries WHERE (webhook_id, event_id, retry_until) IN (SELECT * FROM {set})`, old)
	})
	if err != nil {
		return 0, fmt.Errorf("delete old deliveries: %w", err)
	}
	return len(old), nil
}
