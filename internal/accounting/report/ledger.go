package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

var transactions = Report{
	Name:      "transactions",
	Title:     "transactions",
	Worksheet: "交易明细",
	Filters:   []string{"channel", "kind"},
	kinds:     valuesOf[ledger.TransactionFilter]("Kind"),
	headings:  transactionHeadings,
	rows: func(ctx context.Context, e *export) error {
		return e.transactions(ctx, func(ledger.Transaction) {})
	},
}

var transactionHeadings = []tabular.Heading{
	column("时间 time", medium),
	column("交易号 number", long),
	column("业务单号 reference", long),
	column("类型 kind", short),
	column("渠道 channel", short),
	column("付款账户 from", long),
	column("付款方 payer", medium),
	column("收款账户 to", long),
	column("收款方 payee", medium),
	column("单位 unit", short),
	column("金额 amount", short),
	column("手续费 fee", short),
	column("来源 source", long),
	column("备注 remark", long),
}

// transactions writes the application's transactions, and calls written with each.
func (e *export) transactions(ctx context.Context, written func(ledger.Transaction)) error {
	return e.journal(ctx, db.Filter{}.And("t.application = ?", e.Application), func(t ledger.JournalItem, via channel.Name) error {
		owner := func(account string) tabular.Cell {
			if i := slices.IndexFunc(t.Entries, func(l ledger.JournalEntry) bool { return l.Account == account }); i >= 0 {
				return text(t.Entries[i].Owner)
			}
			return tabular.Cell{}
		}
		written(t.Transaction)
		return e.Row(tabular.TimeCell(t.CreatedAt), text(t.Number), text(t.Reference), text(t.Kind), text(via),
			text(t.From), owner(t.From), text(t.To), owner(t.To),
			text(t.Unit), quantity(t.Amount, t.Unit), quantity(t.Fee, t.Unit), text(t.Source), text(t.Remark))
	})
}

var journal = Report{
	Name:      "journal",
	Title:     "the debit and credit journal",
	Worksheet: "序时账",
	Audit:     true,
	Filters:   []string{"channel", "kind"},
	kinds:     transactions.kinds,
	headings: []tabular.Heading{
		column("时间 time", medium),
		column("交易号 number", long),
		column("应用 application", short),
		column("业务单号 reference", long),
		column("类型 kind", short),
		column("渠道 channel", short),
		column("账户 account", long),
		column("户主 owner", medium),
		column("账户类型 type", short),
		column("分录类型 entry", short),
		column("单位 unit", short),
		column("借方 debit", short),
		column("贷方 credit", short),
		column("操作者 actor", medium),
		column("备注 remark", long),
	},
	rows: writeJournalEntries,
}

// writeJournalEntries writes a row for each entry of every application's transactions.
func writeJournalEntries(ctx context.Context, e *export) error {
	return e.journal(ctx, db.Filter{}, func(t ledger.JournalItem, via channel.Name) error {
		for _, entry := range t.Entries {
			err := e.Row(tabular.TimeCell(t.CreatedAt), text(t.Number), text(t.Caller), text(t.Reference), text(t.Kind), text(via),
				text(entry.Account), text(entry.Owner), text(entry.Type), text(entry.Kind),
				text(t.Unit), quantity(entry.Debit, t.Unit), quantity(entry.Credit, t.Unit), text(t.Actor), text(t.Remark))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// journal calls each with the transactions that pass the filters, and the channel of what caused each.
func (e *export) journal(ctx context.Context, filter db.Filter, each func(ledger.JournalItem, channel.Name) error) error {
	if err := ledger.RefuseArchived(ctx, e.DB, e.Since); err != nil {
		return err
	}
	filter = filter.If("t.kind = ?", e.Kind)
	list := func(p db.Paging) (db.Page[ledger.JournalItem], error) {
		return ledger.ReadJournal(ctx, e.DB, filter, p)
	}
	return eachPage(e.Since, e.end(), list, func(page []ledger.JournalItem) error {
		channels, err := e.channelsOf(ctx, page)
		if err != nil {
			return err
		}
		for _, t := range page {
			via := channels[t.Source]
			if e.Channel != "" && via != e.Channel {
				continue
			}
			if err := each(t, via); err != nil {
				return err
			}
		}
		return nil
	})
}

// channelsOf returns the channel of each record that caused one of the transactions, by the record's number.
func (e *export) channelsOf(ctx context.Context, page []ledger.JournalItem) (map[string]channel.Name, error) {
	var sources []string
	for _, t := range page {
		if t.Source != "" {
			sources = append(sources, t.Source)
		}
	}
	if len(sources) == 0 {
		return nil, nil
	}
	type source struct {
		Number  string
		Channel channel.Name
	}
	channels := map[string]channel.Name{}
	err := db.Each(ctx, e.DB, func(s source) error {
		channels[s.Number] = s.Channel
		return nil
	}, `SELECT number, channel FROM payments`+whereNumbered+` UNION ALL SELECT number, channel FROM refunds`+whereNumbered+`
		UNION ALL SELECT number, channel FROM withdrawals`+whereNumbered+` UNION ALL SELECT number, channel FROM reconciliations`+whereNumbered+`
		UNION ALL SELECT number, channel FROM instructions`+whereNumberedSharded, sources)
	if err != nil {
		return nil, fmt.Errorf("load the transactions' channels: %w", err)
	}
	return channels, nil
}

var statement = Report{
	Name:      "statement",
	Title:     "an account's statement",
	Worksheet: "账户流水",
	Filters:   []string{"account", "kind"},
	Needs:     "account",
	kinds:     valuesOf[ledger.EntryFilter]("Kind"),
	headings:  statementHeadings,
	rows:      writeStatement,
}

func writeStatement(ctx context.Context, e *export) error {
	if e.Account == "" {
		return fault.Required("account")
	}
	account, err := ledger.FindAccount(ctx, e.DB, e.Application, e.Account)
	if err != nil {
		return err
	}
	return e.entries(ctx, account, func(ledger.Entry) {})
}

var statementHeadings = []tabular.Heading{
	column("时间 time", medium),
	column("账户 account", long),
	column("序号 sequence", short),
	column("类型 kind", short),
	column("单位 unit", short),
	column("金额 amount", short),
	column("变动前余额 before", medium),
	column("变动后余额 after", medium),
	column("交易号 transaction", long),
	column("业务单号 reference", long),
	column("备注 remark", long),
}

// entries writes an account's entries, and calls written with each.
func (e *export) entries(ctx context.Context, a ledger.Account, written func(ledger.Entry)) error {
	if err := ledger.RefuseArchived(ctx, e.DB, e.Since); err != nil {
		return err
	}
	filter := db.Filter{}.And("e.account_id = ?", a.ID).If("e.kind = ?", e.Kind)
	list := func(p db.Paging) (db.Page[ledger.Entry], error) { return ledger.ReadStatement(ctx, e.DB, filter, p) }
	return writeTable(e, list, func(n ledger.Entry) []tabular.Cell {
		written(n)
		return []tabular.Cell{
			tabular.TimeCell(n.CreatedAt), text(a.Number), tabular.CountCell(int(n.Sequence)), text(n.Kind), text(a.Unit),
			quantity(n.Amount, a.Unit), quantity(n.BalanceBefore, a.Unit), quantity(n.BalanceAfter, a.Unit),
			text(n.Transaction), text(n.Reference), text(n.Remark),
		}
	})
}
