package console

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func recoveries() register[recovery.Recovery, recovery.Filter] {
	type record = recovery.Recovery
	return register[record, recovery.Filter]{
		tab:              tab{path: "recoveries", title: words{"Recoveries", "备份恢复"}},
		noun:             words{"Recovery", "备份恢复"},
		installationWide: true,
		empty: words{
			"After a backup is restored, payouts pause until a recovery here is ended.",
			"恢复备份后出款会暂停，直到在这里结束恢复。",
		},
		list: func(v *visit, f recovery.Filter, p db.Paging) (db.Page[record], error) {
			return recovery.List(v.ctx, v.DB, f, p)
		},
		key:  func(r record) string { return r.Number },
		find: func(v *visit, number string) (record, error) { return recovery.Find(v.ctx, v.DB, number) },
		columns: []column[record]{
			col("Number", "单号", func(r record) cell { return numberIn("recoveries", r.Number) }),
			col("Status", "状态", func(r record) cell {
				return cellIf(recoveryIsOpen(r), badge(badBadge, "Payouts paused", "出款已暂停"), badge(neutralBadge, "Ended", "已结束"))
			}),
			col("Cause", "起因", func(r record) cell { return because(r.Cause) }),
			col("May be missing from", "可能丢失的起点", func(r record) cell { return timestamp(r.LostFrom) }),
			col("Restored", "恢复时间", func(r record) cell { return timestamp(r.CreatedAt) }),
			detailCol("Ended by", "结束人", func(r record) cell { return actor(r.EndedBy) }),
			detailCol("Ended", "结束时间", func(r record) cell { return timestamp(r.EndedAt) }),
			detailCol("Reason", "原因", func(r record) cell { return prose(r.Reason) }),
		},
		sections: recoverySections,
		actions:  []action[record]{recordBankTransfer(), endRecovery()},
	}
}

func recordBankTransfer() action[recovery.Recovery] {
	return action[recovery.Recovery]{
		name:       "paid",
		title:      words{"Record a bank transfer", "补录银行转账"},
		role:       user.Finance,
		danger:     true,
		offeredFor: recoveryIsOpen,
		about: words{
			"For a withdrawal that the bank's statement shows as paid, although it is on no list here.",
			"用于银行流水显示已付款、但本地不在任何付款清单上的提现。",
		},
		fields: fields[recovery.Recovery](recordInput("withdrawal", "Withdrawal", "提现单", withdrawalRecord).withHint("Its reference or number.", "填写业务单号或提现单号。"), evidenceField),
		do: func(v *visit, _ recovery.Recovery, f *form) (outcome, error) {
			// A recovery is the whole installation's, so the visit moves to the withdrawal's application.
			w, err := withdrawals().locate(v, f.text("withdrawal"))
			if err != nil {
				return outcome{}, err
			}
			request := payment.ManualResult{Status: payment.Succeeded, Evidence: f.text("evidence")}
			recorded, err := v.Payments.RecordResult(v.ctx, v.caller(), w.Number, request)
			if err != nil {
				return outcome{}, err
			}
			return v.unlessDoneByAnother("withdrawal.recorded", recorded.Number, succeeded())
		},
	}
}

func endRecovery() action[recovery.Recovery] {
	return action[recovery.Recovery]{
		name:       "end",
		title:      words{"Let payouts go on", "恢复出款"},
		role:       user.Finance,
		danger:     true,
		offeredFor: recoveryIsOpen,
		about: words{
			"First record every bank transfer and outside payout that was made in the time that was lost. No bill shows those.",
			"请先补录丢失期间的银行转账与线下付款，渠道账单中没有这些记录。",
		},
		fields: fields[recovery.Recovery](
			reasonField,
			checkbox("nothing_lost", "Nothing was lost, so do not wait for the bills", "没有数据丢失，无需等待账单", false),
		),
		do: func(v *visit, r recovery.Recovery, f *form) (outcome, error) {
			request := recon.RecoveryEnding{Reason: f.reason(), NothingLost: f.ticked("nothing_lost")}
			return outcomeOf(v.Reconciler.EndRecovery(v.ctx, v.user.Actor(), r.Number, request))
		},
	}
}

func recoveryIsOpen(r recovery.Recovery) bool { return r.Status == recovery.Open }

// recoverySections shows what keeps a recovery open.
func recoverySections(v *visit, r recovery.Recovery) ([]section, error) {
	state, err := v.Reconciler.Recovery(v.ctx, r.Number)
	if err != nil {
		return nil, fmt.Errorf("load the state of recovery %s: %w", r.Number, err)
	}
	if !recoveryIsOpen(r) {
		return nil, nil
	}
	o := state.Outstanding
	return []section{{
		title: words{"Still to be done", "待完成事项"},
		figures: []fact{
			factOf("Merchant accounts with bills to check", "账单未核完的商户账户", count(o.Runs).linkedTo("/reconciliations?status=waiting")),
			factOf("Discrepancies to resolve", "待处理差异", count(o.Discrepancies).linkedTo("/discrepancies?status=open")),
			factOf("Bank transfers to look for in the bank's statement", "需在银行流水中核查的转账", count(o.BankTransfers).linkedTo("/withdrawals?channel=manual")),
		},
	}}, nil
}
