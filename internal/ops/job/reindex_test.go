package job

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/riverqueue/river"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
)

// oneNight is a schedule that is due at once. River asks it for the next time when the work of that night is over.
type oneNight struct {
	first sync.Once
	over  chan struct{}
}

func (n *oneNight) Next(now time.Time) time.Time {
	next := now.Add(time.Hour)
	n.first.Do(func() { next = now })
	if next.After(now) {
		close(n.over)
	}
	return next
}

func invalidIndexes(t *testing.T, d *db.DB) int {
	count, err := db.One[int](t.Context(), d, `SELECT COUNT(*) FROM pg_index WHERE NOT indisvalid`)
	require.NoError(t, err)
	return count
}

// duringLongRead runs fn while a snapshot is open, as during a dump.
func duringLongRead(t *testing.T, d *db.DB, fn func()) {
	require.NoError(t, d.Snapshot(t.Context(), func(reader *db.Tx) error {
		_, err := db.One[int](t.Context(), reader, `SELECT COUNT(*) FROM job_states`)
		fn()
		return err
	}))
}

func TestNightWithALongReaderLeavesNoInvalidIndex(t *testing.T) {
	dbtest.SkipIfShort(t)
	t.Parallel()
	location := dbtest.Postgres(t)
	synctest.Test(t, func(t *testing.T) {
		d := dbtest.Open(t, location, clock.Wall{}, db.Books)
		r, err := New(t.Context(), d, slog.New(slog.DiscardHandler), nil, false)
		require.NoError(t, err)
		night := &oneNight{over: make(chan struct{})}
		config := r.riverConfig(false)
		config.ReindexerSchedule = night
		client, err := river.NewClient(driverFor(d), config)
		require.NoError(t, err)

		duringLongRead(t, d, func() {
			require.NoError(t, client.Start(t.Context()))
			<-night.over
		})
		require.NoError(t, client.Stop(context.WithoutCancel(t.Context())))
		require.Zero(t, invalidIndexes(t, d))
	})
}

// The rebuild waits for PostgreSQL's own lock timeout, which no fake clock can shorten.
func TestUpgradeDropsTheIndexesThatARebuildLeft(t *testing.T) {
	dbtest.SkipIfShort(t)
	t.Parallel()
	d := dbtest.Open(t, dbtest.Postgres(t), clock.Wall{}, dbtest.BooksUpTo(t, 9))
	_, err := New(t.Context(), d, slog.New(slog.DiscardHandler), nil, false)
	require.NoError(t, err)
	duringLongRead(t, d, func() {
		_, err := d.Pool().ExecContext(t.Context(), `REINDEX INDEX CONCURRENTLY river_job_kind`)
		require.ErrorContains(t, err, "lock timeout")
	})
	require.Equal(t, 1, invalidIndexes(t, d))

	require.NoError(t, d.Migrate(t.Context(), db.Books))
	require.Zero(t, invalidIndexes(t, d))
}
