package recon

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
	"unique"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

const (
	// nearMidnight is how far from midnight a record may have its line in the neighbouring day's bill.
	nearMidnight = 30 * time.Minute
	lookupSize   = 1000
)

// movement is a record's money going one way. A day can have a million, so it is kept small.
type movement struct {
	id     int64
	amount money.Fen
	fee    bill.Fee
	traits unique.Handle[traits]
	row    int32 // of its line in this bill
	inflow bool
	ofDay  bool // it was booked on this day
	billed bool // another bill has its line
}

type movementKey struct {
	number string
	inflow bool
}

// matcher pairs the lines of one bill with records. Those booked on its day are loaded beforehand, and any others looked up.
type matcher struct {
	*billCheck
	sources  []recordSource // of the records that the bill should list
	received bool     // the bill sees them from the receiver's side
	movements     map[movementKey]*movement
	receipts map[string]string // shares' numbers, by the channel's
	unpaired   []line
	unknownRefunds  []line // refunds that we do not know, of payments that we booked on this day

	refundedBefore map[string]money.Fen // how much of each imported payment's earlier refunds this bill has listed
}

// expectedRecords returns the records that the bill should list, and whether it sees them from the receiver's side.
func (c *billCheck) expectedRecords() (sources []recordSource, received bool) {
	switch {
	case c.bill.Kind == channel.TradeBill:
		return []recordSource{payments, refunds}, false
	case c.bill.Kind == channel.OperationBill:
		return []recordSource{withdrawals}, false
	case c.account.Partner:
		if c.account.PlatformReceiver.Account != c.account.MerchantID {
			return nil, true
		}
		return []recordSource{sharesReceived}, true
	case c.account.Channel == channel.WeChat:
		return []recordSource{sharesPaid}, false
	default:
		return []recordSource{withdrawals, sharesPaid}, false
	}
}

func newMatch(c *billCheck) *matcher {
	m := &matcher{billCheck: c, movements: map[movementKey]*movement{}, receipts: map[string]string{}, refundedBefore: map[string]money.Fen{}}
	m.sources, m.received = c.expectedRecords()
	return m
}

// comesIn reports whether the bill should show a record's money coming in.
func (m *matcher) comesIn(r Record) bool { return r.inflow() != m.received }

func (m *matcher) load(ctx context.Context) error {
	for _, s := range m.sources {
		if err := db.Each(ctx, m.DB, func(r Record) error {
			r.Status, r.MerchantAccount = succeeded, m.account.Name
			key := movementKey{r.Number, m.comesIn(r)}
			m.add(key, r).ofDay = true
			if !r.isShare() {
				m.bill.booked(r.Holder, signed(r.Amount, key.inflow))
			}
			return nil
		}, s.bookedQuery(), m.account.Name, m.run.StartsAt, m.run.endsAt()); err != nil {
			return err
		}
	}
	return m.loadBilled(ctx)
}

// loadBilled notes which of the day's records are in other bills. Their ids lie close together, so one pass over that stretch finds them.
func (m *matcher) loadBilled(ctx context.Context) error {
	legs := m.movementsByID()
	if len(legs) == 0 {
		return nil
	}
	type listed struct {
		lineKey
		Fee   bill.Fee
		Early bool
	}
	return db.Each(ctx, m.DB, func(k listed) error {
		if i, found := slices.BinarySearchFunc(legs, k.RecordID, func(l *movement, id int64) int { return cmp.Compare(l.id, id) }); found && legs[i].inflow == k.Inflow {
			if legs[i].billed = true; k.Early {
				m.movedBeforeFirst(legs[i], k.Fee)
			}
		}
		return nil
	}, `SELECT record_id, inflow, fee, bill_id IN (SELECT id FROM bills WHERE merchant_account = $3 AND day < $6) AS early
		FROM bill_lines WHERE record_id BETWEEN $1 AND $2 AND bill_id IN (SELECT id FROM bills WHERE merchant_account = $3 AND kind = $4 AND id <> $5)`,
		legs[0].id, legs[len(legs)-1].id, m.account.Name, m.bill.Kind, m.bill.ID, m.account.firstDay)
}

func (m *matcher) movementsByID() []*movement {
	legs := slices.AppendSeq(make([]*movement, 0, len(m.movements)), maps.Values(m.movements))
	slices.SortFunc(legs, func(a, b *movement) int { return cmp.Compare(a.id, b.id) })
	return legs
}

func (m *matcher) add(key movementKey, r Record) *movement {
	l := m.movements[key]
	if l == nil {
		other := r.billedBy(key.inflow)
		l = &movement{id: r.ID, inflow: key.inflow, amount: r.Amount, traits: unique.Make(r.traits), billed: other != 0 && other != m.bill.ID}
		m.movements[key] = l
	}
	if r.Receipt != "" {
		m.receipts[r.Receipt] = r.Number
	}
	return l
}

// matchLine pairs a line at once if it can, and otherwise with the next lookup.
func (m *matcher) matchLine(ctx context.Context, l line) error {
	key := movementKey{l.number, l.inflow}
	if l.isShare() {
		key.number = cmp.Or(m.receipts[l.channelNo], m.receipts[l.number], l.number)
	}
	if found := m.movements[key]; found != nil && found.traits.Value().Type == l.kind {
		m.pair(l, key, found)
		return nil
	}
	if m.unpaired = append(m.unpaired, l); len(m.unpaired) < lookupSize {
		return nil
	}
	return m.lookUp(ctx)
}

// pair compares a line with its record. Of several differences it reports the gravest.
func (m *matcher) pair(l line, key movementKey, found *movement) {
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
func (m *matcher) finish(ctx context.Context) error {
	if err := m.lookUp(ctx); err != nil {
		return err
	}
	for _, l := range m.unknownRefunds {
		if key := (movementKey{l.order, true}); m.movements[key].row == 0 && !m.movements[key].billed {
			m.pair(l, key, m.movements[key])
		} else {
			m.channelOnly(l)
		}
	}
	var unbilled []string
	for key, l := range m.movements {
		// A line going the other way has been reported already.
		if turned := m.movements[movementKey{key.number, !key.inflow}]; l.ofDay && l.row == 0 && !l.billed && (turned == nil || turned.row == 0) {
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
			m.handleUnbilledRecord(r)
		}
	}
	return nil
}

// handleUnbilledRecord carries a record over if another day's bill may have it, and otherwise reports it.
func (m *matcher) handleUnbilledRecord(r Record) {
	inflow := m.comesIn(r)
	if r.MovedAt.After(m.run.StartsAt.Add(nearMidnight)) && r.MovedAt.Before(m.run.endsAt().Add(-nearMidnight)) {
		m.addFinding(m.localOnly(r, inflow))
	} else {
		m.carried[r.ID] = carriedRecord{BillID: m.bill.ID, RecordID: r.ID, Inflow: inflow, Record: r.Number}
	}
}
