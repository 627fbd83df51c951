package alert

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Progress is how delivery to one destination stands.
type Progress struct {
	Name        string        `json:"name" example:"finance"`
	Type        Type          `json:"type" enum:"robot,webhook"`
	Configured  bool          `json:"-"`
	LastAlertID int64         `json:"-"`
	Attempts    int64         `json:"-"` // also the row's version: see acquireAttempt
	Waiting     int64         `json:"waiting" db:"-" doc:"Alerts that it has yet to be told of."`
	Failures    int           `json:"failures" doc:"Attempts that have failed since it last took a message."`
	Dropped     int64         `json:"dropped" doc:"Alerts that were given up, because it refused the message itself."`
	LastError   reason.Reason `json:"last_error,omitzero"`
	AttemptedAt time.Time     `json:"attempted_at,omitzero"`
	SentAt      time.Time     `json:"sent_at,omitzero" doc:"When it last took a message."`
	RetryAt     time.Time     `json:"retry_at,omitzero"`
}

// Destinations says how delivery to each configured destination stands.
func Destinations(ctx context.Context, q db.Querier) ([]Progress, error) {
	all, err := db.All[Progress](ctx, q, "SELECT "+db.Columns[Progress]("d")+`, (SELECT COUNT(*) FROM alerts WHERE id > d.last_alert_id) AS waiting
		FROM alert_destinations d WHERE configured ORDER BY name`)
	if err != nil {
		return nil, fmt.Errorf("load the alert destinations: %w", err)
	}
	return all, nil
}

// RaiseTest raises a test alert. An operator often asks for one just after repairing a destination, so it also ends every wait for a retry.
func RaiseTest(ctx context.Context, d *db.DB, actor string) error {
	return d.Write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE alert_destinations SET retry_at = 0`); err != nil {
			return fmt.Errorf("end the destinations' waits: %w", err)
		}
		return Raise(ctx, tx, Alert{Kind: Test, Subject: actor, DedupKey: rand.Text(), Message: testMessage.With()})
	})
}

// ready reports whether a message may be sent now.
func (p Progress) ready(now time.Time) bool {
	if now.Before(p.RetryAt) {
		return false
	}
	if p.Type == Robot {
		return !now.Before(p.AttemptedAt.Add(robotInterval))
	}
	return true
}

// retryWaits are the pauses after failures in a row; the last is repeated without end.
// WeCom asks for no more than three quick tries.
var retryWaits = []time.Duration{10 * time.Second, 30 * time.Second, 5 * time.Minute}

// record updates the progress with the outcome of sending a message. The failure is nil if the message was delivered.
func (p *Progress) record(m message, failed *failure, now time.Time) {
	p.AttemptedAt = now
	p.RetryAt = time.Time{}
	if failed == nil {
		p.LastAlertID = m.through
		p.Failures = 0
		p.LastError = reason.Reason{}
		p.SentAt = now
		return
	}
	p.Failures++
	p.LastError = failed.why
	if failed.permanent {
		p.LastAlertID = m.through
		p.Dropped += int64(m.alerts)
		return
	}
	wait := retryWaits[min(p.Failures, len(retryWaits))-1]
	p.RetryAt = now.Add(max(wait, failed.wait))
}

// acquireAttempt saves an attempt before it is made, and returns false if another instance has made one meanwhile.
// This keeps a robot's interval through a crash, and between two instances that both think they hold the job's lock.
func (p *Progress) acquireAttempt(ctx context.Context, d *db.DB) (bool, error) {
	var changed int64
	err := d.Write(ctx, func(tx *db.Tx) (err error) {
		changed, err = tx.Exec(ctx, `UPDATE alert_destinations SET attempts = attempts + 1, attempted_at = $1 WHERE name = $2 AND attempts = $3`,
			tx.Now(), p.Name, p.Attempts)
		return err
	})
	if err != nil {
		return false, fmt.Errorf("record an attempt at %s: %w", p.Name, err)
	}
	p.Attempts++
	return changed == 1, nil
}

// save stores the progress, unless another instance has made an attempt since this one.
func (p *Progress) save(ctx context.Context, d *db.DB) error {
	err := d.Write(ctx, func(tx *db.Tx) error { return db.Update(ctx, tx, "alert_destinations", *p, "name", "attempts") })
	if err != nil {
		return fmt.Errorf("save the progress of %s: %w", p.Name, err)
	}
	return nil
}
