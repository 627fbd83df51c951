package db

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	horizonWait = 100 * time.Millisecond
	horizonPoll = 5 * time.Millisecond
)

// Horizon finds the id up to which a table with a serial id will gain no more rows.
//
// PostgreSQL's ids commit out of order. But an insert locks the table before it
// draws an id, and keeps that lock until its outcome is visible. So once the
// transactions that held the lock just after an id was seen have ended, nothing
// can appear below that id. Writers do nothing for this, and never wait for it.
type Horizon struct {
	db    *DB
	table string

	mu      sync.Mutex
	final   int64
	next    int64 // becomes final once writers have ended; kept between calls, so that slow writers only delay it
	writers []string
}

// NewHorizon watches a table.
func NewHorizon(d *DB, table string) *Horizon { return &Horizon{db: d, table: table} }

// Read returns the horizon. It waits a moment for that to reach the newest row,
// and otherwise returns an older one, which may be 0.
func (h *Horizon) Read(ctx context.Context) (int64, error) {
	if h.db.dialect != Postgres {
		return h.newest(ctx) // one writer commits in order
	}
	final, wanted, err := h.advance(ctx)
	if err != nil {
		return 0, err
	}
	deadline := time.Now().Add(horizonWait)
	for final < wanted && time.Now().Before(deadline) {
		time.Sleep(horizonPoll)
		final, _, err = h.advance(ctx)
		if err != nil {
			return 0, err
		}
	}
	return final, nil
}

func (h *Horizon) newest(ctx context.Context) (int64, error) {
	id, err := One[int64](ctx, h.db, "SELECT COALESCE(MAX(id), 0) FROM "+h.table)
	if err != nil {
		return 0, fmt.Errorf("read the newest id of %s: %w", h.table, err)
	}
	return id, nil
}

func (h *Horizon) advance(ctx context.Context) (final, newest int64, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	newest, err = h.newest(ctx)
	if err != nil {
		return 0, 0, err
	}
	if newest == h.final {
		return newest, newest, nil
	}
	if newest < h.next { // the database has gone back to a backup or a replica
		h.final = 0
		h.next = 0
		h.writers = nil
	}
	writers, err := h.currentWriters(ctx)
	if err != nil {
		return 0, 0, err
	}
	h.writers = slices.DeleteFunc(h.writers, func(writer string) bool { return !slices.Contains(writers, writer) })
	if len(h.writers) == 0 { // every writer that could have drawn an id below next has ended
		h.final = h.next
		h.next = newest
		h.writers = writers
	}
	if len(h.writers) == 0 { // and nobody is writing now
		h.final = h.next
	}
	return h.final, newest, nil
}

// currentWriters refuses a replica, which knows nothing of the primary's locks and so would report none.
func (h *Horizon) currentWriters(ctx context.Context) ([]string, error) {
	const onReplica = "replica"
	writers, err := All[string](ctx, h.db, `
		SELECT virtualtransaction FROM pg_locks
		WHERE locktype = 'relation' AND mode = 'RowExclusiveLock' AND granted AND relation = to_regclass($1)
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
		UNION ALL SELECT $2 WHERE pg_is_in_recovery()`, h.table, onReplica)
	if err != nil {
		return nil, fmt.Errorf("list the writers of %s: %w", h.table, err)
	}
	if slices.Contains(writers, onReplica) {
		return nil, errReadOnly
	}
	return writers, nil
}
