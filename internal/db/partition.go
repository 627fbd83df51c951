package db

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/zhangfang-ledger/zhangfang/internal/clock"
)

// monthsAhead is how many months beyond the current one have a partition of entries.
const monthsAhead = 2

// makePartitions creates the partitions that writes could soon need. It runs
// before every write and does work once a month, so that an insert depends on
// no job having run.
func (d *DB) makePartitions(ctx context.Context) error {
	if d.dialect != Postgres {
		return nil
	}
	month := clock.StartOfMonth(d.clock.Now())
	if d.partitionedMonth.Load() == month.Unix() {
		return nil
	}
	err := d.writeOnce(ctx, func(tx *Tx) error {
		if err := tx.Lock(ctx, "partitions"); err != nil {
			return err
		}
		for ahead := range monthsAhead + 1 {
			if err := makePartition(ctx, tx, month.AddDate(0, ahead, 0)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("make partitions: %w", err)
	}
	d.partitionedMonth.Store(month.Unix())
	return nil
}

func makePartition(ctx context.Context, tx *Tx, month time.Time) error {
	name := partitionName(month)
	// A database of the sandbox's own has no entries at all.
	needed, err := One[bool](ctx, tx, `SELECT to_regclass('entries') IS NOT NULL AND NOT EXISTS (
		SELECT FROM pg_class WHERE relname = $1 AND relnamespace = current_schema()::regnamespace)`, name)
	if err != nil || !needed {
		return err
	}
	// Attaching, unlike PARTITION OF, blocks neither readers nor writers.
	// A partition inherits its parent's row triggers, but not the one against TRUNCATE.
	// Citus takes these only one at a time.
	for _, statement := range []string{
		"CREATE TABLE " + name + " (LIKE entries INCLUDING ALL)",
		fmt.Sprintf("ALTER TABLE entries ATTACH PARTITION %s FOR VALUES FROM (%d) TO (%d)", name, month.UnixMicro(), month.AddDate(0, 1, 0).UnixMicro()),
		"CREATE TRIGGER no_truncate BEFORE TRUNCATE ON " + name + " EXECUTE FUNCTION refuse_change()",
	} {
		if _, err := tx.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func partitionName(month time.Time) string { return month.In(clock.Beijing).Format("entries_2006_01") }

// DetachPartitions makes tables of their own of the entries from before the start of a month, and names them. Writes wait for the commit.
// They are renamed, so that a script that goes on to drop one can never hit a partition that is still part of the books.
func (tx *Tx) DetachPartitions(ctx context.Context, until time.Time) ([]string, error) {
	names, err := All[string](ctx, tx, `SELECT relname::text FROM pg_inherits JOIN pg_class ON oid = inhrelid
		WHERE inhparent = 'entries'::regclass AND relname < $1 ORDER BY relname`, partitionName(until))
	for i := 0; i < len(names) && err == nil; i++ {
		partition := pgx.Identifier{names[i]}.Sanitize()
		names[i] = "archived_" + names[i]
		if _, err = tx.Exec(ctx, "ALTER TABLE entries DETACH PARTITION "+partition); err == nil {
			_, err = tx.Exec(ctx, "ALTER TABLE "+partition+" RENAME TO "+pgx.Identifier{names[i]}.Sanitize())
		}
	}
	return names, err
}
