package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/billcheck"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

type reconcileCommand struct {
	Bill   string `required:"" placeholder:"FILE" help:"The channel's trade bill: CSV or xlsx, plain, gzip or zip."`
	Orders string `required:"" placeholder:"FILE" help:"Your payments and refunds, in the same formats."`
	JSON   bool   `help:"Print JSON, with amounts in fen."`
	XLSX   string `placeholder:"FILE" help:"Also write the report as a workbook."`

	Column map[string]string `placeholder:"FIELD=TITLE" help:"The orders' column for order_no, refund_no, type, amount, status, time, fee, channel, refund_amount, refund_status or refund_time. An empty title turns the field off."`
	Status map[string]string `placeholder:"WORD=MEANING" help:"What a status word means: succeeded, pending, failed or abnormal."`
	Type   map[string]string `placeholder:"WORD=MEANING" help:"What a type word means: payment or refund."`
	Fen    bool              `help:"The orders' amounts are in fen."`
	Only   *string           `enum:"payments,refunds" placeholder:"KIND" help:"Compare only payments, or only refunds."`
	From   string            `placeholder:"DAY" help:"The first day that the bill covers, such as 2024-01-31. By default the bill says."`
	To     string            `placeholder:"DAY" help:"The last day that the bill covers, if it is not the first."`
}

func (c *reconcileCommand) Run(ctx context.Context, terminal *kong.Context, language reason.Language) error {
	files, err := c.options()
	if err != nil {
		return err
	}
	files.Language = language
	billFile, err := openTable(c.Bill)
	if err != nil {
		return err
	}
	defer billFile.Close()
	ordersFile, err := openTable(c.Orders)
	if err != nil {
		return err
	}
	defer ordersFile.Close()
	if isSameFile(c.XLSX, billFile) || isSameFile(c.XLSX, ordersFile) {
		return wouldOverwrite.With(tabular.Shown(c.XLSX)).Err()
	}

	// The records hold no pointers, so collecting often costs little and keeps
	// memory near their size.
	debug.SetGCPercent(40)

	files.Bill, files.Orders = tableSource(billFile, terminal.Stderr, language), tableSource(ordersFile, terminal.Stderr, language)
	if files.Bill.Name == files.Orders.Name {
		files.Bill.Name, files.Orders.Name = c.Bill, c.Orders
	}
	report, err := files.Reconcile(ctx)
	if err != nil {
		return err
	}
	if c.XLSX != "" {
		if err := saveWorkbook(ctx, report, c.XLSX); err != nil {
			return workbookNotSaved.With(tabular.Shown(c.XLSX), reason.Of(err)).Err()
		}
	}
	write := report.WriteText
	if c.JSON {
		write = report.WriteJSON
	}
	if err := write(terminal.Stdout); err != nil {
		return fmt.Errorf("print the report: %w", err)
	}
	if report.DifferenceCount() > 0 {
		return errFindings
	}
	return nil
}

func (c *reconcileCommand) options() (billcheck.Files, error) {
	files := billcheck.Files{Format: billcheck.OrderFormat{Columns: c.Column, Statuses: c.Status, Types: c.Type, Fen: c.Fen}}
	if c.Only != nil {
		files.Only = bill.Kind(strings.TrimSuffix(*c.Only, "s"))
	}
	if c.From == "" && c.To == "" {
		return files, nil
	}
	badPeriod := badDays.With().Err()
	from, err := clock.ParseDate(c.From)
	if err != nil {
		return files, badPeriod
	}
	to, err := clock.ParseDate(cmp.Or(c.To, c.From))
	if err != nil {
		return files, badPeriod
	}
	if to.Before(from) {
		return files, badPeriod
	}
	files.Period = bill.Period{}.Including(from).Including(to)
	return files, nil
}

func isSameFile(path string, file *os.File) bool {
	named, err := os.Stat(path)
	if err != nil {
		return false
	}
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	return os.SameFile(named, opened)
}

// saveWorkbook replaces the file at path only with a whole report.
func saveWorkbook(ctx context.Context, report *billcheck.Report, path string) error {
	if existing, err := os.Stat(path); err == nil {
		if !existing.Mode().IsRegular() {
			return notRegularFile.With().Err()
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".report-*.xlsx")
	if errors.Is(err, fs.ErrNotExist) {
		return noSuchFolder.With().Err()
	}
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	writeErr := report.WriteXLSX(ctx, draft)
	if err := errors.Join(writeErr, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
