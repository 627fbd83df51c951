package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/advance"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func advances() register[advance.Advance, advance.Filter] {
	type record = advance.Advance
	return register[record, advance.Filter]{
		tab:         tab{path: "advances", title: words{"Advances", "垫付退款"}},
		noun:        words{"Advance", "垫付单"},
		hasTimeline: true,
		empty: words{
			"When a supplier cannot pay a refund, finance can open that refund and advance it.",
			"供货团长余额不足、无法退款时，财务可打开该订单退款单发起垫付。",
		},
		list: func(v *visit, f advance.Filter, p db.Paging) (db.Page[record], error) {
			return v.Orders.Advances.List(v.ctx, v.application, f, p)
		},
		key:  func(a record) string { return a.Number },
		find: func(v *visit, n string) (record, error) { return v.Orders.Advances.Find(v.ctx, v.application, n) },
		columns: []column[record]{
			col("Number", "单号", func(a record) cell { return number(a.Number) }),
			col("Supplier", "供货团长", func(a record) cell { return nameOrNumber(a.Leader) }),
			col("Status", "状态", func(a record) cell { return status(a.Status) }),
			col("Advanced", "垫付金额", func(a record) cell { return yuanOrBlank(a.Amount) }),
			col("Where it stands", "进展", func(a record) cell { return because(a.Standing()) }),
			detailCol("WeChat said", "微信答复", func(a record) cell { return because(a.LastError) }),
			detailCol("Refund", "订单退款单", func(a record) cell { return number(a.Refund) }),
			detailCol("Order", "订单", func(a record) cell { return number(a.OrderNumber) }),
			detailCol("Debt", "欠款", func(a record) cell { return number(a.Debt) }),
			detailCol("Also netted from", "佣金抵扣开始时间", func(a record) cell {
				return cellIf(a.WaitingCode != "", timestamp(a.NettedFrom), cell{})
			}),
			detailCol("Recovered", "回补金额", func(a record) cell { return yuanOrBlank(a.RecoveredAmount) }),
			detailCol("WeChat's number for the recovery", "微信回补单号", func(a record) cell { return text(a.RecoveryReceipt) }),
			detailCol("Sub-merchant", "二级商户号", func(a record) cell { return text(a.SubMerchant) }),
			detailCol("Reason", "原因", func(a record) cell { return prose(a.Reason) }),
			detailCol("Actor", "操作者", func(a record) cell { return actor(a.Actor) }),
			col("Created", "创建时间", func(a record) cell { return timestamp(a.CreatedAt) }),
			detailCol("Advanced at", "垫付时间", func(a record) cell { return timestamp(a.AdvancedAt) }),
			detailCol("Recovered at", "回补时间", func(a record) cell { return timestamp(a.RecoveredAt) }),
		},
		actions: []action[record]{recoverAdvance()},
	}
}

func recoverAdvance() action[advance.Advance] {
	return action[advance.Advance]{
		name:       "recover",
		title:      words{"Recover now", "立即回补"},
		role:       user.Finance,
		offeredFor: func(a advance.Advance) bool { return a.Status == advance.Owed || a.Status == advance.Recovering },
		about: words{
			"If the supplier's balance covers it, WeChat moves the whole advance back to the platform.",
			"若供货团长的可用余额足够，微信将把垫付款全额回补到平台账户。",
		},
		do: func(v *visit, a advance.Advance, _ *form) (outcome, error) {
			after, err := v.Orders.Advances.Recover(v.ctx, v.caller(), a.Number)
			return recoveryOutcome(after), err
		},
	}
}

func recoveryOutcome(a advance.Advance) outcome {
	switch {
	case a.Status == advance.Recovered || a.Status == advance.Cleared:
		return succeeded().saying(worded(a.Standing()))
	case a.WaitingCode == advance.RecoveryRefused || a.WaitingCode == advance.RecoveryFailed || a.WaitingCode == advance.PartlyRepaid:
		return refused(worded(a.Standing())).because(a.LastError)
	default:
		return waiting(worded(a.Standing())).because(a.LastError)
	}
}

func advanceRefund() action[order.OrderRefund] {
	return action[order.OrderRefund]{
		name:       "advance",
		title:      words{"Advance it", "平台垫付"},
		role:       user.Finance,
		danger:     true,
		offeredFor: func(r order.OrderRefund) bool { return r.Status == order.Created || r.Status == order.Processing },
		about: words{
			"If the supplier cannot pay this refund, the platform does. The supplier then owes that, and it is taken back from their later sales. Only on 收付通.",
			"供货团长余额不足时，由平台出资完成本笔退款。垫付款记为其欠款，从其后续货款中收回。仅限收付通。",
		},
		fields: fields[order.OrderRefund](reasonField),
		do: func(v *visit, r order.OrderRefund, f *form) (outcome, error) {
			after, err := v.Orders.AdvanceRefund(v.ctx, v.caller(), r.Number, f.reason())
			return advancedRefundOutcome(after), err
		},
	}
}

func advancedRefundOutcome(r order.AdvancedRefund) outcome {
	switch {
	case r.AdvanceStatus == advance.Refused:
		return refused(worded(advance.Advance{Status: r.AdvanceStatus}.Standing()))
	case r.Advanced > 0:
		return succeeded().saying(words{"The refund has succeeded, and the platform has advanced %s.", "退款成功，平台已垫付 %s。"}.format(r.Advanced.Display()))
	case r.Status == order.Succeeded:
		return succeeded().saying(words{"The refund has succeeded, and the supplier paid it.", "退款成功，由供货团长出资，平台未垫付。"})
	case r.Status == order.Failed:
		return refused(words{"The refund has failed, and the platform has paid nothing.", "退款失败，平台未垫付。"}).because(r.Reason)
	default:
		return waiting(words{"It is allowed, and the refund has no result yet.", "已允许垫付，退款尚无结果。"})
	}
}
