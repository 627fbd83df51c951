package importer

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// parts returns who gets what of the order, before any refund.
func (o *orderRow) parts() split.Parts {
	return withPlatformRest(o.Total, split.Parts{Supplier: o.SupplierAmount, Helper: o.HelperAmount, Inviter: o.InviterAmount})
}

// refunded returns who bore what of the refunds so far.
func (o *orderRow) refunded() split.Parts {
	return withPlatformRest(o.Refunded, split.Parts{Supplier: o.SupplierRefunded, Helper: o.HelperRefunded, Inviter: o.InviterRefunded})
}

// withPlatformRest gives the platform what the leaders leave of an amount, which may be less than nothing.
func withPlatformRest(amount money.Fen, leaders split.Parts) split.Parts {
	leaders.Platform = amount - leaders.Sum()
	return leaders
}

// asBooked returns parts as an order has them. A supplier who is also the inviter has both amounts in one part.
func (o *orderRow) asBooked(parts split.Parts) split.Parts {
	if o.Inviter == o.Supplier {
		parts.Supplier += parts.Inviter
		parts.Inviter = 0
	}
	return parts
}

// discounts returns one discount for each party that funded any.
func (o *orderRow) discounts() (all []split.Discount) {
	for _, d := range []split.Discount{
		{Amount: o.SupplierDiscount, FundedBy: split.Supplier},
		{Amount: o.HelperDiscount, FundedBy: split.Helper},
		{Amount: o.PlatformDiscount, FundedBy: split.Platform},
	} {
		if d.Amount > 0 {
			all = append(all, d)
		}
	}
	return all
}

// atChannel is how much of the total a channel collected, if one paid the order.
func (o *orderRow) atChannel() money.Fen { return o.Total - o.AccountAmount }

// channelFee returns the fee that the row states, or else the fee at the merchant account's contract rate.
func (o *orderRow) channelFee() money.Fen {
	if o.Fee != nil {
		return *o.Fee
	}
	return o.merchant.RateBP.Of(o.atChannel()-o.Coupon, money.HalfUp)
}

func (o *orderRow) readParts(c *cells) {
	o.Total = c.positive("total", c.amount("total"))
	o.SupplierAmount = c.amount("supplier_amount")
	o.HelperAmount = c.amount("helper_amount")
	o.InviterAmount = c.amount("inviter_amount")
	o.Freight = c.amount("freight")
	o.SupplierDiscount = c.amount("supplier_discount")
	o.HelperDiscount = c.amount("helper_discount")
	o.PlatformDiscount = c.amount("platform_discount")
	field, problem := o.checkParts()
	if field != "" {
		c.reject(field, problem)
	}
}

// checkParts returns the field at fault and what is wrong with it, or no field.
func (o *orderRow) checkParts() (field string, problem reason.Reason) {
	lacking := -o.parts().Platform
	switch {
	case lacking > 0 && o.PlatformDiscount == 0:
		return "total", totalTooSmall.With()
	case lacking > o.PlatformDiscount:
		return "platform_discount", discountTooSmall.With(reason.Yuan(lacking))
	case o.Helper == "" && o.HelperAmount > 0:
		return "helper_amount", noHelperToGet.With()
	case o.Helper == "" && o.HelperDiscount > 0:
		return "helper_discount", noHelperToFund.With()
	case o.Inviter == "" && o.InviterAmount > 0:
		return "inviter_amount", noInviterToGet.With()
	case o.Freight > min(o.SupplierAmount, o.Total):
		return "freight", freightNotIncluded.With()
	default:
		return "", reason.Reason{}
	}
}

// readRefund divides earlier refunds pro rata, unless the row says who bore them. The supplier bore any of freight.
func (o *orderRow) readRefund(c *cells) {
	o.Refunded = c.amount("refunded")
	o.SupplierRefunded = c.amount("supplier_refunded")
	o.HelperRefunded = c.amount("helper_refunded")
	o.InviterRefunded = c.amount("inviter_refunded")
	o.FreightRefunded = c.amount("freight_refunded")
	if o.Refunded >= o.Total {
		c.reject("refunded", refundedInFull.With())
	}
	if o.FreightRefunded > min(o.Freight, o.Refunded) {
		c.reject("freight_refunded", freightRefundNotIncluded.With())
	}
	if c.Err() != nil { // the amounts of a bad row may not be fit to divide
		return
	}
	if !c.given("supplier_refunded") && !c.given("helper_refunded") && !c.given("inviter_refunded") {
		freight := split.Parts{Supplier: o.FreightRefunded}
		borne := split.DivideRefund(o.Refunded-o.FreightRefunded, o.parts().Minus(freight)).Plus(freight)
		o.SupplierRefunded = borne.Supplier
		o.HelperRefunded = borne.Helper
		o.InviterRefunded = borne.Inviter
	}
	field, problem := checkRefundParts(o.parts(), o.refunded())
	if field != "" {
		c.reject(field, problem)
	}
}

// checkRefundParts checks that nobody bore more of the refunds than their part of the order, or less than nothing.
// A platform whose part is negative may have got that much back.
// It returns the field at fault and what is wrong with it, or no field.
func checkRefundParts(parts, refunded split.Parts) (field string, problem reason.Reason) {
	switch {
	case refunded.Supplier > parts.Supplier:
		return "supplier_refunded", overSuppliersPart.With()
	case refunded.Helper > parts.Helper:
		return "helper_refunded", overHelpersPart.With()
	case refunded.Inviter > parts.Inviter:
		return "inviter_refunded", overInvitersPart.With()
	case refunded.Platform < min(parts.Platform, 0):
		return "refunded", underLeadersRefunds.With()
	case refunded.Platform > max(parts.Platform, 0):
		return "refunded", overPlatformsPart.With()
	default:
		return "", reason.Reason{}
	}
}

// readWalletPart reads how much of the total a wallet paid beside a channel, and how much of the refunds it got.
func (o *orderRow) readWalletPart(c *cells) {
	o.AccountAmount = c.amount("account_amount")
	o.AccountRefunded = c.amount("account_refunded")
	if o.AccountAmount == o.Total {
		return // no channel had a part, and readFunding checks that the row says so
	}
	// The channel refuses a refund of more than it has left, so how the earlier ones were divided is never guessed.
	if o.AccountAmount > 0 && o.Refunded > 0 {
		c.require("account_refunded")
	}
	switch {
	case o.AccountRefunded > min(o.AccountAmount, o.Refunded):
		c.reject("account_refunded", walletRefundNotIncluded.With())
	case o.AccountAmount > o.Total:
		c.reject("account_amount", walletOverTotal.With())
	case o.Refunded-o.AccountRefunded > o.atChannel():
		c.reject("account_refunded", channelOverRefunded.With())
	}
}
