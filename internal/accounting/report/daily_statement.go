package report

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// trailer begins each line of a daily statement's totals.
const trailer = "#合计 total"

// WriteDailyStatement writes the platform's own bill for a day that is over, for others to reconcile against: an application's
// transactions, or the entries on one owner's accounts. Totals end it, so that a file that is cut off can be told.
func (r *Reporter) WriteDailyStatement(ctx context.Context, application, owner string, startsAt time.Time, format tabular.Format, out io.Writer) (err error) {
	request := Request{Application: application, Since: startsAt, Until: startsAt.AddDate(0, 0, 1), Format: format}
	// A day's close is the last thing written about it, so a replica that has the close has the day.
	if closed, err := closing.ClosedUntil(ctx, r.DB); err != nil || closed.Before(request.Until) {
		return cmp.Or[error](err, fault.Refuse("not_closed", "%s is not closed yet; a day is closed about ten minutes after its end", clock.Date(startsAt)))
	}
	headings := transactionHeadings
	if owner != "" {
		headings = statementHeadings
	}
	e := &export{r, request, tabular.NewWriter(format, out, "对账单", headings...)}
	defer func() { err = errors.Join(err, e.Close()) }()
	if owner == "" {
		err = e.applicationDay(ctx)
	} else {
		err = e.ownerDay(ctx, owner)
	}
	if err != nil {
		return err
	}
	return e.Finish()
}

// writeTrailer writes the trailer's titles and lines as wide as the rows above, for readers that insist on that.
func (e *export) writeTrailer(width int, lines ...[]tabular.Cell) (err error) {
	for i := 0; i < len(lines) && err == nil; i++ {
		err = e.Row(slices.Concat([]tabular.Cell{text(trailer)}, lines[i], make([]tabular.Cell, width-1-len(lines[i])))...)
	}
	return err
}

func (e *export) applicationDay(ctx context.Context) error {
	type key struct {
		kind ledger.Kind
		unit ledger.Unit
	}
	var totals sums[key, feeTotal]
	all := totals.of(key{"all", ledger.Yuan})
	if err := e.transactions(ctx, func(t ledger.Transaction) {
		one := feeTotal{Transactions: 1, Amount: t.Amount, Fee: t.Fee}
		if totals.of(key{t.Kind, t.Unit}).add(one); t.Unit == ledger.Yuan {
			all.add(one)
		}
	}); err != nil {
		return err
	}
	lines := [][]tabular.Cell{{text("类型 kind"), text("单位 unit"), text("笔数 count"), text("金额 amount"), text("手续费 fee")}}
	for _, k := range append(totals.keys[1:], totals.keys[0]) {
		t := totals.of(k)
		lines = append(lines, []tabular.Cell{text(k.kind), text(k.unit), tabular.CountCell(t.Transactions), quantity(t.Amount, k.unit), quantity(t.Fee, k.unit)})
	}
	return e.writeTrailer(len(transactionHeadings), lines...)
}

func (e *export) ownerDay(ctx context.Context, owner string) error {
	accounts, err := db.All[ledger.Account](ctx, e.DB, db.Select[ledger.Account]("accounts")+" WHERE application = $1 AND owner = $2 ORDER BY created_at, id", e.Application, owner)
	if err != nil || len(accounts) == 0 {
		return cmp.Or[error](err, fault.Missing("owner", owner))
	}
	lines := [][]tabular.Cell{{text("账户 account"), text("单位 unit"), text("笔数 count"), text("期初 opening"), text("收入 in"), text("支出 out"), text("期末 closing")}}
	for _, a := range accounts {
		opening, err := ledger.TotalAt(ctx, e.DB, a, e.Since.Add(-time.Microsecond))
		if err != nil {
			return err
		}
		var count int
		var in, out money.Fen
		if err := e.entries(ctx, a, func(n ledger.Entry) { count, in, out = count+1, in+max(n.Amount, 0), out+max(-n.Amount, 0) }); err != nil {
			return err
		}
		lines = append(lines, []tabular.Cell{
			text(a.Number), text(a.Unit), tabular.CountCell(count), quantity(opening, a.Unit), quantity(in, a.Unit), quantity(out, a.Unit), quantity(opening+in-out, a.Unit),
		})
	}
	return e.writeTrailer(len(statementHeadings), lines...)
}
