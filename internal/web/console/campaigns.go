package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

func helperTerms(t *split.Terms) cell {
	switch {
	case t == nil || *t == split.Terms{}:
		return cell{}
	case t.Markup != 0:
		return cell{text: words{"Markup of %s", "加价 %s"}.with(t.Markup.Display())}
	}
	return cell{text: percent(t.RateBP).text}
}

func campaigns() register[order.Campaign, order.CampaignFilter] {
	type campaign = order.Campaign
	return register[campaign, order.CampaignFilter]{
		tab: tab{path: "campaigns", title: words{"Campaigns", "团购活动"}}, noun: words{"Campaign", "团购活动"},
		empty: words{"Campaigns appear here once your system opens them through the API.", "业务系统通过 API 开团后，会显示在这里。"},
		list: func(v *visit, f order.CampaignFilter, p db.Paging) (db.Page[campaign], error) {
			return v.Orders.ListCampaigns(v.ctx, v.application, f, p)
		},
		key:  func(c campaign) string { return c.Number },
		find: func(v *visit, n string) (campaign, error) { return v.Orders.FindCampaign(v.ctx, v.application, n) },
		columns: []column[campaign]{
			col("Title", "标题", func(c campaign) cell { return text(c.Title).to(pageOf(c.Number)) }),
			minor("Number", "编号", func(c campaign) cell { return number(c.Number) }),
			col("Status", "状态", func(c campaign) cell { return status(c.Status) }),
			col("Supplier", "供货团长", func(c campaign) cell { return named(c.Leader) }),
			col("Category", "类目", func(c campaign) cell { return text(c.Category) }),
			col("Helpers get", "帮卖佣金", func(c campaign) cell { return helperTerms(c.HelperTerms) }),
			minor("Reference", "业务单号", func(c campaign) cell { return text(c.Reference) }),
			col("Opened", "开团时间", func(c campaign) cell { return when(c.CreatedAt) }),
			col("Cut-off", "截团时间", func(c campaign) cell { return when(c.EndsAt) }),
		},
		sections: func(v *visit, c campaign) ([]section, error) {
			sold, err := orders().section(v, order.Filter{Leader: c.Leader, Campaign: c.Number}, "Campaign", "Supplier")
			return []section{{title: words{"Goods", "商品"}, table: tableOf(c.SKUs,
				col("SKU", "SKU", func(s order.SKU) cell { return text(s.Code) }),
				col("Price", "售价", func(s order.SKU) cell { return yuan(s.Price) }),
				col("Supply price", "供货价", func(s order.SKU) cell { return yuan(s.SupplyPrice) }),
				col("Stock", "库存", func(s order.SKU) cell { return count(s.Stock) }),
			)}, sold}, err
		},
		actions: []action[campaign]{
			moveCampaign("pause", order.Paused, words{"Pause", "暂停"}, words{"It takes no orders until it is resumed.", "恢复前不再接受新订单。"}),
			moveCampaign("resume", order.Open, words{"Resume", "恢复"}, words{"It takes orders again, until its cut-off.", "在截团前继续接受订单。"}),
			moveCampaign("close", order.Closed, words{"Close", "结束"}, words{"It takes no more orders, for good. Those already placed go on.", "不再接受新订单，且不可恢复；已有订单不受影响。"}),
		},
	}
}

func moveCampaign(name string, to order.CampaignStatus, title, about words) action[order.Campaign] {
	return action[order.Campaign]{
		name: name, title: title, about: about, role: user.Operator, danger: to == order.Closed,
		when: func(c order.Campaign) bool { return c.Status != to && c.Status != order.Closed },
		do: func(v *visit, c order.Campaign, _ *form) (outcome, error) {
			return done(v.Orders.ChangeCampaign(v.ctx, v.caller(), c.Number, order.CampaignChange{Status: to}))
		},
	}
}
