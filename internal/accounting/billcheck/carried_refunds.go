package billcheck

import (
	"fmt"
	"slices"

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
		noteStart := func() string {
			return fmt.Sprintf("%s is a payment with a refund amount of %s", place(&refund), refund.Amount.Display())
		}
		refundRows := rows[refund.OrderNo]
		switch {
		case refundRows.Count == 0:
			taken.add(func() string { return noteStart() + ", and was taken as both the payment and its refund." })
			if err := r.add(refund); err != nil {
				return tabular.Errorf(place(&refund), "%v", err)
			}
		case refundRows.Amount == refund.Amount:
			repeated.add(func() string { return noteStart() + ", which was taken to repeat the order's refund rows." })
		default:
			unequal.add(func() string {
				return noteStart() + ", but the order's refund rows come to " + refundRows.Amount.Display() + ". Only those rows were compared."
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
			return nil, tabular.Errorf(place(&record), "%v", err)
		}
		rows[record.OrderNo] = tally
	}
	return rows, nil
}
