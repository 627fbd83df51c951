package split

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// CalculatorVersion is kept with every order. Raise it if Calculate comes to divide any order differently.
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
		return fault.Exclusive("markup", "rate_bp")
	}
	return nil
}

// Item is a quantity of one SKU.
type Item struct {
	SKU      string `json:"sku" minLength:"1" maxLength:"64" example:"orange-5kg"`
	Quantity int64  `json:"quantity" minimum:"1" maximum:"100000" example:"2"`
}

// CheckItems refuses a list that names a SKU twice.
func CheckItems(items []Item) error {
	for i, item := range items {
		if slices.ContainsFunc(items[:i], func(other Item) bool { return other.SKU == item.SKU }) {
			return fault.BadField(itemField(i)+".sku", repeatedItem.With())
		}
	}
	return nil
}

// itemField names one of a request's items in a refusal.
func itemField(index int) string { return fmt.Sprintf("items[%d]", index) }

// Line (订单行) is one SKU of an order, with its prices as they were when the order was placed.
type Line struct {
	Item
	Price       money.Fen `json:"price" example:"5000"`
	SupplyPrice money.Fen `json:"supply_price" example:"4000"`
	Terms
	Amount money.Fen `json:"amount" doc:"What the buyer pays for it, after its share of any discount." example:"10400"`
	Parts  Parts     `json:"parts"`
}

// Pricing is what decides an order's parts, besides its lines.
type Pricing struct {
	Freight    money.Fen
	Discounts  []Discount
	MaxSubsidy money.Fen  // by how much the platform's discounts may pass its part
	InviterBP  money.Rate // of the helper's commission; 0 if the helper has no inviter
	// SupplierInvited is set if the supplier is the helper's inviter. The inviter's money is then in the supplier's part.
	SupplierInvited bool
	// ShortForm is set if the request gave its one discount outside the list. A refusal then names that field.
	ShortForm bool
}

// Calculate fills in each line's amount and parts, and returns the order's parts.
//
// The buyer pays the price plus any markup. The supplier earns the supply price, and the freight.
// The helper earns the markup, or the rate of the price. The inviter earns a rate of what the
// helper's discounts leave of that. Each rate is rounded down once for the whole order.
// The platform keeps the rest. A discount comes out of its funder's part alone.
func Calculate(lines []Line, pricing Pricing) (Parts, error) {
	if err := divideLines(lines); err != nil {
		return Parts{}, err
	}
	if err := pricing.applyDiscounts(lines, Supplier, Helper); err != nil {
		return Parts{}, err
	}
	if err := pricing.payInviter(lines); err != nil {
		return Parts{}, err
	}
	if err := pricing.applyDiscounts(lines, Platform); err != nil {
		return Parts{}, err
	}
	for i := range lines {
		lines[i].Amount = lines[i].Parts.Sum()
	}
	return partsOf(lines).Plus(Parts{Supplier: pricing.Freight}), nil
}

func partsOf(lines []Line) Parts {
	var parts Parts
	for _, line := range lines {
		parts = parts.Plus(line.Parts)
	}
	return parts
}

// payInviter moves the inviter's commission out of the platform's part of each line.
func (p Pricing) payInviter(lines []Line) error {
	earner := Inviter
	if p.SupplierInvited {
		earner = Supplier
	}
	var helpersSoFar money.Fen
	for i := range lines {
		parts := &lines[i].Parts
		earnedBefore := p.InviterBP.Of(helpersSoFar, money.Down)
		helpersSoFar += parts.Helper
		earned := p.InviterBP.Of(helpersSoFar, money.Down) - earnedBefore
		*parts.Of(earner) += earned
		parts.Platform -= earned
	}
	if partsOf(lines).Platform < 0 {
		return fault.Within("helper", fault.Refuse("platform_share_too_low", inviterTooCostly.With()))
	}
	return nil
}

// divideLines fills in each line's parts, before any discount.
func divideLines(lines []Line) error {
	const whole = money.Fen(money.Whole)
	var total money.Fen
	// byRate is what the helper has earned by rate so far. It is in fen times basis points, and so still exact.
	var byRate money.Fen
	for i := range lines {
		line := &lines[i]
		quantity := money.Fen(line.Quantity)
		gross := (line.Price + line.Markup) * quantity
		total += gross
		if total > maxTotal {
			return fault.BadField(itemField(i), totalTooLarge.With(reason.Yuan(maxTotal)))
		}

		earnedBefore := byRate / whole
		byRate += line.Price * quantity * money.Fen(line.RateBP)

		parts := Parts{
			Supplier: line.SupplyPrice * quantity,
			Helper:   line.Markup*quantity + byRate/whole - earnedBefore,
		}
		parts.Platform = gross - parts.Sum()
		if parts.Platform < 0 {
			field := itemField(i)
			return fault.Within(field, fault.Refuse("platform_share_too_low", partsExceedPrice.With()))
		}
		line.Parts = parts
	}
	return nil
}
