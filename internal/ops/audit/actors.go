package audit

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Actors lists everyone who is in the log. It takes one step along an index for each, however long the log is.
func Actors(ctx context.Context, q db.Querier) ([]string, error) {
	return db.All[string](ctx, q, `WITH RECURSIVE actors (actor) AS (
			SELECT MIN(actor) FROM audit_log
			UNION ALL SELECT (SELECT MIN(actor) FROM audit_log WHERE actor > actors.actor) FROM actors WHERE actor IS NOT NULL
		) SELECT actor FROM actors WHERE actor IS NOT NULL`)
}
