package billcheck

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// addCarriedRefunds decides on the refund amounts that stood on payments' rows.
// Some exports have no other trace of a refund, and others only repeat there the
// order's refund rows. Which it is shows once the whole file is read.
func (r *orderReader) addCarriedRefunds() error {
	if r.carried.Len() == 0 {
		return nil
	}
	rows, err := r.refundRowsByOrder()
	if err != nil {
		return err
	}
	var taken, repeated, unequal remarks
	var refund Record
	for i := range r.carried.Len() {
		r.carried.load(int32(i), &refund)
		carries := func() string {
			return fmt.Sprintf("%s is a payment with a refund amount of %s", place(&refund), refund.Amount.Display())
		}
		switch own := rows[refund.OrderNo]; {
		case own.Count == 0:
			taken.add(func() string { return carries() + ", and was taken as both the payment and its refund." })
			if err := r.add(refund); err != nil {
				return tabular.Errorf(place(&refund), "%v", err)
			}
		case own.Amount == refund.Amount:
			repeated.add(func() string { return carries() + ", which was taken to repeat the order's refund rows." })
		default:
			unequal.add(func() string {
				return carries() + ", but the order's refund rows come to " + own.Amount.Display() + ". Only those rows were compared."
			})
		}
	}
	for _, kind := range []remarks{unequal, taken, repeated} {
		r.notes = append(r.notes, kind.notes()...)
	}
	return nil
}

// refundRowsByOrder leaves out failed refunds, as they returned no money.
func (r *orderReader) refundRowsByOrder() (map[string]bill.Tally, error) {
	rows := map[string]bill.Tally{}
	var record Record
	for i := range r.side.Len() {
		if r.side.load(int32(i), &record); record.Kind != bill.Refund || record.Status == bill.Failed {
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
