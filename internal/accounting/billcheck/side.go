// Package billcheck compares a channel's trade bill with an export of orders (对账), and reports
// how they differ. It needs no database: the bill and reconcile commands use it on files.
//
// Its errors name the file, the line or the flag at fault. Users read them as they are.
package billcheck

import (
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
	Channel    channel.Name // the channel that the record names, if it names one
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

// entry is a record in its packed form.
type entry struct {
	amount     money.Fen
	fee        bill.Fee
	unix       int64
	numbersAt  uint32 // where the order, refund and channel numbers stand in Side.numbers, one after the other
	traits     uint32 // an index into Side.traits
	row        uint32
	orderLen   uint8
	refundLen  uint8
	channelLen uint8
}

// traits are the fields that many records share. A side keeps each combination once.
type traits struct {
	kind       bill.Kind
	status     bill.Status
	statusWord string
	table      string
	channel    channel.Name
	revoked    bool
	hasFee     bool
}

const (
	pageBytes   = 1 << 20
	pageEntries = 1 << 12
	maxPages    = 1 << 12 // so that an offset fits 32 bits
	maxRecords  = 20_000_000
)

var (
	errLongNumber = numberTooLong.With().Err()
	errSideFull   = tooManyRecords.With().Err()
)

// Add keeps a copy of record. Times are kept to the second.
func (s *Side) Add(record Record) error {
	order := record.OrderNo
	refund := record.RefundNo
	trade := record.ChannelNo
	if max(len(order), len(refund), len(trade)) > math.MaxUint8 {
		return errLongNumber
	}
	if s.count == maxRecords || len(s.numbers) == maxPages {
		return errSideFull
	}
	if s.count%pageEntries == 0 {
		s.entries = append(s.entries, new([pageEntries]entry))
	}
	numbersAt := s.storeNumbers(order, refund, trade)
	traitID := s.storeTraits(record)
	*s.entry(s.count) = entry{
		amount:     record.Amount,
		fee:        record.Fee,
		unix:       record.Time.Unix(),
		numbersAt:  numbersAt,
		traits:     traitID,
		row:        uint32(record.Row),
		orderLen:   uint8(len(order)),
		refundLen:  uint8(len(refund)),
		channelLen: uint8(len(trade)),
	}
	s.count++
	s.span = s.span.Including(record.Time)
	return nil
}

// storeNumbers writes a record's numbers to one page of text, and returns their offset over all pages.
func (s *Side) storeNumbers(order, refund, trade string) uint32 {
	size := len(order) + len(refund) + len(trade)
	last := len(s.numbers) - 1
	if last < 0 || s.numbers[last].Len()+size >= pageBytes {
		page := new(strings.Builder)
		page.Grow(pageBytes)
		s.numbers = append(s.numbers, page)
		last++
	}
	page := s.numbers[last]
	offset := last*pageBytes + page.Len()
	page.WriteString(order)
	page.WriteString(refund)
	page.WriteString(trade)
	return uint32(offset)
}

// storeTraits returns the index of a record's traits, which it adds if they are new.
func (s *Side) storeTraits(r Record) uint32 {
	t := traits{
		kind:       r.Kind,
		status:     r.Status,
		statusWord: r.StatusWord,
		table:      r.Table,
		channel:    r.Channel,
		revoked:    r.Revoked,
		hasFee:     r.HasFee,
	}
	// Most records are like the one before, and comparing is faster than hashing.
	if s.count > 0 {
		if previous := s.entry(s.count - 1).traits; s.traits[previous] == t {
			return previous
		}
	}
	if id, known := s.traitID[t]; known {
		return id
	}
	if s.traitID == nil {
		s.traitID = map[traits]uint32{}
	}
	id := uint32(len(s.traits))
	s.traits = append(s.traits, t)
	s.traitID[t] = id
	return id
}

// Len returns the number of records.
func (s *Side) Len() int { return s.count }

func (s *Side) entry(i int) *entry { return &s.entries[i/pageEntries][i%pageEntries] }

// load sets r to the record that was added i-th.
func (s *Side) load(i int32, r *Record) {
	e := s.entry(int(i))
	t := &s.traits[e.traits]
	page := s.numbers[e.numbersAt/pageBytes].String()
	text := page[e.numbersAt%pageBytes:]
	r.OrderNo, text = text[:e.orderLen], text[e.orderLen:]
	r.RefundNo, text = text[:e.refundLen], text[e.refundLen:]
	r.ChannelNo = text[:e.channelLen]
	r.Amount = e.amount
	r.Fee = e.fee
	r.Time = time.Unix(e.unix, 0).In(clock.Beijing)
	r.Row = int(e.row)
	r.Kind = t.kind
	r.Status = t.status
	r.StatusWord = t.statusWord
	r.Table = t.table
	r.Channel = t.channel
	r.Revoked = t.revoked
	r.HasFee = t.hasFee
}

// record returns a copy of the i-th record, or nil for noRecord.
func (s *Side) record(i int32) *Record {
	if i == noRecord {
		return nil
	}
	var r Record
	s.load(i, &r)
	return &r
}
