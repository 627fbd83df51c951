package console

import (
	"cmp"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

func debtParty(n string) cell { return cellIf(n == debt.Platform, term(n), nameOrNumber(n)) }

// debtStatus does not call a debt repaid, or written off, if it was some of each.
func debtStatus(d debt.Debt) cell {
	mixed := d.WrittenOff > 0 && d.WrittenOff < d.Amount
	if d.Status != debt.Open && mixed {
		return badge(neutralBadge, "Partly written off", "部分核销，已结清")
	}
	return status(d.Status)
}

func debts() register[debt.Debt, debt.Filter] {
	return register[debt.Debt, debt.Filter]{
		tab:         tab{path: "debts", title: words{"Debts", "欠款追回"}},
		noun:        words{"Debt", "欠款"},
		hasTimeline: true,
		empty: words{
			"Nobody owes anything. A debt arises when a refund cannot take a commission back.",
			"目前没有欠款。退款时若佣金无法追回，会在这里生成欠款。",
		},
		list: func(v *visit, f debt.Filter, p db.Paging) (db.Page[debt.Debt], error) {
			return v.Debts.List(v.ctx, v.application, f, p)
		},
		key:  func(d debt.Debt) string { return d.Number },
		find: func(v *visit, n string) (debt.Debt, error) { return v.Debts.Find(v.ctx, v.application, n) },
		columns: []column[debt.Debt]{
			col("Number", "单号", func(d debt.Debt) cell { return number(d.Number) }),
			col("Debtor", "欠款方", func(d debt.Debt) cell { return debtParty(d.Debtor) }),
			col("Creditor", "债权方", func(d debt.Debt) cell { return debtParty(d.Creditor) }),
			col("Status", "状态", debtStatus),
			col("Amount", "金额", func(d debt.Debt) cell { return yuan(d.Amount) }),
			col("Recovered", "已收回", func(d debt.Debt) cell { return yuanOrBlank(d.Amount - d.Remaining - d.WrittenOff) }),
			col("Written off", "已核销", func(d debt.Debt) cell { return yuanOrBlank(d.WrittenOff) }),
			col("Remaining", "未还", func(d debt.Debt) cell { return yuan(d.Remaining) }),
			detailCol("Netting", "佣金抵扣", func(d debt.Debt) cell {
				return cellIf(d.Deferred, translated("Not yet: WeChat is to recover it whole", "暂不抵扣，等待微信全额回补"), cell{})
			}),
			col("Arose from", "来源", func(d debt.Debt) cell { return number(d.Source) }),
			col("Created", "创建时间", func(d debt.Debt) cell { return timestamp(d.CreatedAt) }),
			detailCol("Cause", "原因", func(d debt.Debt) cell { return because(d.Cause) }),
		},
		sections: func(_ *visit, d debt.Debt) ([]section, error) {
			return []section{{
				title: words{"Repayments", "还款记录"},
				empty: words{"None yet. It is kept back from their next earnings.", "暂无。将从其后续收入中自动抵扣。"},
				table: tableOf(d.Steps,
					col("Time", "时间", func(s debt.Step) cell { return timestamp(s.CreatedAt) }),
					col("How", "方式", func(s debt.Step) cell { return term(s.Kind) }),
					col("Amount", "金额", func(s debt.Step) cell { return yuan(s.Amount) }),
					col("Record", "单号", func(s debt.Step) cell { return number(s.Source) }),
					col("Evidence", "凭据", func(s debt.Step) cell { return because(s.Evidence) }),
					col("Actor", "操作者", func(s debt.Step) cell { return actor(s.Actor) }),
				),
			}}, nil
		},
		actions: []action[debt.Debt]{
			reduceDebt(
				"repay",
				approval.Repayment,
				words{"Record a repayment", "登记还款"},
				words{"The debtor has paid their creditor outside the system.", "欠款方已在线下向债权方还款。"},
			),
			reduceDebt(
				"write-off",
				approval.WriteOff,
				words{"Write off", "核销"},
				words{"It is no longer collected, and its creditor bears it.", "不再追讨，损失由债权方承担。"},
			),
		},
	}
}

func reduceDebt(name string, kind approval.Kind, title, about words) action[debt.Debt] {
	amount := yuanInput("amount", "Amount", "金额", 0).optional().withHint(
		"Of each debt. Without one, all that remains.",
		"每笔欠款的金额；留空表示全部未还金额。",
	)
	return withApproval(action[debt.Debt]{
		name:       name,
		title:      title,
		about:      about,
		bulk:       true,
		offeredFor: func(d debt.Debt) bool { return d.Status == debt.Open },
		fields:     fields[debt.Debt](amount, evidenceField),
		dependsOn:  func(_ *visit, d debt.Debt) (string, error) { return d.Collectable().Yuan(), nil },
	}, func(d debt.Debt, f *form) approval.Proposal {
		return approval.Proposal{Kind: kind, Subject: d.Number, Amount: cmp.Or(f.amount(), d.Collectable()), Reason: f.text("evidence")}
	})
}
