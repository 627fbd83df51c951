package console

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
)

func promoters() register[rebate.Promoter, rebate.PromoterFilter] {
	return register[rebate.Promoter, rebate.PromoterFilter]{
		tab:   tab{path: "promoters", title: words{"Promoters", "推广者"}},
		noun:  words{"Promoter", "推广者"},
		empty: words{"Promoters appear here once they are added.", "添加推广者后，会显示在这里。"},
		list: func(v *visit, f rebate.PromoterFilter, p db.Paging) (db.Page[rebate.Promoter], error) {
			return v.Rebates.ListPromoters(v.ctx, v.application, f, p)
		},
		key: func(p rebate.Promoter) string { return p.Number },
		find: func(v *visit, n string) (rebate.Promoter, error) {
			return v.Rebates.FindPromoter(v.ctx, v.application, n)
		},
		columns: []column[rebate.Promoter]{
			col("Name", "名称", func(p rebate.Promoter) cell { return text(p.Name).linkedTo(pageOf(p.Number)) }),
			col("Number", "编号", func(p rebate.Promoter) cell { return number(p.Number) }),
			col("Reference", "业务编号", func(p rebate.Promoter) cell { return text(p.Reference) }),
			col("Wallet", "钱包", func(p rebate.Promoter) cell { return number(p.Account) }),
			col("Added", "创建时间", func(p rebate.Promoter) cell { return timestamp(p.CreatedAt) }),
		},
		name:     func(p rebate.Promoter) words { return plain(p.Name) },
		lead:     promoterLead,
		sections: promoterSections,
		actions:  []action[rebate.Promoter]{addPromoter(), changePromoter()},
	}
}

func promoterSections(v *visit, p rebate.Promoter) ([]section, error) {
	e, err := v.Rebates.Earnings(v.ctx, v.application, p.Number)
	if err != nil {
		return nil, fmt.Errorf("load the earnings of promoter %s: %w", p.Number, err)
	}
	latest, err := rebates().section(v, rebate.Filter{CommonFilter: rebate.CommonFilter{Promoter: p.Number}}, "Promoter")
	if err != nil {
		return nil, err
	}
	earnings := section{
		title:     words{"Earnings", "收入"},
		halfWidth: true,
		figures: []fact{
			factOf("Estimated", "预估", yuan(e.Estimated)),
			factOf("Settled", "已结算", yuan(e.Settled)),
			factOf("Of that, frozen", "其中冻结", yuan(e.Frozen)),
			factOf("Under a penalty", "处罚冻结", yuan(e.Penalised)),
			factOf("Not booked", "入账失败", yuan(e.Failed)),
			factOf("Owes", "欠款", yuan(e.Owes)),
		},
	}
	tags := section{
		title:     words{"Tags", "推广标识"},
		halfWidth: true,
		empty:     words{"None, so no order is theirs by itself.", "暂无，订单不会自动归属。"},
		table: tableOf(p.Tags,
			col("Kind", "类型", func(t rebate.Tag) cell { return term(t.Kind) }),
			col("Value", "值", func(t rebate.Tag) cell { return text(t.Value) }),
		),
	}
	return []section{earnings, tags, latest}, nil
}
