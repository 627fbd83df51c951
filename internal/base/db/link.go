package db

import (
	"context"
	"database/sql"
)

// link carries statements, already in the database's own dialect, to a pool or a transaction.
type link interface {
	query(ctx context.Context, query string, args []any, read reader) error
	exec(ctx context.Context, query string, args []any) (changed int64, err error)
	// send runs a statement now or later, but always before the next one. So a later call may return its error.
	send(ctx context.Context, query string, args []any, check rowCountCheck) error
	// sendQuery is send for a query. Its rows have been read once a later query has returned.
	sendQuery(ctx context.Context, query string, args []any, read reader) error
}

// rowCountCheck judges how many rows a statement has changed. It may be nil.
type rowCountCheck func(changed int64) error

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

func (d direct) send(ctx context.Context, query string, args []any, check rowCountCheck) error {
	changed, err := d.exec(ctx, query, args)
	if err != nil {
		return err
	}
	if check == nil {
		return nil
	}
	return check(changed)
}

func (d direct) sendQuery(ctx context.Context, query string, args []any, read reader) error {
	return d.query(ctx, query, args, read)
}
