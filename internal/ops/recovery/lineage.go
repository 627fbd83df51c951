package recovery

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/installation"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// A lineage names a database (see db.Lineage), and the books store that of the database in which they were last kept.
// No database has the lineages below. They mark a SQLite file, so that the service that opens it next finds out what it is.
const (
	backupLineage  = "backup"
	putBackLineage = "put back" // an older state of the file, or another file, has taken its place
	copiedLineage  = "copied"   // the books were copied to PostgreSQL, and are kept there now
)

// ErrMoved refuses the SQLite file that a copy to PostgreSQL has left behind.
var ErrMoved = errors.New("the books in this file have been moved to PostgreSQL by 'zhangfang copy': give that database as --db. " +
	"To go back to the file as it was then, use 'zhangfang restore'")

// CheckFile must be called before any write to a SQLite file. It refuses a file whose books have moved to PostgreSQL.
// It marks a file that has been put back, for which [DetectRestore] then begins a recovery.
func CheckFile(ctx context.Context, d *db.DB) error {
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
		// A backup keeps its own mark, which explains the recovery better.
		return installation.SetLineageUnless(ctx, tx, putBackLineage, backupLineage)
	})
}

// FinishCopy finishes a copy from SQLite to PostgreSQL. From now on PostgreSQL has the books, and the file is only a backup of them.
func FinishCopy(ctx context.Context, file *db.Tx, postgres *db.DB) error {
	if err := installation.SetLineage(ctx, file, copiedLineage); err != nil {
		return fmt.Errorf("mark the file as moved: %w", err)
	}
	// Clearing the lineage keeps the move from being taken for a restore.
	// A mark that the file had, such as that of a backup, stays, so its recovery will still begin.
	return postgres.Write(ctx, func(tx *db.Tx) error { return installation.ClearLineageOf(ctx, tx, file) })
}

// causeOf says why books that were last kept under a lineage need a recovery.
func causeOf(lineage string) reason.Reason {
	switch lineage {
	case backupLineage, copiedLineage:
		return isBackup.With()
	case putBackLineage:
		return filePutBack.With()
	}
	return databaseChanged.With()
}
