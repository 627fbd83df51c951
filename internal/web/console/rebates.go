package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
)

func promoterOf(n string) cell {
	return either(n != "", named(n), badge(wanting, "Unattributed", "未归属"))
}

func subOrders() register[rebate.SubOrder, rebate.SubOrderFilter] {
	type order = rebate.SubOrder
	return register[order, rebate.SubOrderFilter]{
		tab: tab{path: "sub-orders", title: words{"Affiliate orders", "联盟订单"}}, noun: words{"Affiliate order", "联盟订单"}, traced: true,
		empty: words{"Connect Taobao Union or JD Union in the configuration file, or import an export under Imports.", "请在配置文件中接入淘宝联盟或京东联盟，或在“导入”中上传联盟后台的导出文件。"},
		list: func(v *visit, f rebate.SubOrderFilter, p db.Paging) (db.Page[order], error) {
			return v.Rebates.ListSubOrders(v.ctx, v.application, f, p)
		},
		key:  func(o order) string { return o.Number },
		find: func(v *visit, n string) (order, error) { return v.Rebates.FindSubOrder(v.ctx, v.application, n) },
		columns: []column[order]{
			col("Order number", "订单号", func(o order) cell { return cell{text: plain(o.OrderNo), look: asNumber, href: pageOf(o.Number)} }),
			minor("Number", "单号", func(o order) cell { return number(o.Number) }),
			col("Network", "联盟", func(o order) cell { return term(o.Network) }),
			col("Goods", "商品", func(o order) cell { return text(o.Title) }),
			col("State", "状态", func(o order) cell { return status(o.State) }),
			col("Promoter", "推广者", func(o order) cell { return promoterOf(o.Promoter) }),
			minor("Price", "付款金额", func(o order) cell { return yuan(o.Price) }),
			col("Estimate", "预估佣金", func(o order) cell { return yuan(o.Estimate) }),
			minor("Commission", "结算佣金", func(o order) cell { return someYuan(o.Commission) }),
			minor("Service fee", "技术服务费", func(o order) cell { return someYuan(o.ServiceFee) }),
			minor("Claimed back", "维权金额", func(o order) cell { return someYuan(o.Claimed) }),
			col("Earned", "实际收入", func(o order) cell { return someYuan(o.Earned) }),
			minor("Promoter's share", "分成比例", func(o order) cell { return percent(o.ShareBP) }),
			minor("Too old to credit", "早于起始月份", func(o order) cell {
				return either(o.BeforeSettledFrom, badge(neutral, "Not credited", "不入账"), cell{})
			}),
			minor("Tags", "推广标识", func(o order) (c cell) {
				for _, tag := range [][2]string{{"sub_union", o.Tags.SubUnion}, {"relation", o.Tags.Relation}, {"member", o.Tags.Member}, {"position", o.Tags.Position}, {"ad_slot", o.Tags.AdSlot}} {
					if tag[1] != "" {
						c.text = c.text.and(", ", wordsOf(tag[0]).and(" ", plain(tag[1])))
					}
				}
				return c
			}),
			col("Ordered", "下单时间", func(o order) cell { return when(o.OrderedAt) }),
			minor("Settled", "结算时间", func(o order) cell { return when(o.SettledAt) }),
		},
		sections: func(_ *visit, o order) ([]section, error) {
			return []section{{title: words{"Rebates", "返利"}, table: tableOf(o.Rebates, rebates().columns...), empty: words{"None.", "暂无。"}}, {
				title: words{"History", "变更记录"}, table: tableOf(o.Steps,
					col("Time", "时间", func(s rebate.SubOrderStep) cell { return when(s.CreatedAt) }),
					col("Step", "事项", func(s rebate.SubOrderStep) cell { return term(s.Kind) }),
					col("State", "订单状态", func(s rebate.SubOrderStep) cell { return term(s.State) }),
					col("Amount", "金额", func(s rebate.SubOrderStep) cell { return someYuan(s.Amount) }),
					col("Record", "关联单号", func(s rebate.SubOrderStep) cell { return numberOrText(s.Record) }),
					col("Through", "来源", func(s rebate.SubOrderStep) cell { return term(s.Source) }),
				),
			}}, nil
		},
		actions: []action[order]{{
			name: "assign", title: words{"Assign to a promoter", "指派推广者"}, role: user.Finance, bulk: true, when: func(o order) bool { return o.Promoter == "" },
			about:  words{"They get its rebate, at once if it has been settled. That cannot be changed afterwards.", "返利归该推广者所有，已结算的订单将立即入账。指派后不可更改。"},
			fields: fields[order](input("promoter", "Promoter", "推广者").hinted("Their number or reference.", "填写编号或业务编号。"), reasonField),
			preview: func(v *visit, o order, f *form) (table, error) {
				p, err := v.promoterNamed(f.text("promoter"))
				t := headed(words{"Order number", "订单号"}, words{"Goes to", "指派给"}, words{"Earned so far", "实际收入"})
				t.add(text(o.OrderNo), named(p), yuan(o.Earned))
				return t, err
			},
			do: func(v *visit, o order, f *form) (outcome, error) {
				p, err := v.promoterNamed(f.text("promoter"))
				if err != nil {
					return outcome{}, err
				}
				return done(v.Rebates.Assign(v.ctx, v.caller(), o.Number, p, f.reason()))
			},
		}},
	}
}

