package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

// maxPrepared is how many statements a connection to SQLite keeps before it starts afresh.
const maxPrepared = 512

// cachingConnector opens SQLite connections that keep their statements: compiling one costs more than running it.
type cachingConnector struct{ name string }

func (cachingConnector) Driver() driver.Driver { return &sqlite.Driver{} }

func (p cachingConnector) Connect(context.Context) (driver.Conn, error) {
	conn, err := p.Driver().Open(p.name)
	if err != nil {
		return nil, err
	}
	return &preparedConn{conn.(sqliteConn), map[string]sqliteStatement{}}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// preparedConn keeps the statements that are prepared on it. Those that are run directly are not kept.
type preparedConn struct {
	sqliteConn
	kept map[string]sqliteStatement
}

func (c *preparedConn) Prepare(query string) (driver.Stmt, error) {
	if c.kept[query] == nil {
		statement, err := c.sqliteConn.Prepare(query)
		if err != nil {
			return nil, err
		}
		c.kept[query] = statement.(sqliteStatement)
	}
	return keptStatement{c.kept[query]}, nil
}

// ResetSession comes between transactions, when no statement is in use.
func (c *preparedConn) ResetSession(ctx context.Context) error {
	if len(c.kept) > maxPrepared {
		if err := c.closeStatements(); err != nil {
			return driver.ErrBadConn
		}
	}
	return c.sqliteConn.ResetSession(ctx)
}

func (c *preparedConn) Close() error { return errors.Join(c.closeStatements(), c.sqliteConn.Close()) }

func (c *preparedConn) closeStatements() (err error) {
	for _, statement := range c.kept {
		err = errors.Join(err, statement.Close())
	}
	clear(c.kept)
	return err
}

type keptStatement struct{ sqliteStatement }

func (keptStatement) Close() error { return nil }

// preparedTx prepares whatever it runs, so that its connection keeps it. The transaction closes the handles.
//
// It does not pass cancellation on: the driver would start a goroutine for each
// call, which costs more than the call. The transaction still ends with its context.
type preparedTx struct{ tx *sql.Tx }

func (p preparedTx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := p.tx.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(context.WithoutCancel(ctx), args...)
}

func (p preparedTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := p.tx.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	return statement.ExecContext(context.WithoutCancel(ctx), args...)
}

// preparedReader prepares each query on the connection that will run it, so that the connection keeps it.
type preparedReader struct {
	direct
	pool *sql.DB
}

func (p preparedReader) query(ctx context.Context, query string, args []any, read reader) error {
	conn, err := p.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	statement, err := conn.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer statement.Close()
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	return read.from(rows)
}
