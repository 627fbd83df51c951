package db

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	maxHeld         = 256 // statements that a pipeline holds before it sends them
	rollbackTimeout = 5 * time.Second
)

// pipeline is a writing transaction on PostgreSQL. It holds the statements whose results nobody
// reads, BEGIN among them, and sends them in one round trip with the next statement whose result is needed.
type pipeline struct {
	conn      *pgx.Conn
	held      *pgx.Batch
	failure   error
	unchecked bool // a held statement has a row count to check, so COMMIT must not be sent with it
}

// inPipeline runs fn in a transaction, and commits unless it fails.
func inPipeline(ctx context.Context, pool *sql.DB, fn func(link) error) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return fmt.Errorf("get a connection: %w", err)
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
		if err := p.flush(ctx); err != nil {
			return fmt.Errorf("commit: %w", err)
		}
		return nil
	})
}

// rollback ends a transaction that is still open. If that fails it closes the connection, which the pool then drops.
func (p *pipeline) rollback(ctx context.Context) {
	const idle = 'I'
	if p.conn.PgConn().TxStatus() == idle && !p.conn.PgConn().IsBusy() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rollbackTimeout)
	defer cancel()
	_, err := p.conn.Exec(ctx, "ROLLBACK")
	broken := err != nil
	if broken || onStandby(p.failure) { // a new connection may find the primary
		_ = p.conn.Close(ctx) // the caller has the error that matters
	}
}

// flush sends what is held. After a failure nothing more is sent, even if the caller
// ignores the error: the rest must not commit without the statements that were lost.
func (p *pipeline) flush(ctx context.Context) error {
	if p.failure == nil && p.held.Len() > 0 {
		p.failure = p.conn.SendBatch(ctx, p.held).Close()
	}
	p.held = &pgx.Batch{}
	p.unchecked = false
	return p.failure
}

func (p *pipeline) send(ctx context.Context, query string, args []any, check rowCountCheck) error {
	p.held.Queue(query, args...).Fn = func(results pgx.BatchResults) error {
		tag, err := results.Exec()
		if err != nil {
			// The error comes out of whichever later call sends the batch, so it must name its own statement.
			return fmt.Errorf("run the earlier statement %q: %w", abridge(query), err)
		}
		if check == nil {
			return nil
		}
		return check(tag.RowsAffected())
	}
	if check != nil {
		p.unchecked = true
	}
	return p.flushIfFull(ctx)
}

// abridge gives the first words of a statement, which are enough to name its table.
func abridge(query string) string {
	words := strings.Fields(query)
	return strings.Join(words[:min(len(words), 3)], " ")
}

func (p *pipeline) sendQuery(ctx context.Context, query string, args []any, read reader) error {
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
	var readErr error // kept apart, because the reader's own error does not abort the transaction
	p.held.Queue(query, args...).Query(func(rows pgx.Rows) error {
		readErr = read.fromPostgres(rows)
		rows.Close()
		return rows.Err()
	})
	err := p.flush(ctx)
	if err != nil {
		return err
	}
	return readErr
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
