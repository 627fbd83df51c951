package installation

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// FixMode marks the database as live or as a sandbox the first time, and after
// that refuses the other mode, so that test money and real money never meet.
func FixMode(ctx context.Context, d *db.DB, sandbox bool) error {
	mode := "live"
	advice := "add --sandbox, or give another --db"
	if sandbox {
		mode = "sandbox"
		advice = "leave out --sandbox, or give another --db"
	}
	return d.Write(ctx, func(tx *db.Tx) error {
		stored, err := setModeOnce(ctx, tx, mode)
		if err != nil {
			return err
		}
		if stored != mode {
			return fmt.Errorf("this is a %s database: %s", stored, advice)
		}
		return nil
	})
}

// IsSandbox reports whether the database has been marked as a sandbox.
func IsSandbox(ctx context.Context, q db.Querier) (bool, error) {
	sandbox, err := db.One[bool](ctx, q, `SELECT mode = 'sandbox' FROM installation`)
	if err != nil {
		return false, fmt.Errorf("read the database's mode: %w", err)
	}
	return sandbox, nil
}
