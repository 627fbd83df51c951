package recovery

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

const (
	followEvery   = time.Second
	followTimeout = 10 * time.Second
)

// Failovers lets payouts go on after a failover to a synchronous replica, with no recovery.
//
// To PostgreSQL, a recovery to a point in time looks just like a failover. So an instance accepts only one
// that happens while it runs, and only if the new primary has the newest event that it saw on the old one.
// A nil *Failovers accepts none.
type Failovers struct {
	DB  *db.DB
	Log *slog.Logger

	mu   sync.Mutex
	last sighting // the latest at which the database was the one that the books name
}

// sighting is the database at one instant.
type sighting struct {
	Stored, Actual string // lineages
	EventID        int64
	EventAt        time.Time
}

// Serve follows the database until ctx ends.
func (f *Failovers) Serve(ctx context.Context) {
	if f == nil {
		return
	}
	for {
		if err := f.Follow(ctx); err != nil {
			f.Log.Debug("cannot look for a failover", "error", err) // usual while one is under way
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(followEvery):
		}
	}
}

// Follow notes how far the books have come, or accepts a failover that has lost none of that.
// Any other change is left for [DetectRestore].
func (f *Failovers) Follow(ctx context.Context) error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	now, err := db.One[sighting](ctx, f.DB, `SELECT lineage AS stored, `+db.Lineage(f.DB)+` AS actual,
		COALESCE(e.id, 0) AS event_id, COALESCE(e.created_at, 0) AS event_at
		FROM installation LEFT JOIN (SELECT id, created_at FROM events ORDER BY id DESC LIMIT 1) e ON true`)
	if err != nil {
		return fmt.Errorf("read the database's lineage: %w", err)
	}
	if now.Stored == now.Actual {
		f.last = now
		return nil
	}
	if now.Stored != f.last.Actual || !db.OnlyTimelineDiffers(now.Stored, now.Actual) {
		return nil
	}
	return f.DB.Write(ctx, func(tx *db.Tx) error { return f.accept(ctx, tx, now) })
}

func (f *Failovers) accept(ctx context.Context, tx *db.Tx, now sighting) error {
	kept, err := db.One[bool](ctx, tx, `SELECT EXISTS (SELECT 1 FROM events WHERE id = $1 AND created_at = $2)`, f.last.EventID, f.last.EventAt)
	if err != nil {
		return fmt.Errorf("look for the last event before the failover: %w", err)
	}
	if !kept && f.last.EventID != 0 {
		return nil
	}
	changed, err := tx.Exec(ctx, `UPDATE installation SET lineage = $1 WHERE lineage = $2`, now.Actual, now.Stored)
	if err != nil {
		return fmt.Errorf("accept the failover: %w", err)
	}
	if changed == 0 { // another instance came first
		return nil
	}
	type database struct {
		Lineage string `json:"lineage"`
	}
	change := audit.Change{Actor: systemActor, Action: "failover.accepted", Subject: "database", Reason: "the replicas are synchronous"}
	return audit.Write(ctx, tx, change, &database{now.Stored}, &database{now.Actual})
}
