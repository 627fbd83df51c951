package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/advance"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

var advanceStatuses = map[advance.Status]words{
	advance.Allowed:   {"The refund is under way, and the platform may pay it.", "退款处理中，可由平台垫付。"},
	advance.Refused:   {"WeChat would not advance it. Check that the platform may advance refunds, and try again.", "微信拒绝垫付。请确认平台已开通垫付退款，再重新发起。"},
	advance.Unused:    {"The platform paid nothing: the supplier paid the refund, or it failed.", "平台未出资：退款由供货团长支付，或退款已失败。"},
	advance.Recovered: {"WeChat has taken it back from the supplier.", "微信已从供货团长账户回补。"},
	advance.Cleared:   {"Its debt has been netted, repaid outside or written off.", "对应欠款已通过抵扣、线下还款或核销结清。"},
}

var advanceWaits = map[advance.WaitingCode]words{
	advance.BalanceShort: {
		"The supplier's balance does not cover it yet. It is taken back once later sales or a top-up do.",
		"供货团长的可用余额不足。后续货款到账或其充值后，将自动回补。",
	},
	advance.ChannelWorking:    {"WeChat has accepted the recovery, and is working on it.", "微信已受理回补，正在处理。"},
	advance.ChannelError:      {"The last call to WeChat met an error, and will be made again.", "上次请求微信出错，稍后自动重试。"},
	advance.RecoveryRefused:   {"WeChat refuses the recovery. Check the platform's permission; it is tried again.", "微信拒绝回补。请检查平台的垫付回补权限，系统会自动重试。"},
	advance.RepaymentInReview: {"A repayment made outside awaits approval.", "线下还款待复核，暂不回补。"},
	advance.RecoveryFailed:    {"WeChat has given up, so it is netted from the supplier's commissions.", "微信回补已失败，改从供货团长的佣金中抵扣。"},
	advance.PartlyRepaid:      {"Part has been repaid, so the rest is netted from the supplier's commissions.", "已部分归还，余款从供货团长的佣金中抵扣。"},
	advance.OutflowsPaused:    {"Nothing is sent until the recovery from a backup is ended.", "备份恢复结束前暂停回补。"},
}

// advanceStanding says where an advance stands, and what happens next.
func advanceStanding(a advance.Advance) words {
	if a.WaitingCode != "" {
		return advanceWaits[a.WaitingCode]
	}
	return advanceStatuses[a.Status]
}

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
			col("Where it stands", "进展", func(a record) cell {
				c := prose(advanceStanding(a).en)
				c.text = advanceStanding(a)
				return c
			}),
			detailCol("WeChat said", "微信答复", func(a record) cell { return prose(a.LastError) }),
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
			detailCol("Actor", "操作者", func(a record) cell { return text(a.Actor) }),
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
		return succeeded().saying(advanceStanding(a))
	case a.WaitingCode == advance.RecoveryRefused || a.WaitingCode == advance.RecoveryFailed || a.WaitingCode == advance.PartlyRepaid:
		return refused(advanceStanding(a)).because(reason.Text(a.LastError))
	default:
		return waiting(advanceStanding(a)).because(reason.Text(a.LastError))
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
		return refused(advanceStatuses[advance.Refused])
	case r.Advanced > 0:
		return succeeded().saying(words{"The refund has succeeded, and the platform has advanced %s.", "退款成功，平台已垫付 %s。"}.format(r.Advanced.Display()))
	case r.Status == order.Succeeded:
		return succeeded().saying(words{"The refund has succeeded, and the supplier paid it.", "退款成功，由供货团长出资，平台未垫付。"})
	case r.Status == order.Failed:
		return refused(words{"The refund has failed, and the platform has paid nothing.", "退款失败，平台未垫付。"}).because(reason.Text(r.Reason))
	default:
		return waiting(words{"It is allowed, and the refund has no result yet.", "已允许垫付，退款尚无结果。"})
	}
}
