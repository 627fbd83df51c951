package billcheck

import (
	"cmp"
	"iter"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Reason is why a record is neither matched nor a difference.
type Reason string

// The reasons to set a record aside.
const (
	OtherDay     Reason = "other_day"
	OtherKind    Reason = "other_kind"
	OtherChannel Reason = "other_channel"
	NotCompleted Reason = "not_completed"
	ZeroAmount   Reason = "zero_amount"
)

// Sides is what the bill and we have of one payment or refund. One may be nil.
type Sides struct{ Channel, Local *Record }

// Numbers returns the order and refund numbers, the bill's where it has them.
func (s Sides) Numbers() (orderNo, refundNo string) {
	for _, r := range []*Record{s.Local, s.Channel} {
		if r == nil {
			continue
		}
		orderNo = cmp.Or(r.OrderNo, orderNo)
		refundNo = cmp.Or(r.RefundNo, refundNo)
	}
	return orderNo, refundNo
}

// Difference (差异) is one thing for a person to look into.
type Difference struct {
	Kind discrepancy.Kind
	Sides
	// Repeated, in a Duplicate, holds the first copy on each side that has a second.
	Repeated Sides
}

// Result is the outcome of Match. Its lists are worked out as they are read, so
// a million differences take no more memory than none.
type Result struct {
	Matched  int // bill lines that agree with a record of ours
	ByKind   map[discrepancy.Kind]int
	ByReason map[Reason]int

	scope          Scope
	channel, local *sideState
	agrees         []bool // by bill line
}

// Differences yields the differences: those with a bill line in the bill's
// order, then the others in ours.
func (m *Result) Differences() iter.Seq[Difference] {
	return func(yield func(Difference) bool) {
		for v := range m.verdicts() {
			if v.kind != "" && !yield(m.difference(v)) {
				return
			}
		}
	}
}

// DifferenceCount returns how many differences there are.
func (m *Result) DifferenceCount() (n int) {
	for _, count := range m.ByKind {
		n += count
	}
	return n
}

// SetAside yields the records that were set aside.
func (m *Result) SetAside() iter.Seq2[Reason, Sides] {
	return func(yield func(Reason, Sides) bool) {
		for v := range m.verdicts() {
			if v.reason != "" && !yield(v.reason, m.sides(v.channel, v.local)) {
				return
			}
		}
	}
}

// verdict is the outcome for a pair, or for a record alone. With neither a kind nor a reason, it is a match.
type verdict struct {
	kind           discrepancy.Kind
	reason         Reason
	channel, local int32 // positions on each side, or noRecord
}

func (m *Result) count() {
	m.ByKind = map[discrepancy.Kind]int{}
	m.ByReason = map[Reason]int{}
	for v := range m.verdicts() {
		switch {
		case v.kind != "":
			m.ByKind[v.kind]++
		case v.reason != "":
			m.ByReason[v.reason]++
		default:
			m.Matched++
		}
	}
}

// verdicts yields one verdict for each bill line, and then one for each of our records that has no partner.
func (m *Result) verdicts() iter.Seq[verdict] {
	return func(yield func(verdict) bool) {
		for c, line := range m.channel.each(func(int32) bool { return true }) {
			if !yield(m.judgeLine(c, line)) {
				return
			}
		}
		for l, record := range m.local.unpaired() {
			if !yield(m.judgeUnpaired(l, record)) {
				return
			}
		}
	}
}

func (m *Result) judgeLine(c int32, line *Record) verdict {
	l := m.channel.partner[c]
	v := verdict{channel: c, local: l}
	switch {
	case !m.scope.lists(line):
		v.reason = OtherKind
	case m.channel.firstCopy(c) != noRecord, m.local.firstCopy(l) != noRecord:
		v.kind = discrepancy.Duplicate
	case m.agrees[c]: // a match
	case l == noRecord:
		v.kind = discrepancy.ChannelOnly
	default:
		var local Record
		m.local.load(l, &local)
		v.kind = compare(line, &local)
	}
	return v
}

func (m *Result) judgeUnpaired(l int32, record *Record) verdict {
	v := verdict{channel: noRecord, local: l}
	switch {
	case m.scope.ofOtherChannel(record):
		v.reason = OtherChannel
	case !m.scope.lists(record):
		v.reason = OtherKind
	case m.local.repeats[l] != noRecord:
		v.kind = discrepancy.Duplicate
	default:
		v.reason = m.scope.reasonToSetAside(record)
		if v.reason == "" {
			v.kind = discrepancy.LocalOnly
		}
	}
	return v
}

func (m *Result) sides(c, l int32) Sides { return Sides{m.channel.record(c), m.local.record(l)} }

func (m *Result) difference(v verdict) Difference {
	c, l := v.channel, v.local
	firstLine := m.channel.firstCopy(c)
	firstLocal := m.local.firstCopy(l)
	// A lone copy is shown beside what its first copy was paired with.
	if l == noRecord && firstLine != noRecord {
		l = m.channel.partner[firstLine]
	} else if c == noRecord && firstLocal != noRecord {
		c = m.local.partner[firstLocal]
	}
	return Difference{Kind: v.kind, Sides: m.sides(c, l), Repeated: m.sides(firstLine, firstLocal)}
}
