package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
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
		fmt.Println("The schema is up to date.")
		if !c.Distribute {
			return nil
		}
		changed, err := d.Distribute(ctx, c.Shards)
		switch {
		case err != nil:
			return err
		case changed:
			fmt.Printf("Distributed, in %d shards.\n", c.Shards)
		default:
			fmt.Println("The database was distributed already.")
		}
		return nil
	})
}
