package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/billcheck"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

type billCommand struct {
	File string `arg:"" help:"The trade bill: CSV or xlsx, plain, gzip or zip."`
	JSON bool   `help:"Print JSON, with amounts in fen."`
}

func (c *billCommand) Run(ctx context.Context, terminal *kong.Context) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()

	summary, err := bill.Read(ctx, tableSource(file, terminal.Stderr), nil)
	if err != nil {
		return err
	}
	if c.JSON {
		return billcheck.WriteBillJSON(terminal.Stdout, summary)
	}
	return billcheck.WriteBillText(terminal.Stdout, summary)
}

// tableSource reads tables from file, and shows progress if it is a long one.
func tableSource(file *os.File, progress io.Writer) tabular.Source {
	name := filepath.Base(file.Name())
	return tabular.Source{Name: name, Reader: file, Progress: func(rows int) {
		fmt.Fprintf(progress, "%s: %d rows read\n", tabular.Printable(name), rows)
	}}
}
