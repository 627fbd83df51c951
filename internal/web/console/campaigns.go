package console

import (
	"time"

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
		return cell{text: words{"Markup of %s", "加价 %s"}.format(t.Markup.Display())}
	}
	return cell{text: percent(t.RateBP).text}
}

// campaignRow is a campaign, with the time at which the page shows its status.
type campaignRow struct {
	order.Campaign
	now time.Time
}

func (c campaignRow) statusBadge() cell {
	switch {
	case c.Cancellation != "":
		return badge(badBadge, "Cancelled", "已取消")
	case c.Status != order.Closed && !c.now.Before(c.EndsAt):
		return badge(neutralBadge, "Past its cut-off", "已截团")
	default:
		return status(c.Status)
	}
}

func listCampaigns(v *visit, f order.CampaignFilter, p db.Paging) (db.Page[campaignRow], error) {
	now := v.now()
	if f.Status == order.Open {
		f.EndsAfter = now
	}
	page, err := v.Orders.ListCampaigns(v.ctx, v.application, f, p)
	return mapPage(page, func(c order.Campaign) campaignRow { return campaignRow{c, now} }), err
}

func findCampaign(v *visit, number string) (campaignRow, error) {
	c, err := v.Orders.FindCampaign(v.ctx, v.application, number)
	return campaignRow{c, v.now()}, err
}

func campaigns() register[campaignRow, order.CampaignFilter] {
	type campaign = campaignRow
	return register[campaign, order.CampaignFilter]{
		tab:     tab{path: "campaigns", title: words{"Campaigns", "团购活动"}},
		datedBy: words{"Opened", "开团时间"},
		noun:    words{"Campaign", "团购活动"},
		empty:   words{"Campaigns appear here once your system opens them through the API.", "业务系统通过 API 开团后，会显示在这里。"},
		list:    listCampaigns,
		key:     func(c campaign) string { return c.Number },
		find:    findCampaign,
		name:    func(c campaign) words { return plain(c.Title) },
		columns: []column[campaign]{
			col("Title", "标题", func(c campaign) cell { return text(c.Title).linkedTo(pageOf(c.Number)) }),
			detailCol("Number", "编号", func(c campaign) cell { return number(c.Number) }),
			col("Status", "状态", campaign.statusBadge),
			col("Supplier", "供货团长", func(c campaign) cell { return nameOrNumber(c.Leader) }),
			col("Category", "类目", func(c campaign) cell { return text(c.Category) }),
			col("Helpers get", "帮卖佣金", func(c campaign) cell { return helperTerms(c.HelperTerms) }),
			detailCol("Reference", "业务单号", func(c campaign) cell { return text(c.Reference) }),
			detailCol("Orders complete", "订单自动完成", func(c campaign) cell { return completion(c.DeliveryTerms) }),
			detailCol("Ship by", "承诺发货时间", func(c campaign) cell { return timestamp(c.ShipBy) }),
			col("Opened", "开团时间", func(c campaign) cell { return timestamp(c.CreatedAt) }),
			col("Cut-off", "截团时间", func(c campaign) cell { return timestamp(c.EndsAt) }),
		},
		sections: campaignSections,
		actions: []action[campaign]{
			setCampaignStatus("pause", order.Paused, words{"Pause", "暂停"}, words{"It takes no orders until it is resumed.", "恢复前不再接受新订单。"}),
			setCampaignStatus("resume", order.Open, words{"Resume", "恢复"}, words{"It takes orders again, until its cut-off.", "在截团前继续接受订单。"}),
			setCampaignStatus(
				"close",
				order.Closed,
				words{"Close", "结束"},
				words{"It takes no more orders, for good. Those already placed go on, and nothing is refunded.", "不再接受新订单，且不可恢复；已有订单不受影响，也不会退款。"},
			),
			cancelCampaign(),
		},
	}
}

func campaignSections(v *visit, c campaignRow) ([]section, error) {
	goods := tableOf(c.SKUs,
		col("SKU", "SKU", func(s order.SKU) cell { return text(s.Code) }),
		col("Price", "售价", func(s order.SKU) cell { return yuan(s.Price) }),
		col("Supply price", "供货价", func(s order.SKU) cell { return yuan(s.SupplyPrice) }),
		col("Stock", "库存", func(s order.SKU) cell { return count(s.Stock) }),
		col("Cancelled by", "取消单", func(s order.SKU) cell { return number(s.Cancellation) }),
	)
	progress, err := campaignProgress(v, c.Campaign)
	if err != nil {
		return nil, err
	}
	sold, err := orders().section(v, order.Filter{Leader: c.Leader, Campaign: c.Number}, "Campaign", "Supplier")
	if err != nil {
		return nil, err
	}
	return append(progress, section{title: words{"Goods", "商品"}, table: goods}, campaignWaysSection(c.Campaign), sold), nil
}

func setCampaignStatus(name string, to order.CampaignStatus, title, about words) action[campaignRow] {
	return action[campaignRow]{
		name:       name,
		title:      title,
		about:      about,
		role:       user.Operator,
		danger:     to == order.Closed,
		offeredFor: func(c campaignRow) bool { return c.Status != to && c.Status != order.Closed },
		do: func(v *visit, c campaignRow, _ *form) (outcome, error) {
			return outcomeOf(v.Orders.ChangeCampaign(v.ctx, v.caller(), c.Number, order.CampaignChange{Status: to}))
		},
	}
}
