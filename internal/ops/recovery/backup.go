package recovery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Backup writes a copy of a SQLite database, as it is at one instant, to a file that does not exist yet.
// The file appears only when it is whole, on disk, and has passed check.
func Backup(ctx context.Context, d *db.DB, to string, check func(*db.DB) error) error {
	return create(to, func(draft string) error {
		if err := d.CopyTo(ctx, draft); err != nil {
			return err
		}
		return mark(ctx, draft, check)
	})
}

// Restore makes a new SQLite database out of a backup, or any copy of a database that was not in use.
func Restore(ctx context.Context, backup, to string, check func(*db.DB) error) error {
	from, err := os.Open(backup)
	if err != nil {
		return err
	}
	defer from.Close()
	if _, err := os.Stat(backup + "-wal"); err == nil {
		return fmt.Errorf("%s-wal has some of its data: copy such a database with 'zhangfang backup'", backup)
	}
	return create(to, func(draft string) error {
		file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, from)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		return mark(ctx, draft, check)
	})
}

func mark(ctx context.Context, path string, check func(*db.DB) error) error {
	d, err := db.Open(ctx, path, clock.Wall{})
	if err != nil {
		return err
	}
	if err = d.CheckPages(ctx); err == nil {
		err = check(d)
	}
	if err == nil {
		err = d.Write(ctx, func(tx *db.Tx) error {
			_, err := tx.Exec(ctx, `UPDATE installation SET lineage = $1`, backupLineage)
			return err
		})
	}
	return errors.Join(err, d.Close())
}

// create has fill write a draft beside a path, and then gives it that name.
func create(path string, fill func(draft string) error) error {
	// SQLite would apply another database's log to the new file, and wreck it.
	for _, taken := range []string{path, path + "-wal"} {
		if _, err := os.Lstat(taken); err == nil {
			return fmt.Errorf("%s exists, and is never overwritten: move it away, or give another name", taken)
		}
	}
	folder, err := os.MkdirTemp(filepath.Dir(path), ".zhangfang-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	draft := filepath.Join(folder, "draft")
	if err := fill(draft); err != nil {
		return err
	}
	if err := flush(draft, os.O_RDWR); err != nil { // Windows flushes only what is open for writing
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	_ = flush(filepath.Dir(path), os.O_RDONLY) // some systems cannot flush a folder
	return nil
}

func flush(path string, access int) error {
	file, err := os.OpenFile(path, access, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
