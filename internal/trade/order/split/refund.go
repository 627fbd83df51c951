package split

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// Refundable is what is left of an order to refund.
type Refundable struct {
	OrderNumber string // for refusals
	Lines       []Line
	Left        Parts  // the order's parts, less those of its earlier refunds
	Refunded    []Item // the items of its earlier refunds
}

// After returns what is left after one more refund.
func (r Refundable) After(parts Parts, items []Item) Refundable {
	r.Left = r.Left.Minus(parts)
	r.Refunded = slices.Concat(r.Refunded, items)
	return r
}

// Refund asks for an amount, or else for what the buyer paid for some items.
type Refund struct {
	Amount  money.Fen
	Items   []Item
	BorneBy Role // if set, this party bears all of it
}

// OverRefundError says that a refund asks for more than is left of its order.
type OverRefundError struct{ Amount, Left money.Fen }

// Error implements error.
func (e *OverRefundError) Error() string {
	return fmt.Sprintf("a refund of %d is more than the %d that is left", e.Amount, e.Left)
}

// Divide says who bears how much of a refund. No party ever bears more than it has left.
// Its error is an [*OverRefundError] or a refusal.
func (r Refundable) Divide(refund Refund) (Parts, error) {
	ofItems, err := r.partsOfItems(refund.Items)
	if err != nil {
		return Parts{}, err
	}
	byItems := len(refund.Items) > 0
	amount := refund.Amount
	if byItems {
		amount = ofItems.Sum()
	}

	switch {
	case amount == 0:
		return Parts{}, fault.BadField("items", "cost the buyer nothing")
	case amount > r.Left.Sum():
		return Parts{}, &OverRefundError{Amount: amount, Left: r.Left.Sum()}
	case refund.BorneBy != "":
		return r.borneBy(refund.BorneBy, amount)
	case byItems && !r.Left.Minus(ofItems).anyNegative():
		return ofItems, nil
	default:
		// Items are divided like an amount if earlier refunds have used up what a party earned on them.
		return DivideRefund(amount, r.Left), nil
	}
}

func (r Refundable) borneBy(role Role, amount money.Fen) (Parts, error) {
	if amount > r.Left.Get(role) {
		return Parts{}, exceedsPart("borne_by", role, amount, r.Left.Get(role))
	}
	var parts Parts
	*parts.Of(role) = amount
	return parts, nil
}

// partsOfItems adds up what each party earned on some items.
func (r Refundable) partsOfItems(items []Item) (Parts, error) {
	if err := CheckItems(items); err != nil {
		return Parts{}, err
	}
	var parts Parts
	for i, item := range items {
		field := itemField(i)
		index := slices.IndexFunc(r.Lines, func(line Line) bool { return line.SKU == item.SKU })
		if index < 0 {
			return Parts{}, fault.Refuse("unknown_sku", "%s: the order has no SKU %q", field, item.SKU).On(field + ".sku")
		}
		line := r.Lines[index]
		refunded := r.refundedQuantity(item.SKU)
		left := line.Quantity - refunded
		if item.Quantity > left {
			return Parts{}, fault.Refuse("exceeds_original", "%s: only %d of SKU %q are left to refund", field, left, item.SKU).
				On(field + ".quantity").About(r.OrderNumber)
		}
		parts = parts.Plus(line.partsOfNext(item.Quantity, refunded))
	}
	return parts, nil
}

func (r Refundable) refundedQuantity(sku string) int64 {
	var quantity int64
	for _, item := range r.Refunded {
		if item.SKU == sku {
			quantity += item.Quantity
		}
	}
	return quantity
}

// partsOfNext is what the next few items of a line come to, when some have been refunded before.
// The buyer gets the line's amount pro rata, and all of a line comes to exactly its parts.
func (l Line) partsOfNext(quantity, refunded int64) Parts {
	proRata := func(total money.Fen) money.Fen {
		return money.ProRata(total, money.Fen(refunded), money.Fen(quantity), money.Fen(l.Quantity))
	}
	amount := proRata(l.Amount)
	var parts Parts
	for _, role := range earnerRoles {
		*parts.Of(role) = proRata(l.Parts.Get(role))
	}
	parts.Platform = amount - parts.Sum()
	if parts.Platform < 0 {
		// Rounding has left the platform a fen short, which happens only if it has next to nothing.
		return DivideRefund(amount, l.Parts)
	}
	return parts
}

// DivideRefund divides an amount among the parties in proportion to what each has left.
// So refunds that add up to the order take exactly each part.
func DivideRefund(amount money.Fen, left Parts) Parts {
	weights := make([]money.Fen, len(partyRoles))
	for i, role := range partyRoles {
		weights[i] = left.Get(role)
	}
	var parts Parts
	for i, part := range money.Split(amount, weights...) {
		*parts.Of(partyRoles[i]) = part
	}
	return parts
}

// SurvivesRefund reports whether an unpaid commission stays, given what refunds have left of it and of its order.
// The supplier's stays even at 0 while any of the order does, because paying it is what pays the platform.
func SurvivesRefund(role Role, net, orderLeft money.Fen) bool {
	if net > 0 {
		return true
	}
	return role == Supplier && orderLeft > 0
}
