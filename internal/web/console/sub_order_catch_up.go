package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

func reattributeSubOrders() action[rebate.SubOrder] {
	return action[rebate.SubOrder]{
		name:          "attribute",
		title:         words{"Match with promoters again", "重新归属"},
		role:          user.Finance,
		needsNoRecord: true,
		danger:        true,
		about: words{
			"Orders that have no promoter are matched with today's tags. Those that are settled are credited at once, for good.",
			"按现有的推广标识重新匹配未归属的订单；已结算的订单将立即入账，且不可更改。",
		},
		fields: fields[rebate.SubOrder](input("since", "Ordered from", "下单日期（起）").ofKind(dateInput).withHint(
			"Leave out older orders whose rebates may have been paid elsewhere.",
			"更早的订单若已在别处返利，请勿包含在内。",
		)),
		do: func(v *visit, _ rebate.SubOrder, f *form) (outcome, error) {
			since, err := web.ParseDay("since", f.text("since"))
			if err != nil {
				return outcome{}, err
			}
			found, err := v.Rebates.Reattribute(v.ctx, v.caller(), since)
			if err != nil {
				return outcome{}, err
			}
			counts := words{"Orders without a promoter: %d. Now matched: %d.", "共检查 %d 笔未归属订单，其中 %d 笔已归属。"}
			return succeeded().saying(counts.format(found.Examined, found.Attributed)), nil
		},
	}
}

func auditRebateDay() action[rebate.SubOrder] {
	return action[rebate.SubOrder]{
		name:          "audit",
		title:         words{"Audit a day", "重新核对某日订单"},
		role:          user.Finance,
		needsNoRecord: true,
		about:         words{"The day's orders are pulled from the network in full, and what is missing here is booked.", "从联盟全量拉取该日订单，并补记本地缺少的部分。"},
		fields: func(v *visit, _ rebate.SubOrder) []field {
			yesterday := clock.Date(v.now().AddDate(0, 0, -1))
			return []field{networkField, input("day", "Day", "日期").ofKind(dateInput).withValue(yesterday).asSuggestion()}
		},
		do: func(v *visit, _ rebate.SubOrder, f *form) (outcome, error) {
			audit, err := v.Rebates.AuditDay(v.ctx, v.caller(), network.Name(f.text("network")), f.text("day"))
			if err != nil {
				return outcome{}, err
			}
			counts := words{"At the network: %d. Missing here: %d. Now booked: %d.", "联盟共 %d 条，本地缺少 %d 条，已补记 %d 条。"}.
				format(audit.Checked, audit.Missing, audit.Compensated)
			if audit.Compensated < audit.Missing {
				return waiting(counts.join(" ", words{"Look for the rest under Discrepancies.", "其余请在“差异”中查看。"})), nil
			}
			return succeeded().saying(counts), nil
		},
	}
}
