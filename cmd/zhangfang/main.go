// Command zhangfang runs the funds service and its offline tools.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// Exit codes, as diff(1) uses them.
const (
	exitFindings = 1
	exitTrouble  = 2
)

// errFindings ends a check that ran to its end and has already printed what is wrong.
var errFindings = errors.New("the check found something")

type commands struct {
	Demo      demoCommand      `cmd:"" help:"Run a sandbox with a month of made-up business, on temporary books."`
	Serve     serveCommand     `cmd:"" help:"Run the service."`
	Sandbox   sandboxCommand   `cmd:"" help:"Run the stand-ins for WeChat Pay and Alipay alone, and write a configuration for them."`
	Key       keyCommands      `cmd:"" help:"Manage API keys."`
	User      userCommands     `cmd:"" help:"Manage the console's users."`
	Verify    verifyCommand    `cmd:"" help:"Check that the books are whole. Exits 1 if they are not."`
	Backup    backupCommand    `cmd:"" help:"Copy a SQLite database, in use or not, and verify the copy."`
	Restore   restoreCommand   `cmd:"" help:"Make a SQLite database out of a backup."`
	Recover   recoverCommand   `cmd:"" help:"Pause payouts, because the database has been put back by other means."`
	Migrate   migrateCommand   `cmd:"" help:"Bring the schema up to date, as serve does, and perhaps distribute it."`
	Copy      copyCommand      `cmd:"" help:"Move the books from SQLite to PostgreSQL, and verify them there."`
	Archive   archiveCommand   `cmd:"" help:"Take old months' entries out of a PostgreSQL database."`
	Import    importCommand    `cmd:"" help:"Bring balances and open records in from another system. Exits 1 if a row is bad."`
	Bill      billCommand      `cmd:"" help:"Read a WeChat Pay or Alipay trade bill and print its totals."`
	Check     checkCommand     `cmd:"" help:"Find the mistakes in a configuration file. Only with --live does it call the channels."`
	Reconcile reconcileCommand `cmd:"" help:"Compare a channel's trade bill with an export of your orders."`
	Version   versionCommand   `cmd:"" help:"Print the version."`

	ShowVersion kong.VersionFlag `name:"version" env:"-" hidden:""`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal a second one kills, for whoever cannot wait.
	context.AfterFunc(ctx, stop)

	language := reason.OfLocale(os.Getenv)
	command := kong.Parse(&commands{},
		kong.Name("zhangfang"),
		kong.Description("Zhangfang (账房) keeps a marketplace's books."),
		kong.DefaultEnvars("ZHANGFANG"),
		kong.Writers(os.Stdout, withoutLocations{os.Stderr}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(language),
		kong.Vars{
			"scopes":      auth.JoinScopes(auth.Scopes),
			"shop_scopes": auth.JoinScopes(auth.ShopScopes),
			"rate":        strconv.Itoa(api.DefaultRate),
			"version":     version(),
		},
		kong.Exit(func(code int) {
			if code != 0 {
				code = exitTrouble
			}
			os.Exit(code)
		}),
	)
	err := command.Run()
	switch {
	case errors.Is(err, errFindings):
		os.Exit(exitFindings)
	case err != nil:
		fmt.Fprintln(os.Stderr, "zhangfang:", wordError(err, language))
		os.Exit(exitTrouble)
	}
}

// wordError words the reason inside an error in the terminal's language, and keeps whatever has been wrapped around it.
func wordError(err error, language reason.Language) string {
	why := reason.Of(err)
	return strings.Replace(err.Error(), why.String(), why.In(language), 1)
}
