package billcheck

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// hints returns notes on faults of the orders file that show only when it is compared with the bill.
func (m *Result) hints(l reason.Language) []reason.Reason {
	return slices.Concat(m.lostDigitHints(l), m.pairHints())
}

// lostDigitHints finds unpaired records whose numbers are what Excel would make of an unpaired bill line's.
func (m *Result) lostDigitHints(language reason.Language) []reason.Reason {
	afterExcel := func(r *Record) (key, bool) {
		k := key{kind: r.Kind, order: tabular.AfterExcel(r.OrderNo), refund: tabular.AfterExcel(r.RefundNo), amount: r.Amount}
		return k, k.order != r.OrderNo || k.refund != r.RefundNo
	}
	asWritten := func(r *Record) (key, bool) {
		return key{kind: r.Kind, order: r.OrderNo, refund: r.RefundNo, amount: r.Amount}, true
	}
	var damaged rowNote
	for c, l := range m.candidates(rule{channel: afterExcel, local: asWritten}) {
		damaged.add(func() reason.Reason {
			pair := m.sides(c, l)
			return digitsLost.With(place(pair.Local), tabular.Shown(Sides{Local: pair.Local}.subject(language)), tabular.Shown(Sides{Channel: pair.Channel}.subject(language)))
		})
	}
	return damaged.notes()
}

// pairHints finds paired records whose amounts seem to be in fen, and refunds that the bill has on another order.
func (m *Result) pairHints() []reason.Reason {
	var hundredfold, otherOrder rowNote
	var line Record
	for l, local := range m.local.paired() {
		c := m.local.partner[l]
		if m.agrees[c] && local.RefundNo == "" {
			continue
		}
		m.channel.load(c, &line)
		if local.Amount != 0 && local.Amount == 100*line.Amount {
			hundredfold.add(func() reason.Reason {
				return seemsInFen.With(place(local))
			})
		}
		hasBothNumbers := local.RefundNo != "" && local.OrderNo != ""
		if hasBothNumbers && local.OrderNo != line.OrderNo {
			otherOrder.add(func() reason.Reason {
				return refundElsewhere.With(place(local), tabular.Shown(local.RefundNo), tabular.Shown(local.OrderNo), tabular.Shown(line.OrderNo))
			})
		}
	}
	return slices.Concat(hundredfold.notes(), otherOrder.notes())
}
