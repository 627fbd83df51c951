package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
)

type migrateCommand struct {
	database
	Distribute bool `help:"Also spread orders, commissions and entries over a Citus cluster's workers."`
	Shards     int  `default:"32" help:"How many shards each of those tables gets."`
}

func (c migrateCommand) Run(ctx context.Context) error {
	const mostShards = 1024
	if c.Shards < 1 || c.Shards > mostShards {
		return fmt.Errorf("--shards must be from 1 to %d", mostShards)
	}
	if c.Distribute && db.DialectOf(c.DB) != db.Postgres {
		return errors.New("--distribute needs a postgres:// URL as --db; 'zhangfang copy' moves the books there")
	}
	return c.create(ctx, func(d *db.DB) error {
		if fmt.Println("The schema is up to date."); !c.Distribute {
			return nil
		}
		changed, err := d.Distribute(ctx, c.Shards)
		switch {
		case changed && err == nil:
			fmt.Printf("Distributed, in %d shards.\n", c.Shards)
		case err == nil:
			fmt.Println("The database was distributed already.")
		}
		return err
	})
}

type copyCommand struct {
	database
	To string `required:"" placeholder:"URL" help:"An empty PostgreSQL database."`
}

func (c copyCommand) Run(ctx context.Context) error {
	if err := c.use(ctx, func(*db.DB) error { return nil }); err != nil {
		return err
	}
	rows, findings, err := app.Copy(ctx, c.DB, c.To)
	if err != nil {
		return err
	}
	fmt.Printf("Copied %d rows.\n", rows)
	if err := printFindings(findings); err != nil {
		return err
	}
	fmt.Printf("Serve the PostgreSQL database from now on, and keep %s as a backup.\n", c.DB)
	return nil
}

type archiveCommand struct {
	database
	Month string `arg:"" help:"The last month to archive, such as 2025-12."`
}

func (c archiveCommand) Run(ctx context.Context) error {
	month, err := time.ParseInLocation("2006-01", c.Month, clock.Beijing)
	if err != nil {
		return fmt.Errorf("%q is not a month such as 2025-12", c.Month)
	}
	return c.use(ctx, func(d *db.DB) error {
		if err := closing.CheckArchivable(ctx, d, month); err != nil {
			return err
		}
		// What is wrong in those entries could not be found afterwards.
		findings, err := app.Verify(ctx, d)
		if err := cmp.Or(err, printBreaches(findings)); err != nil {
			return err
		}
		tables, err := closing.Archive(ctx, d, actor(), month)
		if err == nil && len(tables) == 0 {
			fmt.Println("There was nothing to archive.")
		} else if err == nil {
			fmt.Printf("Detached %s. Dump these tables, and then drop them.\n", strings.Join(tables, ", "))
		}
		return err
	})
}
