package report

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

var earnings = Report{
	Name: "earnings", Title: "leaders' gross, refunded and net income", Sheet: "团长收入", WholeDays: true, Filters: []string{"leader", "by"},
	headings: []tabular.Heading{
		column("期间 period", short), column("团长 leader", long), column("编号 reference", medium), column("名称 name", medium),
		column("收入 gross", short), column("退款 refunded", short), column("调整 adjusted", short), column("净收入 net", short), column("实付 paid", short),
	},
	rows: func(ctx context.Context, e *export) error {
		filter := db.Filter{}.And("l.application = ?", e.Application).If("l.id = (SELECT id FROM directory WHERE number = ?)", e.Leader)
		listing := db.Listing[earner]{
			Select: `SELECT l.id, l.number, l.reference, l.name, l.created_at, a.id AS account_id FROM leaders l JOIN accounts a ON a.number = l.account`,
			Time:   "l.created_at", ID: "l.id",
			Position: func(l earner) (time.Time, int64) { return l.CreatedAt, l.ID },
		}
		list := func(p db.Paging) (db.Page[earner], error) { return listing.Page(ctx, e.DB, filter, p) }
		return eachPage(time.Time{}, e.end(), list, func(page []earner) error { return e.earnings(ctx, page) })
	},
}

// earner is a leader or a promoter.
type earner struct {
	ID, AccountID           int64
	Number, Reference, Name string
	CreatedAt               time.Time
}

// income is an earner's over one period. Each entry counts when it was posted, so periods add up.
type income struct{ gross, refunded, adjusted, paid money.Fen }

func (i *income) add(kind ledger.Kind, credit money.Fen) {
	switch kind {
	case ledger.Order:
		i.gross += credit
	case ledger.OrderRefund:
		i.refunded -= credit
	case ledger.Adjustment:
		i.adjusted += credit
	case ledger.Opening, ledger.WriteOff: // earned under another system; or neither earned nor paid
	default:
		i.paid -= credit
	}
}

func (e *export) earnings(ctx context.Context, page []earner) error {
	since, closed, until, err := e.splitAtLastClose(ctx)
	if err != nil {
		return err
	}
	ids, incomes := make([]int64, len(page)), map[int64]*sums[string, income]{}
	for i, l := range page {
		ids[i], incomes[l.AccountID] = l.AccountID, &sums[string, income]{}
	}
	type row struct {
		AccountID int64
		StartsAt  time.Time
		Kind      ledger.Kind
		Credit    money.Fen
	}
	if err := db.Each(ctx, e.DB, func(r row) error {
		incomes[r.AccountID].of(e.By.of(r.StartsAt)).add(r.Kind, r.Credit)
		return nil
	}, `SELECT account_id, starts_at, kind, credit - debit AS credit FROM daily_entries WHERE account_id = ANY($1) AND starts_at >= $2 AND starts_at < $3 UNION ALL
		SELECT account_id, `+dayOf("created_at")+`, kind, SUM(amount) FROM entries WHERE account_id = ANY($1) AND created_at >= $3 AND created_at < $4 GROUP BY 1, 2, 3
		ORDER BY 1, 2`, ids, since, closed, until); err != nil {
		return err
	}
	for _, l := range page {
		for _, period := range incomes[l.AccountID].keys {
			i := incomes[l.AccountID].of(period)
			if err := e.Row(text(period), text(l.Number), text(l.Reference), text(l.Name),
				yuan(i.gross), yuan(i.refunded), yuan(i.adjusted), yuan(i.gross-i.refunded+i.adjusted), yuan(i.paid)); err != nil {
				return err
			}
		}
	}
	return nil
}
