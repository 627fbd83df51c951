package tabular

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// WithTotals makes w end with a row that adds up the amounts in some columns, and has a label in the first.
// Whole numbers, such as points, are not added. A table without amounts gets no such row.
func WithTotals(w Writer, label string, summed func(column int) bool) Writer {
	return &totalsWriter{Writer: w, label: label, summed: summed, sums: map[int]money.Fen{}}
}

type totalsWriter struct {
	Writer
	label   string
	summed  func(column int) bool
	sums    map[int]money.Fen
	columns int
}

func (w *totalsWriter) Row(cells ...Cell) error {
	w.columns = len(cells)
	for i, cell := range cells {
		if cell.format != amountFormat || !w.summed(i) {
			continue
		}
		amount, err := money.ParseYuan(cell.text)
		if err != nil {
			return fmt.Errorf("read column %d for its total: %w", i+1, err)
		}
		w.sums[i], err = w.sums[i].Add(amount)
		if err != nil {
			return fmt.Errorf("add up column %d: %w", i+1, err)
		}
	}
	return w.Writer.Row(cells...)
}

func (w *totalsWriter) Finish() error {
	if len(w.sums) == 0 {
		return w.Writer.Finish()
	}
	totals := make([]Cell, w.columns)
	totals[0] = TextCell(w.label)
	for i, sum := range w.sums {
		totals[i] = AmountCell(sum)
	}
	if err := w.Writer.Row(totals...); err != nil {
		return err
	}
	return w.Writer.Finish()
}
