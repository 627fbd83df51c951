package harness

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// migrated has the tables of the books and of the job queue, and no rows of any installation.
var migrated = dbtest.Template{Migrate: migrate}

func migrate(ctx context.Context, d *db.DB) error {
	if err := d.Migrate(ctx, db.Books); err != nil {
		return fmt.Errorf("migrate the books: %w", err)
	}
	// A runner with no jobs creates the queue's tables and nothing else.
	if _, err := job.New(ctx, d, slog.New(slog.DiscardHandler), nil, false); err != nil {
		return fmt.Errorf("migrate the job queue: %w", err)
	}
	return nil
}

// migratedWithSandbox also has the stand-ins' tables.
var migratedWithSandbox = dbtest.Template{Migrate: func(ctx context.Context, d *db.DB) error {
	if err := migrate(ctx, d); err != nil {
		return err
	}
	for _, schema := range sandbox.Schemas {
		if err := d.Migrate(ctx, schema); err != nil {
			return fmt.Errorf("migrate the sandbox: %w", err)
		}
	}
	return nil
}}

// EachDatabase runs a test on each kind of database, for a test that starts the service itself.
// The database has its tables, but no service has used it.
func EachDatabase(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	dbtest.SkipIfShort(t)
	migrated.Each(t, test)
}

// EachEmptyDatabase is like [EachDatabase], for a test in which the program or a restore must create the tables.
func EachEmptyDatabase(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	dbtest.SkipIfShort(t)
	dbtest.Each(t, test)
}

// Each runs a test on a new service on each kind of database, and verifies the books afterwards.
// The service has a manual clock and no channels, and its jobs run only when the test runs them.
func Each(t *testing.T, test func(t *testing.T, s *Service)) {
	t.Helper()
	EachDatabase(t, func(t *testing.T, location string) {
		s := Start(t, app.Options{Database: location, Clock: clock.NewManual(Epoch), NoTimetable: true})
		test(t, s)
		require.Empty(t, s.Breaches())
	})
}

// EachSandbox is like [Each], but the service has the stand-in channels and their clock.
func EachSandbox(t *testing.T, test func(t *testing.T, s *Service)) {
	t.Helper()
	migratedWithSandbox.Each(t, func(t *testing.T, location string) {
		s := Start(t, app.Options{Database: location, Sandbox: true, NoTimetable: true})
		test(t, s)
		require.Empty(t, s.Breaches())
	})
}

// EachDay is like [EachSandbox], but starts at 11:00 Beijing time and tells the test the date.
func EachDay(t *testing.T, test func(t *testing.T, s *Service, today string)) {
	t.Helper()
	EachSandbox(t, func(t *testing.T, s *Service) {
		today := s.AdvanceTo(11 * time.Hour)
		test(t, s, today)
	})
}

// StartOnSQLite marks the test as parallel and starts a service on a new SQLite database, with no timetable.
func StartOnSQLite(t *testing.T, options app.Options) *Service {
	t.Helper()
	dbtest.SkipIfShort(t)
	t.Parallel()
	options.Database = migrated.SQLite(t)
	options.NoTimetable = true
	return Start(t, options)
}
