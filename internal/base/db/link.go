package db

import (
	"context"
	"database/sql"
)

// link carries statements, already in the database's own dialect, to a pool or a transaction.
type link interface {
	query(ctx context.Context, query string, args []any, read reader) error
	exec(ctx context.Context, query string, args []any) (changed int64, err error)
	// send runs a statement before any later one, but perhaps not yet. Its error may be a later call's.
	send(ctx context.Context, query string, args []any, check checker) error
	// ask is send for a query. Its rows have been read once a later query has returned.
	ask(ctx context.Context, query string, args []any, read reader) error
}

// checker judges how many rows a statement has changed. It may be nil.
type checker func(changed int64) error

// reader takes a query's result. The link reports an error that cuts the rows short.
type reader func(columns []string, rows resultRows) error

type resultRows interface {
	Next() bool
	Scan(targets ...any) error
}

// direct is the link that runs each statement as it comes.
type direct struct {
	conn interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	}
}

func (d direct) query(ctx context.Context, query string, args []any, read reader) error {
	rows, err := d.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	return read.from(rows)
}

func (read reader) from(rows *sql.Rows) error {
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	if err := read(columns, rows); err != nil {
		return err
	}
	return rows.Err()
}

func (d direct) exec(ctx context.Context, query string, args []any) (int64, error) {
	result, err := d.conn.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (d direct) send(ctx context.Context, query string, args []any, check checker) error {
	changed, err := d.exec(ctx, query, args)
	if err != nil || check == nil {
		return err
	}
	return check(changed)
}

func (d direct) ask(ctx context.Context, query string, args []any, read reader) error {
	return d.query(ctx, query, args, read)
}
