package db

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

const (
	// monthsAhead is how many months beyond the current one have a partition of entries.
	monthsAhead = 2
	// aheadRetry is how long to wait after an attempt that found the table locked.
	aheadRetry = time.Minute
)

// partitionSchedule says which partitions this process has made or found. Its times are Unix seconds.
type partitionSchedule struct {
	month   atomic.Int64 // the start of the month whose own partition is known to exist
	aheadAt atomic.Int64 // when to make those of the months after it
}

func (s *partitionSchedule) reset() { s.month.Store(0) }

// makePartitions creates the partitions that writes could soon need. It runs
// before every write and does work once a month, so that an insert depends on
// no job having run.
func (d *DB) makePartitions(ctx context.Context) error {
	if d.dialect != Postgres {
		return nil
	}
	now := d.clock.Now()
	month := clock.StartOfMonth(now)
	if d.partitions.month.Load() != month.Unix() {
		if err := d.writeOnce(ctx, func(tx *Tx) error { return makePartition(ctx, tx, month) }); err != nil {
			return fmt.Errorf("make this month's partition: %w", err)
		}
		d.partitions.aheadAt.Store(0)
		d.partitions.month.Store(month.Unix())
	}

	// No write needs the later months yet. So only one write tries to make them, and it does not wait for ANALYZE or the like.
	due := d.partitions.aheadAt.Load()
	if now.Unix() < due {
		return nil
	}
	retry := now.Add(aheadRetry).Unix()
	if !d.partitions.aheadAt.CompareAndSwap(due, retry) { // another write is trying
		return nil
	}
	err := d.writeOnce(ctx, func(tx *Tx) error { return makePartitionsAhead(ctx, tx, month) })
	if Unavailable(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("make the next months' partitions: %w", err)
	}
	d.partitions.aheadAt.CompareAndSwap(retry, math.MaxInt64)
	return nil
}

func makePartitionsAhead(ctx context.Context, tx *Tx, month time.Time) error {
	if _, err := tx.Exec(ctx, `SET LOCAL lock_timeout = '100ms'`); err != nil {
		return fmt.Errorf("shorten the lock time-out: %w", err)
	}
	for ahead := 1; ahead <= monthsAhead; ahead++ {
		if err := makePartition(ctx, tx, month.AddDate(0, ahead, 0)); err != nil {
			return err
		}
	}
	return nil
}

// makePartition takes no lock if the partition exists.
func makePartition(ctx context.Context, tx *Tx, month time.Time) error {
	name := partitionName(month)
	missing, err := partitionMissing(ctx, tx, name)
	if err != nil {
		return fmt.Errorf("look for %s: %w", name, err)
	}
	if !missing {
		return nil
	}
	if err := tx.Lock(ctx, "partitions"); err != nil {
		return err
	}
	missing, err = partitionMissing(ctx, tx, name)
	if err != nil {
		return fmt.Errorf("look for %s: %w", name, err)
	}
	if !missing { // another instance had the lock first
		return nil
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
			return fmt.Errorf("create %s: %w", name, err)
		}
	}
	return nil
}

func partitionMissing(ctx context.Context, tx *Tx, name string) (bool, error) {
	// A database of the sandbox's own has no entries at all.
	return One[bool](ctx, tx, `SELECT to_regclass('entries') IS NOT NULL AND NOT EXISTS (
		SELECT FROM pg_class WHERE relname = $1 AND relnamespace = current_schema()::regnamespace)`, name)
}

func partitionName(month time.Time) string { return month.In(clock.Beijing).Format("entries_2006_01") }

// DetachPartitions takes the partitions from before a month out of entries, and returns their new names. Writes wait for the commit.
// They are renamed, so that a script that goes on to drop one can never hit a partition that is still part of the books.
func (tx *Tx) DetachPartitions(ctx context.Context, until time.Time) ([]string, error) {
	names, err := All[string](ctx, tx, `SELECT relname::text FROM pg_inherits JOIN pg_class ON oid = inhrelid
		WHERE inhparent = 'entries'::regclass AND relname < $1 ORDER BY relname`, partitionName(until))
	if err != nil {
		return nil, fmt.Errorf("list the partitions: %w", err)
	}
	archived := make([]string, len(names))
	for i, name := range names {
		archived[i] = "archived_" + name
		partition := pgx.Identifier{name}.Sanitize()
		if _, err := tx.Exec(ctx, "ALTER TABLE entries DETACH PARTITION "+partition); err != nil {
			return nil, fmt.Errorf("detach %s: %w", name, err)
		}
		if _, err := tx.Exec(ctx, "ALTER TABLE "+partition+" RENAME TO "+pgx.Identifier{archived[i]}.Sanitize()); err != nil {
			return nil, fmt.Errorf("rename %s: %w", name, err)
		}
	}
	return archived, nil
}
