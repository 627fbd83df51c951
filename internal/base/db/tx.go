package db

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
)

const writeAttempts = 10

// Tx is one database transaction.
type Tx struct {
	link    link
	dialect Dialect
	clock   clock.Clock
	now     time.Time

	logs    map[string]flusher // by table
	salvage []salvage
}

// Write runs fn in a transaction, and returns nil only after a durable commit.
// After a deadlock, or a long wait for a lock, fn runs again, so it must leave no trace outside tx, and
// must make no network call. It reads through tx, never through d.
func (d *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	var last *Tx
	err := d.write(ctx, writeAttempts, func(tx *Tx) error { last = tx; return fn(tx) })
	if err != nil && last != nil {
		for _, s := range last.salvage {
			if s.needed() {
				err = errors.Join(err, d.Write(ctx, func(tx *Tx) error { return s.write(ctx, tx) }))
			}
		}
	}
	return err
}

// writeShared tries once and salvages nothing, since each request is then written again alone.
func (d *DB) writeShared(ctx context.Context, fn func(*Tx) error) error { return d.write(ctx, 1, fn) }

func (d *DB) write(ctx context.Context, attempts int, fn func(*Tx) error) (err error) {
	began := time.Now()
	for range attempts {
		if err := d.makePartitions(ctx); err != nil {
			return err
		}
		if err = d.writeOnce(ctx, fn); !worthRetrying(err) {
			break
		}
	}
	if err == nil {
		commitSeconds.Observe(time.Since(began).Seconds())
	}
	return err
}

type salvage struct {
	write  func(context.Context, *Tx) error
	needed func() bool
}

// OnRollback runs write in a new transaction if this one is undone and it is then
// needed. It is for the record of a refusal, which must outlive what was refused.
func (tx *Tx) OnRollback(write func(context.Context, *Tx) error, needed func() bool) {
	tx.salvage = append(tx.salvage, salvage{write, needed})
}

// Snapshot runs fn on the database as it is at one instant, without holding up writers.
// On Citus each node has its own instant: see [DB.WholeSnapshot].
func (d *DB) Snapshot(ctx context.Context, fn func(*Tx) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if d.dialect == Postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	return transact(ctx, d.reader, options, func(tx *sql.Tx) error { return fn(d.newTx(direct{tx})) })
}

func (d *DB) writeOnce(ctx context.Context, fn func(*Tx) error) error {
	if d.dialect == SQLite {
		return d.writeSQLite(ctx, fn)
	}
	return inPipeline(ctx, d.writer, func(l link) error {
		tx := d.newTx(l)
		if err := tx.run(ctx, fn); err != nil {
			return err
		}
		if d.citus.Load() {
			return tx.prepareForCitus(ctx)
		}
		return nil
	})
}

func (d *DB) writeSQLite(ctx context.Context, fn func(*Tx) error) error {
	witness := d.witness.Load()
	var progress int64
	err := transact(ctx, d.writer, nil, func(raw *sql.Tx) error {
		tx := d.newTx(direct{preparedTx{raw}})
		err := tx.run(ctx, fn)
		if err == nil && witness != nil {
			progress, err = One[int64](ctx, tx, selectProgress)
		}
		return err
	})
	if err == nil && witness != nil {
		witness.note(progress)
	}
	return err
}

// run calls fn, and writes the rows that it has appended.
func (tx *Tx) run(ctx context.Context, fn func(*Tx) error) error {
	if err := fn(tx); err != nil {
		return err
	}
	for _, log := range tx.logs {
		if err := log.flush(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

func (d *DB) newTx(l link) *Tx {
	return &Tx{link: l, dialect: d.dialect, clock: d.clock, logs: map[string]flusher{}}
}

func transact(ctx context.Context, pool *sql.DB, options *sql.TxOptions, fn func(*sql.Tx) error) error {
	tx, err := pool.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails only after a commit, or on a connection that is gone
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Now is the transaction's one timestamp. The clock is read at the first call,
// so call it after taking locks.
func (tx *Tx) Now() time.Time {
	if tx.now.IsZero() {
		tx.now = tx.clock.Now()
	}
	return tx.now
}

// Exec runs a statement and returns how many rows it changed.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	query, args, err := tx.session().bind(query, args)
	if err != nil {
		return 0, err
	}
	return tx.link.exec(ctx, query, args)
}

func (tx *Tx) session() session { return session{tx.link, tx.dialect} }
