package importer

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Report is what became of a file.
type Report struct {
	Kind        Kind     `json:"kind"`
	File        string   `json:"file"`
	Application string   `json:"application"`
	DryRun      bool     `json:"dry_run"`
	Rows        int      `json:"rows"`
	New         int      `json:"new"`      // sound, and not in the books before
	Present     int      `json:"present"`  // in the books already, unchanged
	Imported    int      `json:"imported"` // by this run
	Totals      []Total  `json:"totals"`   // of every row that could be read, new or not
	Faults      []Fault  `json:"faults"`
	Notes       []string `json:"notes,omitempty"`

	language   reason.Language
	totalNames []totalName // one for each of Totals
}

// Fault is what is wrong with a row.
type Fault struct {
	Line    int    `json:"line"`
	Message string `json:"message"`

	table int // the order of its sheet in the file
}

func (r *Report) note(note reason.Reason) { r.Notes = append(r.Notes, note.In(r.language)) }

// sortFaults puts the faults in the file's order.
func (r *Report) sortFaults() {
	slices.SortFunc(r.Faults, func(a, b Fault) int { return cmp.Or(a.table-b.table, a.Line-b.Line) })
}

// WriteJSON writes the report with amounts in fen.
func (r Report) WriteJSON(to io.Writer) error { return json.NewEncoder(to).Encode(r) }

// WriteText writes the report for a person. The bad rows come first, so that the summary stays in view.
func (r Report) WriteText(to io.Writer) error {
	w := bufio.NewWriter(to)
	for _, f := range r.Faults {
		fmt.Fprintln(w, f.Message)
	}
	if len(r.Faults) > 0 {
		fmt.Fprintln(w)
	}
	say := func(line reason.Reason) { fmt.Fprintln(w, line.In(r.language)) }
	say(reportHeading.With(tabular.Shown(r.File), r.Kind.title(), reason.Text(r.Application)))
	say(reportRows.With(reason.Count(r.Rows), reason.Count(r.New), reason.Count(r.Present), reason.Count(len(r.Faults))))
	fmt.Fprintln(w)
	if len(r.Totals) > 0 {
		r.writeTotals(w)
		fmt.Fprintln(w)
	}
	for _, note := range r.Notes {
		say(reportNote.With(reason.Text(note)))
	}
	say(r.outcome())
	return w.Flush()
}

func (r Report) writeTotals(w io.Writer) {
	line := func(name, rows, sum string) {
		fmt.Fprintln(w, name+tabular.Padding(name, 32), tabular.Padding(rows, 9)+rows, tabular.Padding(sum, 18)+sum)
	}
	line(headingTotal.With().In(r.language), headingRows.With().In(r.language), headingSum.With().In(r.language))
	for i, t := range r.Totals {
		sum := t.Amount.Yuan()
		if t.Unit == ledger.Point {
			sum = strconv.FormatInt(int64(t.Amount), 10)
		}
		line(r.totalNames[i].worded().In(r.language), strconv.Itoa(t.Rows), sum)
	}
}

func (r Report) outcome() reason.Reason {
	switch {
	case len(r.Faults) > 0:
		return outcomeBadRows.With()
	case r.DryRun:
		return outcomeDryRun.With()
	case r.Imported == 0:
		return outcomeNothingNew.With()
	default:
		return outcomeImported.With(reason.Count(r.Imported))
	}
}
