package main

import (
	"context"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

type userCommands struct {
	Create userCreateCommand `cmd:"" help:"Add a user of the console, and print their temporary password."`
	Reset  userResetCommand  `cmd:"" help:"Print a new temporary password for a user, and turn their one-time codes off."`
	List   userListCommand   `cmd:"" help:"List the users."`
}

func userService(d *db.DB) *user.Service { return &user.Service{DB: d, Wall: clock.Wall{}} }

func printSecret(secret string, err error) error {
	if err != nil {
		return err
	}
	fmt.Println(secret)
	return nil
}

type userCreateCommand struct {
	database
	Name string    `arg:"" help:"What they log in as."`
	Role user.Role `required:"" enum:"viewer,operator,finance,administrator" help:"One of: ${enum}."`
}

func (c userCreateCommand) Run(ctx context.Context) error {
	return c.create(ctx, func(d *db.DB) error { return printSecret(userService(d).Create(ctx, actor(), c.Name, c.Role)) })
}

type userResetCommand struct {
	database
	Name string `arg:""`
}

func (c userResetCommand) Run(ctx context.Context) error {
	return c.use(ctx, func(d *db.DB) error { return printSecret(userService(d).Reset(ctx, actor(), c.Name)) })
}

type userListCommand struct{ database }

func (c userListCommand) Run(ctx context.Context) error {
	return c.use(ctx, func(d *db.DB) error {
		users, err := userService(d).List(ctx)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "NAME\tROLE\tDISABLED\tONE-TIME CODES")
		for _, u := range users {
			fmt.Fprintf(table, "%s\t%s\t%t\t%t\n", u.Name, u.Role, u.Disabled, u.OTPSecret != "")
		}
		return table.Flush()
	})
}
