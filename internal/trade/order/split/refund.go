package split

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Refundable is what is left of an order to refund.
type Refundable struct {
	OrderNumber string // for refusals
	Lines       []Line
	Left        Parts     // the order's parts, less those of its earlier refunds
	Freight     money.Fen // less what earlier refunds gave back as freight
	WalletPart  money.Fen // what is left of the part that a wallet paid beside another payment
	Refunded    []Item    // the items of its earlier refunds
}

// Refund asks for an amount, for what the buyer paid for some items and freight, or for all that is left.
type Refund struct {
	Amount    money.Fen
	Items     []Item
	Freight   money.Fen
	Remainder bool
	BorneBy   Role // if set, this party bears all of it
}

// Check refuses a refund that does not ask in exactly one of those ways.
func (r Refund) Check() error {
	ways := 0
	for _, used := range []bool{r.Amount != 0, len(r.Items) > 0 || r.Freight != 0, r.Remainder} {
		if used {
			ways++
		}
	}
	if ways != 1 {
		return fault.BadField("amount", refundInOneWay.With())
	}
	return nil
}

// Division says who bears a refund, and where it goes.
type Division struct {
	Parts    Parts     // a negative part is money that the party gets back, such as the platform's subsidy
	ToWallet money.Fen // how much of it goes to the wallet that paid a part
}

// After returns what is left after one more refund.
func (r Refundable) After(refund Refund, division Division) Refundable {
	r.Left = r.Left.Minus(division.Parts)
	r.Freight -= refund.Freight
	r.WalletPart -= division.ToWallet
	r.Refunded = slices.Concat(r.Refunded, refund.Items)
	return r
}

// OverRefundError says that a refund asks for more than is left of its order.
type OverRefundError struct{ Amount, Left money.Fen }

// Error implements error.
func (e *OverRefundError) Error() string {
	return fmt.Sprintf("a refund of %d is more than the %d that is left", e.Amount, e.Left)
}

// Divide says who bears how much of a refund. Items and freight take from each party what they earned it,
// even if earlier refunds have left it less. Its error is an [*OverRefundError] or a refusal.
func (r Refundable) Divide(refund Refund) (Division, error) {
	parts, err := r.usualParts(refund)
	if err != nil {
		return Division{}, err
	}
	amount := parts.Sum()
	if refund.BorneBy != "" {
		parts, err = r.borneBy(refund.BorneBy, amount)
		if err != nil {
			return Division{}, err
		}
	}
	return Division{Parts: parts, ToWallet: r.toWallet(amount)}, nil
}

// usualParts is how a refund is borne if no party is named.
func (r Refundable) usualParts(refund Refund) (Parts, error) {
	left := r.Left.Sum()
	switch {
	case refund.Remainder && left == 0:
		return Parts{}, fault.Refuse("exceeds_original", nothingToRefund.With(reason.Record(r.OrderNumber))).On("remainder").About(r.OrderNumber)
	case refund.Remainder:
		return r.Left, nil
	case refund.Amount > left:
		return Parts{}, &OverRefundError{Amount: refund.Amount, Left: left}
	case refund.Amount > 0:
		return DivideRefund(refund.Amount, r.Left), nil
	default:
		return r.partsOfGoods(refund.Items, refund.Freight)
	}
}

// partsOfGoods adds up what each party earned on some items and freight.
func (r Refundable) partsOfGoods(items []Item, freight money.Fen) (Parts, error) {
	parts, err := r.partsOfItems(items)
	if err != nil {
		return Parts{}, err
	}
	parts.Supplier += freight
	switch {
	case freight > r.Freight:
		refusal := fault.Refuse("exceeds_original", freightExceeded.With(reason.Yuan(r.Freight)))
		return Parts{}, fault.Within("freight", refusal.About(r.OrderNumber).Short(freight, r.Freight))
	case parts.Sum() == 0:
		return Parts{}, fault.BadField("items", itemsWereFree.With())
	case parts.Sum() > r.Left.Sum():
		return Parts{}, &OverRefundError{Amount: parts.Sum(), Left: r.Left.Sum()}
	default:
		return parts, nil
	}
}

// toWallet is the wallet's part of a refund, pro rata. It is rounded up, so that a channel never pays out a fen of bonus.
func (r Refundable) toWallet(amount money.Fen) money.Fen {
	return money.Fraction(amount, int64(r.WalletPart), int64(r.Left.Sum()), money.Up)
}

func (r Refundable) borneBy(role Role, amount money.Fen) (Parts, error) {
	if amount > r.Left.Get(role) {
		return Parts{}, exceedsPart("borne_by", role, amount, max(r.Left.Get(role), 0))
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
			return Parts{}, fault.Within(field, fault.Refuse("unknown_sku", notInOrder.With(reason.Quoted(item.SKU))).On("sku"))
		}
		line := r.Lines[index]
		refunded := r.refundedQuantity(item.SKU)
		left := line.Quantity - refunded
		if item.Quantity > left {
			why := quantityExceeded.With(reason.Count(left), reason.Quoted(item.SKU))
			return Parts{}, fault.Within(field, fault.Refuse("exceeds_original", why).On("quantity").About(r.OrderNumber))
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
	return parts
}

// DivideRefund divides an amount among the parties in proportion to what each has left.
// So refunds that add up to the order take exactly each part. A party that has put money in gets its proportion back.
func DivideRefund(amount money.Fen, left Parts) Parts {
	var parts Parts
	weights := make([]money.Fen, len(partyRoles))
	for i, role := range partyRoles {
		has := left.Get(role)
		weights[i] = max(has, 0)
		if has < 0 {
			*parts.Of(role) = -money.Fraction(-has, int64(amount), int64(left.Sum()), money.Down)
		}
	}
	for i, part := range money.Split(amount-parts.Sum(), weights...) {
		*parts.Of(partyRoles[i]) += part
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
