package report

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
)

var promoterEarnings = Report{
	Name:      "promoter-earnings",
	Title:     "promoters' gross, refunded and net income",
	Worksheet: "推广者收入",
	WholeDays: true,
	Filters:   []string{"by"},
	headings: []tabular.Heading{
		column("期间 period", short),
		column("推广者 promoter", long),
		column("编号 reference", medium),
		column("名称 name", medium),
		column("收入 gross", short),
		column("退款 refunded", short),
		column("净收入 net", short),
	},
	rows: writePromoterEarnings,
}

func writePromoterEarnings(ctx context.Context, e *export) error {
	filter := db.Filter{}.And("application = ?", e.Application)
	listing := db.Listing[earner]{
		Select:   `SELECT id, number, reference, name, created_at FROM promoters`,
		Time:     "created_at",
		ID:       "id",
		Position: earner.position,
	}
	list := func(p db.Paging) (db.Page[earner], error) { return listing.Page(ctx, e.DB, filter, p) }
	return eachPage(time.Time{}, e.end(), list, func(promoters []earner) error { return e.writePromoterIncomes(ctx, promoters) })
}

// writePromoterIncomes reads the sub-orders' steps, since the wallet does not show a clawback that became a debt.
func (e *export) writePromoterIncomes(ctx context.Context, promoters []earner) error {
	ids := make([]int64, len(promoters))
	incomes := map[int64]*sums[string, income]{}
	for i, p := range promoters {
		ids[i] = p.ID
		incomes[p.ID] = &sums[string, income]{}
	}
	type row struct {
		PromoterID int64
		StartsAt   time.Time
		Kind       rebate.StepKind
		Amount     money.Fen
	}
	add := func(r row) error {
		i := incomes[r.PromoterID].of(e.By.of(r.StartsAt))
		if r.Kind == rebate.Credited {
			i.gross += r.Amount
		} else {
			i.refunded += r.Amount
		}
		return nil
	}
	// The kinds are spelled out so that the partial index applies.
	err := db.Each(ctx, e.DB, add, `SELECT promoter_id, `+dayOf("created_at")+` AS starts_at, kind, SUM(amount) AS amount FROM sub_order_steps
		WHERE kind IN ('credited', 'clawed_back') AND promoter_id = ANY($1) AND created_at >= $2 AND created_at < $3
		GROUP BY 1, 2, 3 ORDER BY 1, 2`, ids, e.Since, e.end())
	if err != nil {
		return fmt.Errorf("add up promoters' rebates: %w", err)
	}
	for _, p := range promoters {
		for _, period := range incomes[p.ID].keys {
			i := incomes[p.ID].of(period)
			err := e.Row(text(period), text(p.Number), text(p.Reference), text(p.Name), yuan(i.gross), yuan(i.refunded), yuan(i.net()))
			if err != nil {
				return err
			}
		}
	}
	return nil
}
