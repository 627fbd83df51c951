package billcheck

import (
	"cmp"
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// Files is a bill and an export of orders, to be compared.
type Files struct {
	Bill, Orders tabular.Source
	Format       OrderFormat
	Period       bill.Period     // if set, the days that the bill covers, whatever its rows suggest
	Only         bill.Kind       // if set, the other kind is set aside
	Language     reason.Language // of the report
}

// Report is a finished comparison.
type Report struct {
	*Result
	Bill   bill.Summary
	Orders bill.Totals // of every row, those set aside included
	Notes  []string    // what was assumed or left out, and likely causes

	language reason.Language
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
		return nil, f.Orders.Refuse(filesSwapped.With(tabular.Shown(f.Bill.Name)))
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := joinFaults(billErr, ordersErr); err != nil {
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
		Notes:  wordAll(slices.Concat(result.hints(f.Language), notes, summary.Notes, orders.notes), f.Language),

		language: f.Language,
	}
	return report, ctx.Err()
}

// joinFaults reports the faults of both files at once, as one reason.
func joinFaults(billErr, ordersErr error) error {
	if billErr == nil || ordersErr == nil {
		return cmp.Or(billErr, ordersErr)
	}
	return reason.Lines(reason.Of(billErr), reason.Of(ordersErr)).Err()
}

// scope decides what the bill is expected to list, and notes what a person would not assume.
func (f Files) scope(summary bill.Summary, orders *orderReader) (scope Scope, notes []reason.Reason, err error) {
	scope = Scope{Channel: summary.Channel, Kinds: summary.Kinds, Period: summary.Period}
	switch {
	case f.Only != "" && !slices.Contains(summary.Kinds, f.Only):
		return Scope{}, nil, badOption(kindNotListed.With(reason.Text(f.Only), reason.Term(opposite(f.Only))))
	case f.Only != "":
		scope.Kinds = []bill.Kind{f.Only}
	case len(summary.Kinds) == 1:
		notes = append(notes, billOfOneKind.With(reason.Term(summary.Kinds[0]), reason.Term(opposite(summary.Kinds[0]))))
	case summary.Refunds.Count > 0 && orders.totals.Refunds.Count == 0:
		notes = append(notes, ordersLackRefunds.With())
	}
	// If the bill is of the wrong day, setting every order aside would make the comparison look clean.
	span := orders.side.span
	bothDated := !span.IsZero() && !scope.Period.IsZero()
	noCommonDay := bothDated && !span.Overlaps(scope.Period)
	if noCommonDay && f.Period.IsZero() {
		notes = append(notes, daysDiffer.With(scope.Period.Worded(), span.Worded()))
		scope.Period = bill.Period{}
	}
	return scope, notes, nil
}
