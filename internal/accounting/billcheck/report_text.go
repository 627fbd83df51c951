package billcheck

import (
	"bufio"
	"fmt"
	"io"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// page writes lines in which no file's text can steer the terminal. Flush
// returns its first error.
type page struct{ *bufio.Writer }

func newPage(w io.Writer) page { return page{bufio.NewWriterSize(w, 64<<10)} }

func (p page) line(format string, args ...any) {
	_, _ = p.WriteString(tabular.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (p page) totals(t bill.Totals) {
	p.line("  Lines     %8d  %d succeeded, %d pending, %d failed", t.Count(), t.Succeeded, t.Pending, t.Failed)
	p.line("  Payments  %8d  %s", t.Payments.Count, t.Payments.Amount.Display())
	p.line("  Refunds   %8d  %s", t.Refunds.Count, t.Refunds.Amount.Display())
}

func (p page) bill(s bill.Summary) {
	p.line("%s", headline(s))
	p.totals(s.Totals)
	p.line("  Fees      %8s  %s", "", s.Fee.Display())
}

func (p page) notes(notes []string) {
	if len(notes) > 0 {
		p.line("")
		p.line("Notes")
	}
	for _, note := range notes {
		p.line("  - %s", note)
	}
}

// WriteBillText prints a bill's totals for a person.
func WriteBillText(w io.Writer, summary bill.Summary) error {
	p := newPage(w)
	p.bill(summary)
	p.line("The rows agree with the bill's own summary.")
	p.notes(summary.Notes)
	return p.Flush()
}

// WriteText prints the report for a person. The summary comes last, where a
// terminal leaves it in view.
func (r *Report) WriteText(w io.Writer) error {
	p := newPage(w)
	for d := range r.Differences() {
		p.line("%s: %s", d.Kind.Title(), d.subject())
		p.line("  %s", d.Message())
		p.line("  bill:   %s", describe(d.Channel))
		p.line("  orders: %s", describe(d.Local))
		p.line("")
	}
	p.bill(r.Bill)
	p.line("Orders")
	p.totals(r.Orders)
	p.notes(r.Notes)
	p.line("")
	p.line("Matched     %8d", r.Matched)
	for _, reason := range reasons {
		if n := r.ByReason[reason]; n > 0 {
			p.line("Set aside   %8d  %s", n, reasonTexts[reason])
		}
	}
	p.line("Differences %8d", r.DifferenceCount())
	for _, kind := range discrepancy.Kinds {
		if n := r.ByKind[kind]; n > 0 {
			p.line("            %8d  %s", n, kind.Title())
		}
	}
	return p.Flush()
}
