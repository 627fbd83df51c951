package event

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

const (
	retryAhead   = 24 * time.Hour      // how far RetryUntil lies after the last failure
	keepFor      = 30 * 24 * time.Hour // after a delivered one's RetryUntil
	keptAttempts = 50
)

// retryDelays follow the first failure, the second and so on. The last repeats without end.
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

// Delivery is one event on its way to one webhook.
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

// after returns the delivery as an attempt leaves it.
func (d Delivery) after(a DeliveryAttempt) Delivery {
	d.Attempts = append(d.Attempts[max(len(d.Attempts)+1-keptAttempts, 0):], a)
	if a.Status/100 == 2 {
		d.Status, d.NextAttemptAt = Succeeded, time.Time{}
		return d
	}
	d.NextAttemptAt = a.At.Add(retryDelays[min(d.Failures, len(retryDelays)-1)])
	d.RetryUntil = a.At.Add(retryAhead)
	d.Failures++
	return d
}

// saveAttempts leaves a delivery due if it was resent while its attempt was under way.
func saveAttempts(ctx context.Context, tx *db.Tx, attempted []Delivery) error {
	return db.ExecSet(ctx, tx, `
		UPDATE webhook_deliveries AS d SET attempts = given.attempts,
			status          = CASE d.resends WHEN given.resends THEN given.status ELSE d.status END,
			failures        = CASE d.resends WHEN given.resends THEN given.failures ELSE d.failures END,
			retry_until     = CASE d.resends WHEN given.resends THEN given.retry_until ELSE d.retry_until END,
			next_attempt_at = CASE d.resends WHEN given.resends THEN given.next_attempt_at ELSE d.next_attempt_at END
		FROM {set} WHERE d.webhook_id = given.webhook_id AND d.event_id = given.event_id`, attempted)
}

// DeliveryFilter narrows a webhook's log.
type DeliveryFilter struct {
	Status DeliveryStatus `query:"status" enum:"pending,succeeded,failed"`
	Event  string         `query:"event" doc:"An event's id."`
}

// ListDeliveries reads a webhook's log.
func (s *Service) ListDeliveries(ctx context.Context, w Webhook, f DeliveryFilter, paging db.Paging) (db.Page[Delivery], error) {
	rowID, _ := rowIDOf(f.Event) // only to use the key; a malformed id matches nothing
	return db.Listing[Delivery]{
		Select: selectDeliveries, Time: "created_at", ID: "event_id",
		Position: func(d Delivery) (time.Time, int64) { return d.CreatedAt, d.EventID },
	}.Page(ctx, s.db, db.Filter{}.And("webhook_id = ?", w.ID).If("status = ?", f.Status).If("event_id = ?", rowID).If("event = ?", f.Event), paging)
}

// prune removes up to limit old deliveries, and writes nothing if there are none.
// One that has not arrived stays for as long as its webhook does.
func (s *Service) prune(ctx context.Context, now time.Time, limit int) (int, error) {
	type key struct {
		WebhookID, EventID int64
		RetryUntil         time.Time // differs if it has been resent meanwhile
	}
	old, err := db.All[key](ctx, s.db, `
		SELECT webhook_id, event_id, retry_until FROM webhook_deliveries
		WHERE retry_until < $1 AND (status = 'succeeded' OR webhook_id NOT IN (SELECT id FROM webhooks))
		ORDER BY retry_until LIMIT $2`, now.Add(-keepFor), limit)
	if err != nil || len(old) == 0 {
		return 0, err
	}
	return len(old), s.db.Write(ctx, func(tx *db.Tx) error {
		return db.ExecSet(ctx, tx, `DELETE FROM webhook_deliveries WHERE (webhook_id, event_id, retry_until) IN (SELECT * FROM {set})`, old)
	})
}
