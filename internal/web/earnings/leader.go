package earnings

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// leaderVisit is a visit by a leader.
type leaderVisit struct {
	*visit
	leader leader.Leader
}

func (v *visit) leaderPage(earner web.Earner) (page, error) {
	l, err := leader.Find(v.ctx, v.DB, earner.Application, earner.Number)
	if err != nil {
		return page{}, err
	}
	accounts, err := v.Suppliers.Accounts(v.ctx, l)
	if err != nil {
		return page{}, err
	}
	own := leaderVisit{visit: v, leader: l}
	tabs := []tab{
		{overviewTab, "总览", own.summary},
		{ordersTab, "明细", own.commissions},
		{settlementsTab, "结算单", own.settlements},
		{monthsTab, "月账单", own.months},
		{debtsTab, "欠款", func() (content, error) { return v.debts(earner) }},
	}
	if len(accounts) > 0 {
		tabs = append(tabs, tab{withdrawalsTab, "提现", func() (content, error) { return own.withdrawals(accounts) }})
	}
	return v.show(l.Name, tabs...)
}

func (v leaderVisit) summary() (content, error) {
	o, err := OfLeader(v.ctx, v.Services, v.leader)
	if err != nil {
		return content{}, err
	}
	return v.overview(o, "待付款订单", "订单付款后才计入收益"), nil
}

// settlementBadges never say 已到账: a line of a completed settlement may have repaid a debt, or become one.
var settlementBadges = map[order.SettlementStatus]badge{
	order.SettlementPending:   {"待发放", busy},
	order.SettlementPaying:    {"发放中", busy},
	order.SettlementCompleted: {"已结算", good},
	order.SettlementFailed:    {"平台处理中", warning},
}

func (v leaderVisit) settlements() (content, error) {
	found, err := v.Orders.ListSettlements(v.ctx, v.leader.Application, order.SettlementFilter{Leader: v.leader.Number}, v.paging())
	if err != nil {
		return content{}, fmt.Errorf("list the settlements of leader %s: %w", v.leader.Number, err)
	}
	list := card{empty: "暂无结算单", note: "冻结期满的收益按期汇总为结算单。金额为结算时的数额，未扣除欠款和之后的退款，每笔是否到账以明细为准。"}
	for _, st := range found.Items {
		list.entries = append(list.entries, entry{
			title:  v.day(st.CreatedAt) + "结算单",
			amount: st.TotalAmount.Display(),
			badge:  settlementBadges[st.Status],
			status: times(st.ItemCount),
			href:   v.href(ordersTab, "sheet", st.Number),
		})
	}
	return content{cards: []card{list}, next: v.nextPage(found.NextCursor)}, nil
}
