package report

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// trailer begins each line of a daily statement's totals.
const trailer = "#合计 total"

// WriteDailyStatement writes the platform's own bill (对账单) for a closed day, for others to reconcile against: an application's
// transactions, or the entries on one owner's accounts. It ends with totals, so that a reader can tell if the file was cut off.
func (r *Reporter) WriteDailyStatement(
	ctx context.Context, application, owner string, startsAt time.Time, format tabular.Format, out io.Writer,
) error {
	request := Request{Application: application, Since: startsAt, Until: startsAt.AddDate(0, 0, 1), Format: format}
	// A day's close is the last thing written about it, so a replica that has the close has the day.
	closed, err := closing.ClosedUntil(ctx, r.DB)
	if err != nil {
		return err
	}
	if closed.Before(request.Until) {
		return fault.Refuse("not_closed", dayNotClosed.With(reason.Text(clock.Date(startsAt))))
	}
	daily := Report{Name: "daily statement", Worksheet: "对账单", headings: transactionHeadings, rows: writeApplicationDay}
	if owner != "" {
		daily.headings = statementHeadings
		daily.rows = func(ctx context.Context, e *export) error { return e.ownerDay(ctx, owner) }
	}
	return r.Export(ctx, daily, request, out)
}

// writeTrailer writes the lines of totals. It pads them to the width of the rows above, for readers that insist on that.
func (e *export) writeTrailer(width int, lines ...[]tabular.Cell) error {
	for _, line := range lines {
		row := make([]tabular.Cell, width)
		row[0] = text(trailer)
		copy(row[1:], line)
		if err := e.Row(row...); err != nil {
			return err
		}
	}
	return nil
}

// writeApplicationDay writes an application's transactions, their totals by kind and unit, and last the total of all in yuan.
func writeApplicationDay(ctx context.Context, e *export) error {
	type group struct {
		kind ledger.Kind
		unit ledger.Unit
	}
	var totals sums[group, feeTotal]
	var all feeTotal
	err := e.transactions(ctx, func(t ledger.Transaction) {
		one := feeTotal{Transactions: 1, Amount: t.Amount, Fee: t.Fee}
		totals.of(group{t.Kind, t.Unit}).add(one)
		if t.Unit == ledger.Yuan {
			all.add(one)
		}
	})
	if err != nil {
		return err
	}
	totals.of(group{"all", ledger.Yuan}).add(all)
	lines := [][]tabular.Cell{{text("类型 kind"), text("单位 unit"), text("笔数 count"), text("金额 amount"), text("手续费 fee")}}
	for _, g := range totals.keys {
		t := totals.of(g)
		lines = append(lines, []tabular.Cell{
			text(g.kind), text(g.unit), tabular.CountCell(t.Transactions), quantity(t.Amount, g.unit), quantity(t.Fee, g.unit),
		})
	}
	return e.writeTrailer(len(transactionHeadings), lines...)
}

// ownerDay writes the entries on an owner's accounts, and then each account's opening, money in, money out and closing.
func (e *export) ownerDay(ctx context.Context, owner string) error {
	accounts, err := db.All[ledger.Account](ctx, e.DB,
		db.Select[ledger.Account]("accounts")+" WHERE application = $1 AND owner = $2 ORDER BY created_at, id", e.Application, owner)
	if err != nil {
		return fmt.Errorf("load the owner's accounts: %w", err)
	}
	if len(accounts) == 0 {
		return fault.Missing("owner", owner)
	}
	lines := [][]tabular.Cell{{
		text("账户 account"), text("单位 unit"), text("笔数 count"),
		text("期初 opening"), text("收入 in"), text("支出 out"), text("期末 closing"),
	}}
	for _, a := range accounts {
		opening, err := ledger.TotalAt(ctx, e.DB, a, e.Since.Add(-time.Microsecond))
		if err != nil {
			return fmt.Errorf("load the opening balance of %s: %w", a.Number, err)
		}
		var count int
		var in, out money.Fen
		err = e.entries(ctx, a, func(entry ledger.Entry) {
			count++
			in += max(entry.Amount, 0)
			out += max(-entry.Amount, 0)
		})
		if err != nil {
			return err
		}
		lines = append(lines, []tabular.Cell{
			text(a.Number), text(a.Unit), tabular.CountCell(count),
			quantity(opening, a.Unit), quantity(in, a.Unit), quantity(out, a.Unit), quantity(opening+in-out, a.Unit),
		})
	}
	return e.writeTrailer(len(statementHeadings), lines...)
}
