package db

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	maxHeld         = 256 // statements that a pipeline keeps back
	rollbackTimeout = 5 * time.Second
)

// pipeline is a writing transaction on PostgreSQL. It keeps back the statements whose results
// nobody reads, BEGIN among them, and sends them in one round trip with the next that is waited for.
type pipeline struct {
	conn      *pgx.Conn
	held      *pgx.Batch
	failure   error
	unchecked bool // a held statement's result could yet undo the transaction
}

// inPipeline runs fn in a transaction, and commits unless it fails.
func inPipeline(ctx context.Context, pool *sql.DB, fn func(link) error) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(raw any) error {
		p := &pipeline{conn: raw.(*stdlib.Conn).Conn(), held: &pgx.Batch{}}
		defer p.rollback(ctx)
		p.held.Queue("BEGIN")
		if err := fn(p); err != nil {
			return err
		}
		if p.unchecked {
			if err := p.flush(ctx); err != nil {
				return err
			}
		}
		p.held.Queue("COMMIT")
		return p.flush(ctx)
	})
}

// rollback ends a transaction that is still open, or else its connection, which the pool then drops.
func (p *pipeline) rollback(ctx context.Context) {
	const idle = 'I'
	if p.conn.PgConn().TxStatus() == idle && !p.conn.PgConn().IsBusy() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rollbackTimeout)
	defer cancel()
	if _, err := p.conn.Exec(ctx, "ROLLBACK"); err != nil || onStandby(p.failure) { // a new connection may find the primary
		_ = p.conn.Close(ctx) // the caller has the error that matters
	}
}

// flush sends what is held. After a failure nothing more is sent, even if the caller
// passes over it: the rest must not commit without the statements that were lost.
func (p *pipeline) flush(ctx context.Context) error {
	if p.failure == nil && p.held.Len() > 0 {
		p.failure = p.conn.SendBatch(ctx, p.held).Close()
	}
	p.held, p.unchecked = &pgx.Batch{}, false
	return p.failure
}

func (p *pipeline) send(ctx context.Context, query string, args []any, check checker) error {
	if queued := p.held.Queue(query, args...); check != nil {
		queued.Exec(func(tag pgconn.CommandTag) error { return check(tag.RowsAffected()) })
		p.unchecked = true
	}
	return p.flushIfFull(ctx)
}

func (p *pipeline) ask(ctx context.Context, query string, args []any, read reader) error {
	p.held.Queue(query, args...).Query(func(rows pgx.Rows) error { return read.fromPostgres(rows) })
	return p.flushIfFull(ctx)
}

func (p *pipeline) flushIfFull(ctx context.Context) error {
	if p.held.Len() < maxHeld {
		return nil
	}
	return p.flush(ctx)
}

func (p *pipeline) exec(ctx context.Context, query string, args []any) (changed int64, err error) {
	if len(args) == 0 { // it may be a script, which cannot be prepared
		if err := p.flush(ctx); err != nil {
			return 0, err
		}
		tag, err := p.conn.Exec(ctx, query)
		p.failure = err
		return tag.RowsAffected(), err
	}
	p.held.Queue(query, args...).Exec(func(tag pgconn.CommandTag) error {
		changed = tag.RowsAffected()
		return nil
	})
	err = p.flush(ctx)
	return changed, err
}

func (p *pipeline) query(ctx context.Context, query string, args []any, read reader) error {
	var unread error // the reader's own error leaves the transaction whole
	p.held.Queue(query, args...).Query(func(rows pgx.Rows) error {
		unread = read.fromPostgres(rows)
		rows.Close()
		return rows.Err()
	})
	err := p.flush(ctx)
	return cmp.Or(err, unread)
}

func (read reader) fromPostgres(rows pgx.Rows) error {
	if err := rows.Err(); err != nil { // a query that failed before its first row has no fields to ask for
		return err
	}
	names := make([]string, len(rows.FieldDescriptions()))
	for i, field := range rows.FieldDescriptions() {
		names[i] = field.Name
	}
	return read(names, rows)
}
