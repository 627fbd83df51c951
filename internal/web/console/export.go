package console

import (
	"fmt"
	"io"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// export writes every column of every record that the filters let through, a page at a time.
func (r register[T, F]) export(v *visit, format tabular.Format) error {
	filter, paging, err := r.requestedFilter(v, r.filters(v))
	if err != nil {
		return err
	}
	columns := slices.Clone(r.columns)
	headings := make([]tabular.Heading, len(columns))
	for i := range columns {
		columns[i].detailOnly = false
		headings[i] = tabular.Heading{Title: v.localize(columns[i].title), Width: 24}
	}
	name, err := v.fileName(r.title, queryOf(filter), paging, string(format))
	if err != nil {
		return err
	}
	return v.download(name, func(out io.Writer) error {
		file := tabular.NewWriter(format, out, v.localize(r.title), headings...)
		defer file.Close()
		file = tabular.WithTotals(file, v.localize(totalInYuan), func(column int) bool { return !columns[column].unsummed })
		list := func(p db.Paging) (db.Page[T], error) { return r.page(v, filter, p) }
		write := func(records []T) error { return v.writeRows(file, tableOf(records, columns...)) }
		if err := db.EachPage(paging, list, write); err != nil {
			return err
		}
		return file.Finish()
	})
}

func (v *visit) writeRows(file tabular.Writer, t table) error {
	if err := v.fillNames(section{table: t}); err != nil {
		return err
	}
	for _, r := range t.rows {
		cells := make([]tabular.Cell, len(r.cells))
		for i, c := range r.cells {
			cells[i] = v.exported(c)
		}
		if err := file.Row(cells...); err != nil {
			return fmt.Errorf("write a row: %w", err)
		}
	}
	return nil
}

// exported returns a cell for a file. A name that stands for a number is followed by that number.
func (v *visit) exported(c cell) tabular.Cell {
	switch {
	case c.value != tabular.Cell{}:
		return c.value
	case c.number != "" && c.number != c.text.en:
		return tabular.TextCell(v.localize(c.text) + " (" + c.number + ")")
	}
	return tabular.TextCell(v.localize(c.text))
}
