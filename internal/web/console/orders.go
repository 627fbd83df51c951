package console

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

func orders() register[order.Order, order.Filter] {
	return register[order.Order, order.Filter]{
		tab:         tab{path: "orders", title: words{"Orders", "订单"}},
		noun:        words{"Order", "订单"},
		hasTimeline: true,
		empty:       words{"Orders appear here once buyers join a campaign.", "买家参团下单后，订单会显示在这里。"},
		list: func(v *visit, f order.Filter, p db.Paging) (db.Page[order.Order], error) {
			return v.Orders.ListOrders(v.ctx, v.application, f, p)
		},
		key:  func(o order.Order) string { return o.Number },
		find: func(v *visit, n string) (order.Order, error) { return v.Orders.ReadOrder(v.ctx, v.application, n) },
		columns: []column[order.Order]{
			col("Number", "订单号", func(o order.Order) cell { return number(o.Number) }),
			col("Status", "状态", func(o order.Order) cell {
				return cellIf(o.Dispute != "", badge(badBadge, "In dispute", "争议中"), status(o.Status))
			}),
			col("Total", "订单金额", func(o order.Order) cell { return yuan(o.Total) }).shownInLead(),
			detailCol("Discount", "优惠", func(o order.Order) cell { return yuanOrBlank(discountOf(o)) }).shownInLead(),
			col("Refunded", "已退款", func(o order.Order) cell { return yuanOrBlank(o.Refunded) }),
			col("Campaign", "团购", func(o order.Order) cell { return nameOrNumber(o.Campaign) }),
			col("Supplier", "供货团长", func(o order.Order) cell { return nameOrNumber(o.Leader) }),
			col("Helper", "帮卖团长", func(o order.Order) cell { return nameOrNumber(o.Helper) }),
			detailCol("Inviter", "邀请人", func(o order.Order) cell { return nameOrNumber(o.Inviter) }),
			detailCol("Buyer", "买家", func(o order.Order) cell { return text(o.Buyer) }),
			detailCol("Reference", "业务单号", func(o order.Order) cell { return text(o.Reference) }),
			detailCol("Wallet's part", "余额抵扣", func(o order.Order) cell { return yuanOrBlank(o.AccountAmount) }),
			detailCol("From the wallet of", "抵扣钱包", func(o order.Order) cell { return nameOrNumber(o.Account) }),
			detailCol("Due", "待支付", func(o order.Order) cell { return yuanOrBlank(o.Due) }),
			detailCol("Paid by", "支付单或钱包", func(o order.Order) cell {
				return cellIf(o.Funding.Payment != "", numberIn("payments", o.Funding.Payment), nameOrNumber(o.Funding.Account))
			}),
			detailCol("Channel", "渠道", func(o order.Order) cell { return term(o.Funding.Channel) }),
			detailCol("Channel's fee", "渠道手续费", func(o order.Order) cell { return yuanOrBlank(o.Funding.Fee) }),
			detailCol("Fee paid from", "手续费扣收账户", func(o order.Order) cell { return term(o.Funding.FeeSource) }),
			detailCol("Channel's coupon", "渠道优惠（商家出资）", func(o order.Order) cell { return yuanOrBlank(o.Funding.Coupon) }),
			detailCol("Coupon borne by", "渠道优惠承担方", func(o order.Order) cell { return term(o.Funding.CouponBearer) }),
			detailCol("Subsidy declared", "申报补差", func(o order.Order) cell { return yuanOrBlank(o.Funding.Subsidy) }),
			detailCol("Freight", "运费", func(o order.Order) cell { return yuanOrBlank(o.Freight) }).shownInLead(),
			detailCol("Supplier's part", "供货团长分成", func(o order.Order) cell { return yuan(o.Parts.Supplier) }).shownInLead(),
			detailCol("Helper's part", "帮卖团长分成", func(o order.Order) cell { return yuanOrBlank(o.Parts.Helper) }).shownInLead(),
			detailCol("Inviter's part", "邀请人分成", func(o order.Order) cell { return yuanOrBlank(o.Parts.Inviter) }).shownInLead(),
			detailCol("Platform's part", "平台分成", func(o order.Order) cell { return yuan(o.Parts.Platform) }).shownInLead(),
			col("Placed", "下单时间", func(o order.Order) cell { return timestamp(o.CreatedAt) }),
			detailCol("Paid", "付款时间", func(o order.Order) cell { return timestamp(o.PaidAt) }),
			detailCol("Ship by", "承诺发货时间", func(o order.Order) cell { return timestamp(o.ShipBy) }),
			detailCol("Shipped", "发货时间", func(o order.Order) cell {
				return cellIf(o.AwaitsShipment(), badge(warningBadge, "Not yet", "待发货"), timestamp(o.ShippedAt))
			}),
			detailCol("Completes", "自动完成", func(o order.Order) cell { return completion(o.DeliveryTerms) }),
			detailCol("Completed", "完成时间", func(o order.Order) cell { return timestamp(o.CompletedAt) }),
			detailCol("Group", "团号", func(o order.Order) cell { return text(o.Group) }),
			detailCol("Being cancelled by", "正在执行的取消单", func(o order.Order) cell { return number(o.Cancelling) }),
			detailCol("Dispute", "争议原因", func(o order.Order) cell { return prose(o.Dispute) }),
		},
		lead:     orderLead,
		sections: orderSections,
		actions:  []action[order.Order]{shipOrder(), correctShipment(), completeOrder(), cancelOrder(), disputeOrder(), endOrderDispute(), refundOrder()},
	}
}

