package dbtest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Template is a database that is migrated once and then copied for each test.
// Migrating takes far longer than copying, and longer than most tests.
type Template struct {
	// Migrate creates the tables. It must store nothing that should differ between two installations.
	Migrate func(ctx context.Context, d *db.DB) error

	mu       sync.Mutex
	sqlite   []byte    // the whole file; nil until a test needs it
	postgres *database // nil until a test needs it, and again after the last user has ended
	users    int       // the tests that have called Each and have not ended
}

// Each is like the function [Each], but the SQLite and PostgreSQL databases are copies of the template.
func (tp *Template) Each(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	tp.keepDuring(t)
	onEachKind(t, tp.SQLite, tp.copyOnPostgres, test)
}

// SQLite returns the path of a new copy of the template.
func (tp *Template) SQLite(t *testing.T) string {
	t.Helper()
	path := emptySQLite(t)
	require.NoError(t, os.WriteFile(path, tp.sqliteFile(t), 0o600))
	return path
}

func (tp *Template) sqliteFile(t *testing.T) []byte {
	tp.mu.Lock()
	defer tp.mu.Unlock()
	if tp.sqlite == nil {
		path := filepath.Join(t.TempDir(), "template.db")
		tp.fill(t, path)
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		tp.sqlite = file
	}
	return tp.sqlite
}

func (tp *Template) copyOnPostgres(t *testing.T) string {
	t.Helper()
	server := postgresServer(t)
	copied := newDatabase(server, newName())
	require.NoError(t, copied.createFrom(t.Context(), tp.postgresName(t)))
	dropAfter(t, copied)
	return copied.location
}

func (tp *Template) postgresName(t *testing.T) string {
	tp.mu.Lock()
	defer tp.mu.Unlock()
	if tp.postgres != nil {
		return tp.postgres.name
	}
	original := newDatabase(postgresServer(t), newName())
	require.NoError(t, original.create(t.Context()))
	defer func() {
		if tp.postgres == nil { // the migration has failed
			require.NoError(t, original.drop(t.Context()))
		}
	}()
	tp.fill(t, original.location)
	tp.postgres = &original
	return original.name
}

// keepDuring keeps the PostgreSQL template until a test has ended. The last test to end drops it, so a run leaves
// nothing on the server. Parallel tests all get here before any of them goes on, so they share one template.
func (tp *Template) keepDuring(t *testing.T) {
	tp.mu.Lock()
	defer tp.mu.Unlock()
	tp.users++
	t.Cleanup(func() {
		tp.mu.Lock()
		defer tp.mu.Unlock()
		tp.users--
		if tp.users > 0 || tp.postgres == nil {
			return
		}
		original := tp.postgres
		tp.postgres = nil
		require.NoError(t, original.drop(context.WithoutCancel(t.Context())))
	})
}

// fill migrates a database and closes it, because neither kind can be copied while it is open.
func (tp *Template) fill(t *testing.T, location string) {
	d, err := db.Open(t.Context(), location, clock.Wall{})
	require.NoError(t, err)
	defer func() { require.NoError(t, d.Close()) }()
	require.NoError(t, tp.Migrate(t.Context(), d))
	if d.Dialect() == db.Postgres {
		dropPartitions(t, d)
	}
}

// dropPartitions removes the partitions of entries that migrating made for today.
// Each copy then has only those that its own test's clock calls for, as a new database would.
func dropPartitions(t *testing.T, d *db.DB) {
	names, err := db.All[string](t.Context(), d, `SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = to_regclass('entries')`)
	require.NoError(t, err)
	for _, name := range names {
		_, err := d.Pool().ExecContext(t.Context(), "DROP TABLE "+name)
		require.NoError(t, err)
	}
}
