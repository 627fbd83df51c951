package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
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

	buffers       map[string]flusher // by table
	commitHooks   []func(context.Context) error
	rollbackHooks []rollbackHook
	rehearsal     bool
}

// Write runs fn in a transaction, and returns nil only after a durable commit.
// fn runs again after a deadlock or a long wait for a lock. So it must change nothing
// outside tx and make no network call. It must read through tx, never through d.
func (d *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	var last *Tx
	err := d.write(ctx, writeAttempts, func(tx *Tx) error {
		last = tx
		return fn(tx)
	})
	if err == nil {
		return nil
	}
	if errors.Is(err, errRehearsed) {
		return nil
	}
	if last == nil || last.rehearsal { // it never began, or must leave no trace
		return err
	}
	for _, hook := range last.rollbackHooks {
		if hook.needed() {
			hookErr := d.Write(ctx, func(tx *Tx) error { return hook.write(ctx, tx) })
			err = errors.Join(err, hookErr)
		}
	}
	return err
}

// writeShared tries once and runs no rollback hook, because after a failure each request is written again alone.
func (d *DB) writeShared(ctx context.Context, fn func(*Tx) error) error { return d.write(ctx, 1, fn) }

func (d *DB) write(ctx context.Context, attempts int, fn func(*Tx) error) (err error) {
	began := time.Now()
	for range attempts {
		if err := d.makePartitions(ctx); err != nil {
			return err
		}
		err = d.writeOnce(ctx, fn)
		if !worthRetrying(err) {
			break
		}
	}
	if err == nil {
		commitSeconds.Observe(time.Since(began).Seconds())
	}
	return err
}

var errRehearsed = errors.New("the transaction was only a rehearsal")

// Rehearse makes this transaction run to its end and then roll back. [DB.Write] returns what it would have returned.
// So a preview can run the very code that confirming runs.
func (tx *Tx) Rehearse() { tx.rehearsal = true }

// BeforeCommit runs hook in this transaction, after all else that it does. It is for what depends on the transaction's outcome as a whole.
func (tx *Tx) BeforeCommit(hook func(context.Context) error) {
	tx.commitHooks = append(tx.commitHooks, hook)
}

type rollbackHook struct {
	write  func(context.Context, *Tx) error
	needed func() bool
}

// OnRollback runs write in a new transaction if this one is rolled back and needed
// then reports true. It is for the record of a refusal, which must outlive the refused request.
func (tx *Tx) OnRollback(write func(context.Context, *Tx) error, needed func() bool) {
	tx.rollbackHooks = append(tx.rollbackHooks, rollbackHook{write, needed})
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
	err := transact(ctx, d.writer, nil, func(raw *sql.Tx) (err error) {
		tx := d.newTx(direct{preparedTx{raw}})
		if err := tx.run(ctx, fn); err != nil {
			return err
		}
		if witness == nil {
			return nil
		}
		progress, err = readProgress(ctx, tx)
		return err
	})
	if err != nil {
		return err
	}
	if witness != nil {
		witness.note(progress)
	}
	return nil
}

// run calls fn, and writes the rows that it has appended.
func (tx *Tx) run(ctx context.Context, fn func(*Tx) error) error {
	if err := fn(tx); err != nil {
		return err
	}
	for _, hook := range tx.commitHooks {
		if err := hook(ctx); err != nil {
			return err
		}
	}
	for _, buffer := range tx.buffers {
		if err := buffer.flush(ctx, tx); err != nil {
			return err
		}
	}
	if tx.rehearsal {
		return errRehearsed
	}
	return nil
}

func (d *DB) newTx(l link) *Tx {
	return &Tx{link: l, dialect: d.dialect, clock: d.clock, buffers: map[string]flusher{}}
}

func transact(ctx context.Context, pool *sql.DB, options *sql.TxOptions, fn func(*sql.Tx) error) error {
	tx, err := pool.BeginTx(ctx, options)
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // fails only after a commit, or on a connection that is gone
	if err := fn(tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	return nil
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

// Send is [Tx.Exec] for a statement whose count nobody needs. On PostgreSQL it is sent later, as [ExecSet] is.
func (tx *Tx) Send(ctx context.Context, query string, args ...any) error {
	query, args, err := tx.session().bind(query, args)
	if err != nil {
		return err
	}
	return tx.link.send(ctx, query, args, nil)
}

func (tx *Tx) session() session { return session{tx.link, tx.dialect} }
