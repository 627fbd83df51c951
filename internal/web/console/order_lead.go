package console

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// orderShare is how one party's money comes out of an order.
type orderShare struct {
	role     split.Role
	leader   string
	part     money.Fen // after its discounts
	discount money.Fen
	refunded money.Fen
	costs    money.Fen // the channel's fee and coupon, less what refunds gave back of them
}

func (s orderShare) net() money.Fen { return s.part - s.refunded - s.costs }

// sharesOf lists the parties to an order. A refund counts once it has succeeded.
func sharesOf(o order.Order, payout order.Payout, refunds []order.OrderRefund) (shares []orderShare) {
	var refunded split.Parts
	for _, r := range refunds {
		if r.Status == order.Succeeded {
			refunded = refunded.Plus(r.Parts)
		}
	}
	for _, s := range []orderShare{
		{role: split.Supplier, leader: o.Leader},
		{role: split.Helper, leader: o.Helper},
		{role: split.Inviter, leader: o.Inviter},
		{role: split.Platform, costs: o.Funding.Fee - payout.FeeReturned},
	} {
		if s.leader == "" && s.role != split.Platform {
			continue
		}
		s.part = o.Parts.Get(s.role)
		s.discount = split.FundedBy(s.role, o.Discounts)
		s.refunded = refunded.Get(s.role)
		if s.role == o.Funding.CouponBearer {
			s.costs += o.Funding.Coupon - payout.CouponReturned
		}
		shares = append(shares, s)
	}
	return shares
}

// orderLead says what the buyer pays, and who gets it.
func orderLead(v *visit, o order.Order) ([]section, error) {
	payout, err := v.Orders.FindPayout(v.ctx, v.application, o.Number)
	if err != nil {
		return nil, fmt.Errorf("load the payout of order %s: %w", o.Number, err)
	}
	refunds, err := v.Orders.ListRefunds(v.ctx, v.DB, o.Key)
	if err != nil {
		return nil, fmt.Errorf("load the refunds of order %s: %w", o.Number, err)
	}
	lead := section{answer: orderAnswer(o), figures: priceFigures(o)}
	if o.Status == order.Cancelled || o.Status == order.Expired {
		return []section{lead}, nil
	}
	lead.table = shareTable(sharesOf(o, payout, refunds))
	if open := refundsUnderWay(refunds); open != 0 {
		lead.tone = warningTone
		lead.note = words{"%s is being refunded, and is not yet taken off below.", "另有 %s 正在退款，尚未从下表中扣除。"}.format(open.Display())
	}
	if o.Dispute != "" {
		lead.tone = badTone
		lead.note = lead.note.join(" ", words{"Nobody is paid until its dispute is ended.", "订单争议中，解除前不出款。"})
	}
	return []section{lead}, nil
}

func refundsUnderWay(refunds []order.OrderRefund) (amount money.Fen) {
	for _, r := range refunds {
		if r.Status != order.Succeeded && r.Status != order.Failed {
			amount += r.Amount
		}
	}
	return amount
}

func orderAnswer(o order.Order) words {
	total := o.Total.Display()
	switch {
	case o.Status == order.Unpaid:
		return words{"Once the buyer has paid %s, it is divided as below.", "买家应付 %s，付款后按下表分配。"}.format(total)
	case o.Status == order.Cancelled || o.Status == order.Expired:
		return words{"It was never paid, so nobody gets anything.", "订单未付款即已结束，各方均无收入。"}
	case o.Status == order.Refunded:
		return words{"The buyer paid %s, and all of it was refunded.", "买家实付 %s，已全额退款。"}.format(total)
	case o.Refunded != 0:
		return words{"The buyer paid %s, and %s was refunded. The rest is divided as below.", "买家实付 %s，已退款 %s，其余按下表分配。"}.
			format(total, o.Refunded.Display())
	default:
		return words{"The buyer paid %s, which is divided as below.", "买家实付 %s，按下表分配。"}.format(total)
	}
}

func discountOf(o order.Order) (amount money.Fen) {
	for _, d := range o.Discounts {
		amount += d.Amount
	}
	return amount
}

// priceFigures leads from the price of the goods to the order's total.
func priceFigures(o order.Order) []fact {
	discount := discountOf(o)
	figures := []fact{factOf("Goods", "商品金额", yuan(o.Total-o.Freight+discount))}
	if o.Freight != 0 {
		figures = append(figures, factOf("Freight", "运费", yuan(o.Freight)))
	}
	if discount != 0 {
		figures = append(figures, factOf("Discount", "优惠", yuan(-discount)))
	}
	return append(figures, factOf("Total", "订单金额", yuan(o.Total)))
}

// shareTable puts what each party gets first, since a phone shows only the first columns. It leaves out deductions that nobody has.
func shareTable(shares []orderShare) table {
	var total orderShare
	for _, s := range shares {
		total.part += s.part
		total.discount += s.discount
		total.refunded += s.refunded
		total.costs += s.costs
	}
	columns := []column[orderShare]{
		col("Party", "分配对象", func(s orderShare) cell { return term(s.role) }),
		col("Gets", "应得", func(s orderShare) cell { return yuan(s.net()) }),
		col("Leader", "团长", func(s orderShare) cell { return nameOrNumber(s.leader) }),
	}
	var deductions []column[orderShare]
	deduct := func(en, zh string, read func(orderShare) money.Fen) {
		for _, s := range shares {
			if read(s) != 0 {
				deductions = append(deductions, col(en, zh, func(s orderShare) cell { return yuanOrBlank(-read(s)) }))
				return
			}
		}
	}
	deduct("Discounts", "承担优惠", func(s orderShare) money.Fen { return s.discount })
	deduct("Refunds", "承担退款", func(s orderShare) money.Fen { return s.refunded })
	deduct("Channel's fee and coupon", "渠道手续费及渠道优惠", func(s orderShare) money.Fen { return s.costs })
	if deductions != nil {
		columns = append(columns, col("Before deductions", "扣除前分成", func(s orderShare) cell { return yuan(s.part + s.discount) }))
		columns = append(columns, deductions...)
	}
	t := tableOf(shares, columns...)
	t.totals = tableOf([]orderShare{total}, columns...).rows[0].cells
	t.totals[0] = translated("Total", "合计")
	return t
}
