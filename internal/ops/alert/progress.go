package alert

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Progress is how delivery to one destination stands.
type Progress struct {
	Name        string    `json:"name" example:"finance"`
	Type        Type      `json:"type" enum:"robot,webhook"`
	Configured  bool      `json:"-"`
	LastAlertID int64     `json:"-"`
	Attempts    int64     `json:"-"` // also the row's version: see claim
	Waiting     int64     `json:"waiting" db:"-" doc:"Alerts that it has yet to be told of."`
	Failures    int       `json:"failures" doc:"Attempts that have failed since it last took a message."`
	Dropped     int64     `json:"dropped" doc:"Alerts that were given up, because it refused the message itself."`
	LastError   string    `json:"last_error,omitempty"`
	AttemptedAt time.Time `json:"attempted_at,omitzero"`
	SentAt      time.Time `json:"sent_at,omitzero" doc:"When it last took a message."`
	RetryAt     time.Time `json:"retry_at,omitzero"`
}

// Destinations says how delivery to each configured destination stands.
func Destinations(ctx context.Context, q db.Querier) ([]Progress, error) {
	return db.All[Progress](ctx, q, "SELECT "+db.Columns[Progress]("d")+`, (SELECT COUNT(*) FROM alerts WHERE id > d.last_alert_id) AS waiting
		FROM alert_destinations d WHERE configured ORDER BY name`)
}

// RaiseTest raises an alert that means nothing. Whoever asks has often just mended a destination, so none waits any longer for its retry.
func RaiseTest(ctx context.Context, d *db.DB, actor string) error {
	return d.Write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE alert_destinations SET retry_at = 0`); err != nil {
			return err
		}
		return Raise(ctx, tx, Alert{Kind: Test, Subject: actor, DedupKey: rand.Text(), Message: "This is a test. Nothing is wrong."})
	})
}

// ready reports whether a message may be sent now.
func (p Progress) ready(now time.Time) bool {
	return !now.Before(p.RetryAt) && (p.Type != Robot || !now.Before(p.AttemptedAt.Add(robotPace)))
}

// retryWaits are the pauses after failures in a row; the last is repeated without end.
// WeCom asks for no more than three quick tries.
var retryWaits = []time.Duration{10 * time.Second, 30 * time.Second, 5 * time.Minute}

// record takes in the outcome of sending a message.
func (p *Progress) record(m message, failed *failure, now time.Time) {
	p.AttemptedAt, p.RetryAt = now, time.Time{}
	if failed == nil {
		p.LastAlertID, p.Failures, p.LastError, p.SentAt = m.through, 0, "", now
		return
	}
	p.Failures, p.LastError = p.Failures+1, failed.reason
	if failed.hopeless {
		p.LastAlertID, p.Dropped = m.through, p.Dropped+int64(m.alerts)
		return
	}
	p.RetryAt = now.Add(max(failed.wait, retryWaits[min(p.Failures, len(retryWaits))-1]))
}

// claim writes an attempt down before it is made, so that a robot's pace holds
// through a crash, and between instances that both think they have the job's lock.
func (p *Progress) claim(ctx context.Context, d *db.DB) (won bool, err error) {
	err = d.Write(ctx, func(tx *db.Tx) error {
		changed, err := tx.Exec(ctx, `UPDATE alert_destinations SET attempts = attempts + 1, attempted_at = $1 WHERE name = $2 AND attempts = $3`, tx.Now(), p.Name, p.Attempts)
		won = changed == 1
		return err
	})
	p.Attempts++
	return won, err
}

func (p *Progress) save(ctx context.Context, d *db.DB) error {
	return d.Write(ctx, func(tx *db.Tx) error { return db.Update(ctx, tx, "alert_destinations", *p, "name", "attempts") })
}