func orderSections(v *visit, o order.Order) ([]section, error) {
	earned, err := commissions().section(v, order.CommissionFilter{Order: o.Number}, "Order")
	if err != nil {
		return nil, err
	}
	payout, err := v.Orders.FindPayout(v.ctx, v.application, o.Number)
	if err != nil {
		return nil, fmt.Errorf("load the payout of order %s: %w", o.Number, err)
	}
	refunds, err := v.Orders.ListRefunds(v.ctx, v.DB, o.Key)
	if err != nil {
		return nil, fmt.Errorf("load the refunds of order %s: %w", o.Number, err)
	}
	goods := section{title: words{"Goods", "商品"}, empty: words{"None were recorded.", "无明细。"}, table: orderLineTable(o.Lines)}
	sections := []section{goods}
	if len(o.Discounts) > 0 {
		sections = append(sections, section{title: words{"Discounts", "优惠"}, table: discountTable(o.Discounts)})
	}
	if len(o.Payable) > 0 {
		sections = append(sections, waysToPaySection(o.Payable))
	}
	sections = append(sections, earned)
	sections = append(sections, shippingSections(o)...)
	if len(payout.ShareOrders) > 0 {
		sections = append(sections, section{title: words{"At the channel", "分账指令"}, table: tableOf(payout.ShareOrders, shareOrderColumns()...)})
	}
	if len(refunds) > 0 {
		sections = append(sections, section{title: words{"Refunds", "退款"}, table: orderRefundTable(refunds)})
	}
	return sections, nil
}

func orderLineTable(lines []split.Line) table {
	return tableOf(lines,
		col("SKU", "SKU", func(l split.Line) cell { return text(l.SKU) }),
		col("Helper gets", "帮卖佣金", func(l split.Line) cell { return helperTerms(&l.Terms) }),
		col("Quantity", "数量", func(l split.Line) cell { return count(l.Quantity) }),
		col("Price", "售价", func(l split.Line) cell { return yuan(l.Price) }),
		col("Supply price", "供货价", func(l split.Line) cell { return yuan(l.SupplyPrice) }),
		col("After discounts", "优惠后金额", func(l split.Line) cell { return yuan(l.Amount) }),
	)
}

func discountTable(discounts []split.Discount) table {
	return tableOf(discounts,
		col("Funded by", "出资方", func(d split.Discount) cell { return term(d.FundedBy) }),
		col("Amount", "金额", func(d split.Discount) cell { return yuan(d.Amount) }),
	)
}

