package console

import (
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func commissionArithmetic(b order.Basis) (all words) {
	for _, r := range b.Rates {
		each := r.Each.Display()
		if r.RateBP != 0 {
			each = percent(r.RateBP).text.en
		}
		all = all.and(", ", words{"%s × %d at %s", "%s × %d，按 %s"}.with(r.SKU, r.Quantity, each))
	}
	if b.Rates == nil {
		return all
	}
	return all.and(" · ", words{"frozen for %d days", "冻结 %d 天"}.with(b.FreezeDays))
}

func commissions() register[order.Commission, order.CommissionFilter] {
	type earned = order.Commission
	return register[earned, order.CommissionFilter]{
		tab: tab{path: "commissions", title: words{"Commissions", "佣金"}}, noun: words{"Commission", "佣金"}, traced: true,
		empty: words{"Each order gives its leaders a commission when it is placed.", "下单时即为相关团长计提佣金。"},
		list: func(v *visit, f order.CommissionFilter, p db.Paging) (db.Page[earned], error) {
			return v.Orders.ListCommissions(v.ctx, v.application, f, p)
		},
		key:  func(c earned) string { return c.Number },
		find: func(v *visit, n string) (earned, error) { return v.Orders.FindCommission(v.ctx, v.application, n) },
		columns: []column[earned]{
			col("Number", "单号", func(c earned) cell { return number(c.Number) }),
			col("Leader", "团长", func(c earned) cell { return named(c.Leader) }),
			col("For", "来源", func(c earned) cell { return either(c.Source == order.FromOrder, term(c.Role), term(c.Source)) }),
			col("Status", "状态", func(c earned) cell { return status(c.Status) }),
			col("Payout", "出款状态", func(c earned) cell { return status(c.LineStatus) }),
			col("Amount", "金额", func(c earned) cell { return yuan(c.Amount) }),
			col("After refunds", "退款后净额", func(c earned) cell { return either(c.Source == order.FromReversal, someYuan(0), yuan(c.Net)) }),
			minor("Paid", "已出款", func(c earned) cell { return someYuan(c.Paid) }),
			minor("Owed by the supplier", "供货团长欠付", func(c earned) cell { return someYuan(c.Owed) }),
			minor("Written off", "已核销", func(c earned) cell { return someYuan(c.WrittenOff) }),
			minor("Kept for debts", "抵扣欠款", func(c earned) cell { return someYuan(c.Netted) }),
			col("Order", "订单", func(c earned) cell { return number(c.OrderNumber) }),
			minor("Sheet", "结算单", func(c earned) cell { return number(c.Settlement) }),
			minor("Receipt", "出款凭据", func(c earned) cell { return numberOrText(c.Receipt) }),
			minor("Frozen until", "冻结至", func(c earned) cell { return when(c.FrozenUntil) }),
			col("Created", "创建时间", func(c earned) cell { return when(c.CreatedAt) }),
			minor("How it was worked out", "计算依据", func(c earned) cell { return cell{text: commissionArithmetic(c.Basis), look: asProse} }),
			minor("Reason", "原因", func(c earned) cell { return prose(c.Reason) }),
			minor("Waiting because", "未出款原因", func(c earned) cell { return explained(c.Waiting) }),
		},
		actions: []action[earned]{payOutside()},
	}
}

func payOutside() action[order.Commission] {
	type earned = order.Commission
	return proposing(action[earned]{
		name: "pay-outside", title: words{"Record as paid outside", "登记线下支付"},
		about: words{"For a commission that the platform has paid itself, as by bank. It is then not paid again.", "适用于平台已通过银行等方式自行支付的佣金；登记后不会再次出款。"},
		when: func(c earned) bool {
			return c.Status == order.Settled && c.LineStatus.Open() && c.Source != order.FromReversal
		},
		fields: func(_ *visit, c earned) []field {
			return []field{yuanInput("amount", "Amount that was paid", "实付金额", c.Net-c.Paid), evidenceField}
		},
	}, func(c earned, f *form) approval.Proposal {
		return approval.Proposal{Kind: approval.OutsidePayout, Subject: c.Number, Amount: f.amount(), Reason: f.text("evidence")}
	})
}

func sheets() register[order.Settlement, order.SettlementFilter] {
	type sheet = order.Settlement
	return register[sheet, order.SettlementFilter]{
		tab: tab{path: "sheets", title: words{"Sheets", "结算单"}}, noun: words{"Sheet", "结算单"},
		empty: words{"A leader gets a sheet each period, once their commissions' freeze has run out.", "佣金冻结期满后，每个周期为团长生成一张结算单。"},
		list: func(v *visit, f order.SettlementFilter, p db.Paging) (db.Page[sheet], error) {
			return v.Orders.ListSettlements(v.ctx, v.application, f, p)
		},
		key:  func(s sheet) string { return s.Number },
		find: func(v *visit, n string) (sheet, error) { return v.Orders.FindSettlement(v.ctx, v.application, n) },
		columns: []column[sheet]{
			col("Number", "单号", func(s sheet) cell { return number(s.Number) }),
			col("Leader", "团长", func(s sheet) cell { return named(s.Leader) }),
			col("Period", "周期", func(s sheet) cell { return text(s.Period) }),
			col("Status", "状态", func(s sheet) cell { return status(s.Status) }),
			col("Lines", "笔数", func(s sheet) cell { return count(s.ItemCount) }),
			col("Amount", "金额", func(s sheet) cell { return yuan(s.TotalAmount) }),
			col("Created", "创建时间", func(s sheet) cell { return when(s.CreatedAt) }),
			minor("Reason", "原因", func(s sheet) cell { return explained(s.Reason) }),
		},
		sections: sheetLines,
		actions: []action[sheet]{{
			name: "retry", title: words{"Retry", "重试"}, role: user.Finance, bulk: true, fields: fields[sheet](reasonField),
			about: words{"It is checked again, and the next payout run tries its failed lines.", "重新校验结算单，下次出款时重试失败的明细。"},
			when:  func(s sheet) bool { return s.Status == order.SettlementFailed },
			do: func(v *visit, s sheet, f *form) (outcome, error) {
				return done(v.Orders.RetrySettlement(v.ctx, v.caller(), s.Number, f.reason()))
			},
		}},
	}
}

func sheetLines(v *visit, s order.Settlement) ([]section, error) {
	type line = order.Commission
	lines, err := v.Orders.ListCommissions(v.ctx, v.application, order.CommissionFilter{Settlement: s.Number}, db.Paging{Limit: pageSize})
	return []section{{title: words{"Lines", "明细"}, more: v.address("/commissions", url.Values{"sheet": {s.Number}}), table: tableOf(lines.Items,
		col("Commission", "佣金", func(c line) cell { return number(c.Number) }),
		col("Order", "订单", func(c line) cell { return number(c.OrderNumber) }),
		col("Payout", "出款状态", func(c line) cell { return status(c.LineStatus) }),
		col("Amount", "金额", func(c line) cell { return yuan(c.LineAmount) }),
		col("Kept for debts", "抵扣欠款", func(c line) cell { return someYuan(c.Netted) }),
		col("Receipt, or why it waits", "出款凭据或未出款原因", func(c line) cell { return either(c.Waiting != "", explained(c.Waiting), numberOrText(c.Receipt)) }),
	)}}, err
}
