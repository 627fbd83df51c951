package billcheck

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// remarks counts the rows that call for the same note, and keeps the first's wording.
type remarks struct {
	count int
	first string
}

func (r *remarks) add(note func() string) {
	if r.count++; r.count == 1 {
		r.first = note()
	}
}

func (r *remarks) notes() []string {
	switch r.count {
	case 0:
		return nil
	case 1:
		return []string{r.first}
	default:
		return []string{fmt.Sprintf("%s There are %d more like it.", r.first, r.count-1)}
	}
}

// hints names faults of the orders file that show only beside the bill.
func (m *Result) hints() []string {
	var damaged, hundredfold, otherOrder remarks

	afterExcel := func(r *Record) (key, bool) {
		k := key{kind: r.Kind, order: tabular.AfterExcel(r.OrderNo), refund: tabular.AfterExcel(r.RefundNo), amount: r.Amount}
		return k, k.order != r.OrderNo || k.refund != r.RefundNo
	}
	asWritten := func(r *Record) (key, bool) { return key{r.Kind, r.OrderNo, r.RefundNo, r.Amount}, true }
	for c, l := range m.candidates(rule{channel: afterExcel, local: asWritten}) {
		damaged.add(func() string {
			pair := m.sides(c, l)
			return fmt.Sprintf("%s: %s looks like the bill's %s with digits lost. Excel drops leading zeros and keeps only 15 digits of a number: use the original export, or import the column as text (文本).",
				place(pair.Local), Sides{Local: pair.Local}.subject(), Sides{Channel: pair.Channel}.subject())
		})
	}

	var line Record
	for l, local := range m.local.each(func(l int32) bool { return m.local.partner[l] != none }) {
		c := m.local.partner[l]
		if m.agrees[c] && local.RefundNo == "" {
			continue
		}
		m.channel.load(c, &line)
		if local.Amount != 0 && local.Amount == 100*line.Amount {
			hundredfold.add(func() string {
				return place(local) + ": the amount is 100 times the bill's. If the file is in fen, add --fen."
			})
		}
		if local.RefundNo != "" && local.OrderNo != "" && local.OrderNo != line.OrderNo {
			otherOrder.add(func() string {
				return fmt.Sprintf("%s: refund %s is on order %s, but the bill has it on order %s.", place(local), local.RefundNo, local.OrderNo, line.OrderNo)
			})
		}
	}
	return slices.Concat(damaged.notes(), hundredfold.notes(), otherOrder.notes())
}
