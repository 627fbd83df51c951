package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func holds() register[wallet.Hold, wallet.HoldFilter] {
	return register[wallet.Hold, wallet.HoldFilter]{
		tab:         tab{path: "holds", title: words{"Holds", "冻结"}},
		noun:        words{"Hold", "冻结"},
		hasTimeline: true,
		empty:       words{"Money that is frozen for a purchase, a refund or a withdrawal appears here.", "因消费、退款或提现而冻结的资金会显示在这里。"},
		list: func(v *visit, f wallet.HoldFilter, p db.Paging) (db.Page[wallet.Hold], error) {
			return v.Wallets.ListHolds(v.ctx, v.application, f, p)
		},
		key:  func(h wallet.Hold) string { return h.Number },
		find: func(v *visit, n string) (wallet.Hold, error) { return v.Wallets.FindHold(v.ctx, v.application, n) },
		columns: []column[wallet.Hold]{
			col("Number", "单号", func(h wallet.Hold) cell { return number(h.Number) }),
			col("Account", "账户", func(h wallet.Hold) cell { return nameOrNumber(h.Account) }),
			col("Status", "状态", func(h wallet.Hold) cell { return status(h.Status) }),
			col("Amount", "金额", func(h wallet.Hold) cell { return quantity(h.Amount, h.Unit) }),
			col("Remaining", "剩余", func(h wallet.Hold) cell { return quantity(h.Remaining, h.Unit) }),
			detailCol("Captured", "已扣款", func(h wallet.Hold) cell { return quantity(h.Captured, h.Unit) }),
			detailCol("Released", "已解冻", func(h wallet.Hold) cell { return quantity(h.Released, h.Unit) }),
			col("For", "关联单号", func(h wallet.Hold) cell { return number(h.Source) }),
			detailCol("Reference", "业务单号", func(h wallet.Hold) cell { return text(h.Reference) }),
			detailCol("Remark", "备注", func(h wallet.Hold) cell { return text(h.Remark) }),
			detailCol("Expires", "到期时间", func(h wallet.Hold) cell { return timestamp(h.ExpiresAt) }),
			col("Created", "创建时间", func(h wallet.Hold) cell { return timestamp(h.CreatedAt) }),
		},
		actions: []action[wallet.Hold]{releaseHold()},
	}
}

func releaseHold() action[wallet.Hold] {
	return action[wallet.Hold]{
		name:       "release",
		title:      words{"Release", "解冻"},
		role:       user.Finance,
		bulk:       true,
		fields:     fields[wallet.Hold](reasonField),
		about:      words{"All that remains becomes available again.", "剩余金额将全部恢复为可用。"},
		offeredFor: func(h wallet.Hold) bool { return h.Status == wallet.Open && h.Source == "" },
		do: func(v *visit, h wallet.Hold, f *form) (outcome, error) {
			request := wallet.ReleaseRequest{Hold: h.Number, Reference: f.reference, Remark: f.reason()}
			return outcomeOf(v.Wallets.Release(v.ctx, v.caller(), request))
		},
	}
}
