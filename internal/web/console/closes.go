package console

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func balanced(is bool) cell {
	return either(is, badge(good, "Balanced", "已平衡"), badge(bad, "Does not balance", "不平衡"))
}

func dailyCloses() register[closing.DailyClose, noFilter] {
	type statement = closing.DailyClose
	return register[statement, noFilter]{
		tab: tab{path: "daily-closes", title: words{"Daily closes", "日结"}}, noun: words{"Daily close", "日结单"}, shared: true,
		empty: words{"Each day is closed about ten minutes after its end. Come back tomorrow.", "每天结束约十分钟后自动日结，请明天再来查看。"},
		list: func(v *visit, _ noFilter, p db.Paging) (db.Page[statement], error) {
			return v.Closer.List(v.ctx, v.DB, p)
		},
		key:  func(d statement) string { return d.Day },
		find: func(v *visit, date string) (statement, error) { return v.Closer.Find(v.ctx, v.DB, date) },
		columns: []column[statement]{
			col("Day", "日期", func(d statement) cell { return day(d.Day).to(pathTo("daily-closes", d.Day)) }),
			col("Books", "账本", func(d statement) cell { return balanced(d.Balanced) }),
			col("Status", "状态", func(d statement) cell {
				return either(d.Status == closing.Waiting, badge(busy, "Awaits a bill", "等待账单"), status(d.Status))
			}),
			col("Transactions", "交易笔数", func(d statement) cell { return count(d.Transactions) }),
			minor("Entries", "分录数", func(d statement) cell { return count(d.Entries) }),
			col("Open discrepancies", "未处理差异", func(d statement) cell { return count(d.Unresolved.Count) }),
			col("Their gap", "未处理差额", func(d statement) cell { return yuan(d.Unresolved.Amount) }),
			col("Signed by", "签字人", func(d statement) cell { return text(d.SignedBy) }),
			minor("Signed", "签字时间", func(d statement) cell { return when(d.SignedAt) }),
			minor("Sealed", "封存时间", func(d statement) cell { return when(d.SealedAt) }),
			minor("Remark", "说明", func(d statement) cell { return prose(d.Remark) }),
			minor("Seal (SHA-256)", "封存哈希（SHA-256）", func(d statement) cell { return code(d.Hash) }),
		},
		sections: func(_ *visit, d statement) ([]section, error) {
			runs := section{title: words{"Bills", "渠道账单"}, table: tableOf(d.Reconciliations, reconciliations().columns...), empty: words{"None yet.", "暂无。"}}
			return append(tieSections(d.Figures), trialBalanceSection(d.TrialBalance), runs, balanceSection(d.Reconciliations...)), nil
		},
		actions: []action[statement]{{
			name: "sign", title: words{"Sign", "签字"}, role: user.Finance, bulk: true, when: func(d statement) bool { return d.Status == closing.Ready },
			about:  words{"You accept the statement as it now reads. That cannot be taken back.", "确认日结单的当前内容；签字后不可撤销。"},
			fields: fields[statement](reasonField.optional().hinted("Needed if the day does not balance, or has discrepancies open.", "当日不平衡或有未处理差异时必填。")),
			do: func(v *visit, d statement, f *form) (outcome, error) {
				return done(v.Closer.Sign(v.ctx, v.user.Actor(), d.Day, f.reason()))
			},
		}},
	}
}

func tieSections(f closing.Figures) []section {
	return []section{{title: words{"The ledger against its records", "账账核对"}, half: true, table: tableOf(f.Ties,
		col("Part", "项目", func(t closing.Tie) cell { return term(t.Name) }),
		col("Ledger", "总账", func(t closing.Tie) cell { return yuan(t.Ledger) }),
		col("Records", "明细", func(t closing.Tie) cell { return yuan(t.Records) }),
		col("Result", "结果", func(t closing.Tie) cell {
			return either(t.Ledger == t.Records, badge(good, "Agree", "相符"), badge(bad, "Differ", "不符"))
		}),
	)}, {title: words{"At the end of the day", "日终余额"}, half: true, figures: []fact{
		factOf("Frozen in wallets", "钱包冻结金额", yuan(f.Held)), factOf("Commissions owed", "应付佣金", yuan(f.Leaders.Commissions)),
		factOf("Debts owed to leaders", "团长债权", yuan(f.Leaders.Claims)), factOf("Debts owed by leaders", "团长欠款", yuan(f.Leaders.Debts)),
	}}}
}

