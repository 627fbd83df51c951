package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// writeAudit adds an entry to the audit log. Before is nil for a new record.
func writeAudit[T any](ctx context.Context, tx *db.Tx, change audit.Change, before, after *T) error {
	if err := audit.Write(ctx, tx, change, before, after); err != nil {
		return fmt.Errorf("audit %s of %s: %w", change.Action, change.Subject, err)
	}
	return nil
}
