package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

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
		// Verify first: once the entries are archived, a mistake in them can no longer be found.
		findings, err := app.Verify(ctx, d)
		if err != nil {
			return err
		}
		if err := printBreaches(findings); err != nil {
			return err
		}
		tables, err := closing.Archive(ctx, d, actor(), month)
		switch {
		case err != nil:
			return err
		case len(tables) == 0:
			fmt.Println("There was nothing to archive.")
		default:
			fmt.Printf("Detached %s. Dump these tables, and then drop them.\n", strings.Join(tables, ", "))
		}
		return nil
	})
}
