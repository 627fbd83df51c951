package report

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
)

var promoterEarnings = Report{
	Name: "promoter-earnings", Title: "promoters' gross, refunded and net income", Sheet: "推广者收入", WholeDays: true, Filters: []string{"by"},
	headings: []tabular.Heading{
		column("期间 period", short), column("推广者 promoter", long), column("编号 reference", medium), column("名称 name", medium),
		column("收入 gross", short), column("退款 refunded", short), column("净收入 net", short),
	},
	rows: func(ctx context.Context, e *export) error {
		listing := db.Listing[earner]{
			Select: `SELECT id, number, reference, name, created_at FROM promoters`, Time: "created_at", ID: "id",
			Position: func(p earner) (time.Time, int64) { return p.CreatedAt, p.ID },
		}
		list := func(p db.Paging) (db.Page[earner], error) {
			return listing.Page(ctx, e.DB, db.Filter{}.And("application = ?", e.Application), p)
		}
		return eachPage(time.Time{}, e.end(), list, func(page []earner) error { return e.promoterEarnings(ctx, page) })
	},
}

// promoterEarnings reads the sub-orders' steps, since the wallet does not show a clawback that became a debt.
func (e *export) promoterEarnings(ctx context.Context, page []earner) error {
	ids, incomes := make([]int64, len(page)), map[int64]*sums[string, income]{}
	for i, p := range page {
		ids[i], incomes[p.ID] = p.ID, &sums[string, income]{}
	}
	type row struct {
		PromoterID int64
		StartsAt   time.Time
		Kind       rebate.StepKind
		Amount     money.Fen
	}
	// The kinds are spelled out so that the partial index applies.
	if err := db.Each(ctx, e.DB, func(r row) error {
		if i := incomes[r.PromoterID].of(e.By.of(r.StartsAt)); r.Kind == rebate.Credited {
			i.gross += r.Amount
		} else {
			i.refunded += r.Amount
		}
		return nil
	}, `SELECT promoter_id, `+dayOf("created_at")+` AS starts_at, kind, SUM(amount) AS amount FROM sub_order_steps
		WHERE kind IN ('credited', 'clawed_back') AND promoter_id = ANY($1) AND created_at >= $2 AND created_at < $3 GROUP BY 1, 2, 3 ORDER BY 1, 2`,
		ids, e.Since, e.end()); err != nil {
		return err
	}
	for _, p := range page {
		for _, period := range incomes[p.ID].keys {
			i := incomes[p.ID].of(period)
			if err := e.Row(text(period), text(p.Number), text(p.Reference), text(p.Name), yuan(i.gross), yuan(i.refunded), yuan(i.gross-i.refunded)); err != nil {
				return err
			}
		}
	}
	return nil
}
