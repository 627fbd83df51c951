package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

func orders() register[order.Order, order.Filter] {
	return register[order.Order, order.Filter]{
		tab: tab{path: "orders", title: words{"Orders", "订单"}}, noun: words{"Order", "订单"}, traced: true,
		empty: words{"Orders appear here once buyers join a campaign.", "买家参团下单后，订单会显示在这里。"},
		list: func(v *visit, f order.Filter, p db.Paging) (db.Page[order.Order], error) {
			return v.Orders.ListOrders(v.ctx, v.application, f, p)
		},
		key:  func(o order.Order) string { return o.Number },
		find: func(v *visit, n string) (order.Order, error) { return v.Orders.FindOrder(v.ctx, v.application, n) },
		columns: []column[order.Order]{
			col("Number", "订单号", func(o order.Order) cell { return number(o.Number) }),
			col("Status", "状态", func(o order.Order) cell {
				return either(o.Dispute != "", badge(bad, "In dispute", "争议中"), status(o.Status))
			}),
			col("Total", "订单金额", func(o order.Order) cell { return yuan(o.Total) }),
			col("Refunded", "已退款", func(o order.Order) cell { return someYuan(o.Refunded) }),
			col("Campaign", "团购", func(o order.Order) cell { return named(o.Campaign) }),
			col("Supplier", "供货团长", func(o order.Order) cell { return named(o.Leader) }),
			col("Helper", "帮卖团长", func(o order.Order) cell { return named(o.Helper) }),
			minor("Buyer", "买家", func(o order.Order) cell { return text(o.Buyer) }),
			minor("Reference", "业务单号", func(o order.Order) cell { return text(o.Reference) }),
			minor("Paid by", "支付单或钱包", func(o order.Order) cell {
				return either(o.Funding.Payment != "", numberIn("payments", o.Funding.Payment), named(o.Funding.Account))
			}),
			minor("Channel", "渠道", func(o order.Order) cell { return term(o.Funding.Channel) }),
			minor("Freight", "运费", func(o order.Order) cell { return someYuan(o.Freight) }),
			minor("Supplier's part", "供货团长分成", func(o order.Order) cell { return yuan(o.Parts.Supplier) }),
			minor("Helper's part", "帮卖团长分成", func(o order.Order) cell { return someYuan(o.Parts.Helper) }),
			minor("Platform's part", "平台分成", func(o order.Order) cell { return yuan(o.Parts.Platform) }),
			col("Placed", "下单时间", func(o order.Order) cell { return when(o.CreatedAt) }),
			minor("Paid", "付款时间", func(o order.Order) cell { return when(o.PaidAt) }),
			minor("Completed", "完成时间", func(o order.Order) cell { return when(o.CompletedAt) }),
			minor("Dispute", "争议原因", func(o order.Order) cell { return prose(o.Dispute) }),
		},
		sections: orderSections, actions: orderActions(),
	}
}

func orderSections(v *visit, o order.Order) ([]section, error) {
	var l sectionList
	l.add(section{title: words{"Goods", "商品"}, empty: words{"None were recorded.", "无明细。"}, table: tableOf(o.Lines,
		col("SKU", "SKU", func(l split.Line) cell { return text(l.SKU) }),
		col("Helper gets", "帮卖佣金", func(l split.Line) cell { return helperTerms(&l.Terms) }),
		col("Quantity", "数量", func(l split.Line) cell { return count(l.Quantity) }),
		col("Price", "售价", func(l split.Line) cell { return yuan(l.Price) }),
		col("Supply price", "供货价", func(l split.Line) cell { return yuan(l.SupplyPrice) }),
		col("Amount", "金额", func(l split.Line) cell { return yuan(l.Amount) }),
	)}, nil)
	l.add(commissions().section(v, order.CommissionFilter{Order: o.Number}, "Order"))
	if payout, err := v.Orders.FindPayout(v.ctx, v.application, o.Number); err != nil || len(payout.Sent) > 0 {
		l.add(section{title: words{"At the channel", "分账指令"}, table: tableOf(payout.Sent,
			col("Time", "时间", func(i order.ShareOrder) cell { return when(i.CreatedAt) }),
			col("Instruction", "指令", func(i order.ShareOrder) cell { return term(i.Kind) }),
			col("Party", "对象", func(i order.ShareOrder) cell { return term(i.Role) }),
			col("Status", "状态", func(i order.ShareOrder) cell { return status(i.Status) }),
			col("Amount", "金额", func(i order.ShareOrder) cell { return yuan(i.Amount) }),
			col("Receipt or reason", "渠道单号或原因", func(i order.ShareOrder) cell {
				return either(i.Reason != "", explained(i.Reason), text(i.Receipt))
			}),
		)}, err)
	}
	if back, err := v.Orders.Refunds(v.ctx, v.DB, o.Key); err != nil || len(back) > 0 {
		l.add(section{title: words{"Refunds", "退款"}, table: tableOf(back,
			col("Time", "时间", func(r order.OrderRefund) cell { return when(r.CreatedAt) }),
			col("Status", "状态", func(r order.OrderRefund) cell { return status(r.Status) }),
			col("Amount", "金额", func(r order.OrderRefund) cell { return yuan(r.Amount) }),
			col("Supplier bears", "供货团长承担", func(r order.OrderRefund) cell { return yuan(r.Parts.Supplier) }),
			col("Helper bears", "帮卖团长承担", func(r order.OrderRefund) cell { return yuan(r.Parts.Helper) }),
			col("Platform bears", "平台承担", func(r order.OrderRefund) cell { return yuan(r.Parts.Platform) }),
			col("Remark", "备注", func(r order.OrderRefund) cell {
				return either(r.Reason != "", explained(r.Reason), text(r.Remark))
			}),
		)}, err)
	}
	return l.all, l.err
}

