package event

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// alertAfter is how long an event may wait for a webhook or the broker before a person is told. They are told again each day.
const alertAfter = 30 * time.Minute

// outageAlerts returns an alert if one of these deliveries has failed for too long, and the worker has raised none today.
func (wk *worker) outageAlerts(attempted []Delivery, now time.Time) []alert.Alert {
	today := clock.Date(now)
	if wk.alertedOn == today {
		return nil
	}
	for _, d := range attempted {
		if d.Status != Pending || now.Sub(d.CreatedAt) < alertAfter {
			continue
		}
		wk.alertedOn = today
		w := wk.endpoint.Load()
		return []alert.Alert{{
			Application: w.Application, Kind: alert.WebhookFailing, Subject: w.Number, DedupKey: today,
			Message: webhookFailing.With(reason.Text(d.Event), reason.Time(d.CreatedAt)),
		}}
	}
	return nil
}

// alertOnBrokerOutage raises an alert if an event has waited too long to be published.
func (s *Service) alertOnBrokerOutage(ctx context.Context) error {
	oldest, err := db.One[time.Time](ctx, s.db, `
		SELECT created_at FROM events WHERE id > (SELECT last_event_id FROM event_readers WHERE name = 'rabbitmq') ORDER BY id LIMIT 1`)
	if err != nil {
		return db.OrMissing(fmt.Errorf("find the oldest unpublished event: %w", err), nil)
	}
	now := s.db.Clock().Now()
	if now.Sub(oldest) < alertAfter {
		return nil
	}
	return s.db.Write(ctx, func(tx *db.Tx) error {
		return alert.Raise(ctx, tx, alert.Alert{
			Application: alert.Installation, Kind: alert.RabbitMQFailing, Subject: s.broker.Exchange, DedupKey: clock.Date(now),
			Message: brokerFailing.With(reason.Time(oldest)),
		})
	})
}
