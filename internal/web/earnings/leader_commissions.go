package earnings

import (
	"cmp"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

func (v leaderVisit) commissions() (content, error) {
	filter := order.EarnedFilter{Order: v.parameter("order"), Settlement: v.parameter("sheet"), Unpaid: v.parameter("only") == "unpaid"}
	paging := v.paging()
	list := card{empty: "暂无记录"}
	switch {
	case v.parameter("month") != "":
		start, err := web.ParseMonth(v.parameter("month"))
		if err != nil {
			return content{}, err
		}
		paging.Since, paging.Until = start, order.Monthly.Next(start)
		list.title = monthName(v.parameter("month")) + "的明细"
	case filter.Settlement != "":
		list.title = "本期结算单的明细"
	case filter.Order != "":
		list.title = "相关订单"
	}
	found, err := v.Orders.ListEarned(v.ctx, v.leader, filter, paging)
	if err != nil {
		return content{}, err
	}
	shortfalls, err := order.ShortfallsOf(v.ctx, v.DB, v.leader)
	if err != nil {
		return content{}, err
	}
	lacking := map[string]order.Shortfall{}
	for _, s := range shortfalls {
		lacking[s.Commission] = s
	}
	for _, c := range found.Items {
		list.entries = append(list.entries, v.commissionEntry(c, lacking[c.Number]))
	}
	filters := []link{
		{title: "全部", href: v.href(ordersTab), current: list.title == "" && !filter.Unpaid},
		{title: "待发放", href: v.href(ordersTab, "only", "unpaid"), current: filter.Unpaid},
	}
	return content{filters: filters, cards: []card{list}, next: v.nextPage(found.NextCursor)}, nil
}

var roleNames = map[split.Role]string{split.Supplier: "供货收入", split.Helper: "帮卖佣金", split.Inviter: "邀请奖励"}

// commissionEntry shows a commission. The shortfall is what others have not paid of it.
func (v *visit) commissionEntry(c order.Commission, shortfall order.Shortfall) entry {
	e := entry{title: cmp.Or(c.CampaignTitle, "订单"), amount: c.Net.Display()}
	about := roleNames[c.Role] + " · " + v.minute(c.CreatedAt)
	if c.Source == order.FromAdjustment {
		e.title = "平台奖励"
		about = v.minute(c.CreatedAt)
	}
	e.details = append(e.details, about)
	if c.Source == order.FromOrder && len(c.Goods) > 0 {
		e.details = append(e.details, order.ListGoods(c.Goods))
	}
	if c.OrderReference != "" {
		e.details = append(e.details, "订单号 "+c.OrderReference)
	}
	if c.Source == order.FromAdjustment && c.Amount < 0 {
		e.title, e.amount = "平台扣款", c.Amount.Display()
		e.badge = badge{"已记为欠款", neutral}
		return e
	}
	if c.Net != c.Amount {
		e.details = append(e.details, amounts(
			sum{label: "原收益", amount: c.Amount},
			sum{label: "退款扣回", amount: c.Amount - c.Coupon - c.Net},
			sum{label: "承担优惠券", amount: c.Coupon},
		))
	}
	v.describePayout(&e, c, shortfall)
	return e
}

// describePayout says where a commission's money is. It says 已到账 only of money that has arrived.
func (v *visit) describePayout(e *entry, c order.Commission, shortfall order.Shortfall) {
	if c.Net <= 0 && shortfall.Total() > 0 {
		e.details = append(e.details, "退款时垫付的其他团长佣金："+amounts(
			sum{label: "抵扣欠款", amount: shortfall.SetOff},
			sum{label: "待补付", amount: shortfall.Open},
			sum{label: "已核销", amount: shortfall.WrittenOff},
		))
	}
	switch {
	case c.Status == order.Pending:
		e.badge = badge{"订单待付款", neutral}
		return
	case c.Net < 0:
		e.badge, e.status = badge{"已扣回", neutral}, "超出收益的部分记为欠款"
		return
	case c.Net == 0 && c.Amount > 0:
		e.badge = badge{"已全部扣回", neutral}
		return
	case c.Net == 0:
		e.badge = badge{"无收益", neutral}
		return
	case c.LineStatus.Open():
		kept := c.KeptForDebts()
		if kept > 0 {
			e.details = append(e.details, amounts(sum{label: "抵扣欠款", amount: kept}, sum{label: "待到账", amount: c.Net - kept}))
		}
		v.waiting(e, waitOf(c.WaitingCode), c.ExpectedAt)
		return
	}

	netted := c.KeptForDebts() + shortfall.SetOff
	owed := c.Owed + shortfall.Open
	writtenOff := c.WrittenOff + shortfall.WrittenOff
	received := c.Net - netted - owed - writtenOff
	parts := []sum{
		{label: "已到账", amount: received},
		{label: "抵扣欠款", amount: netted},
		{label: "待补付", amount: owed},
		{label: "已核销", amount: writtenOff},
	}
	isDivided := len(withoutZeros(slices.Clone(parts)...)) > 1
	if isDivided {
		e.details = append(e.details, amounts(parts...))
	}
	switch {
	case c.Owed > 0:
		v.waiting(e, waitOf(order.WaitsForSupplier), time.Time{})
		return
	case shortfall.FromEarners > 0:
		v.waiting(e, held(earnerOwes), time.Time{})
		return
	case shortfall.Open > 0:
		v.waiting(e, held(platformOwes), time.Time{})
		return
	case received == c.Net:
		e.badge = badge{"已到账", good}
	case received > 0:
		e.badge = badge{"部分到账", good}
	case netted > 0:
		e.badge = badge{"已抵扣欠款", neutral}
	default:
		e.badge = badge{"已核销", neutral}
	}
	if !c.PaidAt.IsZero() {
		e.status = v.minute(c.PaidAt)
	}
}