func orderActions() []action[order.Order] {
	paid := func(o order.Order) bool { return o.Status == order.Paid || o.Status == order.Completed }
	return []action[order.Order]{{
		name: "complete", title: words{"Complete", "确认完成"}, role: user.Operator, bulk: true, when: func(o order.Order) bool { return o.Status == order.Paid },
		about: words{"Its commissions' freeze starts now.", "佣金冻结期从现在开始计算。"},
		do: func(v *visit, o order.Order, _ *form) (outcome, error) {
			return done(v.Orders.Complete(v.ctx, v.caller(), o.Number))
		},
	}, {
		name: "cancel", title: words{"Cancel the order", "取消订单"}, role: user.Operator, danger: true, when: func(o order.Order) bool { return o.Status == order.Unpaid },
		about: words{"It can no longer be paid, and its stock goes back.", "订单不能再付款，库存将退回。"},
		do: func(v *visit, o order.Order, _ *form) (outcome, error) {
			return done(v.Orders.Cancel(v.ctx, v.caller(), o.Number))
		},
	}, {
		name: "dispute", title: words{"Stop its payouts", "争议冻结"}, role: user.Finance, when: func(o order.Order) bool { return paid(o) && o.Dispute == "" }, fields: fields[order.Order](reasonField),
		about: words{"Nothing is paid out of it until the dispute is ended.", "争议解除前，该订单不再出款。"},
		do: func(v *visit, o order.Order, f *form) (outcome, error) {
			return done(v.Orders.Dispute(v.ctx, v.caller(), o.Number, f.reason()))
		},
	}, {
		name: "end-dispute", title: words{"End the dispute", "解除争议"}, role: user.Finance, when: func(o order.Order) bool { return o.Dispute != "" }, fields: fields[order.Order](reasonField),
		about: words{"Its payouts go on.", "该订单恢复出款。"},
		do: func(v *visit, o order.Order, f *form) (outcome, error) {
			return done(v.Orders.EndDispute(v.ctx, v.caller(), o.Number, f.reason()))
		},
	}, {
		name: "refund", title: words{"Refund", "退款"}, role: user.Finance, danger: true, when: paid,
		about: words{"The money goes back the way it came, and each party's commission is reversed by its share.", "款项原路退回，各方佣金按比例冲回。"},
		fields: func(_ *visit, o order.Order) []field {
			return []field{
				yuanInput("amount", "Amount", "金额", o.Total-o.Refunded),
				choice("borne_by", "Borne by", "承担方", "", optionsOf[order.OrderRefundRequest]("BorneBy")).optional().hinted("Without one, all bear it pro rata.", "不指定则由各方按比例承担。"), remarkField,
			}
		},
		do: func(v *visit, o order.Order, f *form) (outcome, error) {
			request := order.OrderRefundRequest{Order: o.Number, Reference: f.reference, Amount: f.amount(), BorneBy: split.Role(f.text("borne_by")), Remark: f.text("remark")}
			if err := valid(f, request); err != nil {
				return outcome{}, err
			}
			return done(v.Orders.Refund(v.ctx, v.caller(), request))
		},
	}}
}
