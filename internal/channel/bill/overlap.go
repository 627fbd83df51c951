package bill

import (
	"cmp"
	"hash/maphash"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

var overlapSeed = maphash.MakeSeed()

// overlap finds a line that an earlier bill of the same file has too. A repeat
// within one bill comes from the channel itself, so we leave it for reconciliation to report.
//
// Lines are kept as 64-bit hashes, so a lone bill costs 8 bytes a line. Two bills
// of a million lines collide about once in 20 million runs, and are then refused.
type overlap struct {
	names   []reason.Reason // of the bills, the current one last
	current []uint64        // the lines of the current bill
	earlier map[uint64]int  // for each line of an earlier bill, the index of that bill in names
}

// lineIdentity is the part of a line that survives being saved by a spreadsheet, which may drop the seconds.
type lineIdentity struct {
	kind     Kind
	tradeNo  string
	refundNo string
	amount   money.Fen
	minute   int64
}

// begin starts the next bill.
func (o *overlap) begin(name reason.Reason) {
	if o.earlier == nil {
		o.earlier = map[uint64]int{}
	}
	for _, hash := range o.current {
		o.earlier[hash] = len(o.names) - 1
	}
	o.names = append(o.names, name)
	o.current = o.current[:0]
}

// add keeps a line of the current bill, and names the earlier bill that has it.
func (o *overlap) add(line Line) (earlier reason.Reason, repeated bool) {
	hash := maphash.Comparable(overlapSeed, lineIdentity{
		kind:     line.Kind,
		tradeNo:  cmp.Or(line.ChannelNo, line.OrderNo),
		refundNo: line.RefundNo,
		amount:   line.Amount,
		minute:   line.Time.Unix() / 60,
	})
	if i, found := o.earlier[hash]; found {
		return o.names[i], true
	}
	o.current = append(o.current, hash)
	return reason.Reason{}, false
}
