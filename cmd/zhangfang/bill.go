package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/alecthomas/kong"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/billcheck"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

type billCommand struct {
	File string `arg:"" help:"The trade bill: CSV or xlsx, plain, gzip or zip."`
	JSON bool   `help:"Print JSON, with amounts in fen."`
}

func (c *billCommand) Run(ctx context.Context, terminal *kong.Context, language reason.Language) error {
	file, err := openTable(c.File)
	if err != nil {
		return err
	}
	defer file.Close()

	summary, err := bill.Read(ctx, tableSource(file, terminal.Stderr, language), nil)
	if err != nil {
		return err
	}
	if c.JSON {
		return billcheck.WriteBillJSON(terminal.Stdout, summary, language)
	}
	return billcheck.WriteBillText(terminal.Stdout, summary, language)
}

// openTable opens a file that the user has named. The usual mistakes get a reason, since the system words them only in English.
func openTable(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return nil, isFolder.With(tabular.Shown(path)).Err()
	}
	file, err := os.Open(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, noSuchFile.With(tabular.Shown(path)).Err()
	case errors.Is(err, fs.ErrPermission):
		return nil, fileDenied.With(tabular.Shown(path)).Err()
	default:
		return file, err
	}
}

// tableSource reads tables from file, and shows progress if it is a long one.
func tableSource(file *os.File, progress io.Writer, language reason.Language) tabular.Source {
	name := filepath.Base(file.Name())
	return tabular.Source{Name: name, Reader: file, Progress: func(rows int) {
		fmt.Fprintln(progress, rowsRead.With(tabular.Shown(name), reason.Count(rows)).In(language))
	}}
}
