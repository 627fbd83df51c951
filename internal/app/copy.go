package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// Copy moves the books from a SQLite file that is not in use into an empty PostgreSQL database, and verifies them there.
func Copy(ctx context.Context, path, url string) (rows int64, findings []db.Finding, err error) {
	if db.DialectOf(path) != db.SQLite || db.DialectOf(url) != db.Postgres {
		return 0, nil, errors.New("--db must be a SQLite file, and the copy a postgres:// URL")
	}
	to, err := OpenBooks(ctx, url, clock.Wall{})
	if err != nil {
		return 0, nil, err
	}
	defer to.Close()
	onFile := func(fn func(*db.DB) error) error {
		from, err := db.Open(ctx, path, clock.Wall{})
		if err != nil {
			return err
		}
		return errors.Join(fn(from), from.Close())
	}
	if err := onFile(func(from *db.DB) error { return matchSchemas(ctx, from, to) }); err != nil {
		return 0, nil, err
	}
	if rows, err = to.CopyFrom(ctx, path); err != nil {
		return 0, nil, err
	}
	if err = onFile(func(from *db.DB) error { return recovery.Copied(ctx, from, to) }); err == nil {
		findings, err = Verify(ctx, to)
	}
	if err != nil {
		return rows, nil, fmt.Errorf("the rows are copied but not verified, so run 'zhangfang verify' on the copy: %w", err)
	}
	return rows, findings, nil
}

// matchSchemas gives the copy the stand-ins' tables too, if the books are a sandbox's.
func matchSchemas(ctx context.Context, from, to *db.DB) error {
	if err := from.CheckCurrent(ctx, db.Books); err != nil {
		return err
	}
	if isSandbox, err := directory.IsSandbox(ctx, from); err != nil || !isSandbox {
		return db.OrMissing(err, nil) // books that were only ever migrated have no mode
	}
	for _, schema := range sandbox.Schemas {
		if err := to.Migrate(ctx, schema); err != nil {
			return err
		}
	}
	return nil
}
