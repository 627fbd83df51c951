package db

import (
	"context"
	"fmt"
)

// maxBuffered is how many rows of one table a transaction buffers before it inserts them.
const maxBuffered = 2000

// Append is [Insert] for a table that the transaction does not read.
// The rows are buffered in order, and inserted together before the commit.
func Append[T any](ctx context.Context, tx *Tx, table string, rows ...T) error {
	if memory, watched := tx.link.(*recallingLink); watched {
		memory.writes++
	}
	if tx.buffers[table] == nil {
		tx.buffers[table] = &rowBuffer[T]{table: table}
	}
	buffer := tx.buffers[table].(*rowBuffer[T])
	buffer.rows = append(buffer.rows, rows...)
	if len(buffer.rows) < maxBuffered {
		return nil
	}
	return buffer.flush(ctx, tx)
}

type flusher interface {
	flush(ctx context.Context, tx *Tx) error
}

// rowBuffer holds the rows that wait to be inserted into a table. They must all be of one type.
type rowBuffer[T any] struct {
	table string
	rows  []T
}

func (b *rowBuffer[T]) flush(ctx context.Context, tx *Tx) error {
	rows := b.rows
	b.rows = nil
	if err := Insert(ctx, tx, b.table, rows...); err != nil {
		return fmt.Errorf("append to %s: %w", b.table, err)
	}
	return nil
}
