package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

type entry struct {
	ledger.Entry
	unit ledger.Unit
}

type entryFilter struct {
	Account string `query:"account"`
	ledger.EntryFilter
}

func entries() register[entry, entryFilter] {
	return register[entry, entryFilter]{
		tab:              tab{path: "statement", title: words{"Statement", "账户明细"}, parent: "accounts"},
		installationWide: true,
		empty:            words{"Enter an owner's id or an account's name, or open the account.", "请输入户主或账户名称，或先打开一个账户。"},
		list: func(v *visit, f entryFilter, p db.Paging) (page db.Page[entry], err error) {
			if f.Account == "" {
				return page, nil
			}
			a, err := findAccount(v, f.Account)
			if err != nil {
				return page, err
			}
			found, err := v.Ledger.Statement(v.ctx, a, f.EntryFilter, p)
			if err != nil {
				return db.Page[entry]{}, err
			}
			return mapPage(found, func(e ledger.Entry) entry { return entry{e, a.Unit} }), nil
		},
		columns: []column[entry]{
			col("Time", "时间", func(e entry) cell { return timestamp(e.CreatedAt) }),
			col("Kind", "类型", func(e entry) cell { return term(e.Kind) }),
			col("Amount", "金额", func(e entry) cell { return quantity(e.Amount, e.unit) }),
			detailCol("Balance before", "变动前余额", func(e entry) cell { return quantity(e.BalanceBefore, e.unit) }).withoutTotal(),
			col("Balance", "余额", func(e entry) cell { return quantity(e.BalanceAfter, e.unit) }).withoutTotal(),
			col("Transaction", "交易单号", func(e entry) cell { return number(e.Transaction) }),
			col("Reference", "业务单号", func(e entry) cell { return text(e.Reference) }),
			col("Remark", "备注", func(e entry) cell { return numberOrText(e.Remark) }),
		},
	}
}
