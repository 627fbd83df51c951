package billcheck

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// addCarriedRefunds decides on the refund amounts that stood on payments' rows.
// In some exports that amount is the only record of the refund. In others it repeats
// the order's refund rows. We can tell which only after reading the whole file.
func (r *orderReader) addCarriedRefunds() error {
	if r.carried.Len() == 0 {
		return nil
	}
	rows, err := r.refundRowsByOrder()
	if err != nil {
		return err
	}
	var taken, repeated, unequal rowNote
	var refund Record
	for i := range r.carried.Len() {
		r.carried.load(int32(i), &refund)
		refundRows := rows[refund.OrderNo]
		switch {
		case refundRows.Count == 0:
			taken.add(func() reason.Reason { return carriedTaken.With(place(&refund), reason.Yuan(refund.Amount)) })
			if err := r.add(refund); err != nil {
				return tabular.BadFile(place(&refund), reason.Of(err))
			}
		case refundRows.Amount == refund.Amount:
			repeated.add(func() reason.Reason { return carriedRepeats.With(place(&refund), reason.Yuan(refund.Amount)) })
		default:
			unequal.add(func() reason.Reason {
				return carriedDiffers.With(place(&refund), reason.Yuan(refund.Amount), reason.Yuan(refundRows.Amount))
			})
		}
	}
	r.notes = slices.Concat(r.notes, unequal.notes(), taken.notes(), repeated.notes())
	return nil
}

// refundRowsByOrder adds up each order's refund rows. It leaves out failed refunds, as they returned no money.
func (r *orderReader) refundRowsByOrder() (map[string]bill.Tally, error) {
	rows := map[string]bill.Tally{}
	var record Record
	for i := range r.side.Len() {
		r.side.load(int32(i), &record)
		if record.Kind != bill.Refund || record.Status == bill.Failed {
			continue
		}
		tally := rows[record.OrderNo]
		if err := tally.Add(record.Amount); err != nil {
			return nil, tabular.BadFile(place(&record), totalTooLarge.With())
		}
		rows[record.OrderNo] = tally
	}
	return rows, nil
}
