package daily

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
	"unique"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/commission"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
)

const (
	// nearMidnight is how far from midnight a record may have its line in the neighbouring day's bill.
	nearMidnight = 30 * time.Minute
	lookupSize   = 1000
)

// leg is a record's money going one way. A day can have a million, so it is kept small.
type leg struct {
	id     int64
	amount money.Fen
	fee    bill.Fee
	traits unique.Handle[traits]
	row    int32 // of its line in this bill
	inflow bool
	ofDay  bool // it was booked on this day
	billed bool // another bill has its line
}

type legKey struct {
	number string
	inflow bool
}

// match pairs the lines of one bill with records. Those booked on its day are loaded beforehand, and any others looked up.
type match struct {
	*check
	sources  []source // of the records that the bill should list
	received bool     // the bill sees them from the receiver's side
	legs     map[legKey]*leg
	receipts map[string]string // shares' numbers, by the channel's
	misses   []line
	strange  []line // refunds that we do not know, of payments that we booked on this day

	refundedBefore map[string]money.Fen // how much of each imported payment's earlier refunds this bill has listed
}

// expected returns the records that the bill should list, and whether it sees them from the receiver's side.
func (c *check) expected() (sources []source, received bool) {
	switch {
	case c.bill.Kind == channel.TradeBill:
		return []source{payments, refunds}, false
	case c.bill.Kind == channel.OperationBill:
		return []source{withdrawals}, false
	case c.account.Partner:
		if c.account.PlatformReceiver.Account != c.account.MerchantID {
			return nil, true
		}
		return []source{sharesReceived}, true
	case c.account.Channel == channel.WeChat:
		return []source{sharesPaid}, false
	default:
		return []source{withdrawals, sharesPaid}, false
	}
}

func newMatch(c *check) *match {
	m := &match{check: c, legs: map[legKey]*leg{}, receipts: map[string]string{}, refundedBefore: map[string]money.Fen{}}
	m.sources, m.received = c.expected()
	return m
}

// comesIn reports whether the bill should show a record's money coming in.
func (m *match) comesIn(r Record) bool { return r.inflow() != m.received }

func (m *match) load(ctx context.Context) error {
	for _, s := range m.sources {
		if err := db.Each(ctx, m.DB, func(r Record) error {
			r.Status, r.MerchantAccount = succeeded, m.account.Name
			key := legKey{r.Number, m.comesIn(r)}
			m.add(key, r).ofDay = true
			if !r.isShare() {
				m.bill.booked(r.Holder, signed(r.Amount, key.inflow))
			}
			return nil
		}, s.booked(), m.account.Name, m.run.StartsAt, m.run.endsAt()); err != nil {
			return err
		}
	}
	return m.loadBilled(ctx)
}

// loadBilled notes which of the day's records are in other bills. Their ids lie close together, so one pass over that stretch finds them.
func (m *match) loadBilled(ctx context.Context) error {
	legs := m.sorted()
	if len(legs) == 0 {
		return nil
	}
	type listed struct {
		lineKey
		Fee   bill.Fee
		Early bool
	}
	return db.Each(ctx, m.DB, func(k listed) error {
		if i, found := slices.BinarySearchFunc(legs, k.RecordID, func(l *leg, id int64) int { return cmp.Compare(l.id, id) }); found && legs[i].inflow == k.Inflow {
			if legs[i].billed = true; k.Early {
				m.movedBeforeFirst(legs[i], k.Fee)
			}
		}
		return nil
	}, `SELECT record_id, inflow, fee, bill_id IN (SELECT id FROM bills WHERE merchant_account = $3 AND day < $6) AS early
		FROM bill_lines WHERE record_id BETWEEN $1 AND $2 AND bill_id IN (SELECT id FROM bills WHERE merchant_account = $3 AND kind = $4 AND id <> $5)`,
		legs[0].id, legs[len(legs)-1].id, m.account.Name, m.bill.Kind, m.bill.ID, m.account.firstDay)
}

func (m *match) sorted() []*leg {
	legs := slices.AppendSeq(make([]*leg, 0, len(m.legs)), maps.Values(m.legs))
	slices.SortFunc(legs, func(a, b *leg) int { return cmp.Compare(a.id, b.id) })
	return legs
}

func (m *match) add(key legKey, r Record) *leg {
	l := m.legs[key]
	if l == nil {
		other := r.billedBy(key.inflow)
		l = &leg{id: r.ID, inflow: key.inflow, amount: r.Amount, traits: unique.Make(r.traits), billed: other != 0 && other != m.bill.ID}
		m.legs[key] = l
	}
	if r.Receipt != "" {
		m.receipts[r.Receipt] = r.Number
	}
	return l
}

// take pairs a line at once if it can, and otherwise with the next lookup.
func (m *match) take(ctx context.Context, l line) error {
	key := legKey{l.number, l.inflow}
	if l.isShare() {
		key.number = cmp.Or(m.receipts[l.channelNo], m.receipts[l.number], l.number)
	}
	if found := m.legs[key]; found != nil && found.traits.Value().Type == l.kind {
		m.pair(l, key, found)
		return nil
	}
	if m.misses = append(m.misses, l); len(m.misses) < lookupSize {
		return nil
	}
	return m.lookUp(ctx)
}

