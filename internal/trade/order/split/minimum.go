package split

import "github.com/zhangfang-ledger/zhangfang/internal/base/money"

// LeavesEnough reports whether the platform keeps its minimum of an order, after a channel's fee.
// The minimum is a rate of what the buyer pays, rounded down.
func LeavesEnough(parts Parts, fee money.Fen, minimum money.Rate) bool {
	return parts.Platform-fee >= minimum.Of(parts.Sum(), money.Down)
}

// TermsLeaveEnough reports whether the platform keeps its minimum and a channel's fee on one SKU.
// The answer must hold for any quantity, so nothing is rounded.
func TermsLeaveEnough(price, supplyPrice money.Fen, terms Terms, feeAndMinimum money.Rate) bool {
	// Both amounts are in fen times basis points.
	kept := (price-supplyPrice)*money.Fen(money.Whole) - price*money.Fen(terms.RateBP)
	needed := (price + terms.Markup) * money.Fen(feeAndMinimum)
	return kept >= needed
}
