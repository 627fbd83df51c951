package audit

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Position returns the end of the log, from which [Since] can later read.
func Position(ctx context.Context, q db.Querier) (int64, error) {
	position, err := db.One[int64](ctx, q, `SELECT COALESCE(MAX(id), 0) FROM audit_log`)
	if err != nil {
		return 0, fmt.Errorf("find the end of the audit log: %w", err)
	}
	return position, nil
}

// Since returns the newest 20 records about a subject after a position, newest first.
func Since(ctx context.Context, q db.Querier, subject string, position int64) ([]Record, error) {
	records, err := db.All[Record](ctx, q, "SELECT id, "+db.Columns[Record]("audit_log")+
		" FROM audit_log WHERE subject = $1 AND id > $2 ORDER BY id DESC LIMIT 20", subject, position)
	if err != nil {
		return nil, fmt.Errorf("read the audit log of %s: %w", subject, err)
	}
	return records, nil
}