// trialBalanceColumns are a trial balance's figures, after the column that names its line.
func trialBalanceColumns[T any](name column[T], line func(T) closing.TrialLine) []column[T] {
	figure := func(en, zh string, read func(closing.TrialLine) money.Fen) column[T] {
		return col(en, zh, func(r T) cell { return quantity(read(line(r)), line(r).Unit) })
	}
	return []column[T]{
		name, figure("Opening", "期初余额", func(l closing.TrialLine) money.Fen { return l.Opening }),
		figure("Debits", "借方发生额", func(l closing.TrialLine) money.Fen { return l.Debit }),
		figure("Credits", "贷方发生额", func(l closing.TrialLine) money.Fen { return l.Credit }),
		figure("Closing", "期末余额", func(l closing.TrialLine) money.Fen { return l.Closing }),
	}
}

func trialBalanceSection(lines []closing.TrialLine) section {
	columns := trialBalanceColumns(col("Account", "账户", func(l closing.TrialLine) cell { return cell{text: cmp.Or(platformName(l.Name), plain(l.Name))} }),
		func(l closing.TrialLine) closing.TrialLine { return l })
	t := tableOf(lines, columns...)
	t.totals = tableOf([]closing.TrialLine{closing.Total(lines, ledger.Yuan)}, columns...).rows[0].cells
	t.totals[0] = said("Total in yuan", "合计（元）")
	return section{
		title: words{"Trial balance", "试算平衡表"}, note: words{"A credit balance is positive, and a debit balance negative.", "贷方余额为正，借方余额为负。"},
		table: t, empty: words{"No account had a balance or moved.", "没有账户存在余额或发生变动。"},
	}
}

func monthlyClose() screen {
	return screen{tab: tab{path: "monthly-close", title: words{"Monthly close", "月结"}}, show: func(v *visit) error {
		start, err := v.month(v.now().AddDate(0, 0, -1))
		if err != nil {
			return err
		}
		h := heading{title: words{"Monthly close", "月结单"}, key: start.Format(monthLayout), buttons: v.monthButtons(start)}
		m, err := closing.Month(v.ctx, v.Reporter.DB, start)
		if fault.Code(err) == "not_found" {
			return v.showSections(h, section{title: words{"No day of this month has been closed", "本月尚无日结"}, note: words{"Choose another month.", "请选择其他月份。"}})
		} else if err != nil {
			return err
		}
		days := url.Values{"from": {clock.Date(start)}, "to": {clock.Date(start.AddDate(0, 1, -1))}}
		h.print, h.buttons = true, append(h.buttons, link{title: words{"Export to Excel", "导出 Excel"}, href: "/reports/monthly-close?format=xlsx&" + days.Encode()})
		if m.Status != "open" {
			h.buttons = append(h.buttons, link{title: words{"Vouchers", "导出凭证"}, href: "/reports/vouchers?format=xlsx&by=month&" + days.Encode()})
		}
		leaders := slices.DeleteFunc(m.Accounts, func(a closing.AccountMonth) bool { return a.Leader == "" })
		return v.showSections(h, section{facts: []fact{
			factOf("Status", "状态", map[string]cell{"open": badge(busy, "Not over", "未结束"), "closed": badge(wanting, "Not all signed", "待签字"), closing.Signed: status(closing.Signed)}[m.Status]),
			factOf("Against the daily closes", "与日结核对", either(m.Agrees, badge(good, "Agrees", "相符"), badge(bad, "Differs", "不符"))),
			factOf("Up to", "截至", day(m.Through).to("/daily-closes?"+days.Encode())), factOf("Seal (SHA-256)", "封存哈希（SHA-256）", code(m.Hash)),
		}}, trialBalanceSection(m.TrialBalance), section{title: words{"Leaders", "团长往来"}, empty: words{"None.", "暂无。"}, table: tableOf(leaders,
			trialBalanceColumns(col("Leader", "团长", func(a closing.AccountMonth) cell { return named(a.Leader) }), func(a closing.AccountMonth) closing.TrialLine { return a.TrialLine })...)})
	}}
}
