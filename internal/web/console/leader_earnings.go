package console

import (
	"fmt"
	"net/url"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// monthlyEarningsSection has a row for each month and role.
func monthlyEarningsSection(v *visit, l leaderRow) (section, error) {
	months, err := v.Orders.EarningsByMonth(v.ctx, l.Application, l.Number, time.Time{}, time.Time{})
	if err != nil {
		return section{}, fmt.Errorf("load the monthly earnings of leader %s: %w", l.Number, err)
	}
	type row struct {
		order.RoleEarnings
		month string
	}
	var rows []row
	for _, month := range months {
		for _, role := range month.Roles {
			rows = append(rows, row{RoleEarnings: role, month: month.Month})
		}
	}
	return section{
		title: words{"Earnings by the month of the order", "月度收益（按下单月份）"},
		empty: words{"None.", "暂无。"},
		table: tableOf(rows,
			col("Month", "月份", func(r row) cell { return text(r.month) }),
			col("Role", "角色", func(r row) cell { return term(r.Role) }),
			col("Orders", "订单数", func(r row) cell { return count(r.Orders) }),
			col("Earned", "收入", func(r row) cell { return yuan(r.Earned) }),
			col("Refunded", "退款冲回", func(r row) cell { return yuanOrBlank(r.Refunded) }),
			col("Coupons", "渠道优惠", func(r row) cell { return yuanOrBlank(r.Coupons) }),
			col("Rewards", "奖励", func(r row) cell { return yuanOrBlank(r.Adjusted) }),
			col("Net", "净收入", func(r row) cell { return yuan(r.Net) }),
			col("Paid", "已出款", func(r row) cell { return yuan(r.Paid + r.NettedEarly) }),
			col("To come", "待到账", func(r row) cell { return yuanOrBlank(r.ToCome()) }),
			col("Written off", "已核销", func(r row) cell { return yuanOrBlank(r.WrittenOff) }),
			col("Fines", "扣款", func(r row) cell { return yuanOrBlank(r.Deducted) }),
		),
	}, nil
}

func leaderExports(v *visit, l leaderRow) []link {
	query := func() url.Values { return url.Values{"leader": {l.Number}} }
	return []link{
		{title: words{"Export orders", "导出订单"}, href: v.address("/reports/orders", query())},
		{title: words{"Export commissions", "导出佣金"}, href: v.address("/reports/commissions", query())},
	}
}
