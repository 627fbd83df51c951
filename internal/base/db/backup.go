package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Lineage is SQL for a text that changes when the books are put into another database. On PostgreSQL, a
// restored dump has new object ids, and recovery to a point in time or a failover starts a new timeline.
func Lineage(q Querier) string {
	if q.session().dialect != Postgres {
		return `'file'`
	}
	return `concat_ws(' ', (SELECT system_identifier FROM pg_control_system()), left(pg_walfile_name(pg_current_wal_lsn()), 8),
		(SELECT oid FROM pg_database WHERE datname = current_database()), 'installation'::regclass::oid)`
}

// OnlyTimelineDiffers reports whether two lineages are of one PostgreSQL database, before and after a failover or a recovery to a point in time.
func OnlyTimelineDiffers(was, is string) bool {
	const parts, timeline = 4, 1
	before, after := strings.Fields(was), strings.Fields(is)
	if len(before) != parts || len(after) != parts {
		return false
	}
	before[timeline] = after[timeline]
	return slices.Equal(before, after)
}

// CopyTo writes a SQLite database, as it is now, to a new file. Writers go on meanwhile.
func (d *DB) CopyTo(ctx context.Context, path string) error {
	if d.dialect != SQLite {
		return errors.New("PostgreSQL is backed up with its own tools, such as pg_dump")
	}
	if err := createPrivate(path); err != nil {
		return err
	}
	// The readers may not write, even to another file.
	pool := sql.OpenDB(cachingConnector{sqliteName(d.path)})
	_, err := pool.ExecContext(ctx, "VACUUM INTO ?", path)
	return errors.Join(err, pool.Close())
}

// CheckPages refuses a SQLite file that is damaged.
func (d *DB) CheckPages(ctx context.Context) error {
	verdict, err := One[string](ctx, d, "PRAGMA integrity_check(1)")
	if err != nil {
		return fmt.Errorf("check the file's pages: %w", err)
	}
	if verdict != "ok" {
		return fmt.Errorf("the file is damaged: %s", verdict)
	}
	return nil
}
