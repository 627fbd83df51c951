package db

import "context"

// maxLogged is how many rows of one table a transaction keeps back.
const maxLogged = 2000

// Append is [Insert] for a table that the transaction does not read. Its rows are kept, in order, and inserted together before the commit.
func Append[T any](ctx context.Context, tx *Tx, table string, rows ...T) error {
	if tx.logs[table] == nil {
		tx.logs[table] = &log[T]{table: table}
	}
	l := tx.logs[table].(*log[T])
	if l.rows = append(l.rows, rows...); len(l.rows) < maxLogged {
		return nil
	}
	return l.flush(ctx, tx)
}

type flusher interface {
	flush(ctx context.Context, tx *Tx) error
}

// log is the rows that are kept for a table. They must all be of one type.
type log[T any] struct {
	table string
	rows  []T
}

func (l *log[T]) flush(ctx context.Context, tx *Tx) error {
	rows := l.rows
	l.rows = nil
	return Insert(ctx, tx, l.table, rows...)
}
