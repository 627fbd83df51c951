package recovery

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/installation"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

const (
	followEvery   = time.Second
	followTimeout = 10 * time.Second
)

// Failovers lets outflows go on, with no recovery, after a failover (主备切换) to a synchronous replica.
//
// To PostgreSQL, a recovery to a point in time looks just like a failover. So an instance accepts a failover only if
// it happens while the instance runs, and the new primary has the newest event that the instance saw on the old one.
// A nil *Failovers accepts none.
type Failovers struct {
	DB  *db.DB
	Log *slog.Logger

	mu   sync.Mutex
	last databaseState // the latest in which the stored lineage was the actual one
}

// databaseState is the database's lineage and its newest event, at one instant.
type databaseState struct {
	Stored  string // the lineage that the books name
	Actual  string // the lineage of the database that answered
	EventID int64
	EventAt time.Time
}

// Serve calls [Failovers.Follow] every second until ctx ends.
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

// Follow remembers the newest event, or accepts a failover that has kept the event last remembered.
// Any other change of lineage is left for [DetectRestore].
func (f *Failovers) Follow(ctx context.Context) error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	current, err := db.One[databaseState](ctx, f.DB, `SELECT lineage AS stored, `+db.Lineage(f.DB)+` AS actual,
		COALESCE(e.id, 0) AS event_id, COALESCE(e.created_at, 0) AS event_at
		FROM installation LEFT JOIN (SELECT id, created_at FROM events ORDER BY id DESC LIMIT 1) e ON true`)
	if err != nil {
		return fmt.Errorf("read the database's lineage: %w", err)
	}
	if current.Stored == current.Actual {
		f.last = current
		return nil
	}
	sawOldPrimary := current.Stored == f.last.Actual
	if !sawOldPrimary || !db.OnlyTimelineDiffers(current.Stored, current.Actual) {
		return nil
	}
	return f.DB.Write(ctx, func(tx *db.Tx) error { return f.accept(ctx, tx, current) })
}

// accept stores the new primary's lineage, unless it has lost the last event that this instance saw.
func (f *Failovers) accept(ctx context.Context, tx *db.Tx, current databaseState) error {
	kept, err := db.One[bool](ctx, tx, `SELECT EXISTS (SELECT 1 FROM events WHERE id = $1 AND created_at = $2)`, f.last.EventID, f.last.EventAt)
	if err != nil {
		return fmt.Errorf("look for the last event before the failover: %w", err)
	}
	if !kept && f.last.EventID != 0 {
		return nil
	}
	replaced, err := installation.ReplaceLineage(ctx, tx, current.Stored, current.Actual)
	if err != nil {
		return fmt.Errorf("accept the failover: %w", err)
	}
	if !replaced {
		return nil // another instance came first
	}
	type database struct {
		Lineage string `json:"lineage"`
	}
	change := audit.Change{Actor: systemActor, Action: "failover.accepted", Subject: "database", Reason: replicasSynchronous.With()}
	if err := audit.Write(ctx, tx, change, &database{current.Stored}, &database{current.Actual}); err != nil {
		return fmt.Errorf("audit the failover: %w", err)
	}
	return nil
}
