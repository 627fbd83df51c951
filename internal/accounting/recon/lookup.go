package recon

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// lookUp loads the records of the lines that take could not pair, and places those lines.
func (m *matcher) lookUp(ctx context.Context) error {
	var numbers, shareKeys []string
	for _, l := range m.unpaired {
		if numbers = append(numbers, l.number); l.isShare() {
			shareKeys = append(shareKeys, l.number, l.channelNo)
		} else if l.kind == discrepancy.Refund {
			numbers = append(numbers, l.order)
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	records, err := findRecords(ctx, m.DB, numbers)
	if err == nil && len(shareKeys) > 0 {
		var shares []Record
		shares, err = findShares(ctx, m.DB, shareKeys)
		records = append(records, shares...)
	}
	if err != nil {
		return err
	}
	byKey := map[string][]Record{}
	for _, r := range records {
		for _, key := range []string{r.Number, r.Receipt, r.Payment} {
			byKey[key] = append(byKey[key], r)
		}
	}
	delete(byKey, "")
	for _, l := range m.unpaired {
		if err := m.matchLookedUp(ctx, l, byKey); err != nil {
			return err
		}
	}
	m.unpaired = m.unpaired[:0]
	return nil
}

// matchLookedUp deals with a line whose record, if there is one, was not booked on this day.
func (m *matcher) matchLookedUp(ctx context.Context, l line, byKey map[string][]Record) error {
	r, found := m.chooseRecord(l, byKey)
	switch {
	case l.kind == discrepancy.Refund && l.status == returned:
		// Unless a trade bill has had the refund going out, this only cancels a line that nothing counted.
		if !found || r.BillOut == 0 {
			return nil
		}
		fee, err := db.One[bill.Fee](ctx, m.DB, `SELECT fee FROM bill_lines WHERE record_id = $1 AND inflow = false`, r.ID)
		if l.fee = -fee; err != nil {
			return err
		}
	case !found:
		m.handleUnknownLine(l, byKey[l.order])
		return nil
	case l.kind == discrepancy.Refund && r.Status != succeeded:
		m.noteUnsucceededRefund(r)
		// Only a sub-merchant's fund-flow bill, which is not read, shows the channel taking its fee again.
		if m.account.Partner && r.Final() && l.status != succeeded {
			l.fee, l.coupon = 0, 0
		}
	}
	key := movementKey{r.Number, l.inflow}
	m.pair(l, key, m.add(key, r))
	return nil
}

// chooseRecord finds a line's record. Alipay names a share only by its payment, so there the amount must decide.
func (m *matcher) chooseRecord(l line, byKey map[string][]Record) (Record, bool) {
	fits := []func(Record) bool{func(r Record) bool {
		// A refund made elsewhere may bear its payment's number, as Alipay's do when they were given none.
		return r.Number == l.number && r.MerchantAccount == m.account.Name && (l.kind != discrepancy.Refund || r.Type != discrepancy.Payment)
	}}
	if l.isShare() {
		free := func(r Record) bool {
			known, other := m.movements[movementKey{r.Number, l.inflow}], r.billedBy(l.inflow)
			return r.Type == l.kind && l.inflow == m.comesIn(r) && r.Status != string(order.Failed) && (known == nil || known.row == 0) && (other == 0 || other == m.bill.ID)
		}
		fits = []func(Record) bool{
			func(r Record) bool {
				return r.Type == l.kind && (r.Number == l.number || r.Receipt != "" && (r.Receipt == l.channelNo || r.Receipt == l.number))
			},
			func(r Record) bool { return free(r) && r.Amount == l.amount && r.Status == succeeded },
			func(r Record) bool { return free(r) && r.Amount == l.amount },
		}
	}
	candidates := slices.Concat(byKey[l.number], byKey[l.channelNo])
	for _, fit := range fits {
		if i := slices.IndexFunc(candidates, fit); i >= 0 {
			return candidates[i], true
		}
	}
	return Record{}, false
}

// handleUnknownLine deals with a line that has no record. Related are the records that have its order's number.
func (m *matcher) handleUnknownLine(l line, related []Record) {
	paid := m.movements[movementKey{l.order, true}]
	// Only we may refund an imported payment, so no pattern excuses more than its import told of.
	imported := slices.IndexFunc(related, func(r Record) bool {
		return l.kind == discrepancy.Refund && r.Holder == inOtherSystem && r.MerchantAccount == m.account.Name
	})
	switch {
	case imported >= 0 && m.refundedBefore[l.order]-l.moved() <= related[imported].RefundedBefore:
		m.refundedBefore[l.order] -= l.moved()
		m.countForeign(l)
	case l.kind == discrepancy.Refund && paid != nil && paid.ofDay && paid.amount == l.amount && len(m.unknownRefunds) < maxFindings:
		m.unknownRefunds = append(m.unknownRefunds, l)
	case imported < 0 && m.account.isForeign(l.order):
		m.countForeign(l)
	default:
		m.channelOnly(l)
	}
}

// channelOnly counts a line that no record explains as the clearing account's, and reports it.
func (m *matcher) channelOnly(l line) {
	m.count(l, traits{Holder: onClearing, Clearing: m.clearing})
	m.report(discrepancy.ChannelOnly, l, nil, l.moved())
}
