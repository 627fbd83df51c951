package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

func subOrders() register[rebate.SubOrder, rebate.SubOrderFilter] {
	type subOrder = rebate.SubOrder
	return register[subOrder, rebate.SubOrderFilter]{
		tab:         tab{path: "sub-orders", title: words{"Affiliate orders", "联盟订单"}},
		noun:        words{"Affiliate order", "联盟订单"},
		hasTimeline: true,
		datedBy:     words{"Ordered", "下单时间"},
		empty:       words{"Orders appear here once Taobao Union or JD Union is connected.", "接入淘宝联盟或京东联盟后，订单会显示在这里。"},
		invitation: invitation{user.Finance, words{
			"You can also import an export under Imports.",
			"也可以在“导入”中上传联盟后台的导出文件。",
		}},
		list: func(v *visit, f rebate.SubOrderFilter, p db.Paging) (db.Page[subOrder], error) {
			f.ByOrdering = true
			return v.Rebates.ListSubOrders(v.ctx, v.application, f, p)
		},
		key:  func(o subOrder) string { return o.Number },
		find: func(v *visit, n string) (subOrder, error) { return v.Rebates.FindSubOrder(v.ctx, v.application, n) },
		columns: []column[subOrder]{
			col("Order number", "订单号", func(o subOrder) cell { return cell{text: plain(o.OrderNo), look: asNumber, href: pageOf(o.Number)} }),
			detailCol("Number", "单号", func(o subOrder) cell { return number(o.Number) }),
			col("Network", "联盟", func(o subOrder) cell { return term(o.Network) }),
			col("Goods", "商品", func(o subOrder) cell { return text(o.Title) }),
			col("State", "状态", func(o subOrder) cell { return status(o.State) }),
			col("Penalty", "处罚", func(o subOrder) cell { return cellIf(o.Penalty != "", status(o.Penalty), cell{}) }),
			detailCol("Violation", "违规类型", func(o subOrder) cell { return text(o.Violation) }),
			col("Promoter", "推广者", func(o subOrder) cell { return promoterOf(o.Promoter) }),
			detailCol("Price", "付款金额", func(o subOrder) cell { return yuan(o.Price) }),
			col("Estimate", "预估佣金", func(o subOrder) cell { return yuan(o.Estimate) }),
			detailCol("Commission", "结算佣金", func(o subOrder) cell { return yuanOrBlank(o.Commission) }),
			detailCol("Service fee", "技术服务费", func(o subOrder) cell { return yuanOrBlank(o.ServiceFee) }),
			detailCol("Claimed back", "维权金额", func(o subOrder) cell { return yuanOrBlank(o.Claimed) }),
			col("Earned", "实际收入", func(o subOrder) cell { return yuanOrBlank(o.Earned) }),
			detailCol("Promoter's share", "分成比例", func(o subOrder) cell { return percent(o.RateBP) }),
			detailCol("Too old to credit", "早于起始月份", func(o subOrder) cell {
				return cellIf(o.BeforeSettledFrom, badge(neutralBadge, "Not credited", "不入账"), cell{})
			}),
			detailCol("Tags", "推广标识", subOrderTags),
			col("Ordered", "下单时间", func(o subOrder) cell { return timestamp(o.OrderedAt) }),
			detailCol("Settled", "结算时间", func(o subOrder) cell { return timestamp(o.SettledAt) }),
		},
		sections: subOrderSections,
		actions:  []action[subOrder]{assignSubOrder(), setPenalty(), reattributeSubOrders(), auditRebateDay()},
	}
}

