package tabular

import (
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// CodeBadFile is the code of every error about a file's content.
const CodeBadFile = "bad_file"

// BadFile returns an error about a file, or about a Place in it.
func BadFile(place, why reason.Reason) *fault.Error {
	return fault.New(fault.Invalid, CodeBadFile, atPlace.With(place, why))
}

// Place names a line of a table, as in "bill.csv line 3".
func Place(table reason.Reason, line int) reason.Reason {
	return LineOf.With(table, reason.Count(line))
}

// Shown is text from a file, such as a name or a title, as the value of a reason.
func Shown(text string) reason.Reason { return reason.Text(Printable(text)) }

// Excerpt is the start of a cell in quotation marks, as the value of a reason.
func Excerpt(text string) reason.Reason { return reason.Quoted(fmt.Sprintf("%.80s", text)) }

// Clauses joins several reasons with semicolons.
func Clauses(all ...reason.Reason) reason.Reason { return joinWith(twoClauses, all) }

// AnyOf names the titles that a column may have.
func AnyOf(titles []string) reason.Reason {
	all := make([]reason.Reason, len(titles))
	for i, title := range titles {
		all[i] = Shown(title)
	}
	return joinWith(either, all)
}

// joinWith joins by halves, so that the thousand sheets of a workbook nest only ten deep.
func joinWith(pair reason.Entry, all []reason.Reason) reason.Reason {
	switch len(all) {
	case 0:
		return reason.Reason{}
	case 1:
		return all[0]
	default:
		half := len(all) / 2
		return pair.With(joinWith(pair, all[:half]), joinWith(pair, all[half:]))
	}
}

// rowError is the fault of a row, or of one of its cells. It is worded only when asked,
// since a file may have a million bad rows of which a few are shown.
type rowError struct {
	table       reason.Reason
	line        int
	title, cell string // empty for a fault of the whole row
	why         reason.Reason
}

func (e *rowError) Error() string { return e.Unwrap().Error() }

func (e *rowError) Unwrap() error {
	line := reason.Count(e.line)
	if e.cell == "" {
		return fault.New(fault.Invalid, CodeBadFile, inRow.With(e.table, line, e.why))
	}
	return fault.New(fault.Invalid, CodeBadFile, inCell.With(e.table, line, Shown(e.title), Excerpt(e.cell), e.why))
}

const maxFaultsShown = 20

// Faults gathers the bad rows of a file, so that they can all be corrected at once.
type Faults struct {
	shown []reason.Reason
	count int
}

// Add records a fault.
func (f *Faults) Add(err error) {
	f.count++
	if f.count <= maxFaultsShown {
		f.shown = append(f.shown, reason.Of(err))
	}
}

// Err returns one error that lists the first faults and counts the rest, or nil.
func (f *Faults) Err() error {
	if f.count == 0 {
		return nil
	}
	why := reason.Lines(f.shown...)
	if f.count > len(f.shown) {
		why = reason.Lines(why, moreFaults.With(reason.Count(f.count-len(f.shown))))
	}
	return fault.New(fault.Invalid, CodeBadFile, why)
}
