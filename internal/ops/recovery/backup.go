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
	"github.com/zhangfang-ledger/zhangfang/internal/base/installation"
)

// Backup writes a copy of a SQLite database, as it is at one instant, to a file that does not exist yet.
// The file appears only when it is complete, is on disk, and has passed check.
func Backup(ctx context.Context, d *db.DB, to string, check func(*db.DB) error) error {
	return createAtomically(to, func(draft string) error {
		if err := d.CopyTo(ctx, draft); err != nil {
			return err
		}
		return checkAndMark(ctx, draft, check)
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
	return createAtomically(to, func(draft string) error {
		if err := writeFile(draft, from); err != nil {
			return err
		}
		return checkAndMark(ctx, draft, check)
	})
}

func writeFile(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, copyErr := io.Copy(file, content)
	closeErr := file.Close()
	return errors.Join(copyErr, closeErr)
}

// checkAndMark checks a SQLite file, and marks it as a backup so that serving it begins a recovery.
func checkAndMark(ctx context.Context, path string, check func(*db.DB) error) (err error) {
	d, err := db.Open(ctx, path, clock.Wall{})
	if err != nil {
		return err
	}
	defer func() {
		closeErr := d.Close()
		err = errors.Join(err, closeErr)
	}()
	if err := d.CheckPages(ctx); err != nil {
		return err
	}
	if err := check(d); err != nil {
		return err
	}
	return d.Write(ctx, func(tx *db.Tx) error { return installation.SetLineage(ctx, tx, backupLineage) })
}

// createAtomically has fill write a draft in a temporary folder beside path, and then renames the draft to path.
// The errors of package os name their operation and file, and the command prints them as they are.
func createAtomically(path string, fill func(draft string) error) error {
	// A log that another database left behind would be applied to the new file by SQLite, and would corrupt it.
	for _, name := range []string{path, path + "-wal"} {
		if _, err := os.Lstat(name); err == nil {
			return fmt.Errorf("%s exists, and is never overwritten: move it away, or give another name", name)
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

// flush waits until a file or folder is on disk.
func flush(path string, access int) error {
	file, err := os.OpenFile(path, access, 0)
	if err != nil {
		return err
	}
	syncErr := file.Sync()
	closeErr := file.Close()
	return errors.Join(syncErr, closeErr)
}
