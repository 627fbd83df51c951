package app

import (
	"context"
	"errors"

	"github.com/zhangfang-ledger/zhangfang/internal/api"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/intake"
)

// Importer returns what imports files into this instance's books.
func (a *App) Importer() *intake.Importer {
	return &intake.Importer{DB: a.DB, Directory: a.Directory, Wallets: a.Wallets, Roster: a.Roster, Debts: a.Debts, Cashier: a.Cashier, Shop: a.Shop}
}

// Import imports a file without serving. A sandbox's database is recognised; a new one
// becomes a sandbox only if the options say so, and is otherwise left for serve to decide.
func Import(ctx context.Context, o Options, r intake.Request) (report intake.Report, err error) {
	a := &App{Services: api.Services{Log: o.Log}}
	if a.DB, err = OpenBooks(ctx, o.Database, &a.sandboxClock); err != nil { // wall time, until a sandbox moves it
		return report, err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	if err := a.wireForImport(ctx, o); err != nil {
		return report, err
	}
	return a.Importer().Import(ctx, r)
}

func (a *App) wireForImport(ctx context.Context, o Options) (err error) {
	if a.Directory, err = directory.Open(ctx, a.DB); err != nil {
		return err
	}
	if o.Sandbox {
		err = directory.FixMode(ctx, a.DB, true)
	} else {
		o.Sandbox, err = directory.IsSandbox(ctx, a.DB)
	}
	if err != nil {
		return err
	}
	return a.wireTrade(ctx, o)
}
