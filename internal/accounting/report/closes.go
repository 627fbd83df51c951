package report

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

var trialHeadings = []tabular.Heading{
	column("科目 name", long+short),
	column("类型 type", short),
	column("单位 unit", short),
	column("期初（贷正） opening", medium),
	column("借方 debit", medium),
	column("贷方 credit", medium),
	column("期末（贷正） closing", medium),
}

func trialCells(l closing.TrialLine) []tabular.Cell {
	return []tabular.Cell{
		text(l.Name), text(l.Type), text(l.Unit),
		quantity(l.Opening, l.Unit), quantity(l.Debit, l.Unit), quantity(l.Credit, l.Unit), quantity(l.Closing, l.Unit),
	}
}

var trialBalance = Report{
	Name:      "trial-balance",
	Title:     "the daily closes' trial balances",
	Worksheet: "日结试算平衡表",
	Audit:     true,
	WholeDays: true,
	headings:  append([]tabular.Heading{column("日期 day", short)}, trialHeadings...),
	rows:      writeTrialBalances,
}

func writeTrialBalances(ctx context.Context, e *export) error {
	list := func(p db.Paging) (db.Page[closing.SealedDay], error) { return closing.ListSealed(ctx, e.DB, p) }
	return eachPage(e.Since, e.end(), list, func(days []closing.SealedDay) error {
		for _, d := range days {
			for _, line := range d.TrialBalance {
				if err := e.Row(append([]tabular.Cell{tabular.DayCell(d.Day)}, trialCells(line)...)...); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

var monthlyClose = Report{
	Name:      "monthly-close",
	Needs:     "month",
	Title:     "a month's close, account by account",
	Worksheet: "月结",
	Audit:     true,
	WholeDays: true,
	headings: slices.Concat(
		[]tabular.Heading{column("截至 through", short)},
		trialHeadings,
		[]tabular.Heading{column("账户 account", long), column("团长 leader", long), column("团长名称 leader name", medium)},
	),
	rows: writeMonthlyClose,
}

// writeMonthlyClose writes a row for each of the platform's accounts, and one for each type of customers' accounts.
func writeMonthlyClose(ctx context.Context, e *export) error {
	start := clock.StartOfMonth(e.Since)
	if !e.Since.Equal(start) || !e.Until.Equal(start.AddDate(0, 1, 0)) {
		return fault.Required("month")
	}
	m, err := closing.Month(ctx, e.DB, start)
	if err != nil {
		return err
	}
	for _, line := range m.TrialBalance {
		if line.OfCustomers() {
			m.Accounts = append(m.Accounts, closing.AccountMonth{TrialLine: line})
		}
	}
	for _, a := range m.Accounts {
		row := []tabular.Cell{tabular.DayCell(m.Through)}
		row = append(row, trialCells(a.TrialLine)...)
		row = append(row, text(a.Account), text(a.Leader), text(a.LeaderName))
		if err := e.Row(row...); err != nil {
			return err
		}
	}
	return nil
}
