package importer

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// lookupRows is how many rows one query looks up.
const lookupRows = 2000

// load reads and checks a file. It then writes the new rows, unless a row is bad or this is a dry run.
func load[R any](ctx context.Context, j *job, k handler[R]) error {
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
	// Sorted by number, repeated rows stand together, and the database's indexes on numbers
	// grow page by page. In the file's order, every commit would rewrite most of each index.
	rows = withoutBad(rows)
	sortByNumber(rows)
	rejectRepeats(rows, k.Layout().identity)
	rows, err = newRows(ctx, j, k, withoutBad(rows))
	if err != nil {
		return err
	}
	rows = groupByStretch(rows)
	if a, ok := k.(arranger[R]); ok {
		a.Arrange(rows)
		rows = withoutBad(rows)
	}
	j.report.New = len(rows)
	j.report.sortFaults()
	if j.DryRun || len(j.report.Faults) > 0 || len(rows) == 0 {
		return nil
	}
	if err := j.app.Reserve(ctx, j.DB); err != nil {
		return err
	}
	if err := writeRows(ctx, j, k, rows); err != nil {
		return stoppedError{imported: j.report.Imported, of: j.report.New, cause: err}
	}
	return nil
}

// stoppedError says how far an import came before it failed.
type stoppedError struct {
	imported, of int
	cause        error
}

func (e stoppedError) Why() reason.Reason {
	return stopped.With(reason.Count(e.imported), reason.Count(e.of), reason.Of(e.cause))
}

func (e stoppedError) Error() string { return e.Why().String() }

func (e stoppedError) Unwrap() error { return e.cause }

// packNumbers moves the rows' numbers into one allocation, which costs the garbage collector less than one for each row.
func packNumbers[R any](rows []*row[R]) {
	packed := strings.Join(mapRows(rows, func(r *row[R]) string { return r.number }), "")
	for _, r := range rows {
		r.number, packed = packed[:len(r.number)], packed[len(r.number):]
	}
}

// sortByNumber sorts rows by number, and rows with the same number in the file's order.
// It compares a copy of each number's first bytes, because following pointers would take most of the time.
func sortByNumber[R any](rows []*row[R]) {
	type sortEntry struct {
		prefix uint64
		row    *row[R]
	}
	sorted := mapRows(rows, func(r *row[R]) sortEntry {
		var prefix [8]byte
		copy(prefix[:], r.number)
		return sortEntry{binary.BigEndian.Uint64(prefix[:]), r}
	})
	slices.SortFunc(sorted, func(a, b sortEntry) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return cmp.Or(strings.Compare(a.row.number, b.row.number), a.row.compare(b.row.place))
	})
	for i, entry := range sorted {
		rows[i] = entry.row
	}
}

// rejectRepeats rejects each row that has the number of an earlier one.
func rejectRepeats[R any](sorted []*row[R], identity string) {
	var first *row[R]
	for _, r := range sorted {
		if first == nil || first.number != r.number {
			first = r
		} else {
			r.reject(identity, repeatsRow.With(first.worded()))
		}
	}
}

// newRows returns the rows that are sound and have not been imported before.
func newRows[R any](ctx context.Context, j *job, k handler[R], rows []*row[R]) ([]*row[R], error) {
	fresh := rows[:0]
	checked := 0
	for batch := range slices.Chunk(rows, lookupRows) {
		taken, err := j.recall(ctx, mapRows(batch, func(r *row[R]) string { return r.number }))
		if err != nil {
			return nil, err
		}
		start := len(fresh)
		for _, r := range batch {
			if taken.Has(r.number) {
				checkPresent(j, r, taken, k.Layout().identity)
			} else {
				fresh = append(fresh, r)
			}
		}
		if err := k.Check(ctx, fresh[start:]); err != nil {
			return nil, err
		}
		checked += len(batch)
		j.progress(Checked, checked, len(rows))
	}
	return withoutBad(fresh), nil
}

// checkPresent counts a row that is in the books unchanged, and rejects one that differs from them.
func checkPresent[R any](j *job, r *row[R], taken idempotency.Taken, identity string) {
	changedField := taken.Changed(r.key())
	switch changedField {
	case "":
		j.report.Present++
	case "imported": // only the fingerprint of an imported record has this field
		r.reject(identity, usedByOther.With())
	default:
		r.reject(changedField, differsFromBooks.With())
	}
}
