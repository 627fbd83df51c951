package secret

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Scrub rewrites the database's files if they have held clear secrets, since old versions of a row stay
// in free space. Call it once those are sealed. If it is cut short, the next call does it again.
func Scrub(ctx context.Context, d *db.DB) error {
	due, err := db.One[bool](ctx, d, `SELECT EXISTS (SELECT 1 FROM scrubs_due)`)
	if err != nil {
		return fmt.Errorf("look for a scrub that is due: %w", err)
	}
	if !due {
		return nil
	}
	rewrite := rewriteSQLite
	if d.Dialect() == db.Postgres {
		rewrite = rewritePostgres
	}
	if err := rewrite(ctx, d); err != nil {
		return fmt.Errorf("rewrite the database: %w", err)
	}
	return d.Write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM scrubs_due`); err != nil {
			return fmt.Errorf("mark the scrub as done: %w", err)
		}
		return nil
	})
}

func rewriteSQLite(ctx context.Context, d *db.DB) (err error) {
	conn, err := d.Pool().Conn(ctx)
	if err != nil {
		return fmt.Errorf("take a connection: %w", err)
	}
	defer conn.Close()
	// VACUUM builds a temporary copy of the whole database, which may not fit in memory.
	if _, err := conn.ExecContext(ctx, `PRAGMA temp_store = FILE`); err != nil {
		return fmt.Errorf("move temporary storage to disk: %w", err)
	}
	defer func() {
		_, resetErr := conn.ExecContext(context.WithoutCancel(ctx), `PRAGMA temp_store = MEMORY`)
		err = errors.Join(err, resetErr)
	}()
	if _, err := conn.ExecContext(ctx, `VACUUM`); err != nil {
		return fmt.Errorf("vacuum: %w", err)
	}
	var blocked bool
	var logged, moved int
	if err := conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&blocked, &logged, &moved); err != nil {
		return fmt.Errorf("empty the write-ahead log: %w", err)
	}
	if blocked {
		return errors.New("another process is reading the log")
	}
	return nil
}

func rewritePostgres(ctx context.Context, d *db.DB) error {
	// ANALYZE replaces the planner's sample of values, which may hold secrets too.
	_, err := d.Pool().ExecContext(ctx, `VACUUM (FULL, ANALYZE) webhooks, users`)
	return err
}
