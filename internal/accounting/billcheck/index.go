package billcheck

import (
	"hash/maphash"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// none stands where the position of a record would.
const none int32 = -1

// key is what two records must have in common. A rule leaves empty what it ignores.
type key struct {
	kind          bill.Kind
	order, refund string
	amount        money.Fen
}

// keyFunc returns a record's key, or false if the record takes no part.
type keyFunc func(*Record) (key, bool)

// index finds a side's records by key. It holds positions and hashes alone, and
// works keys out again to compare them: 12 bytes a record, where a map would
// take over 100.
type index struct {
	side    *Side
	keyOf   keyFunc
	seed    maphash.Seed
	heads   []int32
	links   []link // by position
	scratch Record
}

type link struct {
	next int32
	hash uint32
}

// newIndex returns an empty index with room for about n records.
func newIndex(side *Side, n int, keyOf keyFunc) *index {
	return &index{
		side: side, keyOf: keyOf, seed: maphash.MakeSeed(),
		heads: slices.Repeat([]int32{none}, n+1), links: make([]link, side.Len()),
	}
}

func (x *index) bucket(k key) (head *int32, hash uint32) {
	sum := maphash.Comparable(x.seed, k)
	return &x.heads[uint32(sum>>32)%uint32(len(x.heads))], uint32(sum)
}

// add files record i under k, in front of any others.
func (x *index) add(k key, i int32) {
	head, hash := x.bucket(k)
	x.links[i], *head = link{*head, hash}, i
}

// find returns what points at the foremost record under k, or at none.
func (x *index) find(k key) *int32 {
	at, hash := x.bucket(k)
	for ; *at != none; at = &x.links[*at].next {
		if x.links[*at].hash != hash {
			continue
		}
		x.side.load(*at, &x.scratch)
		if found, _ := x.keyOf(&x.scratch); found == k {
			break
		}
	}
	return at
}

// take removes and returns the foremost record under k, or none.
func (x *index) take(k key) int32 {
	at := x.find(k)
	i := *at
	if i != none {
		*at = x.links[i].next
	}
	return i
}
