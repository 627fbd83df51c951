package importer

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

const (
	lookupRows = 2000
	firstBatch = 250
	partRows   = 125_000

	// SQLite has one writer and no queue: another process looks for its turn every 100 ms.
	// So an import that has written for a stint stands back for a little longer than that.
	stint   = 700 * time.Millisecond
	respite = 110 * time.Millisecond
)

// kind is how rows of one kind of file become records R. The JSON fields of
// an R are its fingerprint, and are named after their columns.
// The methods are exported because the linter takes the unexported ones of a generic interface for unused.
type kind[R any] interface {
	Layout() layout
	// Read reads a row's cells, without the database.
	Read(c *cells) R
	// Count adds a record to the control totals.
	Count(record R, add func(name string, unit ledger.Unit, amount money.Fen))
	// Resolve looks up what the rows name, and gives each that it does not reject its number.
	Resolve(ctx context.Context, rows []*row[R]) error
	// Admit rejects those rows, not imported before, that the books cannot take.
	Admit(ctx context.Context, rows []*row[R]) error
	// Write saves rows whose keys have been claimed under the ids.
	Write(ctx context.Context, tx *db.Tx, rows []*row[R], ids []int64) error
}

// layout is what a kind of file looks like.
type layout struct {
	fields   []field
	identity string // the field that tells rows apart
	batch    int    // rows in one transaction
}

// row is a record on its way in.
type row[R any] struct {
	place

	record R
	number string // of its key
}

// sharded is a record whose key carries a leader.
type sharded interface{ shardKey() int64 }

func (r *row[R]) key() idempotency.Key {
	key := idempotency.KeyOf(r.number, r.String(), r.record)
	if s, ok := any(&r.record).(sharded); ok {
		key.ShardKey = s.shardKey()
	}
	return key
}

// each maps rows to something of theirs.
func each[R, T any](rows []*row[R], of func(*row[R]) T) []T {
	all := make([]T, len(rows))
	for i, r := range rows {
		all[i] = of(r)
	}
	return all
}

func withoutBad[R any](rows []*row[R]) []*row[R] {
	return slices.DeleteFunc(rows, func(r *row[R]) bool { return r.bad })
}

func load[R any](ctx context.Context, j *job, k kind[R]) error {
	rows, err := readFile(ctx, j, k)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(rows, lookupRows) {
		if err := k.Resolve(ctx, batch); err != nil {
			return err
		}
		packNumbers(batch)
	}
	// In order of number, repeats are neighbours, and the indexes on numbers grow page
	// by page. In the file's order, every commit would rewrite most of each.
	rows = withoutBad(rows)
	sortByNumber(rows)
	rejectRepeats(rows, k.Layout().identity)
	if rows, err = newRows(ctx, j, k, withoutBad(rows)); err != nil {
		return err
	}
	j.report.New = len(rows)
	slices.SortFunc(j.report.Faults, func(a, b Fault) int { return cmp.Or(a.table-b.table, a.Line-b.Line) })
	if j.DryRun || len(j.report.Faults) > 0 || len(rows) == 0 {
		return nil
	}
	if err := j.owner.Reserve(ctx, j.DB); err != nil {
		return err
	}
	if err := writeRows(ctx, j, k, inParts(rows)); err != nil {
		return fmt.Errorf("stopped after %d of %d rows; run the same command again to finish: %w", j.report.Imported, j.report.New, err)
	}
	return nil
}

// packNumbers moves the rows' numbers into one allocation.
func packNumbers[R any](rows []*row[R]) {
	packed := strings.Join(each(rows, func(r *row[R]) string { return r.number }), "")
	for _, r := range rows {
		r.number, packed = packed[:len(r.number)], packed[len(r.number):]
	}
}

// sortByNumber keeps rows with one number in the file's order. The numbers' first bytes
// stand beside the rows, since following two pointers for each comparison is most of a sort.
func sortByNumber[R any](rows []*row[R]) {
	type headed struct {
		head uint64
		row  *row[R]
	}
	sorted := each(rows, func(r *row[R]) headed {
		var head [8]byte
		copy(head[:], r.number)
		return headed{binary.BigEndian.Uint64(head[:]), r}
	})
	slices.SortFunc(sorted, func(a, b headed) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return cmp.Or(strings.Compare(a.row.number, b.row.number), a.row.compare(b.row.place))
	})
	for i, h := range sorted {
		rows[i] = h.row
	}
}

