package db

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A SQLite file cannot tell that it is an old copy of itself. So a small file beside it, the witness,
// notes a counter of the books after each commit. Books whose counter is behind their witness,
// or have lost it, have been put back or moved.
//
// A copy of the whole folder has a witness too. If it is copied over the folder, the newer witness
// survives, because each start gives it a new name. If it replaces the folder, its witness is a newly created file.

// readProgress returns a number that grows with each posting, each change of a record's status and each audited change.
func readProgress(ctx context.Context, q Querier) (int64, error) {
	progress, err := One[int64](ctx, q, `SELECT COALESCE(SUM(seq), 0) FROM sqlite_sequence WHERE name IN ('events', 'audit_log')`)
	if err != nil {
		return 0, fmt.Errorf("read the commit counter: %w", err)
	}
	return progress, nil
}

// witnessRecord is what a witness file holds.
type witnessRecord struct {
	token    string // the books have the same one
	created  int64  // when the file was, by the file system; 0 if that does not say
	progress int64
}

// bytes always has one length, so that a record overwrites the one before it.
func (r witnessRecord) bytes() []byte {
	return fmt.Appendf(nil, "%s %020d %020d\n", r.token, r.created, r.progress)
}

// foundWitness is a witness file as it lies on the disk.
type foundWitness struct {
	witnessRecord
	path   string
	isCopy bool
}

// witness is the open file of the books in use.
type witness struct {
	mu     sync.Mutex
	file   *os.File
	record witnessRecord
}

// note records a commit. It neither flushes nor reports a failure: the commit
// stands anyway, and a witness that lags behind the books raises no false alarm.
func (w *witness) note(progress int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if progress > w.record.progress {
		w.record.progress = progress
		_, _ = w.file.WriteAt(w.record.bytes(), 0)
	}
}

// DetectRollback calls mark if a SQLite file is not the one that was last used at its path, or is an older state of it.
// From then on each commit is witnessed. Call it before the first write to the books. On PostgreSQL, see [Lineage].
func (d *DB) DetectRollback(ctx context.Context, mark func(*Tx) error) error {
	if d.dialect != SQLite {
		return nil
	}
	// SQLite follows links too, so every name of the database has the same witness.
	path, err := filepath.EvalSymlinks(d.path)
	if err != nil {
		return fmt.Errorf("find the database's file: %w", err)
	}
	folder := path + "-witness"
	return d.Exclusively(ctx, "witness", func() error { return d.openWitness(ctx, folder, mark) })
}

func (d *DB) openWitness(ctx context.Context, folder string, mark func(*Tx) error) error {
	// The witnesses are read first, since another process may be writing.
	found, err := readWitnesses(folder)
	if err != nil {
		return fmt.Errorf("read the database's witness: %w", err)
	}
	token, err := One[string](ctx, d, `SELECT COALESCE(MAX(token), '') FROM witness`)
	if err != nil {
		return fmt.Errorf("read the witness's token: %w", err)
	}
	progress, err := readProgress(ctx, d)
	if err != nil {
		return err
	}
	own := slices.IndexFunc(found, func(w foundWitness) bool { return w.token == token && !w.isCopy })
	lostWitness := token != "" && own < 0
	behind := slices.ContainsFunc(found, func(w foundWitness) bool { return w.progress > progress })
	if lostWitness || behind {
		if err := d.Write(ctx, mark); err != nil {
			return err
		}
		own = -1
	}

	var w *witness
	if own >= 0 {
		w, err = reopenWitness(found[own])
	} else {
		w, err = d.newWitness(ctx, folder, progress)
	}
	if err != nil {
		return fmt.Errorf("keep the database's witness: %w", err)
	}
	d.witness.Store(w)
	for i, stale := range found {
		if i != own {
			err = errors.Join(err, os.Remove(stale.path))
		}
	}
	return err
}

func readWitnesses(folder string) ([]foundWitness, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var found []foundWitness
	for _, entry := range entries {
		w := foundWitness{path: filepath.Join(folder, entry.Name())}
		if !entry.Type().IsRegular() {
			continue
		}
		content, err := os.ReadFile(w.path)
		if err != nil {
			return nil, err
		}
		if _, err := fmt.Sscanf(string(content), "%s %d %d", &w.token, &w.created, &w.progress); err != nil {
			continue // half made, or somebody else's
		}
		created := createdAt(w.path)
		w.isCopy = created != 0 && w.created != 0 && created != w.created
		found = append(found, w)
	}
	return found, nil
}

func reopenWitness(found foundWitness) (*witness, error) {
	path := filepath.Join(filepath.Dir(found.path), rand.Text())
	if err := os.Rename(found.path, path); err != nil {
		path = found.path // Windows renames no file that another process has open
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	return &witness{file: file, record: found.witnessRecord}, err
}

// newWitness is on the disk before the books name it, so that no crash leaves them without one.
func (d *DB) newWitness(ctx context.Context, folder string, progress int64) (_ *witness, err error) {
	path := filepath.Join(folder, rand.Text())
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, file.Close())
		}
	}()
	record := witnessRecord{token: rand.Text(), created: createdAt(path), progress: progress}
	if _, err := file.Write(record.bytes()); err != nil {
		return nil, err
	}
	if err := file.Sync(); err != nil {
		return nil, err
	}
	syncFolder(folder)
	syncFolder(filepath.Dir(folder))
	err = d.Write(ctx, func(tx *Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO witness (id, token) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET token = excluded.token`, record.token)
		return err
	})
	return &witness{file: file, record: record}, err
}

// syncFolder does what it can: some systems cannot flush a folder.
func syncFolder(path string) {
	folder, err := os.Open(path)
	if err == nil {
		_ = errors.Join(folder.Sync(), folder.Close())
	}
}
