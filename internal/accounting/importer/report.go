package importer

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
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
}

// Total is a control total (控制总数), to compare with the other system.
type Total struct {
	Name   string      `json:"name"`
	Rows   int         `json:"rows"`
	Amount money.Fen   `json:"amount"`
	Unit   ledger.Unit `json:"unit"`
}

// Fault is what is wrong with a row.
type Fault struct {
	Line    int    `json:"line"`
	Message string `json:"message"`

	table int // the order of its sheet in the file
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, tabular.Printable(fmt.Sprintf(format, args...)))
}

// sortFaults puts the faults in the file's order.
func (r *Report) sortFaults() {
	slices.SortFunc(r.Faults, func(a, b Fault) int { return cmp.Or(a.table-b.table, a.Line-b.Line) })
}

// add adds a row's amount to a control total, or returns money.ErrOverflow. The totals stay sorted by name.
func (r *Report) add(name string, unit ledger.Unit, amount money.Fen) error {
	i, found := slices.BinarySearchFunc(r.Totals, name, func(t Total, name string) int { return strings.Compare(t.Name, name) })
	if !found {
		r.Totals = slices.Insert(r.Totals, i, Total{Name: name, Unit: unit})
	}
	total := &r.Totals[i]
	sum, err := total.Amount.Add(amount)
	if err != nil {
		return err
	}
	total.Rows++
	total.Amount = sum
	return nil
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
	fmt.Fprintf(w, "%s: %s for the application %s\n", tabular.Printable(r.File), r.Kind, r.Application)
	fmt.Fprintf(w, "Rows: %d (%d new, %d already imported, %d bad)\n\n", r.Rows, r.New, r.Present, len(r.Faults))
	if len(r.Totals) > 0 {
		fmt.Fprintf(w, "%-32s %9s %18s\n", "Control total", "Rows", "Sum")
		for _, t := range r.Totals {
			sum := t.Amount.Yuan()
			if t.Unit == ledger.Point {
				sum = strconv.FormatInt(int64(t.Amount), 10)
			}
			fmt.Fprintf(w, "%-32s %9d %18s\n", t.Name, t.Rows, sum)
		}
		fmt.Fprintln(w)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(w, "Note:", note)
	}
	fmt.Fprintln(w, r.outcome())
	return w.Flush()
}

func (r Report) outcome() string {
	switch {
	case len(r.Faults) > 0:
		return "Nothing was imported. Mend the bad rows above, and run it again."
	case r.DryRun:
		return "Dry run: the file is sound, and nothing was imported."
	case r.Imported == 0:
		return "There was nothing new to import."
	default:
		return fmt.Sprintf("Imported: %d.", r.Imported)
	}
}
