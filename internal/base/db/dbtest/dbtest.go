// Package dbtest runs one test on every kind of database.
package dbtest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// PostgresVariable holds the URL of a server on which tests may create databases.
const PostgresVariable = "ZHANGFANG_TEST_POSTGRES"

// Each runs test on a new SQLite database, a PostgreSQL one and a Citus one, in parallel with other tests.
// The first two are empty; the last has the books' tables, distributed.
func Each(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, filepath.Join(t.TempDir(), "books.db"))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, Postgres(t))
	})
	t.Run("citus", func(t *testing.T) {
		t.Parallel()
		location := Citus(t)
		Distribute(t, location)
		test(t, location)
	})
}

// Postgres returns the URL of a new, empty database, or skips the test.
func Postgres(t *testing.T) string {
	t.Helper()
	server := os.Getenv(PostgresVariable)
	if server == "" {
		t.Skip("set " + PostgresVariable + " to a postgres:// URL to run this on PostgreSQL")
	}
	location, drop, err := CreateDatabase(t.Context(), server)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, drop(context.WithoutCancel(t.Context()))) })
	return location
}

// Open opens a database for the length of a test, with the given schemas.
func Open(t *testing.T, location string, c clock.Clock, schemas ...db.Schema) *db.DB {
	t.Helper()
	d, err := db.Open(t.Context(), location, c)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	for _, schema := range schemas {
		require.NoError(t, d.Migrate(t.Context(), schema))
	}
	return d
}

// Tool runs one of PostgreSQL's programs and returns its output, or skips the test if there is no such program.
func Tool(t *testing.T, name string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skip("put " + name + " on the PATH to run this")
	}
	var complaint strings.Builder
	command := exec.CommandContext(t.Context(), name, args...)
	command.Stderr = &complaint
	output, err := command.Output()
	require.NoError(t, err, "%s: %s", name, &complaint)
	return output
}
