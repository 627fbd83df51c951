package billcheck

import (
	"iter"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// sideState is a side and what has been found out about each of its records.
type sideState struct {
	*Side
	partner   []int32 // the record on the other side that it is paired with
	repeats   []int32 // the record on this side that it is a copy of
	closed    []bool  // it has a partner, or needs none
	openCount int     // how many are not closed
}

func newSideState(side *Side, scope Scope) *sideState {
	n := side.Len()
	s := &sideState{
		Side:      side,
		partner:   slices.Repeat([]int32{noRecord}, n),
		repeats:   slices.Repeat([]int32{noRecord}, n),
		closed:    make([]bool, n),
		openCount: n,
	}
	for i, r := range s.open() {
		if scope.ofOtherChannel(r) || !scope.lists(r) {
			s.close(i)
		}
	}
	return s
}

func (s *sideState) close(i int32) {
	if !s.closed[i] {
		s.closed[i] = true
		s.openCount--
	}
}

// firstCopy returns the record that record i repeats. It returns noRecord if there is no such record, or if i is noRecord.
func (s *sideState) firstCopy(i int32) int32 {
	if i == noRecord {
		return noRecord
	}
	return s.repeats[i]
}

// each yields the records at the positions that pick accepts. It reuses one Record for all of them.
func (s *sideState) each(pick func(i int32) bool) iter.Seq2[int32, *Record] {
	return func(yield func(int32, *Record) bool) {
		var r Record
		for i := range int32(s.Len()) {
			if !pick(i) {
				continue
			}
			s.load(i, &r)
			if !yield(i, &r) {
				return
			}
		}
	}
}

func (s *sideState) open() iter.Seq2[int32, *Record] {
	return s.each(func(i int32) bool { return !s.closed[i] })
}

func (s *sideState) paired() iter.Seq2[int32, *Record] {
	return s.each(func(i int32) bool { return s.partner[i] != noRecord })
}

func (s *sideState) unpaired() iter.Seq2[int32, *Record] {
	return s.each(func(i int32) bool { return s.partner[i] == noRecord })
}

// indexOpen indexes the open records. It adds them last to first, so that take returns them first to last.
func (s *sideState) indexOpen(keyOf keyFunc) *index {
	x := newIndex(s.Side, s.openCount, keyOf)
	var r Record
	for i := int32(s.Len()) - 1; i >= 0; i-- {
		if s.closed[i] {
			continue
		}
		s.load(i, &r)
		if k, ok := keyOf(&r); ok {
			x.add(k, i)
		}
	}
	return x
}

// findRepeats marks second copies. A paired record counts as the first copy, wherever it stands
// in the file. Copies that all lie on other days are left to the bills of those days.
func (s *sideState) findRepeats(scope Scope, other *Side) {
	identity := withoutFailed(scope.identity)
	firsts := newIndex(s.Side, s.Len(), identity)
	visit := func(i int32, r *Record, mayBeFirst bool) {
		k, ok := identity(r)
		if !ok {
			return
		}
		s.repeats[i] = *firsts.find(k)
		if s.repeats[i] != noRecord {
			s.close(i)
		} else if mayBeFirst {
			firsts.add(k, i)
		}
	}
	for i, r := range s.paired() {
		// A refund filed as a payment is no copy of the order's real payment.
		hasRefundNo := r.RefundNo != ""
		misfiled := hasRefundNo && r.Kind != bill.Refund && other.record(s.partner[i]).Kind != r.Kind
		if !misfiled {
			visit(i, r, true)
		}
	}
	for i, r := range s.open() {
		if scope.inPeriod(r) {
			visit(i, r, true)
		}
	}
	for i, r := range s.open() {
		if !scope.inPeriod(r) {
			visit(i, r, false)
		}
	}
}
