package db

import (
	"context"
	"errors"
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
			return holding(unlock, fn)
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
	return holding(unlock, fn)
}

func holding(unlock, fn func() error) (err error) {
	defer func() { err = errors.Join(err, unlock()) }()
	return fn()
}

func (d *DB) tryLock(ctx context.Context, name string) (unlock func() error, err error) {
	if d.dialect == Postgres {
		return d.tryAdvisoryLock(ctx, name)
	}
	folder := d.path + "-locks"
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	file := flock.New(filepath.Join(folder, name))
	locked, err := file.TryLock()
	if err == nil && !locked {
		err = ErrLocked
	}
	return file.Close, err
}

func (d *DB) tryAdvisoryLock(ctx context.Context, name string) (unlock func() error, err error) {
	conn, err := d.locks.Conn(ctx)
	if err != nil {
		return nil, err
	}
	var locked bool
	if err = conn.QueryRowContext(ctx, `SELECT pg_try_advisory_lock($1)`, lockKey(name)).Scan(&locked); err == nil && !locked {
		err = ErrLocked
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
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
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, lockKey(name))
	return err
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