func rejectRepeats[R any](sorted []*row[R], identity string) {
	var first *row[R]
	for _, r := range sorted {
		if first == nil || first.number != r.number {
			first = r
		} else {
			r.reject(identity, "repeats %s", first)
		}
	}
}

// newRows returns the rows that are sound and have not been imported before.
func newRows[R any](ctx context.Context, j *job, k kind[R], rows []*row[R]) ([]*row[R], error) {
	fresh, checked := rows[:0], 0
	for batch := range slices.Chunk(rows, lookupRows) {
		taken, err := j.recall(ctx, each(batch, func(r *row[R]) string { return r.number }))
		if err != nil {
			return nil, err
		}
		start := len(fresh)
		for _, r := range batch {
			if !taken.Has(r.number) {
				fresh = append(fresh, r)
			} else if changed := taken.Changed(r.key()); changed == "" {
				j.report.Present++
			} else if changed == "imported" {
				r.reject(k.Layout().identity, "is already used by a record that did not come from a file like this")
			} else {
				r.reject(changed, "differs from what the books already have for this row; an import never changes a record")
			}
		}
		if err := k.Admit(ctx, fresh[start:]); err != nil {
			return nil, err
		}
		checked += len(batch)
		j.progress("checked", checked, len(rows))
	}
	return withoutBad(fresh), nil
}

// inParts regroups rows that are sorted by number: a stretch of the file at a time, each still in that order.
// An export follows its owners or references, so a commit then rewrites only a stretch of their index too.
func inParts[R any](rows []*row[R]) []*row[R] {
	var parts [][]*row[R]
	for _, r := range rows {
		part := int(r.line) / partRows
		for len(parts) <= part {
			parts = append(parts, nil)
		}
		parts[part] = append(parts[part], r)
	}
	rows = rows[:0]
	for _, part := range parts {
		rows = append(rows, part...)
	}
	return rows
}

func writeRows[R any](ctx context.Context, j *job, k kind[R], rows []*row[R]) error {
	rested := time.Now()
	// A small first batch meets any trouble early; a long file soon gets to those that cost least for each row.
	for size := min(firstBatch, k.Layout().batch); len(rows) > 0; size = min(2*size, k.Layout().batch) {
		batch := rows[:min(size, len(rows))]
		rows = rows[len(batch):]
		keys, written := each(batch, (*row[R]).key), 0
		if err := j.DB.Write(ctx, func(tx *db.Tx) (err error) {
			written, err = writeBatch(ctx, tx, k, batch, keys)
			return err
		}); err != nil {
			return err
		}
		j.report.Imported += written
		j.report.Present, j.report.New = j.report.Present+len(batch)-written, j.report.New-len(batch)+written
		j.progress("imported", j.report.Imported, j.report.New)
		if j.DB.Dialect() == db.SQLite && time.Since(rested) > stint {
			time.Sleep(respite)
			rested = time.Now()
		}
	}
	return nil
}

// writeBatch passes over rows that another import has written since they were checked.
func writeBatch[R any](ctx context.Context, tx *db.Tx, k kind[R], batch []*row[R], keys []idempotency.Key) (written int, err error) {
	claims, err := idempotency.Acquire(ctx, tx, keys...)
	if err != nil {
		return 0, err
	}
	rows, ids := make([]*row[R], 0, len(batch)), make([]int64, 0, len(batch))
	for i, key := range keys {
		id, free, err := claims.Check(key)
		if err != nil {
			return 0, fmt.Errorf("%s has just been written with another %s", batch[i], fault.From(err).Field)
		}
		if free {
			rows, ids = append(rows, batch[i]), append(ids, id)
		}
	}
	if len(rows) == 0 {
		return 0, nil
	}
	return len(rows), k.Write(ctx, tx, rows, ids)
}
