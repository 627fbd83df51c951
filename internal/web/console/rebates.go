package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
)

func promoterOf(n string) cell {
	return cellIf(n != "", nameOrNumber(n), badge(warningBadge, "Unattributed", "未归属"))
}

func rebates() register[rebate.Rebate, rebate.Filter] {
	return register[rebate.Rebate, rebate.Filter]{
		tab:         tab{path: "rebates", title: words{"Rebates", "返利"}},
		noun:        words{"Rebate", "返利"},
		hasTimeline: true,
		empty: words{
			"Each affiliate order gives its promoter an estimate, and later a settled rebate.",
			"每笔联盟订单先为推广者生成预估返利，结算后再生成实际返利。",
		},
		list: func(v *visit, f rebate.Filter, p db.Paging) (db.Page[rebate.Rebate], error) {
			return v.Rebates.List(v.ctx, v.application, f, p)
		},
		key:  func(r rebate.Rebate) string { return r.Number },
		find: func(v *visit, n string) (rebate.Rebate, error) { return v.Rebates.Find(v.ctx, v.application, n) },
		columns: []column[rebate.Rebate]{
			col("Number", "单号", func(r rebate.Rebate) cell { return number(r.Number) }),
			col("Type", "类型", func(r rebate.Rebate) cell { return term(r.Type) }),
			col("Status", "状态", rebateStatus),
			col("Waits for", "等待原因", func(r rebate.Rebate) cell {
				return cellIf(r.WaitingCode == rebate.WaitsForPenalty, badge(warningBadge, "The end of a penalty", "联盟处罚冻结中"), cell{})
			}),
			col("Promoter", "推广者", func(r rebate.Rebate) cell { return promoterOf(r.Promoter) }),
			col("Amount", "金额", func(r rebate.Rebate) cell { return yuan(r.Amount) }),
			col("Booked", "已入账", func(r rebate.Rebate) cell { return yuanOrBlank(r.Booked) }),
			col("Network", "联盟", func(r rebate.Rebate) cell { return term(r.Network) }),
			col("Order number", "订单号", func(r rebate.Rebate) cell {
				return cell{text: plain(r.OrderNo), look: asNumber, href: pageOf(r.SubOrder)}
			}),
			col("Created", "创建时间", func(r rebate.Rebate) cell { return timestamp(r.CreatedAt) }),
			detailCol("Reason", "原因", func(r rebate.Rebate) cell { return because(r.Reason) }),
		},
	}
}

// rebateStatus never calls an estimate a success, which would read as money that has been paid.
func rebateStatus(r rebate.Rebate) cell {
	if r.Type == rebate.Estimated && r.Status == rebate.Succeeded {
		return badge(neutralBadge, "Estimate only", "仅为预估")
	}
	return status(r.Status)
}
