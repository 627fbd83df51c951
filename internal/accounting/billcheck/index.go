package billcheck

import (
	"hash/maphash"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// noRecord is the position of a record that does not exist.
const noRecord int32 = -1

// key is what two records must have in common. A rule leaves empty what it ignores.
type key struct {
	kind          bill.Kind
	order, refund string
	amount        money.Fen
}

// keyFunc returns a record's key, or false if the record takes no part.
type keyFunc func(*Record) (key, bool)

// index is a hash table that finds a side's records by key. It holds only positions and
// hashes, and computes a record's key again to compare it. That takes 12 bytes a record,
// where a map would take over 100.
type index struct {
	side    *Side
	keyOf   keyFunc
	seed    maphash.Seed
	heads   []int32 // the first record of each bucket
	links   []link  // by position
	scratch Record
}

// link is a record's place in the chain of its bucket.
type link struct {
	next int32
	hash uint32
}

// newIndex returns an empty index with room for about n records.
func newIndex(side *Side, n int, keyOf keyFunc) *index {
	return &index{
		side:  side,
		keyOf: keyOf,
		seed:  maphash.MakeSeed(),
		heads: slices.Repeat([]int32{noRecord}, n+1),
		links: make([]link, side.Len()),
	}
}

func (x *index) bucket(k key) (head *int32, hash uint32) {
	sum := maphash.Comparable(x.seed, k)
	// The upper half of the sum picks the bucket, and the lower half tells its records apart.
	i := uint32(sum>>32) % uint32(len(x.heads))
	return &x.heads[i], uint32(sum)
}

// add puts record i under k, in front of any others.
func (x *index) add(k key, i int32) {
	head, hash := x.bucket(k)
	x.links[i] = link{next: *head, hash: hash}
	*head = i
}

// find returns the slot that holds the position of the first record under k. If there is no such record, the slot holds noRecord.
func (x *index) find(k key) *int32 {
	at, hash := x.bucket(k)
	for ; *at != noRecord; at = &x.links[*at].next {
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

// take removes and returns the first record under k, or noRecord.
func (x *index) take(k key) int32 {
	at := x.find(k)
	i := *at
	if i != noRecord {
		*at = x.links[i].next
	}
	return i
}
