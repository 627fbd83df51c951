package recovery

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Lineages that no database has. They mark a SQLite file, so that whoever serves it finds out.
const (
	backupLineage  = "backup"
	putBackLineage = "put back"
	copiedLineage  = "copied" // its books have gone on in PostgreSQL
)

// ErrMoved refuses the SQLite file that a copy to PostgreSQL has left behind.
var ErrMoved = errors.New("the books in this file have been moved to PostgreSQL by 'zhangfang copy': give that database as --db. " +
	"To go back to the file as it was then, use 'zhangfang restore'")

// Admit comes before any write to a SQLite file. It refuses one whose books have moved,
// and marks one that has been put back, for which [DetectRestore] then begins a recovery.
func Admit(ctx context.Context, d *db.DB) error {
	if d.Dialect() != db.SQLite {
		return nil
	}
	moved, err := db.One[bool](ctx, d, `SELECT EXISTS (SELECT 1 FROM installation WHERE lineage = $1)`, copiedLineage)
	if err != nil {
		return fmt.Errorf("read the database's lineage: %w", err)
	}
	if moved {
		return ErrMoved
	}
	return d.DetectRollback(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE installation SET lineage = $1 WHERE lineage <> $2`, putBackLineage, backupLineage)
		return err
	})
}

// HandOver makes a copy in PostgreSQL the books, and the file that it came from only a backup of them.
func HandOver(ctx context.Context, file *db.Tx, postgres *db.DB) error {
	if _, err := file.Exec(ctx, `UPDATE installation SET lineage = $1`, copiedLineage); err != nil {
		return fmt.Errorf("mark the file as moved: %w", err)
	}
	return postgres.Write(ctx, func(tx *db.Tx) error {
		// A file that was marked, such as a backup, still has its recovery to come.
		_, err := tx.Exec(ctx, `UPDATE installation SET lineage = '' WHERE lineage = (SELECT `+db.Lineage(file)+`)`)
		return err
	})
}

// causeOf says why books that were last kept under a lineage need a recovery.
func causeOf(lineage string) string {
	switch lineage {
	case backupLineage, copiedLineage:
		return "the database is a backup"
	case putBackLineage:
		return "the database file has been put back or moved"
	}
	return "the database has been restored, moved or failed over"
}
