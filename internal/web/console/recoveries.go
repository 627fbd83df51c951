package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func recoveries() register[recovery.Recovery, recovery.Filter] {
	type record = recovery.Recovery
	open := func(r record) bool { return r.Status == recovery.Open }
	return register[record, recovery.Filter]{
		tab: tab{path: "recoveries", title: words{"Recoveries", "备份恢复"}}, noun: words{"Recovery", "备份恢复"}, shared: true,
		empty: words{"After a backup is restored, payouts pause until a recovery here is ended.", "恢复备份后出款会暂停，直到在这里结束恢复。"},
		list: func(v *visit, f recovery.Filter, p db.Paging) (db.Page[record], error) {
			return recovery.List(v.ctx, v.DB, f, p)
		},
		key:  func(r record) string { return r.Number },
		find: func(v *visit, number string) (record, error) { return recovery.Find(v.ctx, v.DB, number) },
		columns: []column[record]{
			col("Number", "单号", func(r record) cell { return numberIn("recoveries", r.Number) }),
			col("Status", "状态", func(r record) cell {
				return either(open(r), badge(bad, "Payouts paused", "出款已暂停"), badge(neutral, "Ended", "已结束"))
			}),
			col("Cause", "起因", func(r record) cell { return prose(r.Cause) }),
			col("May be missing from", "可能丢失的起点", func(r record) cell { return when(r.LostFrom) }),
			col("Restored", "恢复时间", func(r record) cell { return when(r.CreatedAt) }),
			minor("Ended by", "结束人", func(r record) cell { return text(r.EndedBy) }),
			minor("Ended", "结束时间", func(r record) cell { return when(r.EndedAt) }),
			minor("Reason", "原因", func(r record) cell { return prose(r.Reason) }),
		},
		sections: func(v *visit, r record) ([]section, error) {
			state, err := v.Reconciler.Recovery(v.ctx, r.Number)
			if o := state.Outstanding; open(r) {
				return []section{{title: words{"Still to be done", "待完成事项"}, figures: []fact{
					factOf("Merchant accounts with bills to check", "账单未核完的商户账户", count(o.Runs).to("/reconciliations?status=waiting")),
					factOf("Discrepancies to resolve", "待处理差异", count(o.Discrepancies).to("/discrepancies?status=open")),
					factOf("Bank transfers to look for in the bank's statement", "需在银行流水中核查的转账", count(o.BankTransfers).to("/withdrawals?channel=manual")),
				}}}, err
			}
			return nil, err
		},
		actions: []action[record]{{
			name: "paid", title: words{"Record a bank transfer", "补录银行转账"}, role: user.Finance, danger: true, when: open,
			about:  words{"For a withdrawal that the bank's statement shows as paid, although it is on no list here.", "用于银行流水显示已付款、但本地不在任何付款清单上的提现。"},
			fields: fields[record](input("withdrawal", "Withdrawal", "提现单号"), evidenceField),
			do: func(v *visit, _ record, f *form) (outcome, error) {
				return done(v.Payments.RecordResult(v.ctx, v.caller(), f.text("withdrawal"), payment.ManualResult{Status: payment.Succeeded, Evidence: f.text("evidence")}))
			},
		}, {
			name: "end", title: words{"Let payouts go on", "恢复出款"}, role: user.Finance, danger: true, when: open,
			about:  words{"First record every bank transfer and outside payout that was made in the time that was lost. No bill shows those.", "请先补录丢失期间的银行转账与线下付款，渠道账单中没有这些记录。"},
			fields: fields[record](reasonField, checkbox("nothing_lost", "Nothing was lost, so do not wait for the bills", "没有数据丢失，无需等待账单", false)),
			do: func(v *visit, r record, f *form) (outcome, error) {
				return done(v.Reconciler.EndRecovery(v.ctx, v.user.Actor(), r.Number, recon.RecoveryEnding{Reason: f.reason(), NothingLost: f.ticked("nothing_lost")}))
			},
		}},
	}
}