func orderRefundTable(refunds []order.OrderRefund) table {
	return tableOf(refunds,
		col("Time", "时间", func(r order.OrderRefund) cell { return timestamp(r.CreatedAt) }),
		col("Status", "状态", func(r order.OrderRefund) cell { return status(r.Status) }),
		col("Amount", "金额", func(r order.OrderRefund) cell { return yuan(r.Amount) }),
		col("Of that, freight", "其中运费", func(r order.OrderRefund) cell { return yuanOrBlank(r.Freight) }),
		col("For the wallet's part", "退回余额抵扣", func(r order.OrderRefund) cell { return yuanOrBlank(r.ToWallet) }),
		col("Supplier bears", "供货团长承担", func(r order.OrderRefund) cell { return yuan(r.Parts.Supplier) }),
		col("Helper bears", "帮卖团长承担", func(r order.OrderRefund) cell { return yuan(r.Parts.Helper) }),
		col("Inviter bears", "邀请人承担", func(r order.OrderRefund) cell { return yuanOrBlank(r.Parts.Inviter) }),
		col("Platform bears", "平台承担", func(r order.OrderRefund) cell { return yuan(r.Parts.Platform) }),
		col("Fee returned", "退回手续费", func(r order.OrderRefund) cell { return yuanIfStated(r.CostsBack.Fee) }),
		col("Coupon returned", "退回渠道优惠", func(r order.OrderRefund) cell { return yuanIfStated(r.CostsBack.Coupon) }),
		col("Remark", "备注", func(r order.OrderRefund) cell {
			return cellIf(r.Reason.IsZero(), text(r.Remark), because(r.Reason))
		}),
	)
}

// yuanIfStated shows an amount that the channel has stated, and nothing until it has.
func yuanIfStated(amount *money.Fen) cell {
	if amount == nil {
		return yuanOrBlank(0)
	}
	return yuan(*amount)
}

func orderIsPaid(o order.Order) bool { return o.Status == order.Paid || o.Status == order.Completed }

func completeOrder() action[order.Order] {
	return action[order.Order]{
		name:       "complete",
		title:      words{"Complete", "确认完成"},
		role:       user.Operator,
		bulk:       true,
		offeredFor: func(o order.Order) bool { return o.Status == order.Paid && !o.AwaitsShipment() },
		about:      words{"Its commissions' freeze starts now.", "佣金冻结期从现在开始计算。"},
		do: func(v *visit, o order.Order, _ *form) (outcome, error) {
			return outcomeOf(v.Orders.Complete(v.ctx, v.caller(), o.Number))
		},
	}
}

func cancelOrder() action[order.Order] {
	return action[order.Order]{
		name:       "cancel",
		title:      words{"Cancel the order", "取消订单"},
		role:       user.Operator,
		danger:     true,
		offeredFor: func(o order.Order) bool { return o.Status == order.Unpaid },
		about:      words{"It can no longer be paid, and its stock goes back.", "订单不能再付款，库存将退回。"},
		do: func(v *visit, o order.Order, _ *form) (outcome, error) {
			return outcomeOf(v.Orders.Cancel(v.ctx, v.caller(), o.Number))
		},
	}
}

func disputeOrder() action[order.Order] {
	return action[order.Order]{
		name:       "dispute",
		title:      words{"Stop its payouts", "争议冻结"},
		role:       user.Finance,
		offeredFor: func(o order.Order) bool { return orderIsPaid(o) && o.Dispute == "" },
		fields:     fields[order.Order](reasonField),
		about:      words{"Nothing is paid out of it until the dispute is ended.", "争议解除前，该订单不再出款。"},
		do: func(v *visit, o order.Order, f *form) (outcome, error) {
			return outcomeOf(v.Orders.Dispute(v.ctx, v.caller(), o.Number, f.reason()))
		},
	}
}

func endOrderDispute() action[order.Order] {
	return action[order.Order]{
		name:       "end-dispute",
		title:      words{"End the dispute", "解除争议"},
		role:       user.Finance,
		offeredFor: func(o order.Order) bool { return o.Dispute != "" },
		fields:     fields[order.Order](reasonField),
		about:      words{"Its payouts go on.", "该订单恢复出款。"},
		do: func(v *visit, o order.Order, f *form) (outcome, error) {
			return outcomeOf(v.Orders.EndDispute(v.ctx, v.caller(), o.Number, f.reason()))
		},
	}
}
