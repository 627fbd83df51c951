package importer

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// handler turns the rows of one kind of file into records of type R. The import calls its methods in the order below.
//
// The JSON of an R is its fingerprint, which is stored: never rename or reorder its JSON fields.
// They are named after their columns, so that a changed field can be reported by its column.
//
// The methods are exported because the linter reports unexported methods of a generic interface as unused.
type handler[R any] interface {
	// Layout describes the file's columns.
	Layout() layout
	// Read reads a row's cells, without the database.
	Read(c *cells) R
	// Count adds a record to the control totals.
	Count(record R, add addToTotal)
	// Resolve looks up the accounts and leaders that the rows name, and gives each row its number.
	Resolve(ctx context.Context, rows []*row[R]) error
	// Check is given the rows that have not been imported before, and rejects those that conflict with the books.
	Check(ctx context.Context, rows []*row[R]) error
	// Write saves rows whose keys have been acquired. ids[i] is the id of the key of rows[i].
	Write(ctx context.Context, tx *db.Tx, rows []*row[R], ids []int64) error
}

// arranger is a handler whose rows may refer to each other.
type arranger[R any] interface {
	// Arrange is given all the new rows after Check. It rejects those that conflict with others,
	// and sorts the rows into the order in which they must be written.
	Arrange(rows []*row[R])
}

// addToTotal adds an amount to the control total with the given name.
type addToTotal func(name totalName, unit ledger.Unit, amount money.Fen)

// layout is what a kind of file looks like.
type layout struct {
	fields   []field
	identity string // the field that tells rows apart
	batch    int    // the most rows in one transaction
}

// row is a record that has been read and not yet written, with its place in the file.
type row[R any] struct {
	place

	record R
	number string // of its idempotency key
}

// sharded is a record that is stored with its leader's other records, so its key carries the leader's id.
type sharded interface{ shardKey() int64 }

func (r *row[R]) key() idempotency.Key {
	key := idempotency.KeyOf(r.number, r.String(), r.record)
	if s, ok := any(&r.record).(sharded); ok {
		key.ShardKey = s.shardKey()
	}
	return key
}

// mapRows returns one value for each row.
func mapRows[R, T any](rows []*row[R], valueOf func(*row[R]) T) []T {
	values := make([]T, len(rows))
	for i, r := range rows {
		values[i] = valueOf(r)
	}
	return values
}

// withoutBad removes the rejected rows, in place.
func withoutBad[R any](rows []*row[R]) []*row[R] {
	return slices.DeleteFunc(rows, func(r *row[R]) bool { return r.bad })
}
