package billcheck

import (
	"iter"
	"slices"
	"sync"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Match compares a bill's lines with our records, in time linear in their number.
// Every record ends up matched, in a difference, or set aside for a stated reason.
// The result refers to both sides, which must not change afterwards.
func Match(channel, local *Side, scope Scope) *Result {
	m := &Result{scope: scope, channel: newProgress(channel, scope), local: newProgress(local, scope)}
	m.agrees = make([]bool, channel.Len())
	for _, rule := range scope.firmRules() {
		m.pair(rule)
	}
	m.pair(scope.misfiledRefund())
	var both sync.WaitGroup
	both.Go(func() { m.channel.findRepeats(scope, local) })
	m.local.findRepeats(scope, channel)
	both.Wait()
	for _, rule := range scope.looseRules() {
		m.pair(rule)
	}
	m.settleRevocations()
	m.count()
	return m
}

// progress is a side and what has been found out about each of its records.
type progress struct {
	*Side
	partner []int32 // on the other side
	repeats []int32 // the record on this side that it is a copy of
	closed  []bool  // it needs no partner, or no other
	left    int     // how many are not closed
}

func newProgress(side *Side, scope Scope) *progress {
	n := side.Len()
	p := &progress{
		Side: side, partner: slices.Repeat([]int32{none}, n), repeats: slices.Repeat([]int32{none}, n),
		closed: make([]bool, n), left: n,
	}
	for i, r := range p.open() {
		if scope.elsewhere(r) || !scope.lists(r) {
			p.close(i)
		}
	}
	return p
}

func (p *progress) close(i int32) {
	if !p.closed[i] {
		p.closed[i] = true
		p.left--
	}
}

// each yields, through one reused Record, the records at the positions that pick takes.
func (p *progress) each(pick func(i int32) bool) iter.Seq2[int32, *Record] {
	return func(yield func(int32, *Record) bool) {
		var r Record
		for i := range int32(p.Len()) {
			if !pick(i) {
				continue
			}
			if p.load(i, &r); !yield(i, &r) {
				return
			}
		}
	}
}

func (p *progress) open() iter.Seq2[int32, *Record] {
	return p.each(func(i int32) bool { return !p.closed[i] })
}

// pair applies a rule to the records still open. Where several could pair, those
// that agree go first, so that a failed attempt never takes a success's place.
func (m *Result) pair(r rule) {
	live := rule{channel: unfailed(r.channel), local: unfailed(r.local)}
	rounds := []rule{{channel: withAmount(live.channel), local: withAmount(live.local)}}
	if !r.sameAmount {
		rounds = append(rounds, live, r)
	}
	var line, local Record
	for _, round := range rounds {
		for c, l := range m.candidates(round) {
			// Comparing now, with both in the processor's cache, saves fetching them again.
			m.channel.load(c, &line)
			m.local.load(l, &local)
			m.agrees[c] = compare(&line, &local) == ""
			m.channel.partner[c], m.local.partner[l] = l, c
			m.channel.close(c)
			m.local.close(l)
		}
	}
}

func unfailed(keyOf keyFunc) keyFunc {
	return func(r *Record) (key, bool) {
		k, ok := keyOf(r)
		unpaid := r.Status == bill.Pending && r.Kind == bill.Payment
		return k, ok && r.Status != bill.Failed && !unpaid
	}
}

func withAmount(keyOf keyFunc) keyFunc {
	return func(r *Record) (key, bool) {
		k, ok := keyOf(r)
		k.amount = r.Amount
		return k, ok
	}
}

// candidates yields open records that share a key, each at most once, first with first.
func (m *Result) candidates(r rule) iter.Seq2[int32, int32] {
	return func(yield func(channel, local int32) bool) {
		if m.channel.left == 0 {
			return
		}
		var lines *index // built only if a record of ours asks
		for l, record := range m.local.open() {
			k, ok := r.local(record)
			if !ok {
				continue
			}
			if lines == nil {
				lines = m.channel.indexOpen(r.channel)
			}
			if c := lines.take(k); c != none && !yield(c, l) {
				return
			}
		}
	}
}

func (p *progress) indexOpen(keyOf keyFunc) *index {
	x := newIndex(p.Side, p.left, keyOf)
	var r Record
	for i := int32(p.Len()) - 1; i >= 0; i-- {
		if p.closed[i] {
			continue
		}
		p.load(i, &r)
		if k, ok := keyOf(&r); ok {
			x.add(k, i)
		}
	}
	return x
}

// findRepeats marks second copies. A paired record is the first, wherever it
// stands, and copies that all lie on other days are left to those days.
func (p *progress) findRepeats(scope Scope, other *Side) {
	identity := unfailed(scope.identity)
	firsts := newIndex(p.Side, p.Len(), identity)
	visit := func(i int32, r *Record, mayBeFirst bool) {
		k, ok := identity(r)
		if !ok {
			return
		}
		if p.repeats[i] = *firsts.find(k); p.repeats[i] != none {
			p.close(i)
		} else if mayBeFirst {
			firsts.add(k, i)
		}
	}
	for i, r := range p.each(func(i int32) bool { return p.partner[i] != none }) {
		// A refund filed as a payment is no copy of the order's real payment.
		if r.RefundNo == "" || r.Kind == bill.Refund || other.record(p.partner[i]).Kind == r.Kind {
			visit(i, r, true)
		}
	}
	for i, r := range p.open() {
		if scope.inPeriod(r) {
			visit(i, r, true)
		}
	}
	for i, r := range p.open() {
		if !scope.inPeriod(r) {
			visit(i, r, false)
		}
	}
}

// settleRevocations lets one failed payment of ours stand for both lines of a
// revoked barcode payment: the payment, and the refund that undid it.
func (m *Result) settleRevocations() {
	type undone struct {
		order  string
		amount money.Fen
	}
	revocations := map[undone]int32{}
	for c, r := range m.channel.open() {
		if r.Revoked && r.Status == bill.Succeeded {
			revocations[undone{r.OrderNo, r.Amount}] = c
		}
	}
	for c, r := range m.channel.each(func(c int32) bool { return len(revocations) > 0 && m.channel.partner[c] != none }) {
		revocation, found := revocations[undone{r.OrderNo, r.Amount}]
		if !found || r.Kind != bill.Payment {
			continue
		}
		if local := m.local.record(m.channel.partner[c]); local.Status == bill.Failed && compare(r, local) == discrepancy.StatusMismatch {
			delete(revocations, undone{r.OrderNo, r.Amount})
			m.agrees[c], m.agrees[revocation] = true, true
			m.channel.close(revocation)
		}
	}
}
