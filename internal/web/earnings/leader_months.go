package earnings

import (
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func (v leaderVisit) months() (content, error) {
	months, err := v.Orders.EarningsByMonth(v.ctx, v.leader.Application, v.leader.Number, time.Time{}, time.Time{})
	if err != nil {
		return content{}, err
	}
	shortfalls, err := order.ShortfallsOf(v.ctx, v.DB, v.leader)
	if err != nil {
		return content{}, err
	}
	lacking := map[string]debt.Receivable{}
	for _, s := range shortfalls {
		month := order.Monthly.Of(s.EarnedAt)
		lacking[month] = lacking[month].Plus(s.Receivable)
	}
	var cards []card
	for _, month := range months {
		statement := leaderStatement(month, lacking[month.Month])
		statement.more = link{title: "查看明细", href: v.href(ordersTab, "month", month.Month)}
		cards = append(cards, statement)
	}
	return statements(cards, "按下单月份统计，之后发生的退款和到账也计入下单当月。"), nil
}

// leaderStatement is one month. The lines above its total add up to it, and so do the parts below.
func leaderStatement(month order.MonthlyEarnings, shortfall debt.Receivable) card {
	var sums []sum
	for _, role := range month.Roles {
		sums = append(sums, sum{label: roleNames[role.Role], amount: role.Earned})
	}
	sums = append(sums,
		sum{label: "平台奖励", amount: month.Adjusted},
		sum{label: "退款扣回", amount: -month.Refunded},
		sum{label: "承担优惠券", amount: -month.Coupons},
		sum{label: "净收益", amount: month.Net, total: true},
		sum{label: "已到账", amount: month.Paid - month.Netted - shortfall.Total(), part: true},
		sum{label: "已抵扣欠款", amount: month.Netted + month.NettedEarly + shortfall.SetOff, part: true},
		sum{label: "待到账", amount: month.ToCome() + shortfall.Open, part: true},
		sum{label: "已核销，不再补付", amount: month.WrittenOff + shortfall.WrittenOff, part: true},
		sum{label: "扣回超出收益，记为欠款", amount: -month.Overdrawn, part: true},
	)
	statement := card{title: monthName(month.Month), aside: fmt.Sprintf("%d 笔订单", month.Orders), sums: withoutZeros(sums...)}
	apart := amounts(sum{label: "平台扣款（记为欠款）", amount: month.Deducted}, sum{label: "待付款订单", amount: month.Pending})
	if apart != "" {
		statement.note = "未计入净收益：" + apart
	}
	return statement
}
