package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// destination returns the configured destination that a stored row is about.
func (o *Outbox) destination(p Progress) (Destination, bool) {
	for _, d := range o.destinations {
		if d.Name == p.Name && d.Type == p.Type {
			return d, true
		}
	}
	return Destination{}, false
}

// matchesConfig reports whether the stored destinations are exactly the configured ones.
func (o *Outbox) matchesConfig(stored []Progress) bool {
	for _, p := range stored {
		if _, configured := o.destination(p); !configured {
			return false
		}
	}
	return len(stored) == len(o.destinations)
}

// syncDestinations makes the stored destinations agree with the configuration, and returns them.
func (o *Outbox) syncDestinations(ctx context.Context) ([]Progress, error) {
	stored, err := Destinations(ctx, o.db)
	if err != nil {
		return nil, err
	}
	if o.matchesConfig(stored) {
		return stored, nil
	}
	if err := o.db.Write(ctx, func(tx *db.Tx) error { return o.saveDestinations(ctx, tx) }); err != nil {
		return nil, err
	}
	return Destinations(ctx, o.db)
}

// saveDestinations stores the configured destinations. One that is no longer configured keeps its row
// and its position, because during a rollout the instances disagree about which destinations there are.
func (o *Outbox) saveDestinations(ctx context.Context, tx *db.Tx) error {
	startOfNew, err := lastAlertBefore(ctx, tx, o.started)
	if err != nil {
		return err
	}
	startOfReturning, err := lastAlertBefore(ctx, tx, tx.Now().Add(-maxCatchUp))
	if err != nil {
		return err
	}
	names := []string{}
	for _, d := range o.destinations {
		names = append(names, d.Name)
		if err := db.InsertNew(ctx, tx, "alert_destinations", Progress{Name: d.Name, Configured: true, LastAlertID: startOfNew}); err != nil {
			return fmt.Errorf("insert destination %s: %w", d.Name, err)
		}
		_, err := tx.Exec(ctx, `UPDATE alert_destinations SET type = $1, configured = true,
			last_alert_id = CASE WHEN configured OR last_alert_id > $2 THEN last_alert_id ELSE $2 END WHERE name = $3`, d.Type, startOfReturning, d.Name)
		if err != nil {
			return fmt.Errorf("update destination %s: %w", d.Name, err)
		}
	}
	if _, err := tx.Exec(ctx, `UPDATE alert_destinations SET configured = false WHERE NOT (name = ANY($1))`, names); err != nil {
		return fmt.Errorf("mark the removed destinations: %w", err)
	}
	return nil
}

// lastAlertBefore returns the id of the last alert before a time, or 0 if there is none.
func lastAlertBefore(ctx context.Context, q db.Querier, t time.Time) (int64, error) {
	id, err := db.One[int64](ctx, q, `SELECT id FROM alerts WHERE created_at < $1 ORDER BY created_at DESC, id DESC LIMIT 1`, t)
	if errors.Is(err, db.ErrNoRows) {
		return 0, nil
	}
	if err != nil {
		return 0, fmt.Errorf("find where a destination starts: %w", err)
	}
	return id, nil
}