func assignSubOrder() action[rebate.SubOrder] {
	return action[rebate.SubOrder]{
		name:       "assign",
		title:      words{"Assign to a promoter", "指派推广者"},
		role:       user.Finance,
		bulk:       true,
		offeredFor: func(o rebate.SubOrder) bool { return o.Promoter == "" },
		about: words{
			"They get its rebate, at once if it has been settled. That cannot be changed afterwards.",
			"返利归该推广者所有，已结算的订单将立即入账。指派后不可更改。",
		},
		fields: fields[rebate.SubOrder](
			recordInput("promoter", "Promoter", "推广者", promoterRecord),
			reasonField,
		),
		preview: func(v *visit, o rebate.SubOrder, f *form) (table, error) {
			p := f.text("promoter")
			if err := v.Rebates.CheckAssignment(v.ctx, v.caller(), o.Number, p, f.reason()); err != nil {
				return table{}, err
			}
			t := tableWithHeadings(words{"Order number", "订单号"}, words{"Goes to", "指派给"}, words{"Earned so far", "实际收入"})
			t.add(text(o.OrderNo), nameOrNumber(p), yuan(o.Earned))
			return t, nil
		},
		do: func(v *visit, o rebate.SubOrder, f *form) (outcome, error) {
			return outcomeOf(v.Rebates.Assign(v.ctx, v.caller(), o.Number, f.text("promoter"), f.reason()))
		},
	}
}

func setPenalty() action[rebate.SubOrder] {
	return action[rebate.SubOrder]{
		name:       "penalty",
		dependsOn:  func(_ *visit, o rebate.SubOrder) (string, error) { return string(o.Penalty), nil },
		title:      words{"Record a penalty or its end", "登记处罚或处罚结果"},
		role:       user.Finance,
		bulk:       true,
		danger:     true,
		offeredFor: func(o rebate.SubOrder) bool { return o.Penalty != "" || o.State != network.Void },
		about: words{
			"Frozen holds the rebate. Lifted lets a payout release it. Forfeited takes the commission and the rebate back.",
			"冻结：返利暂不可用。已解除：返利随联盟回款解冻。已扣除：冲回佣金，并追回返利。",
		},
		fields: fields[rebate.SubOrder](
			choice("penalty", "Penalty", "处罚", rebate.PenaltyFrozen, optionsOf[rebate.SubOrderFilter]("Penalty")),
			reasonField,
		),
		preview: func(v *visit, o rebate.SubOrder, f *form) (table, error) {
			if err := v.Rebates.CheckPenalty(v.ctx, v.caller(), o.Number, rebate.Penalty(f.text("penalty")), f.reason()); err != nil {
				return table{}, err
			}
			t := tableWithHeadings(words{"Order number", "订单号"}, words{"Penalty", "处罚"}, words{"Earned so far", "实际收入"})
			t.add(text(o.OrderNo), status(rebate.Penalty(f.text("penalty"))), yuan(o.Earned))
			return t, nil
		},
		do: func(v *visit, o rebate.SubOrder, f *form) (outcome, error) {
			return outcomeOf(v.Rebates.SetPenalty(v.ctx, v.caller(), o.Number, rebate.Penalty(f.text("penalty")), f.reason()))
		},
	}
}

func subOrderTags(o rebate.SubOrder) cell {
	tags := []struct{ kind, value string }{
		{"sub_union", o.Tags.SubUnion},
		{"relation", o.Tags.Relation},
		{"member", o.Tags.Member},
		{"position", o.Tags.Position},
		{"ad_slot", o.Tags.AdSlot},
	}
	var all words
	for _, tag := range tags {
		if tag.value != "" {
			all = all.join(", ", wordsOf(tag.kind).join(" ", plain(tag.value)))
		}
	}
	return cell{text: all}
}

func subOrderSections(_ *visit, o rebate.SubOrder) ([]section, error) {
	history := tableOf(o.Steps,
		col("Time", "时间", func(s rebate.SubOrderStep) cell { return timestamp(s.CreatedAt) }),
		col("Step", "事项", func(s rebate.SubOrderStep) cell { return term(s.Kind) }),
		col("State", "订单状态", func(s rebate.SubOrderStep) cell { return term(s.State) }),
		col("Amount", "金额", func(s rebate.SubOrderStep) cell { return yuanOrBlank(s.Amount) }),
		col("Record", "关联单号", func(s rebate.SubOrderStep) cell { return numberOrText(s.Record) }),
		col("Through", "来源", func(s rebate.SubOrderStep) cell { return term(s.Source) }),
	)
	return []section{
		{title: words{"Rebates", "返利"}, table: tableOf(o.Rebates, rebates().columns...), empty: words{"None.", "暂无。"}},
		{title: words{"History", "变更记录"}, table: history},
	}, nil
}
