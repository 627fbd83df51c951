package console

import (
	"io"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// export writes every column of every record that the filters let through, a page at a time.
func (r register[T, F]) export(v *visit, format tabular.Format) error {
	filter, paging, err := readFilter[F](v.query)
	if err != nil {
		return err
	}
	columns, headings := slices.Clone(r.columns), make([]tabular.Heading, len(r.columns))
	for i := range columns {
		columns[i].minor, headings[i] = false, tabular.Heading{Title: v.say(columns[i].title), Width: 24}
	}
	return v.download(r.path+"."+string(format), func(out io.Writer) error {
		file := tabular.NewWriter(format, out, v.say(r.title), headings...)
		defer file.Close()
		list := func(p db.Paging) (db.Page[T], error) { return r.page(v, filter, p) }
		if err := db.EachPage(paging, list, func(records []T) error { return v.writeRows(file, tableOf(records, columns...)) }); err != nil {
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
			return err
		}
	}
	return nil
}

func (v *visit) exported(c cell) tabular.Cell {
	switch {
	case c.value != tabular.Cell{}:
		return c.value
	case c.number != "" && c.number != c.text.en:
		return tabular.TextCell(v.say(c.text) + " (" + c.number + ")")
	}
	return tabular.TextCell(v.say(c.text))
}
