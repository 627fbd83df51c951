package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/alecthomas/kong"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

type importCommand struct {
	database

	Kind        importer.Kind `arg:"" enum:"balances,holds,leaders,debts,payments,orders" help:"What the file holds: ${enum}."`
	File        string        `arg:"" help:"CSV or xlsx, plain, gzip or zip. Balances have the columns owner, type and available (yuan); docs/moving-in.md has them all."`
	DryRun      bool          `help:"Check every row and print the control totals, but import nothing."`
	Application string        `placeholder:"NAME" help:"Whose records these are. Needed only if several applications have keys."`
	Config      string        `placeholder:"FILE" help:"The service's configuration file, for rows that name a merchant account."`
	Sandbox     bool          `help:"Make a new database a sandbox, whose merchant accounts rows can then name."`
	JSON        bool          `help:"Print JSON, with amounts in fen."`
}

func (c *importCommand) Run(ctx context.Context, terminal *kong.Context, language reason.Language) error {
	settings, err := config.Load(c.Config)
	if err != nil {
		return err
	}
	file, err := openTable(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	// A dry run leaves no database behind where there was none.
	if c.DryRun && isMissingFile(c.DB) {
		scratch, err := os.MkdirTemp("", "zhangfang-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		fmt.Fprintln(terminal.Stderr, noBooksYet.With(tabular.Shown(c.DB)).In(language))
		c.DB = filepath.Join(scratch, "empty.db")
	}
	// The whole file is held in memory, and by default the heap would grow to twice that.
	debug.SetGCPercent(60)

	source := tableSource(file, terminal.Stderr, language)
	options := app.Options{
		Database: c.DB,
		Config:   settings,
		Sandbox:  c.Sandbox,
		Log:      slog.New(slog.NewTextHandler(terminal.Stderr, nil)),
	}
	report, err := app.Import(ctx, options, importer.Request{
		Kind:        c.Kind,
		Source:      source,
		Application: c.Application,
		Actor:       actor(),
		DryRun:      c.DryRun,
		Language:    language,
		Progress:    showProgress(terminal.Stderr, source.Name, language),
	})
	if err != nil {
		return err
	}
	write := report.WriteText
	if c.JSON {
		write = report.WriteJSON
	}
	if err := write(terminal.Stdout); err != nil {
		return fmt.Errorf("print the report: %w", err)
	}
	if len(report.Faults) > 0 {
		return errFindings
	}
	return nil
}

// isMissingFile reports whether a location names a SQLite file that does not exist.
func isMissingFile(location string) bool {
	if db.DialectOf(location) != db.SQLite {
		return false
	}
	_, err := os.Stat(location)
	return errors.Is(err, fs.ErrNotExist)
}

// showProgress prints a line every few seconds, and so none for a short file.
func showProgress(to io.Writer, file string, language reason.Language) func(step string, rows, of int) {
	shown := time.Now()
	return func(step string, rows, of int) {
		if time.Since(shown) < 3*time.Second {
			return
		}
		line := rowsChecked
		if step == importer.Imported {
			line = rowsImported
		}
		fmt.Fprintln(to, line.With(tabular.Shown(file), reason.Count(rows), reason.Count(of)).In(language))
		shown = time.Now()
	}
}
