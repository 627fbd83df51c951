// Package dbtest runs one test on every kind of database.
package dbtest

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// PostgresVariable names the environment variable with the URL of a server on which tests may create databases.
const PostgresVariable = "ZHANGFANG_TEST_POSTGRES"

// Each runs test on a new SQLite database, a PostgreSQL one and a Citus one, in parallel with other tests.
// The first two are empty; the last has the books' tables, distributed.
func Each(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	onEachKind(t, emptySQLite, Postgres, test)
}

// onEachKind runs a test on each kind of database. The two functions make the databases and return their locations.
func onEachKind(t *testing.T, newSQLite, newPostgres func(*testing.T) string, test func(t *testing.T, location string)) {
	t.Helper()
	SkipIfShort(t)
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, newSQLite(t))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, newPostgres(t))
	})
	t.Run("citus", func(t *testing.T) {
		t.Parallel()
		location := Citus(t)
		Distribute(t, location)
		test(t, location)
	})
}

// SkipIfShort skips a test that needs a database, when only the quick tests are wanted.
func SkipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("this needs a database: run it without -short")
	}
}

func emptySQLite(t *testing.T) string { return filepath.Join(t.TempDir(), "books.db") }

// Postgres returns the URL of a new, empty database, or skips the test.
func Postgres(t *testing.T) string {
	t.Helper()
	SkipIfShort(t)
	d := newDatabase(postgresServer(t), newName())
	require.NoError(t, d.create(t.Context()))
	dropAfter(t, d)
	return d.location
}

// postgresServer returns the server that [PostgresVariable] names, or skips the test.
func postgresServer(t *testing.T) url.URL {
	t.Helper()
	server := os.Getenv(PostgresVariable)
	if server == "" {
		t.Skip("set " + PostgresVariable + " to a postgres:// URL to run this on PostgreSQL")
	}
	address, err := parseServer(server)
	require.NoError(t, err)
	return address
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
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), name, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	require.NoError(t, err, "%s: %s", name, &stderr)
	return output
}
