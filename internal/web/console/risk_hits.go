package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
)

func riskHits() register[risk.Hit, risk.HitFilter] {
	return register[risk.Hit, risk.HitFilter]{
		tab:   tab{path: "risk-hits", title: words{"Hits", "命中记录"}},
		empty: words{"What a rule refuses, holds for review or observes appears here.", "被规则拒绝、转人工或记录的交易会显示在这里。"},
		list: func(v *visit, f risk.HitFilter, p db.Paging) (db.Page[risk.Hit], error) {
			return risk.ListHits(v.ctx, v.DB, v.application, f, p)
		},
		columns: []column[risk.Hit]{
			col("Time", "时间", func(h risk.Hit) cell { return timestamp(h.CreatedAt) }),
			col("Result", "处置", func(h risk.Hit) cell { return status(h.Action) }),
			col("Kind", "交易类型", func(h risk.Hit) cell { return term(h.Kind) }),
			col("Owner", "户主", func(h risk.Hit) cell { return text(h.Owner).linkedTo(pageOf(h.Account)) }),
			col("Amount", "金额", func(h risk.Hit) cell { return yuan(h.Amount) }),
			col("Rule", "规则", func(h risk.Hit) cell { return text(h.Rule) }),
			detailCol("Reference", "业务单号", func(h risk.Hit) cell { return text(h.Reference) }),
			col("Detail", "详情", func(h risk.Hit) cell { return because(h.Detail) }),
		},
	}
}
