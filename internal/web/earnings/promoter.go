package earnings

import (
	"cmp"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// promoterVisit is a visit by a promoter.
type promoterVisit struct {
	*visit
	promoter rebate.Promoter
}

func (v *visit) promoterPage(earner web.Earner) (page, error) {
	p, err := v.Rebates.FindPromoter(v.ctx, earner.Application, earner.Number)
	if err != nil {
		return page{}, err
	}
	own := promoterVisit{visit: v, promoter: p}
	return v.show(p.Name,
		tab{overviewTab, "总览", own.summary},
		tab{ordersTab, "明细", own.rebates},
		tab{monthsTab, "月账单", own.months},
		tab{debtsTab, "欠款", func() (content, error) { return v.debts(earner) }},
	)
}

func (v promoterVisit) summary() (content, error) {
	o, err := OfPromoter(v.ctx, v.Services, v.promoter)
	if err != nil {
		return content{}, err
	}
	wallet, err := ledger.FindAccount(v.ctx, v.DB, v.promoter.Application, v.promoter.Account)
	if err != nil {
		return content{}, fmt.Errorf("load the wallet of promoter %s: %w", v.promoter.Number, err)
	}
	c := v.overview(o, "预估返利", "联盟结算订单后才计入收益，金额可能变化")
	c.cards = append(c.cards, card{entries: []entry{{title: "钱包可用余额", amount: wallet.Available.Display(), details: []string{"返利到账后进入钱包"}}}})
	return c, nil
}

func (v promoterVisit) rebates() (content, error) {
	list := card{empty: "暂无记录"}
	month := v.parameter("month")
	if month != "" {
		if _, err := web.ParseMonth(month); err != nil {
			return content{}, err
		}
		list.title = monthName(month) + "结算的订单"
	}
	found, err := v.Rebates.ListPromoterOrders(v.ctx, v.promoter, month, v.paging())
	if err != nil {
		return content{}, err
	}
	for _, earned := range found.Items {
		list.entries = append(list.entries, v.rebateEntry(earned))
	}
	return content{cards: []card{list}, next: v.nextPage(found.NextCursor)}, nil
}

func (v *visit) rebateEntry(r rebate.PromoterOrder) entry {
	net := r.Booked + r.Failed
	e := entry{
		title:   cmp.Or(r.Title, "订单"),
		amount:  cmp.Or(net, r.Estimated).Display(),
		details: []string{chinese(reason.Term(r.Network)) + " · " + v.minute(cmp.Or(r.OrderedAt, r.CreatedAt)), "订单号 " + r.OrderNo},
	}
	if r.ClawedBack > 0 {
		e.details = append(e.details, amounts(sum{label: "原返利", amount: net + r.ClawedBack}, sum{label: "已追回", amount: r.ClawedBack}))
	}
	parts := withoutZeros(sum{label: "已到账", amount: r.Received()}, sum{label: "抵扣欠款", amount: r.Netted}, sum{label: "待到账", amount: r.Frozen + r.Failed})
	if len(parts) > 1 {
		e.details = append(e.details, amounts(parts...))
	}
	switch {
	case r.Failed > 0:
		v.waiting(&e, held(notCredited), time.Time{})
	case r.Frozen > 0:
		wait, by := whyFrozen(r.Stage, v.now)
		v.waiting(&e, wait, by)
	case net > 0 && r.Received() == net:
		e.badge = badge{"已到账", good}
	case r.Received() > 0:
		e.badge = badge{"部分到账", good}
	case r.Netted > 0:
		e.badge = badge{"已抵扣欠款", neutral}
	default:
		e.badge, e.status = whyNoRebate(r)
	}
	return e
}

// whyNoRebate describes a sub-order on which nothing is booked.
func whyNoRebate(r rebate.PromoterOrder) (badge, string) {
	switch {
	case r.State == network.Void:
		return badge{"订单已失效", neutral}, ""
	case r.Penalty == rebate.PenaltyForfeited:
		return badge{"无返利", neutral}, "联盟未支付该订单的佣金"
	case r.State == network.Unpaid:
		return badge{"订单待付款", neutral}, ""
	case r.BeforeSettledFrom:
		return badge{"历史订单", neutral}, "不在此处结算"
	case r.State == network.Settled:
		return badge{"无返利", neutral}, ""
	case r.Penalty == rebate.PenaltyFrozen:
		return badge{"预估", warning}, chinese(underPenalty.With(reason.Term(r.Network)))
	default:
		return badge{"预估", neutral}, "等待联盟结算"
	}
}

func (v promoterVisit) months() (content, error) {
	sums, err := v.Rebates.SumByStage(v.ctx, v.promoter)
	if err != nil {
		return content{}, err
	}
	var months []rebate.StageSum
	for _, s := range sums {
		if s.Month == "" {
			continue
		}
		if len(months) == 0 || months[len(months)-1].Month != s.Month {
			months = append(months, rebate.StageSum{Stage: rebate.Stage{Month: s.Month}})
		}
		month := &months[len(months)-1]
		month.Add(s.Figures)
		month.Orders += s.Orders
	}
	var cards []card
	for _, month := range months {
		net := month.Booked + month.Failed
		cards = append(cards, card{
			title: monthName(month.Month),
			aside: fmt.Sprintf("%d 笔订单", month.Orders),
			sums: withoutZeros(
				sum{label: "结算返利", amount: net + month.ClawedBack},
				sum{label: "退款或维权追回", amount: -month.ClawedBack},
				sum{label: "净收益", amount: net, total: true},
				sum{label: "已到账", amount: month.Received(), part: true},
				sum{label: "已抵扣欠款", amount: month.Netted, part: true},
				sum{label: "待到账", amount: month.Frozen + month.Failed, part: true},
			),
			more: link{title: "查看明细", href: v.href(ordersTab, "month", month.Month)},
		})
	}
	return statements(cards, "按联盟结算月份统计，已扣除追回，不含预估返利。"), nil
}
