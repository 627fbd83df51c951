package main

import (
	"context"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

type keyCommands struct {
	Create keyCreateCommand `cmd:"" help:"Make a key for an application and print it, once."`
	List   keyListCommand   `cmd:"" help:"List the keys, without their secrets."`
	Revoke keyRevokeCommand `cmd:"" help:"End a key for good."`
}

type keyCreateCommand struct {
	database
	Name  string       `arg:"" help:"The calling application. Keys with the same name share its records and references."`
	Scope []auth.Scope `default:"${shop_scopes}" placeholder:"SCOPE" help:"Some of: ${scopes}. By default, what a shop's server needs: ${default}."`
}

func (c keyCreateCommand) Run(ctx context.Context) error {
	return c.create(ctx, func(d *db.DB) error {
		return printSecret(auth.Create(ctx, d, actor(), c.Name, c.Scope))
	})
}

type keyListCommand struct{ database }

func (c keyListCommand) Run(ctx context.Context) error {
	return c.use(ctx, func(d *db.DB) error {
		keys, err := auth.List(ctx, d)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tAPPLICATION\tSCOPES\tCREATED\tREVOKED")
		for _, key := range keys {
			revoked := "-"
			if !key.RevokedAt.IsZero() {
				revoked = clock.Date(key.RevokedAt)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", key.ID, key.Application, auth.JoinScopes(key.Scopes), clock.Date(key.CreatedAt), revoked)
		}
		return table.Flush()
	})
}

type keyRevokeCommand struct {
	database
	Key string `arg:"" name:"id" help:"The id that 'key list' shows, or the key itself."`
}

func (c keyRevokeCommand) Run(ctx context.Context) error {
	return c.use(ctx, func(d *db.DB) error {
		id := auth.IDOf(c.Key)
		if err := auth.Revoke(ctx, d, actor(), id); err != nil {
			return err
		}
		time.Sleep(auth.CacheTTL) // so that the next line is true
		fmt.Printf("Key %s is revoked, and no instance accepts it any more.\n", id)
		return nil
	})
}
