package split

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// OnCancellation returns the refund that the buyer is due when a SKU is cancelled, or the whole order if sku is "".
// Its amount is 0 if nothing is due now. refundOpen says that an earlier refund, which counts as made, may still fail.
//
// The buyer gets what is left of the SKU's line. They get all that is left of the order, freight included, if no
// other goods are left or if refunds by amount have left less than the line. That can be known only once no refund is open.
func (r Refundable) OnCancellation(sku string, refundOpen bool) (Refund, money.Fen) {
	left := r.Left.Sum()
	everything := Refund{Remainder: true}
	hasOtherLines := slices.ContainsFunc(r.Lines, func(line Line) bool { return line.SKU != sku })
	if sku == "" || !hasOtherLines {
		return everything, left
	}

	var cancelled Item
	var ofLine, ofOthers money.Fen
	for _, line := range r.Lines {
		item, amount := r.restOf(line)
		if line.SKU == sku {
			cancelled = item
			ofLine = amount
		} else {
			ofOthers += amount
		}
	}
	switch {
	case ofOthers > 0 && ofLine <= left:
		return Refund{Items: []Item{cancelled}}, ofLine
	case refundOpen:
		return Refund{}, 0
	default:
		return everything, left
	}
}

// restOf returns the items of a line that have not been refunded, and what the buyer paid for them.
func (r Refundable) restOf(line Line) (Item, money.Fen) {
	refunded := r.refundedQuantity(line.SKU)
	rest := Item{SKU: line.SKU, Quantity: line.Quantity - refunded}
	return rest, line.partsOfNext(rest.Quantity, refunded).Sum()
}
