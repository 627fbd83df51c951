package billcheck

import (
	"iter"
	"sync"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Match compares a bill's lines with our records, in time linear in their number.
// Every record ends up matched, in a difference, or set aside for a stated reason.
// The result refers to both sides, which must not change afterwards.
func Match(channel, local *Side, scope Scope) *Result {
	m := &Result{
		scope:   scope,
		channel: newSideState(channel, scope),
		local:   newSideState(local, scope),
		agrees:  make([]bool, channel.Len()),
	}
	for _, rule := range scope.exactRules() {
		m.pair(rule)
	}
	m.pair(scope.misfiledRefund())
	// Copies are taken out now, so that a loose rule does not pair them with something else.
	var both sync.WaitGroup
	both.Go(func() { m.channel.findRepeats(scope, local) })
	m.local.findRepeats(scope, channel)
	both.Wait()
	for _, rule := range scope.looseRules() {
		m.pair(rule)
	}
	m.matchRevocations()
	m.count()
	return m
}

// pair applies a rule to the records still open. Where several could pair, those
// that agree go first, so that a failed attempt never takes a success's place.
func (m *Result) pair(r rule) {
	effective := rule{channel: withoutFailed(r.channel), local: withoutFailed(r.local)}
	sameAmount := rule{channel: withAmount(effective.channel), local: withAmount(effective.local)}
	rounds := []rule{sameAmount}
	if !r.sameAmount {
		rounds = append(rounds, effective, r)
	}
	var line, local Record
	for _, round := range rounds {
		for c, l := range m.candidates(round) {
			// Comparing now, with both in the processor's cache, saves fetching them again.
			m.channel.load(c, &line)
			m.local.load(l, &local)
			m.agrees[c] = compare(&line, &local) == ""
			m.channel.partner[c] = l
			m.local.partner[l] = c
			m.channel.close(c)
			m.local.close(l)
		}
	}
}

// withoutFailed leaves out failed records and unpaid payments, which moved no money.
func withoutFailed(keyOf keyFunc) keyFunc {
	return func(r *Record) (key, bool) {
		k, ok := keyOf(r)
		unpaid := r.Status == bill.Pending && r.Kind == bill.Payment
		return k, ok && r.Status != bill.Failed && !unpaid
	}
}

// withAmount makes the amount a part of the key.
func withAmount(keyOf keyFunc) keyFunc {
	return func(r *Record) (key, bool) {
		k, ok := keyOf(r)
		k.amount = r.Amount
		return k, ok
	}
}

// candidates yields pairs of open records that share a key, each record at most once.
// Where several share a key, it pairs them in the order of their files.
func (m *Result) candidates(r rule) iter.Seq2[int32, int32] {
	return func(yield func(channel, local int32) bool) {
		if m.channel.openCount == 0 {
			return
		}
		var lines *index // built only if the rule applies to a record of ours
		for l, record := range m.local.open() {
			k, ok := r.local(record)
			if !ok {
				continue
			}
			if lines == nil {
				lines = m.channel.indexOpen(r.channel)
			}
			c := lines.take(k)
			if c == noRecord {
				continue
			}
			if !yield(c, l) {
				return
			}
		}
	}
}

// matchRevocations lets one failed payment of ours stand for both lines of a
// revoked barcode payment: the payment, and the refund that undid it.
func (m *Result) matchRevocations() {
	type revokedPayment struct {
		order  string
		amount money.Fen
	}
	revocations := map[revokedPayment]int32{}
	for c, r := range m.channel.open() {
		if r.Revoked && r.Status == bill.Succeeded {
			revocations[revokedPayment{r.OrderNo, r.Amount}] = c
		}
	}
	if len(revocations) == 0 {
		return
	}
	for c, r := range m.channel.paired() {
		revocation, found := revocations[revokedPayment{r.OrderNo, r.Amount}]
		if !found || r.Kind != bill.Payment {
			continue
		}
		local := m.local.record(m.channel.partner[c])
		if local.Status == bill.Failed && compare(r, local) == discrepancy.StatusMismatch {
			delete(revocations, revokedPayment{r.OrderNo, r.Amount})
			m.agrees[c] = true
			m.agrees[revocation] = true
			m.channel.close(revocation)
		}
	}
}
