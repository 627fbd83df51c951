package importer

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

const (
	// firstBatchRows is small, so that an error shows early. Later batches double, since large ones cost less for each row.
	firstBatchRows = 250

	// stretchLines is how many lines of the file groupByStretch puts in one group.
	stretchLines = 125_000

	// SQLite has one writer and no queue: another process tries for its turn every 100 ms.
	// So an import that has written for sqliteWriteTime pauses for a little longer than that.
	sqliteWriteTime = 700 * time.Millisecond
	sqlitePause     = 110 * time.Millisecond
)

// groupByStretch regroups rows that are sorted by number into stretches of the file, each still sorted by number.
// An export is usually in order of owner or reference, so a commit then rewrites only a small part of that index too.
func groupByStretch[R any](rows []*row[R]) []*row[R] {
	var stretches [][]*row[R]
	for _, r := range rows {
		i := int(r.line) / stretchLines
		for len(stretches) <= i {
			stretches = append(stretches, nil)
		}
		stretches[i] = append(stretches[i], r)
	}
	rows = rows[:0]
	for _, stretch := range stretches {
		rows = append(rows, stretch...)
	}
	return rows
}

// writeRows writes the rows in batches, each in a transaction of its own, and keeps the report's counts current.
func writeRows[R any](ctx context.Context, j *job, k handler[R], rows []*row[R]) error {
	maxSize := k.Layout().batch
	size := min(firstBatchRows, maxSize)
	lastPause := time.Now()
	for len(rows) > 0 {
		batch := rows[:min(size, len(rows))]
		rows = rows[len(batch):]
		size = min(2*size, maxSize)

		keys := mapRows(batch, (*row[R]).key) // outside the transaction, since fingerprints take time
		var written int
		err := j.DB.Write(ctx, func(tx *db.Tx) (err error) {
			written, err = writeBatch(ctx, tx, k, batch, keys)
			return err
		})
		if err != nil {
			return err
		}
		writtenByOthers := len(batch) - written
		j.report.Imported += written
		j.report.Present += writtenByOthers
		j.report.New -= writtenByOthers
		j.progress(Imported, j.report.Imported, j.report.New)

		if j.DB.Dialect() == db.SQLite && time.Since(lastPause) > sqliteWriteTime {
			time.Sleep(sqlitePause)
			lastPause = time.Now()
		}
	}
	return nil
}

// writeBatch writes a batch, except for rows that another import has written since they were checked.
func writeBatch[R any](ctx context.Context, tx *db.Tx, k handler[R], batch []*row[R], keys []idempotency.Key) (written int, err error) {
	acquired, err := idempotency.Acquire(ctx, tx, keys...)
	if err != nil {
		return 0, err
	}
	rows := make([]*row[R], 0, len(batch))
	ids := make([]int64, 0, len(batch))
	for i, key := range keys {
		id, free, err := acquired.Check(key)
		if err != nil {
			return 0, justWritten.With(batch[i].worded(), tabular.Shown(fault.From(err).Field)).Err()
		}
		if free {
			rows = append(rows, batch[i])
			ids = append(ids, id)
		}
	}
	if len(rows) == 0 {
		return 0, nil
	}
	if err := k.Write(ctx, tx, rows, ids); err != nil {
		return 0, err
	}
	return len(rows), nil
}
