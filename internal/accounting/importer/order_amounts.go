package importer

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// parts returns who gets what of the order, before any refund.
func (o *orderRow) parts() split.Parts {
	return withPlatformRest(o.Total, o.SupplierAmount, o.HelperAmount)
}

// refunded returns who bore what of the refunds so far.
func (o *orderRow) refunded() split.Parts {
	return withPlatformRest(o.Refunded, o.SupplierRefunded, o.HelperRefunded)
}

// withPlatformRest gives the platform what the supplier and the helper leave of an amount.
func withPlatformRest(amount, supplier, helper money.Fen) split.Parts {
	return split.Parts{Supplier: supplier, Helper: helper, Platform: amount - supplier - helper}
}

// channelFee returns the fee that the row states, or else the fee at the merchant account's contract rate.
func (o *orderRow) channelFee() money.Fen {
	if o.Fee != nil {
		return *o.Fee
	}
	return o.merchant.RateBP.Of(o.Total, money.HalfUp)
}

func (o *orderRow) readParts(c *cells) {
	o.Total = c.positive("total", c.amount("total"))
	o.SupplierAmount = c.amount("supplier_amount")
	o.HelperAmount = c.amount("helper_amount")
	switch {
	case o.parts().Platform < 0:
		c.reject("total", "is less than the supplier and the helper get")
	case o.Helper == "" && o.HelperAmount > 0:
		c.reject("helper_amount", "has no helper to go to")
	}
}

// readRefund divides earlier refunds pro rata, unless the row says who bore them.
func (o *orderRow) readRefund(c *cells) {
	o.Refunded = c.amount("refunded")
	o.SupplierRefunded = c.amount("supplier_refunded")
	o.HelperRefunded = c.amount("helper_refunded")
	if o.Refunded >= o.Total {
		c.reject("refunded", "leaves nothing of the order: leave it out")
	}
	if c.Err() != nil { // the amounts of a bad row may not be fit to divide
		return
	}
	if !c.given("supplier_refunded") && !c.given("helper_refunded") {
		borne := split.DivideRefund(o.Refunded, o.parts())
		o.SupplierRefunded = borne.Supplier
		o.HelperRefunded = borne.Helper
	}
	if field, problem := checkRefundParts(o.parts(), o.refunded()); field != "" {
		c.reject(field, "%s", problem)
	}
}

// checkRefundParts checks that nobody bore more of the refunds than their part of the order, or less than nothing.
// It returns the field at fault and what is wrong with it, or two empty strings.
func checkRefundParts(parts, refunded split.Parts) (field, problem string) {
	switch {
	case refunded.Supplier > parts.Supplier:
		return "supplier_refunded", "is more than the supplier's part"
	case refunded.Helper > parts.Helper:
		return "helper_refunded", "is more than the helper's part"
	case refunded.Platform < 0:
		return "refunded", "is less than the supplier and the helper bore"
	case refunded.Platform > parts.Platform:
		return "refunded", "leaves the platform to bear more than its part"
	default:
		return "", ""
	}
}