func (m *match) lookUp(ctx context.Context) error {
	var numbers, shareKeys []string
	for _, l := range m.misses {
		if numbers = append(numbers, l.number); l.isShare() {
			shareKeys = append(shareKeys, l.number, l.channelNo)
		} else if l.kind == refundType {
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
	for _, l := range m.misses {
		if err := m.place(ctx, l, byKey); err != nil {
			return err
		}
	}
	m.misses = m.misses[:0]
	return nil
}

// place deals with a line whose record, if there is one, was not booked on this day.
func (m *match) place(ctx context.Context, l line, byKey map[string][]Record) error {
	r, found := m.choose(l, byKey)
	switch {
	case l.kind == refundType && l.status == returned:
		// Unless a trade bill has had the refund going out, this only cancels a line that nothing counted.
		if !found || r.BillOut == 0 {
			return nil
		}
		fee, err := db.One[bill.Fee](ctx, m.DB, `SELECT fee FROM bill_lines WHERE record_id = $1 AND inflow = false`, r.ID)
		if l.fee = -fee; err != nil {
			return err
		}
	case !found:
		m.unknown(l, byKey[l.order])
		return nil
	case l.kind == refundType && r.Status != succeeded:
		m.noteUndone(r)
		// Only a sub-merchant's fund-flow bill, which is not read, shows the channel taking its fee again.
		if m.account.Partner && r.Final() && l.status != succeeded {
			l.fee, l.coupon = 0, 0
		}
	}
	key := legKey{r.Number, l.inflow}
	m.pair(l, key, m.add(key, r))
	return nil
}

// choose finds a line's record. Alipay names a share only by its payment, so there the amount must decide.
func (m *match) choose(l line, byKey map[string][]Record) (Record, bool) {
	fits := []func(Record) bool{func(r Record) bool {
		// A refund made elsewhere may bear its payment's number, as Alipay's do when they were given none.
		return r.Number == l.number && r.MerchantAccount == m.account.Name && (l.kind != refundType || r.Type != paymentType)
	}}
	if l.isShare() {
		free := func(r Record) bool {
			known, other := m.legs[legKey{r.Number, l.inflow}], r.billedBy(l.inflow)
			return r.Type == l.kind && l.inflow == m.comesIn(r) && r.Status != string(commission.Failed) && (known == nil || known.row == 0) && (other == 0 || other == m.bill.ID)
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

// unknown deals with a line that has no record. Related are the records that have its order's number.
func (m *match) unknown(l line, related []Record) {
	paid := m.legs[legKey{l.order, true}]
	// Only we may refund an imported payment, so no pattern excuses more than its import told of.
	imported := slices.IndexFunc(related, func(r Record) bool {
		return l.kind == refundType && r.Holder == nowhere && r.MerchantAccount == m.account.Name
	})
	switch {
	case imported >= 0 && m.refundedBefore[l.order]-l.moved() <= related[imported].RefundedBefore:
		m.refundedBefore[l.order] -= l.moved()
		m.countForeign(l)
	case l.kind == refundType && paid != nil && paid.ofDay && paid.amount == l.amount && len(m.strange) < maxFindings:
		m.strange = append(m.strange, l)
	case imported < 0 && m.account.isForeign(l.order):
		m.countForeign(l)
	default:
		m.channelOnly(l)
	}
}

// channelOnly counts a line that no record explains as the clearing account's, and reports it.
func (m *match) channelOnly(l line) {
	m.count(l, traits{Holder: onClearing, Clearing: m.clearing})
	m.report(discrepancy.ChannelOnly, l, nil, l.moved())
}

// pair compares a line with its record. Of several differences it reports the gravest.
func (m *match) pair(l line, key legKey, found *leg) {
	t := found.traits.Value()
	m.count(l, t)
	ours := &Record{traits: t, ID: found.id, Number: key.number, Amount: found.amount}
	if found.row != 0 || found.billed {
		m.report(discrepancy.Duplicate, l, ours, l.moved())
		return
	}
	var booked money.Fen
	if t.Status == succeeded && l.status != returned {
		booked = signed(found.amount, l.inflow == (t.Type == l.kind))
	}
	found.row, found.fee = int32(l.row), l.fee
	switch gap := l.moved() - booked; {
	case t.Type != l.kind:
		m.report(discrepancy.DirectionMismatch, l, ours, gap)
	case found.amount != l.amount:
		m.report(discrepancy.AmountMismatch, l, ours, gap)
	case !agrees(l.status, t.Status):
		m.report(discrepancy.StatusMismatch, l, ours, gap)
	case !m.feeAgrees(l, ours):
		m.report(discrepancy.FeeMismatch, l, ours, 0)
	default:
		m.bill.Summary.Day.Matched++
	}
	m.followUp(l, ours)
}

// finish deals with the lines and records that are left.
func (m *match) finish(ctx context.Context) error {
	if err := m.lookUp(ctx); err != nil {
		return err
	}
	for _, l := range m.strange {
		if key := (legKey{l.order, true}); m.legs[key].row == 0 && !m.legs[key].billed {
			m.pair(l, key, m.legs[key])
		} else {
			m.channelOnly(l)
		}
	}
	var unbilled []string
	for key, l := range m.legs {
		// A line going the other way has been reported already.
		if turned := m.legs[legKey{key.number, !key.inflow}]; l.ofDay && l.row == 0 && !l.billed && (turned == nil || turned.row == 0) {
			unbilled = append(unbilled, key.number)
		}
	}
	slices.Sort(unbilled)
	for numbers := range slices.Chunk(unbilled, lookupSize) {
		records, err := findRecords(ctx, m.DB, numbers)
		if err != nil {
			return err
		}
		for _, r := range records {
			m.missing(r)
		}
	}
	return nil
}

// missing carries a record over if another day's bill may have it, and otherwise reports it.
func (m *match) missing(r Record) {
	inflow := m.comesIn(r)
	if r.MovedAt.After(m.run.StartsAt.Add(nearMidnight)) && r.MovedAt.Before(m.run.endsAt().Add(-nearMidnight)) {
		m.addFinding(m.localOnly(r, inflow))
	} else {
		m.carried[r.ID] = carriedRecord{BillID: m.bill.ID, RecordID: r.ID, Inflow: inflow, Record: r.Number}
	}
}