// promoterNamed returns the number of the promoter that has a number or a reference.
func (v *visit) promoterNamed(name string) (string, error) {
	found, err := v.Rebates.ListPromoters(v.ctx, v.application, name, db.Paging{Limit: 1})
	if err != nil {
		return "", err
	}
	if len(found.Items) > 0 {
		return found.Items[0].Number, nil
	}
	p, err := v.Rebates.FindPromoter(v.ctx, v.application, name)
	if fault.From(err) != nil {
		err = fault.Refuse("unknown_promoter", "no promoter has the number or reference %q", name).On("promoter")
	}
	return p.Number, err
}

func rebates() register[rebate.Rebate, rebate.Filter] {
	return register[rebate.Rebate, rebate.Filter]{
		tab: tab{path: "rebates", title: words{"Rebates", "返利"}}, noun: words{"Rebate", "返利"}, traced: true,
		empty: words{"Each affiliate order gives its promoter an estimate, and later a settled rebate.", "每笔联盟订单先为推广者生成预估返利，结算后再生成实际返利。"},
		list: func(v *visit, f rebate.Filter, p db.Paging) (db.Page[rebate.Rebate], error) {
			return v.Rebates.List(v.ctx, v.application, f, p)
		},
		key:  func(r rebate.Rebate) string { return r.Number },
		find: func(v *visit, n string) (rebate.Rebate, error) { return v.Rebates.Find(v.ctx, v.application, n) },
		columns: []column[rebate.Rebate]{
			col("Number", "单号", func(r rebate.Rebate) cell { return number(r.Number) }),
			col("Type", "类型", func(r rebate.Rebate) cell { return term(r.Type) }),
			col("Status", "状态", func(r rebate.Rebate) cell { return status(r.Status) }),
			col("Promoter", "推广者", func(r rebate.Rebate) cell { return promoterOf(r.Promoter) }),
			col("Amount", "金额", func(r rebate.Rebate) cell { return yuan(r.Amount) }),
			col("Booked", "已入账", func(r rebate.Rebate) cell { return someYuan(r.Booked) }),
			col("Network", "联盟", func(r rebate.Rebate) cell { return term(r.Network) }),
			col("Order number", "订单号", func(r rebate.Rebate) cell {
				return cell{text: plain(r.OrderNo), look: asNumber, href: pageOf(r.SubOrder)}
			}),
			col("Created", "创建时间", func(r rebate.Rebate) cell { return when(r.CreatedAt) }),
			minor("Reason", "原因", func(r rebate.Rebate) cell { return prose(r.Reason) }),
		},
	}
}

func promoters() register[rebate.Promoter, referenceFilter] {
	return register[rebate.Promoter, referenceFilter]{
		tab: tab{path: "promoters", title: words{"Promoters", "推广者"}}, noun: words{"Promoter", "推广者"},
		empty: words{"Promoters appear here once your system adds them through the API.", "业务系统通过 API 添加推广者后，会显示在这里。"},
		list: func(v *visit, f referenceFilter, p db.Paging) (db.Page[rebate.Promoter], error) {
			return v.Rebates.ListPromoters(v.ctx, v.application, f.Reference, p)
		},
		key: func(p rebate.Promoter) string { return p.Number },
		find: func(v *visit, n string) (rebate.Promoter, error) {
			return v.Rebates.FindPromoter(v.ctx, v.application, n)
		},
		columns: []column[rebate.Promoter]{
			col("Name", "名称", func(p rebate.Promoter) cell { return text(p.Name).to(pageOf(p.Number)) }),
			col("Number", "编号", func(p rebate.Promoter) cell { return number(p.Number) }),
			col("Reference", "业务编号", func(p rebate.Promoter) cell { return text(p.Reference) }),
			col("Wallet", "钱包", func(p rebate.Promoter) cell { return number(p.Account) }),
			col("Added", "创建时间", func(p rebate.Promoter) cell { return when(p.CreatedAt) }),
		},
		sections: func(v *visit, p rebate.Promoter) ([]section, error) {
			var l sectionList
			e, err := v.Rebates.Earnings(v.ctx, v.application, p.Number)
			l.add(section{title: words{"Earnings", "收入"}, half: true, figures: []fact{
				factOf("Estimated", "预估", yuan(e.Estimated)), factOf("Settled", "已结算", yuan(e.Settled)), factOf("Of that, frozen", "其中冻结", yuan(e.Frozen)),
				factOf("Not booked", "入账失败", yuan(e.Failed)), factOf("Owes", "欠款", yuan(e.Owes)),
			}}, err)
			l.add(section{title: words{"Tags", "推广标识"}, half: true, empty: words{"None, so no order is theirs by itself.", "暂无，订单不会自动归属。"}, table: tableOf(p.Tags,
				col("Kind", "类型", func(t rebate.Tag) cell { return term(t.Kind) }), col("Value", "值", func(t rebate.Tag) cell { return text(t.Value) }))}, nil)
			l.add(rebates().section(v, rebate.Filter{Scope: rebate.Scope{Promoter: p.Number}}, "Promoter"))
			return l.all, l.err
		},
	}
}
