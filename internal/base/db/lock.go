package db

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// SchemaLock is the lock under which tables are created and changed.
const SchemaLock = "schema"

const lockRetry = 20 * time.Millisecond

// ErrLocked is what TryExclusively returns when someone else has the lock.
var ErrLocked = errors.New("locked by another runner")

// Exclusively runs fn while nobody else who shares the database holds the named
// lock. The lock ends with its process, so a crash leaves nothing to clear.
// It can also be lost with its connection: fn must stay safe if it runs twice.
func (d *DB) Exclusively(ctx context.Context, name string, fn func() error) error {
	for {
		unlock, err := d.tryLock(ctx, name)
		if err == nil {
			return runThenUnlock(unlock, fn)
		}
		if !errors.Is(err, ErrLocked) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockRetry):
		}
	}
}

// TryExclusively is like Exclusively, but does not wait for the lock.
func (d *DB) TryExclusively(ctx context.Context, name string, fn func() error) error {
	unlock, err := d.tryLock(ctx, name)
	if err != nil {
		return err
	}
	return runThenUnlock(unlock, fn)
}

func runThenUnlock(unlock, fn func() error) (err error) {
	defer func() { err = errors.Join(err, unlock()) }()
	return fn()
}

func (d *DB) tryLock(ctx context.Context, name string) (unlock func() error, err error) {
	if d.dialect == Postgres {
		return d.tryAdvisoryLock(ctx, name)
	}
	folder := d.path + "-locks"
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, fmt.Errorf("take the lock %s: %w", name, err)
	}
	file := flock.New(filepath.Join(folder, name))
	locked, err := file.TryLock()
	if err != nil {
		return nil, fmt.Errorf("take the lock %s: %w", name, err)
	}
	if !locked {
		return nil, ErrLocked
	}
	return file.Close, nil
}

func (d *DB) tryAdvisoryLock(ctx context.Context, name string) (unlock func() error, err error) {
	conn, err := d.locks.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("take the lock %s: %w", name, err)
	}
	var locked bool
	err = conn.QueryRowContext(ctx, `SELECT pg_try_advisory_lock($1)`, lockKey(name)).Scan(&locked)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("take the lock %s: %w", name, err), conn.Close())
	}
	if !locked {
		return nil, errors.Join(ErrLocked, conn.Close())
	}
	return func() error {
		_, err := conn.ExecContext(context.WithoutCancel(ctx), `SELECT pg_advisory_unlock($1)`, lockKey(name))
		return errors.Join(err, conn.Close())
	}, nil
}

// Lock makes transactions that name the same lock take turns, for when there is
// no row to lock. On SQLite, all of them do already.
func (tx *Tx) Lock(ctx context.Context, name string) error {
	if tx.dialect != Postgres {
		return nil
	}
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, lockKey(name)); err != nil {
		return fmt.Errorf("wait for a transaction lock: %w", err)
	}
	return nil
}

// LockShared keeps [Tx.Lock] of that name waiting, but not others who share it. It is taken with the next query.
func (tx *Tx) LockShared(ctx context.Context, name string) error {
	if tx.dialect != Postgres {
		return nil
	}
	return tx.link.send(ctx, `SELECT pg_advisory_xact_lock_shared($1)`, []any{lockKey(name)}, nil)
}

func lockKey(name string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte("zhangfang " + name))
	return int64(hash.Sum64())
}
