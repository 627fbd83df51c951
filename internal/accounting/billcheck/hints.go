package billcheck

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// hints returns notes on faults of the orders file that show only when it is compared with the bill.
func (m *Result) hints() []string {
	return slices.Concat(m.lostDigitHints(), m.pairHints())
}

// lostDigitHints finds unpaired records whose numbers are what Excel would make of an unpaired bill line's.
func (m *Result) lostDigitHints() []string {
	afterExcel := func(r *Record) (key, bool) {
		k := key{kind: r.Kind, order: tabular.AfterExcel(r.OrderNo), refund: tabular.AfterExcel(r.RefundNo), amount: r.Amount}
		return k, k.order != r.OrderNo || k.refund != r.RefundNo
	}
	asWritten := func(r *Record) (key, bool) {
		return key{kind: r.Kind, order: r.OrderNo, refund: r.RefundNo, amount: r.Amount}, true
	}
	var damaged rowNote
	for c, l := range m.candidates(rule{channel: afterExcel, local: asWritten}) {
		damaged.add(func() string {
			pair := m.sides(c, l)
			return fmt.Sprintf("%s: %s looks like the bill's %s with digits lost. Excel drops leading zeros and keeps only 15 digits of a number: use the original export, or import the column as text (文本).",
				place(pair.Local), Sides{Local: pair.Local}.subject(), Sides{Channel: pair.Channel}.subject())
		})
	}
	return damaged.notes()
}

// pairHints finds paired records whose amounts seem to be in fen, and refunds that the bill has on another order.
func (m *Result) pairHints() []string {
	var inFen, otherOrder rowNote
	var line Record
	for l, local := range m.local.paired() {
		c := m.local.partner[l]
		if m.agrees[c] && local.RefundNo == "" {
			continue
		}
		m.channel.load(c, &line)
		if local.Amount != 0 && local.Amount == 100*line.Amount {
			inFen.add(func() string {
				return place(local) + ": the amount is 100 times the bill's. If the file is in fen, add --fen."
			})
		}
		hasBothNumbers := local.RefundNo != "" && local.OrderNo != ""
		if hasBothNumbers && local.OrderNo != line.OrderNo {
			otherOrder.add(func() string {
				return fmt.Sprintf("%s: refund %s is on order %s, but the bill has it on order %s.", place(local), local.RefundNo, local.OrderNo, line.OrderNo)
			})
		}
	}
	return slices.Concat(inFen.notes(), otherOrder.notes())
}
