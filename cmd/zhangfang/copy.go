package main

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

type copyCommand struct {
	database
	To string `required:"" placeholder:"URL" help:"An empty PostgreSQL database."`
}

func (c copyCommand) Run(ctx context.Context) error {
	// A mistyped --db is refused before anything is made in PostgreSQL.
	if err := c.read(ctx, func(*db.DB) error { return nil }); err != nil {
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
	fmt.Printf("Serve the PostgreSQL database from now on. %s is only a backup, and cannot be served.\n", c.DB)
	fmt.Printf("Give every instance the same ZHANGFANG_SECRET_KEY as before. If none was set, it is the text of %s.key.\n", c.DB)
	return nil
}
