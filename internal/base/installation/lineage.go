package installation

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// The stored lineage names the database in which the books were last kept.
// Package recovery compares it with db.Lineage to notice a restore.

// SetLineage stores a lineage, whatever was stored before.
func SetLineage(ctx context.Context, tx *db.Tx, lineage string) error {
	if _, err := tx.Exec(ctx, `UPDATE installation SET lineage = $1`, lineage); err != nil {
		return fmt.Errorf("set the database's lineage: %w", err)
	}
	return nil
}

// SetLineageUnless stores a lineage, unless the stored one is keep.
func SetLineageUnless(ctx context.Context, tx *db.Tx, lineage, keep string) error {
	if _, err := tx.Exec(ctx, `UPDATE installation SET lineage = $1 WHERE lineage <> $2`, lineage, keep); err != nil {
		return fmt.Errorf("set the database's lineage: %w", err)
	}
	return nil
}

// ReplaceLineage changes the lineage only if the stored one is still from, and reports whether it did.
func ReplaceLineage(ctx context.Context, tx *db.Tx, from, to string) (bool, error) {
	changed, err := tx.Exec(ctx, `UPDATE installation SET lineage = $1 WHERE lineage = $2`, to, from)
	if err != nil {
		return false, fmt.Errorf("replace the database's lineage: %w", err)
	}
	return changed > 0, nil
}

// ClearLineageOf empties the stored lineage if it is that of the SQLite file from which the books were copied.
func ClearLineageOf(ctx context.Context, tx *db.Tx, file db.Querier) error {
	if _, err := tx.Exec(ctx, `UPDATE installation SET lineage = '' WHERE lineage = (SELECT `+db.Lineage(file)+`)`); err != nil {
		return fmt.Errorf("clear the database's lineage: %w", err)
	}
	return nil
}

// MarkSeen records that a running service has just seen the books in the database with this lineage.
func MarkSeen(ctx context.Context, tx *db.Tx, lineage string) error {
	if _, err := tx.Exec(ctx, `UPDATE installation SET lineage = $1, seen_at = $2`, lineage, tx.Now()); err != nil {
		return fmt.Errorf("record when the database was last seen: %w", err)
	}
	return nil
}
