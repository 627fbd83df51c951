// Package billcheck compares a channel's bill with our own records, and reports how
// they differ.
package billcheck

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// Record is a payment or refund as one side has it. Its Time may be zero, and a
// refund may lack one of its two numbers.
type Record struct {
	bill.Line
	HasFee     bool         // Fee is known, and so is compared
	StatusWord string       // the status as the side wrote it, for reports
	Channel    channel.Name // the way that the record says its money went, if it says
}

// Side holds the records of the bill, or ours. The zero Side is empty.
//
// A million records have to fit in little memory, so each is kept as 40 bytes
// plus its numbers, with no pointer for the garbage collector to follow.
type Side struct {
	entries []*[pageEntries]entry // in pages, so that growing copies nothing
	count   int
	numbers []*strings.Builder // pages of text
	traits  []traits
	traitID map[traits]uint32
	span    bill.Period // the days that the records' times touch
}

type entry struct {
	amount                          money.Fen
	fee                             bill.Fee
	unix                            int64
	numbersAt, traits, row          uint32
	orderLen, refundLen, channelLen uint8
}

// traits are the fields that many records share.
type traits struct {
	kind              bill.Kind
	status            bill.Status
	statusWord, table string
	channel           channel.Name
	revoked, hasFee   bool
}

const (
	pageBytes   = 1 << 20
	pageEntries = 1 << 12
	maxPages    = 1 << 12 // so that an offset fits 32 bits
	maxRecords  = 20_000_000
)

var (
	errLongNumber = errors.New("an order, refund or channel number is longer than 255 bytes")
	errSideFull   = errors.New("there are too many records to reconcile at once: take fewer days")
)

// Add keeps a copy of record. Times are kept to the second.
func (s *Side) Add(record Record) error {
	order, refund, trade := record.OrderNo, record.RefundNo, record.ChannelNo
	if max(len(order), len(refund), len(trade)) > math.MaxUint8 {
		return errLongNumber
	}
	if s.count == maxRecords || len(s.numbers) == maxPages {
		return errSideFull
	}
	if len(s.numbers) == 0 || s.numbers[len(s.numbers)-1].Len()+len(order)+len(refund)+len(trade) >= pageBytes {
		s.numbers = append(s.numbers, new(strings.Builder))
		s.numbers[len(s.numbers)-1].Grow(pageBytes)
	}
	page := s.numbers[len(s.numbers)-1]
	if s.count%pageEntries == 0 {
		s.entries = append(s.entries, new([pageEntries]entry))
	}
	*s.entry(s.count) = entry{
		amount: record.Amount, fee: record.Fee, unix: record.Time.Unix(),
		numbersAt: uint32((len(s.numbers)-1)*pageBytes + page.Len()), traits: s.intern(record), row: uint32(record.Row),
		orderLen: uint8(len(order)), refundLen: uint8(len(refund)), channelLen: uint8(len(trade)),
	}
	s.count++
	page.WriteString(order)
	page.WriteString(refund)
	page.WriteString(trade)
	s.span = s.span.Including(record.Time)
	return nil
}

func (s *Side) intern(r Record) uint32 {
	t := traits{r.Kind, r.Status, r.StatusWord, r.Table, r.Channel, r.Revoked, r.HasFee}
	if s.count > 0 && s.traits[s.entry(s.count-1).traits] == t {
		return s.entry(s.count - 1).traits
	}
	id, known := s.traitID[t]
	if !known {
		if s.traitID == nil {
			s.traitID = map[traits]uint32{}
		}
		id = uint32(len(s.traits))
		s.traits, s.traitID[t] = append(s.traits, t), id
	}
	return id
}

// Len returns the number of records.
func (s *Side) Len() int { return s.count }

func (s *Side) entry(i int) *entry { return &s.entries[i/pageEntries][i%pageEntries] }

// load sets r to the record that was added i-th.
func (s *Side) load(i int32, r *Record) {
	e := s.entry(int(i))
	t := &s.traits[e.traits]
	text := s.numbers[e.numbersAt/pageBytes].String()[e.numbersAt%pageBytes:]
	r.OrderNo, text = text[:e.orderLen], text[e.orderLen:]
	r.RefundNo, text = text[:e.refundLen], text[e.refundLen:]
	r.ChannelNo = text[:e.channelLen]
	r.Amount, r.Fee, r.Time, r.Row = e.amount, e.fee, time.Unix(e.unix, 0).In(clock.Beijing), int(e.row)
	r.Kind, r.Status, r.StatusWord, r.Table = t.kind, t.status, t.statusWord, t.table
	r.Channel, r.Revoked, r.HasFee = t.channel, t.revoked, t.hasFee
}

// record returns a copy of the i-th record, or nil for none.
func (s *Side) record(i int32) *Record {
	if i == none {
		return nil
	}
	var r Record
	s.load(i, &r)
	return &r
}
