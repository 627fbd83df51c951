package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

type backupCommand struct {
	database
	File string `arg:"" help:"The file to write. It must not exist."`
}

func (c backupCommand) Validate() error { return checkBackupName(c.File) }

// checkBackupName refuses a connection string in a file's place, which the errors about that file would repeat.
func checkBackupName(name string) error {
	if db.DialectOf(name) == db.Postgres || strings.Contains(name, "://") {
		return errors.New("a backup is a file; PostgreSQL has its own tools, such as pg_dump and pg_restore")
	}
	return nil
}

func (c backupCommand) Run(ctx context.Context) error {
	return c.read(ctx, func(d *db.DB) error {
		var findings []db.Finding
		// Books that are broken need their backup all the more, so it is kept.
		if err := recovery.Backup(ctx, d, c.File, func(backup *db.DB) (err error) {
			findings, err = app.Verify(ctx, backup)
			return err
		}); err != nil {
			return err
		}
		fmt.Printf("Wrote %s.\n", c.File)
		return printBreaches(findings)
	})
}

type restoreCommand struct {
	database
	File string `arg:"" help:"The backup."`
}

func (c restoreCommand) Validate() error { return checkBackupName(c.File) }

func (c restoreCommand) Run(ctx context.Context) error {
	if err := db.CheckLocation(c.DB); err != nil {
		return err
	}
	if db.DialectOf(c.DB) != db.SQLite {
		return errors.New("PostgreSQL is restored with its own tools, such as pg_restore")
	}
	if err := recovery.Restore(ctx, c.File, c.DB, func(d *db.DB) error { return d.CheckKnown(ctx, db.Books) }); err != nil {
		return err
	}
	fmt.Printf("Restored %s. When it is served, payouts will pause until the recovery is ended.\n", c.DB)
	return nil
}

type recoverCommand struct {
	database
	Reason string `arg:"" help:"What was done, such as 'the disk was rolled back'."`
}

func (c recoverCommand) Run(ctx context.Context) error {
	return c.use(ctx, func(d *db.DB) error {
		dir, err := idempotency.Open(ctx, d)
		if err != nil {
			return err
		}
		r, err := recovery.Begin(ctx, d, dir, actor(), c.Reason)
		if err != nil {
			return err
		}
		fmt.Printf("Payouts are paused until recovery %s is ended.\n", r.Number)
		return nil
	})
}
