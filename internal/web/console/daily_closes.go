package console

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func balanceBadge(is bool) cell {
	return cellIf(is, badge(goodBadge, "Balanced", "已平衡"), badge(badBadge, "Does not balance", "不平衡"))
}

func agreementBadge(agree bool) cell {
	return cellIf(agree, badge(goodBadge, "Agree", "相符"), badge(badBadge, "Differ", "不符"))
}

func dailyCloses() register[closing.DailyClose, noFilter] {
	type dailyClose = closing.DailyClose
	return register[dailyClose, noFilter]{
		tab:              tab{path: "daily-closes", title: words{"Daily closes", "日结"}},
		noun:             words{"Daily close", "日结单"},
		installationWide: true,
		empty: words{
			"Each day is closed about ten minutes after its end. Come back tomorrow.",
			"每天结束约十分钟后自动日结，请明天再来查看。",
		},
		list: func(v *visit, _ noFilter, p db.Paging) (db.Page[dailyClose], error) {
			return v.Closer.List(v.ctx, v.DB, p)
		},
		key:  func(d dailyClose) string { return d.Day },
		find: func(v *visit, date string) (dailyClose, error) { return v.Closer.Find(v.ctx, v.DB, date) },
		columns: []column[dailyClose]{
			col("Day", "日期", func(d dailyClose) cell { return day(d.Day).linkedTo(pathTo("daily-closes", d.Day)) }),
			col("Books", "账本", func(d dailyClose) cell { return balanceBadge(d.Balanced) }),
			col("Status", "状态", func(d dailyClose) cell {
				return cellIf(d.Status == closing.Waiting, badge(busyBadge, "Awaits a bill", "等待账单"), status(d.Status))
			}),
			col("Transactions", "交易笔数", func(d dailyClose) cell { return count(d.Transactions) }),
			detailCol("Entries", "分录数", func(d dailyClose) cell { return count(d.Entries) }),
			col("Open discrepancies", "未处理差异", func(d dailyClose) cell { return count(d.Unresolved.Count) }),
			col("At stake in them", "未处理差异涉及金额", closeAtStake).withoutTotal(),
			col("Signed by", "签字人", func(d dailyClose) cell { return actor(d.SignedBy) }),
			detailCol("Signed", "签字时间", func(d dailyClose) cell { return timestamp(d.SignedAt) }),
			detailCol("Sealed", "封存时间", func(d dailyClose) cell { return timestamp(d.SealedAt) }),
			detailCol("Remark", "说明", func(d dailyClose) cell { return prose(d.Remark) }),
			detailCol("Seal (SHA-256)", "封存哈希（SHA-256）", func(d dailyClose) cell { return code(d.Hash) }),
		},
		sections: func(_ *visit, d dailyClose) ([]section, error) {
			runs := section{
				title: words{"Bills", "渠道账单"},
				table: tableOf(d.Reconciliations, reconciliations().columns...),
				empty: words{"None yet.", "暂无。"},
			}
			return append(tieSections(d.Figures), trialBalanceSection(d.TrialBalance), runs, balanceSection(d.Reconciliations...)), nil
		},
		actions: []action[dailyClose]{signDailyClose()},
	}
}

// closeAtStake is the money in a day's open discrepancies. A day that was signed under v0.1.0 has kept only the sum of their gaps.
func closeAtStake(d closing.DailyClose) cell {
	if d.Unresolved.Count > 0 && d.AtStake == 0 {
		return cell{text: words{"Not known; gaps net to %s", "不详，轧差后 %s"}.format(d.Unresolved.Amount.Display()), look: asFigure}
	}
	return yuan(d.AtStake)
}

func signDailyClose() action[closing.DailyClose] {
	return action[closing.DailyClose]{
		name:       "sign",
		title:      words{"Sign", "签字"},
		role:       user.Finance,
		bulk:       true,
		offeredFor: func(d closing.DailyClose) bool { return d.Status == closing.Ready },
		about:      words{"You accept the statement as it now reads. That cannot be taken back.", "确认日结单的当前内容；签字后不可撤销。"},
		fields: fields[closing.DailyClose](reasonField.optional().withHint(
			"Needed if the day does not balance, or has discrepancies open.",
			"当日不平衡或有未处理差异时必填。",
		)),
		dependsOn: func(_ *visit, d closing.DailyClose) (string, error) { return fmt.Sprint(d.Balanced, d.Unresolved), nil },
		do: func(v *visit, d closing.DailyClose, f *form) (outcome, error) {
			if _, err := v.Closer.Sign(v.ctx, v.user.Actor(), d.Day, f.reason()); err != nil {
				return outcome{}, err
			}
			return v.unlessDoneByAnother("close.signed", d.Day, succeeded())
		},
	}
}

// tieSections shows whether the ledger agrees with the records behind it (账账核对), and the balances at the end of the day.
func tieSections(f closing.Figures) []section {
	return []section{{
		title:     words{"The ledger against its records", "账账核对"},
		halfWidth: true,
		table: tableOf(f.Ties,
			col("Part", "项目", func(t closing.Tie) cell { return term(t.Name) }),
			col("Ledger", "总账", func(t closing.Tie) cell { return yuan(t.Ledger) }),
			col("Records", "明细", func(t closing.Tie) cell { return yuan(t.Records) }),
			col("Result", "结果", func(t closing.Tie) cell { return agreementBadge(t.Ledger == t.Records) }),
		),
	}, {
		title:     words{"At the end of the day", "日终余额"},
		halfWidth: true,
		figures: []fact{
			factOf("Frozen in wallets", "钱包冻结金额", yuan(f.Held)),
			factOf("Commissions owed", "应付佣金", yuan(f.Leaders.Commissions)),
			factOf("Debts owed to leaders", "团长债权", yuan(f.Leaders.Receivables)),
			factOf("Debts owed by leaders", "团长欠款", yuan(f.Leaders.Debts)),
		},
	}}
}

// trialBalanceColumns are a trial balance's figures, after the column that names its line.
func trialBalanceColumns[T any](name column[T], line func(T) closing.TrialLine) []column[T] {
	figure := func(en, zh string, read func(closing.TrialLine) money.Fen) column[T] {
		return col(en, zh, func(r T) cell { return quantity(read(line(r)), line(r).Unit) })
	}
	return []column[T]{
		name,
		figure("Opening", "期初余额", func(l closing.TrialLine) money.Fen { return l.Opening }),
		figure("Debits", "借方发生额", func(l closing.TrialLine) money.Fen { return l.Debit }),
		figure("Credits", "贷方发生额", func(l closing.TrialLine) money.Fen { return l.Credit }),
		figure("Closing", "期末余额", func(l closing.TrialLine) money.Fen { return l.Closing }),
	}
}

func trialBalanceSection(lines []closing.TrialLine) section {
	account := col("Account", "账户", func(l closing.TrialLine) cell { return cell{text: ledgerAccountName(l.Name)} })
	columns := trialBalanceColumns(account, func(l closing.TrialLine) closing.TrialLine { return l })
	t := tableOf(lines, columns...)
	total := closing.Total(lines, ledger.Yuan)
	t.totals = tableOf([]closing.TrialLine{total}, columns...).rows[0].cells
	t.totals[0] = cell{text: totalInYuan}
	return section{
		title: words{"Trial balance", "试算平衡表"},
		note:  words{"A credit balance is positive, and a debit balance negative.", "贷方余额为正，借方余额为负。"},
		table: t,
		empty: words{"No account had a balance or moved.", "没有账户存在余额或发生变动。"},
	}
}
