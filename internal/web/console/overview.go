package console

import (
	"cmp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

const trendDays = 30

// tile counts one queue.
type tile struct {
	title words
	count int
	href  string
	note  string
}

func overview() screen {
	return screen{tab: tab{title: words{"Overview", "总览"}}, show: func(v *visit) error {
		w, workErr := report.WorkloadOf(v.ctx, v.DB, v.application, v.now())
		books, booksErr := v.stateOfBooks()
		trend, trendErr := v.Reporter.Trend(v.ctx, trendDays)
		paused, pausedErr := recovery.List(v.ctx, v.DB, recovery.Filter{Status: recovery.Open}, db.Paging{Limit: 1})
		if err := cmp.Or(workErr, booksErr, trendErr, pausedErr); err != nil {
			return err
		}
		var tiles []tile
		for _, r := range paused.Items {
			tiles = append(tiles, tile{words{"Payouts paused by a restore", "恢复备份，出款已暂停"}, 1, pathTo("recoveries", r.Number), ""})
		}
		return v.show(overviewPage(v, append(tiles, []tile{
			{words{"Discrepancies", "待处理差异"}, w.Discrepancies, "/discrepancies?status=open", ""},
			{words{"Corrections to approve", "待复核调账"}, w.Corrections, "/corrections?status=proposed", ""},
			{words{"Awaiting approval", "待复核佣金与欠款"}, w.Approvals, "/approvals?undecided=" + ticked, ""},
			{words{"Withdrawals to review", "待审核提现"}, w.Reviews, "/withdrawals?status=review", ""},
			{words{"Blocked sheets", "受阻结算单"}, w.StuckSheets, "/sheets?stuck=" + ticked, ""},
			{words{"Debts to recover", "待追回欠款"}, w.Debts, "/debts?status=open", someYuan(w.Owed).text.en},
			{words{"Late bills", "延迟账单"}, w.LateBills, "/reconciliations?status=waiting", ""},
		}...), books, chartsOf(trend)))
	}}
}

func (v *visit) stateOfBooks() (section, error) {
	s := section{title: words{"Do the books balance?", "账本是否平衡"}, more: "/daily-closes"}
	last, err := closing.ListSealed(v.ctx, v.DB, db.Paging{Limit: 1})
	if err != nil || len(last.Items) == 0 {
		s.note = words{"No day has been closed yet. The first answer comes just after midnight.", "尚未进行过日结，首次结果将在零点后生成。"}
		return s, err
	}
	d := last.Items[0]
	jobs, err := v.jobStates()
	verified := badge(neutral, "Not run yet", "尚未运行")
	if i := slices.IndexFunc(jobs, func(j jobState) bool { return j.Name == "verify" }); i >= 0 && jobs[i].status() != "" {
		verified = either(jobs[i].status() == job.Succeeded, badge(good, "Passed", "已通过"), badge(bad, "Failed", "未通过"))
	}
	wallets := d.Ties[0] // every close has the same ties, in one order
	s.figures = []fact{
		{words{"Close of %s", "%s 日结"}.with(d.Day), balanced(d.Balanced).to(pathTo("daily-closes", d.Day))},
		factOf("Last full check", "最近一次全量校验", verified.to("/jobs/verify")),
		factOf("In wallets", "用户钱包余额", yuan(wallets.Ledger)), factOf("Of that, frozen", "其中冻结", yuan(d.Held)),
		factOf("Commissions owed", "应付佣金", yuan(d.Leaders.Commissions)),
	}
	return s, err
}

func chartsOf(t report.Trend) []chart {
	amounts := func(name words, read func(report.TradingDay) money.Fen) series {
		s := series{name: name, total: read(t.Total).Display()}
		for _, d := range t.Days {
			s.values = append(s.values, int64(read(d)))
		}
		return s
	}
	rates := func(name words, read func(report.TradingDay) (money.Rate, bool)) series {
		s := series{name: name, total: "—"}
		if rate, ok := read(t.Total); ok {
			s.total = percent(rate).text.en
		}
		for _, d := range t.Days {
			rate, ok := read(d)
			if !ok {
				rate = noValue
			}
			s.values = append(s.values, int64(rate))
		}
		return s
	}
	share := func(via channel.Name) series {
		return rates(term(via).text, func(d report.TradingDay) (money.Rate, bool) { return d.Share(via), d.Volume() > 0 })
	}
	var days []string
	for _, d := range t.Days {
		days = append(days, d.Day)
	}
	return []chart{
		barChart(words{"Volume", "收款金额"}, days, amounts(words{"Collected", "渠道收款"}, report.TradingDay.Volume)),
		barChart(words{"Fees", "手续费"}, days,
			amounts(words{"Fee and commission income", "手续费与佣金收入"}, func(d report.TradingDay) money.Fen { return d.Income }),
			amounts(words{"Paid to channels", "渠道手续费"}, func(d report.TradingDay) money.Fen { return d.ChannelFees })),
		shareChart(words{"Channel mix", "渠道占比"}, days, share(channel.WeChat), share(channel.Alipay)),
		rateChart(words{"Match rate", "对账匹配率"}, days, rates(words{"Lines that matched", "匹配的账单行"}, report.TradingDay.MatchRate)),
	}
}
