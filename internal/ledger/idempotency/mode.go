package idempotency

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// FixMode marks the database as live or as a sandbox the first time, and after
// that refuses the other mode, so that play money and real money never meet.
func FixMode(ctx context.Context, d *db.DB, sandbox bool) error {
	mode, advice := "live", "add --sandbox, or give another --db"
	if sandbox {
		mode, advice = "sandbox", "leave out --sandbox, or give another --db"
	}
	return d.Write(ctx, func(tx *db.Tx) error {
		fixed, err := db.One[string](ctx, tx, `UPDATE installation SET mode = CASE mode WHEN '' THEN $1 ELSE mode END RETURNING mode`, mode)
		if err == nil && fixed != mode {
			return fmt.Errorf("this is a %s database: %s", fixed, advice)
		}
		return err
	})
}

// IsSandbox reports whether the database has been fixed as a sandbox.
func IsSandbox(ctx context.Context, q db.Querier) (bool, error) {
	return db.One[bool](ctx, q, `SELECT mode = 'sandbox' FROM installation`)
}
