package recovery

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/installation"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// seenEvery is how often a running service records that the books are complete.
// After a restore, the last such time shows from when records may be missing.
const seenEvery = 10 * time.Minute

// DetectRestore begins a recovery if the database is not the one in which the books were last kept.
func DetectRestore(ctx context.Context, d *db.DB, dir *idempotency.Directory) error {
	return d.Write(ctx, func(tx *db.Tx) error {
		lineage, err := db.One[struct{ Stored, Actual string }](ctx, tx,
			`SELECT lineage AS stored, `+db.Lineage(tx)+` AS actual FROM installation FOR UPDATE`)
		if err != nil {
			return fmt.Errorf("read the database's lineage: %w", err)
		}
		// New books have no lineage yet.
		restored := lineage.Stored != "" && lineage.Stored != lineage.Actual
		if restored {
			if _, err := begin(ctx, tx, dir, systemActor, causeOf(lineage.Stored)); err != nil {
				return err
			}
		}
		return installation.MarkSeen(ctx, tx, lineage.Actual)
	})
}

// NeedsWatching reports whether [Watch] has something to do.
func NeedsWatching(ctx context.Context, d *db.DB) (bool, error) {
	paused, err := Paused(ctx, d)
	if err != nil {
		return false, err
	}
	if paused {
		return true, nil
	}
	due, err := db.One[bool](ctx, d, `SELECT seen_at < $1 FROM installation`, d.Clock().Now().Add(-seenEvery))
	if err != nil {
		return false, fmt.Errorf("read when the database was last seen: %w", err)
	}
	return due, nil
}

// Watch is the recurring job. It accepts a safe failover, begins a recovery after any other change of database,
// and raises each open recovery's alert once a day. It returns how many recoveries are open.
func Watch(ctx context.Context, d *db.DB, dir *idempotency.Directory, failovers *Failovers) (int, error) {
	if err := failovers.Follow(ctx); err != nil {
		return 0, err
	}
	if err := DetectRestore(ctx, d, dir); err != nil {
		return 0, err
	}
	var open []Recovery
	err := d.Write(ctx, func(tx *db.Tx) (err error) {
		open, err = db.All[Recovery](ctx, tx, selectRecoveries+` WHERE status = 'open'`)
		if err != nil {
			return fmt.Errorf("load the open recoveries: %w", err)
		}
		for _, r := range open {
			if err := r.raiseAlert(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return len(open), nil
}
