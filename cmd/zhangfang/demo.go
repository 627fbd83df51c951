package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
)

// demoCommand has no --db, so that it cannot be pointed at real books.
type demoCommand struct {
	Listen string `default:"127.0.0.1:8420" help:"The address to answer on."`
}

func (c demoCommand) Run(ctx context.Context, terminal *kong.Context) (err error) {
	folder, err := os.MkdirTemp("", "zhangfang-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	fmt.Fprintln(terminal.Stderr, "Playing a month of made-up business…")
	log := slog.New(slog.NewTextHandler(terminal.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	return demo.Serve(ctx, filepath.Join(folder, "demo.db"), c.Listen, log, func(d demo.Demo) { printAccess(terminal.Stdout, d) })
}

func printAccess(to io.Writer, d demo.Demo) {
	fmt.Fprintf(to, `
Console:   %[1]s
Log in as: %[2]s (or as %[3]s)
Password:  %[4]s
API key:   %[5]s

Try:       curl -H 'Authorization: Bearer %[5]s' '%[1]s/v1/discrepancies?status=open'

Their own pages (我的收益), for 30 minutes:
A leader:   %[6]s
A promoter: %[7]s
A new link: curl -X POST -H 'Authorization: Bearer %[5]s' '%[1]s/v1/leaders/%[8]s/links'

The channels are stand-ins, and the books are temporary. Ctrl-C stops it and deletes them.
`, d.URL(), d.Logins[0], strings.Join(d.Logins[1:], ", "), d.Password, d.Key, d.Link(d.Leader).URL, d.Link(d.Promoter).URL, d.Leader)
}
