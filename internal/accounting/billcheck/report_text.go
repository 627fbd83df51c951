package billcheck

import (
	"bufio"
	"fmt"
	"io"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// textWriter writes lines for a terminal, with the control characters of a file's text escaped.
// Flush returns its first error.
type textWriter struct{ *bufio.Writer }

func newTextWriter(w io.Writer) textWriter { return textWriter{bufio.NewWriterSize(w, 64<<10)} }

func (out textWriter) line(format string, args ...any) {
	_, _ = out.WriteString(tabular.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (out textWriter) totals(t bill.Totals) {
	out.line("  Lines     %8d  %d succeeded, %d pending, %d failed", t.Count(), t.Succeeded, t.Pending, t.Failed)
	out.line("  Payments  %8d  %s", t.Payments.Count, t.Payments.Amount.Display())
	out.line("  Refunds   %8d  %s", t.Refunds.Count, t.Refunds.Amount.Display())
}

func (out textWriter) bill(s bill.Summary) {
	out.line("%s", headline(s))
	out.totals(s.Totals)
	out.line("  Fees      %8s  %s", "", s.Fee.Display())
}

func (out textWriter) notes(notes []string) {
	if len(notes) > 0 {
		out.line("")
		out.line("Notes")
	}
	for _, note := range notes {
		out.line("  - %s", note)
	}
}

// WriteBillText prints a bill's totals for a person.
func WriteBillText(w io.Writer, summary bill.Summary) error {
	out := newTextWriter(w)
	out.bill(summary)
	out.line("The rows agree with the bill's own summary.")
	out.notes(summary.Notes)
	return out.Flush()
}

// WriteText prints the report for a person. The summary comes last, where a
// terminal leaves it in view.
func (r *Report) WriteText(w io.Writer) error {
	out := newTextWriter(w)
	for d := range r.Differences() {
		out.line("%s: %s", d.Kind.Title(), d.subject())
		out.line("  %s", d.Message())
		out.line("  bill:   %s", describe(d.Channel))
		out.line("  orders: %s", describe(d.Local))
		out.line("")
	}
	out.bill(r.Bill)
	out.line("Orders")
	out.totals(r.Orders)
	out.notes(r.Notes)
	out.line("")
	out.line("Matched     %8d", r.Matched)
	for _, reason := range reasons {
		if n := r.ByReason[reason]; n > 0 {
			out.line("Set aside   %8d  %s", n, reasonTexts[reason])
		}
	}
	out.line("Differences %8d", r.DifferenceCount())
	for _, kind := range discrepancy.Kinds {
		if n := r.ByKind[kind]; n > 0 {
			out.line("            %8d  %s", n, kind.Title())
		}
	}
	return out.Flush()
}
