package split

import "github.com/zhangfang-ledger/zhangfang/internal/base/money"

// Sale is an order's money before it is paid, with the limits of its commission rule.
type Sale struct {
	Parts      Parts
	Discounts  []Discount
	FromWallet money.Fen // what is held in the buyer's wallet; a channel collects the rest
	Minimum    money.Rate
	MaxSubsidy money.Fen
}

// LeavesEnough reports whether the platform keeps its minimum, after a channel's fee. The minimum is a rate
// of what the buyer pays, rounded down. A rule that allows a subsidy means the platform to spend its
// part on discounts, so the minimum then applies to the order as it would be without them.
func (s Sale) LeavesEnough(fee money.Fen) bool {
	parts := s.Parts
	if s.MaxSubsidy > 0 {
		parts.Platform += FundedBy(Platform, s.Discounts)
	}
	return parts.Platform-fee >= s.Minimum.Of(parts.Sum(), money.Down)
}

// TermsLeaveEnough reports whether the platform keeps its minimum and a channel's fee on one SKU, even if
// the helper has an inviter. The answer must hold for any quantity, so nothing is rounded in the platform's favour.
func TermsLeaveEnough(price, supplyPrice money.Fen, terms Terms, inviter, feeAndMinimum money.Rate) bool {
	// These amounts are in fen times basis points.
	const whole = money.Fen(money.Whole)
	byRate := price * money.Fen(terms.RateBP)
	toInviter := money.Fraction(terms.Markup*whole+byRate, int64(inviter), int64(whole), money.Up)
	kept := (price-supplyPrice)*whole - byRate - toInviter
	needed := (price + terms.Markup) * money.Fen(feeAndMinimum)
	return kept >= needed
}
