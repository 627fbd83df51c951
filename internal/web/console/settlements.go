package console

import (
	"fmt"
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func settlements() register[order.Settlement, order.SettlementFilter] {
	type settlement = order.Settlement
	return register[settlement, order.SettlementFilter]{
		tab:   tab{path: "sheets", title: words{"Sheets", "结算单"}},
		noun:  words{"Sheet", "结算单"},
		empty: words{"A leader gets a sheet each period, once their commissions' freeze has run out.", "佣金冻结期满后，每个周期为团长生成一张结算单。"},
		list: func(v *visit, f order.SettlementFilter, p db.Paging) (db.Page[settlement], error) {
			return v.Orders.ListSettlements(v.ctx, v.application, f, p)
		},
		key:  func(s settlement) string { return s.Number },
		find: func(v *visit, n string) (settlement, error) { return v.Orders.FindSettlement(v.ctx, v.application, n) },
		columns: []column[settlement]{
			col("Number", "单号", func(s settlement) cell { return number(s.Number) }),
			col("Leader", "团长", func(s settlement) cell { return nameOrNumber(s.Leader) }),
			col("Period", "周期", func(s settlement) cell { return text(s.Period) }),
			col("Status", "状态", func(s settlement) cell { return status(s.Status) }),
			col("Lines", "笔数", func(s settlement) cell { return count(s.ItemCount) }),
			col("Amount", "金额", func(s settlement) cell { return yuan(s.TotalAmount) }),
			col("Created", "创建时间", func(s settlement) cell { return timestamp(s.CreatedAt) }),
			detailCol("Reason", "原因", func(s settlement) cell { return because(s.Reason) }),
		},
		sections: settlementLines,
		actions:  []action[settlement]{retrySettlement()},
	}
}

func retrySettlement() action[order.Settlement] {
	return action[order.Settlement]{
		name:       "retry",
		title:      words{"Retry", "重试"},
		role:       user.Finance,
		bulk:       true,
		fields:     fields[order.Settlement](reasonField),
		about:      words{"It is checked again, and the next payout run tries its failed lines.", "重新校验结算单，下次出款时重试失败的明细。"},
		offeredFor: func(s order.Settlement) bool { return s.Status == order.SettlementFailed },
		do: func(v *visit, s order.Settlement, f *form) (outcome, error) {
			after, err := v.Orders.RetrySettlement(v.ctx, v.caller(), s.Number, f.reason())
			switch after.Status {
			case order.SettlementCompleted:
				return succeeded(), err
			case order.SettlementFailed:
				return refused(words{"The sheet has failed its check again.", "结算单再次校验失败。"}).because(after.Reason), err
			default:
				return waiting(words{"Nothing is paid yet. The next payout run tries its lines.", "尚未出款，下次出款时将重试其明细。"}), err
			}
		},
	}
}

func settlementLines(v *visit, s order.Settlement) ([]section, error) {
	type line = order.Commission
	lines, err := v.Orders.ListCommissions(v.ctx, v.application, order.CommissionFilter{Settlement: s.Number}, db.Paging{Limit: pageSize})
	if err != nil {
		return nil, fmt.Errorf("list the lines of settlement %s: %w", s.Number, err)
	}
	return []section{{
		title:  words{"Lines", "明细"},
		seeAll: v.address("/commissions", url.Values{"sheet": {s.Number}}),
		table: tableOf(lines.Items,
			col("Commission", "佣金", func(c line) cell { return number(c.Number) }),
			col("Order", "订单", func(c line) cell { return number(c.OrderNumber) }),
			col("Payout", "出款状态", func(c line) cell { return status(c.LineStatus) }),
			col("Amount", "金额", func(c line) cell { return yuan(c.LineAmount) }),
			col("Kept for debts", "抵扣欠款", func(c line) cell { return yuanOrBlank(c.Netted) }),
			col("Receipt, or why it waits", "出款凭据或未出款原因", func(c line) cell {
				return cellIf(c.Waiting != "", because(c.WhyWaiting()), numberOrText(c.Receipt))
			}),
		),
	}}, nil
}
