package billcheck

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// Files is a bill and an export of orders, to be compared.
type Files struct {
	Bill, Orders tabular.Source
	Format       OrderFormat
	Period       bill.Period // if set, the days that the bill covers, whatever its rows suggest
	Only         bill.Kind   // if set, the other kind is set aside
}

// Report is a finished comparison.
type Report struct {
	*Result
	Bill   bill.Summary
	Orders bill.Totals // of every row, those set aside included
	Notes  []string    // what was assumed or left out, and likely causes
}

// Reconcile reads both files at the same time, and compares them.
func (f Files) Reconcile(ctx context.Context) (*Report, error) {
	orders, err := newOrderReader(f.Format)
	if err != nil {
		return nil, err
	}
	ordersRead := make(chan error, 1)
	go func() { ordersRead <- orders.read(ctx, f.Orders) }()
	var lines Side
	summary, billErr := bill.Read(ctx, f.Bill, func(line bill.Line) error {
		return lines.Add(Record{Line: line, HasFee: true})
	})
	ordersErr := <-ordersRead
	swapped := fault.Code(billErr) == bill.CodeNotABill && fault.Code(ordersErr) == codeIsABill
	if swapped {
		return nil, tabular.Errorf(f.Orders.Name, "this is the bill and %s is not: swap --bill and --orders", f.Bill.Name)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := errors.Join(billErr, ordersErr); err != nil {
		return nil, err
	}
	if !f.Period.IsZero() {
		summary.Period = f.Period
	}
	scope, notes, err := f.scope(summary, orders)
	if err != nil {
		return nil, err
	}
	result := Match(&lines, &orders.side, scope)
	report := &Report{
		Result: result,
		Bill:   summary,
		Orders: orders.totals,
		Notes:  slices.Concat(result.hints(), notes, summary.Notes, orders.notes),
	}
	return report, ctx.Err()
}

// scope decides what the bill is expected to list, and notes what a person would not assume.
func (f Files) scope(summary bill.Summary, orders *orderReader) (scope Scope, notes []string, err error) {
	scope = Scope{Channel: summary.Channel, Kinds: summary.Kinds, Period: summary.Period}
	switch {
	case f.Only != "" && !slices.Contains(summary.Kinds, f.Only):
		return Scope{}, nil, badOption("--only %ss: this bill lists only %ss", f.Only, opposite(f.Only))
	case f.Only != "":
		scope.Kinds = []bill.Kind{f.Only}
	case len(summary.Kinds) == 1:
		notes = append(notes, fmt.Sprintf("This bill lists only %ss, so no %ss were compared.", summary.Kinds[0], opposite(summary.Kinds[0])))
	case summary.Refunds.Count > 0 && orders.totals.Refunds.Count == 0:
		notes = append(notes, "The bill has refunds and the orders have none. To compare payments alone, add --only payments.")
	}
	// If the bill is of the wrong day, setting every order aside would make the comparison look clean.
	span := orders.side.span
	bothDated := !span.IsZero() && !scope.Period.IsZero()
	noCommonDay := bothDated && !span.Overlaps(scope.Period)
	if noCommonDay && f.Period.IsZero() {
		notes = append(notes, fmt.Sprintf("The bill is of %s but the orders are of %s. Check that the files belong together: no order was set aside for its day.", scope.Period, span))
		scope.Period = bill.Period{}
	}
	return scope, notes, nil
}
