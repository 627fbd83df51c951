package billcheck

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// textWriter writes lines for a terminal, with the control characters of a file's text escaped.
// Flush returns its first error.
type textWriter struct {
	*bufio.Writer
	language reason.Language
}

func newTextWriter(w io.Writer, l reason.Language) textWriter {
	return textWriter{bufio.NewWriterSize(w, 64<<10), l}
}

const (
	indent       = "  "
	labelColumns = 12
)

func (out textWriter) line(text string) {
	_, _ = out.WriteString(tabular.Printable(text))
	_ = out.WriteByte('\n')
}

// figure writes a count in a column beside its label, and then any remark.
func (out textWriter) figure(label, count, remark string) {
	out.line(strings.TrimRight(fmt.Sprintf("%s%s%8s  %s", label, tabular.Padding(label, labelColumns), count, remark), " "))
}

func (out textWriter) totals(t bill.Totals) {
	l := out.language
	out.figure(indent+labelLines.in(l), strconv.Itoa(t.Count()), byStatus.in(l, t.Succeeded, t.Pending, t.Failed))
	out.figure(indent+labelPayments.in(l), strconv.Itoa(t.Payments.Count), t.Payments.Amount.Display())
	out.figure(indent+labelRefunds.in(l), strconv.Itoa(t.Refunds.Count), t.Refunds.Amount.Display())
}

func (out textWriter) bill(s bill.Summary) {
	out.line(headline(out.language, s))
	out.totals(s.Totals)
	out.figure(indent+labelFees.in(out.language), "", s.Fee.Display())
}

func (out textWriter) notes(notes []string) {
	if len(notes) > 0 {
		out.line("")
		out.line(labelNotes.in(out.language))
	}
	for _, note := range notes {
		out.line(indent + "- " + note)
	}
}

// WriteBillText prints a bill's totals for a person.
func WriteBillText(w io.Writer, summary bill.Summary, l reason.Language) error {
	out := newTextWriter(w, l)
	out.bill(summary)
	out.line(summaryAgrees.in(l))
	out.notes(wordAll(summary.Notes, l))
	return out.Flush()
}

// WriteText prints the report for a person. The summary comes last, where a
// terminal leaves it in view.
func (r *Report) WriteText(w io.Writer) error {
	l := r.language
	out := newTextWriter(w, l)
	for d := range r.Differences() {
		out.line(differenceOf.in(l, kindTitle(l, d.Kind), d.subject(l)))
		out.line(indent + d.Message(l))
		out.line(indent + billSide.in(l, describe(l, d.Channel)))
		out.line(indent + ordersSide.in(l, describe(l, d.Local)))
		out.line("")
	}
	out.bill(r.Bill)
	out.line(labelOrders.in(l))
	out.totals(r.Orders)
	out.notes(r.Notes)
	out.line("")
	out.figure(labelMatched.in(l), strconv.Itoa(r.Matched), "")
	for _, why := range reasons {
		if r.ByReason[why] > 0 {
			out.figure(labelSetAside.in(l), strconv.Itoa(r.ByReason[why]), reasonTexts[why].in(l))
		}
	}
	out.figure(labelDifferences.in(l), strconv.Itoa(r.DifferenceCount()), "")
	for _, kind := range discrepancy.Kinds {
		if r.ByKind[kind] > 0 {
			out.figure("", strconv.Itoa(r.ByKind[kind]), kindTitle(l, kind))
		}
	}
	return out.Flush()
}
