package split

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Discount (优惠) is money off, which one party pays for.
type Discount struct {
	Amount   money.Fen `json:"amount" minimum:"1" maximum:"10000000000000" example:"300"`
	FundedBy Role      `json:"funded_by" enum:"supplier,helper,platform"`
}

// DiscountField names the amount of one of an order's discounts in a refusal.
func (p Pricing) DiscountField(index int) string {
	if p.ShortForm {
		return "discount.amount"
	}
	return fmt.Sprintf("discounts[%d].amount", index)
}

// FundedBy adds up the discounts that one party pays for.
func FundedBy(funder Role, discounts []Discount) money.Fen {
	var amount money.Fen
	for _, d := range discounts {
		if d.FundedBy == funder {
			amount += d.Amount
		}
	}
	return amount
}

// applyDiscounts takes the discounts of some funders off the lines, in the order in which they were given.
func (p Pricing) applyDiscounts(lines []Line, funders ...Role) error {
	for i, d := range p.Discounts {
		if !slices.Contains(funders, d.FundedBy) {
			continue
		}
		if err := p.checkDiscount(d, p.DiscountField(i), partsOf(lines)); err != nil {
			return err
		}
		d.spread(lines)
	}
	return nil
}

// checkDiscount refuses a discount that its funder cannot pay for out of what is left of the goods.
func (p Pricing) checkDiscount(d Discount, field string, goods Parts) error {
	part := goods.Get(d.FundedBy)
	maySubsidise := d.FundedBy == Platform && p.MaxSubsidy > 0
	switch {
	case d.Amount <= part:
		return nil
	case !maySubsidise:
		return exceedsPart(field, d.FundedBy, d.Amount, part)
	case d.Amount > part+p.MaxSubsidy:
		why := overMaxSubsidy.With(reason.Yuan(d.Amount-part), reason.Yuan(p.MaxSubsidy))
		return fault.Within(field, fault.Refuse("exceeds_part", why).Short(d.Amount, part+p.MaxSubsidy))
	case d.Amount > goods.Sum():
		why := discountOverGoods.With(reason.Yuan(goods.Sum()))
		return fault.Within(field, fault.Refuse("exceeds_part", why).Short(d.Amount, goods.Sum()))
	default:
		return nil
	}
}

// spread takes the discount off the lines, in proportion to what its funder has on each.
// What passes the funder's part is spread by what the buyer still pays for each line.
func (d Discount) spread(lines []Line) {
	fundersPart := func(p Parts) money.Fen { return max(p.Get(d.FundedBy), 0) }
	taken := d.takeOff(lines, d.Amount, fundersPart)
	d.takeOff(lines, d.Amount-taken, Parts.Sum)
}

// takeOff takes an amount off the funder's parts of the lines, by weight. It takes no more than
// a line's weight off it, and returns how much it took.
func (d Discount) takeOff(lines []Line, amount money.Fen, weightOf func(Parts) money.Fen) money.Fen {
	var available money.Fen
	weights := make([]money.Fen, len(lines))
	for i, line := range lines {
		weights[i] = weightOf(line.Parts)
		available += weights[i]
	}
	amount = min(amount, available)
	if amount == 0 {
		return 0
	}
	for i, off := range money.Split(amount, weights...) {
		*lines[i].Parts.Of(d.FundedBy) -= off
	}
	return amount
}
