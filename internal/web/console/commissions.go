package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// commissionArithmetic explains how a commission was worked out.
func commissionArithmetic(role split.Role, b order.Basis) (all words) {
	frozen := words{"frozen for %d days", "冻结 %d 天"}.format(b.FreezeDays)
	if role == split.Inviter && b.Rates != nil {
		return words{"%s of the helper's commission", "帮卖佣金的 %s"}.format(percent(b.InviterBP).text.en).join(" · ", frozen)
	}
	for _, r := range b.Rates {
		each := r.Each.Display()
		if r.RateBP != 0 {
			each = percent(r.RateBP).text.en
		}
		all = all.join(", ", words{"%s × %d at %s", "%s × %d，按 %s"}.format(r.SKU, r.Quantity, each))
	}
	if b.Rates == nil {
		return all
	}
	return all.join(" · ", frozen)
}

func commissions() register[order.Commission, order.CommissionFilter] {
	type commission = order.Commission
	return register[commission, order.CommissionFilter]{
		tab:         tab{path: "commissions", title: words{"Commissions", "佣金"}},
		datedBy:     words{"Created", "创建时间"},
		noun:        words{"Commission", "佣金"},
		hasTimeline: true,
		empty:       words{"Each order gives its leaders a commission when it is placed.", "下单时即为相关团长计提佣金。"},
		list: func(v *visit, f order.CommissionFilter, p db.Paging) (db.Page[commission], error) {
			return v.Orders.ListCommissions(v.ctx, v.application, f, p)
		},
		key:  func(c commission) string { return c.Number },
		find: func(v *visit, n string) (commission, error) { return v.Orders.FindCommission(v.ctx, v.application, n) },
		columns: []column[commission]{
			col("Number", "单号", func(c commission) cell { return number(c.Number) }),
			col("Leader", "团长", func(c commission) cell { return nameOrNumber(c.Leader) }),
			col("For", "来源", func(c commission) cell { return cellIf(c.Source == order.FromOrder, term(c.Role), term(c.Source)) }),
			col("Status", "状态", func(c commission) cell { return status(c.Status) }),
			col("Payout", "出款状态", func(c commission) cell { return status(c.LineStatus) }),
			col("Amount", "金额", func(c commission) cell { return yuan(c.Amount) }),
			col("After refunds", "退款后净额", func(c commission) cell { return cellIf(c.Source == order.FromReversal, yuanOrBlank(0), yuan(c.Net)) }),
			detailCol("Channel's coupon, deducted", "已扣渠道优惠", func(c commission) cell { return yuanOrBlank(c.Coupon) }),
			detailCol("Paid", "已出款", func(c commission) cell { return yuanOrBlank(c.Paid) }),
			detailCol("Owed by the supplier", "供货团长欠付", func(c commission) cell { return yuanOrBlank(c.Owed) }),
			detailCol("Written off", "已核销", func(c commission) cell { return yuanOrBlank(c.WrittenOff) }),
			detailCol("Kept for debts", "抵扣欠款", func(c commission) cell { return yuanOrBlank(c.Netted) }),
			col("Order", "订单", func(c commission) cell { return number(c.OrderNumber) }),
			detailCol("Order's reference", "订单业务单号", func(c commission) cell { return text(c.OrderReference) }),
			detailCol("Campaign", "团购", func(c commission) cell { return text(c.CampaignTitle) }),
			detailCol("Goods", "商品", func(c commission) cell { return prose(order.ListGoods(c.Goods)) }),
			detailCol("Sheet", "结算单", func(c commission) cell { return number(c.Settlement) }),
			detailCol("Receipt", "出款凭据", func(c commission) cell { return numberOrText(c.Receipt) }),
			detailCol("Frozen until", "冻结至", func(c commission) cell { return timestamp(c.FrozenUntil) }),
			col("Expected by", "预计到账", func(c commission) cell { return dayOf(c.ExpectedAt) }),
			detailCol("Paid at", "到账时间", func(c commission) cell { return timestamp(c.PaidAt) }),
			col("Created", "创建时间", func(c commission) cell { return timestamp(c.CreatedAt) }),
			detailCol("How it was worked out", "计算依据", func(c commission) cell { return cell{text: commissionArithmetic(c.Role, c.Basis), look: asProse} }),
			detailCol("Reason", "原因", func(c commission) cell { return prose(c.Reason) }),
			col("Waiting because", "未出款原因", func(c order.Commission) cell { return because(c.WhyWaiting()) }),
		},
		actions: []action[commission]{payOutside()},
	}
}

func payOutside() action[order.Commission] {
	type commission = order.Commission
	return withApproval(action[commission]{
		name:  "pay-outside",
		title: words{"Record as paid outside", "登记线下支付"},
		about: words{
			"For a commission that the platform has paid itself, as by bank. It is then not paid again.",
			"适用于平台已通过银行等方式自行支付的佣金；登记后不会再次出款。",
		},
		offeredFor: func(c commission) bool {
			return c.Status == order.Settled && c.LineStatus.Open() && c.Source != order.FromReversal
		},
		fields: func(_ *visit, c commission) []field {
			return []field{yuanInput("amount", "Amount that was paid", "实付金额", c.Net-c.Paid), evidenceField}
		},
	}, func(c commission, f *form) approval.Proposal {
		return approval.Proposal{Kind: approval.OutsidePayout, Subject: c.Number, Amount: f.amount(), Reason: f.text("evidence")}
	})
}
