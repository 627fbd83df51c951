package split

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// CalculatorVersion is kept with every order. Raise it with any change to what Calculate answers.
const CalculatorVersion = 1

// maxTotal keeps an amount times a rate within an int64. It is ¥100,000,000,000.
const maxTotal money.Fen = 1e13

// Terms are what a helper earns: a markup on each item, or a rate of its price. With neither, nothing.
type Terms struct {
	Markup money.Fen  `json:"markup,omitempty" minimum:"0" maximum:"10000000000" doc:"Added to the price of each item." example:"200"`
	RateBP money.Rate `json:"rate_bp,omitempty" minimum:"0" maximum:"10000" doc:"Of the price, out of the platform's part."`
}

// Check refuses terms that give both.
func (t Terms) Check() error {
	if t.Markup != 0 && t.RateBP != 0 {
		return fault.BadField("markup", "cannot be combined with rate_bp")
	}
	return nil
}

// Line is one SKU of an order, with its prices as they were when the order was placed.
type Line struct {
	Item
	Price       money.Fen `json:"price" example:"5000"`
	SupplyPrice money.Fen `json:"supply_price" example:"4000"`
	Terms
	Amount money.Fen `json:"amount" doc:"What the buyer pays for it, after its share of any discount." example:"10400"`
	Parts  Parts     `json:"parts"`
}

// Discount is money off, which one party pays for.
type Discount struct {
	Amount   money.Fen `json:"amount" minimum:"1" maximum:"10000000000000" example:"300"`
	FundedBy Role      `json:"funded_by" enum:"supplier,helper,platform"`
}

// Calculate fills in each line's amount and parts, and returns the order's parts. It is pure.
//
// The buyer pays the price plus any markup. The supplier earns the supply price,
// and the freight. The helper earns the markup, or the rate of the price, rounded
// down once for the whole order. The platform keeps the rest. A discount comes
// out of its funder's part alone.
func Calculate(lines []Line, freight money.Fen, discount *Discount) (parts Parts, err error) {
	var gross, byRate money.Fen // byRate is in fen times basis points, and so still exact
	for i := range lines {
		l, field := &lines[i], fmt.Sprintf("items[%d]", i)
		quantity := money.Fen(l.Quantity)
		if gross += (l.Price + l.Markup) * quantity; gross > maxTotal {
			return parts, fault.BadField(field, "takes the order over %d", maxTotal)
		}
		before := byRate / money.Fen(money.Whole)
		byRate += l.Price * quantity * money.Fen(l.RateBP)

		l.Parts.Supplier = l.SupplyPrice * quantity
		l.Parts.Helper = l.Markup*quantity + byRate/money.Fen(money.Whole) - before
		l.Parts.Platform = (l.Price+l.Markup)*quantity - l.Parts.Supplier - l.Parts.Helper
		if l.Parts.Platform < 0 {
			return parts, fault.Refuse("platform_share_too_low", "%s: the supplier and the helper would get more than the buyer pays", field).On(field)
		}
	}
	if discount != nil {
		if err := discount.spread(lines); err != nil {
			return parts, err
		}
	}
	parts.Supplier = freight
	for i := range lines {
		lines[i].Amount, parts = lines[i].Parts.Sum(), parts.Plus(lines[i].Parts)
	}
	return parts, nil
}

// spread takes the discount off the lines, in proportion to what its funder has on each.
func (d Discount) spread(lines []Line) error {
	var funds money.Fen
	weights := make([]money.Fen, len(lines))
	for i := range lines {
		weights[i] = *lines[i].Parts.Of(d.FundedBy)
		funds += weights[i]
	}
	if d.Amount > funds {
		return ExceedsPart("discount.amount", d.FundedBy, d.Amount, funds)
	}
	for i, share := range money.Split(d.Amount, weights...) {
		*lines[i].Parts.Of(d.FundedBy) -= share
	}
	return nil
}

// ExceedsPart refuses to take more from a party than it has in the order.
func ExceedsPart(field string, role Role, amount, part money.Fen) error {
	return fault.Refuse("exceeds_part", "%s: the %s has only %d in this order", field, role, part).On(field).Short(amount, part)
}

// LeavesEnough reports whether the platform keeps its minimum of an order, after a channel's fee.
func LeavesEnough(parts Parts, fee money.Fen, minimum money.Rate) bool {
	return parts.Platform-fee >= minimum.Of(parts.Sum(), money.Down)
}

// TermsLeaveEnough is the same for any quantity of one SKU, so it rounds nothing.
func TermsLeaveEnough(price, supplyPrice money.Fen, t Terms, feeAndMinimum money.Rate) bool {
	kept := (price-supplyPrice)*money.Fen(money.Whole) - price*money.Fen(t.RateBP)
	return kept >= (price+t.Markup)*money.Fen(feeAndMinimum)
}

// DivideRefund divides a refund among the parties by what each has left, so that refunds of the whole take exactly all of it.
func DivideRefund(amount money.Fen, left Parts) Parts {
	shares := money.Split(amount, left.Helper, left.Platform, left.Supplier)
	return Parts{Helper: shares[0], Platform: shares[1], Supplier: shares[2]}
}

// ItemParts is what the next few of a line come to, when some have been refunded before.
// The buyer gets the line's amount pro rata, and all of a line comes to exactly its parts.
func ItemParts(l Line, before, quantity int64) Parts {
	of := func(total money.Fen) money.Fen {
		return money.ProRata(total, money.Fen(before), money.Fen(quantity), money.Fen(l.Quantity))
	}
	parts := Parts{Helper: of(l.Parts.Helper), Supplier: of(l.Parts.Supplier)}
	if parts.Platform = of(l.Amount) - parts.Sum(); parts.Platform < 0 { // by a fen, where the platform has next to nothing
		return DivideRefund(of(l.Amount), l.Parts)
	}
	return parts
}
