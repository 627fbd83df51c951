package importer

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// field is a column that a kind of file can have.
type field struct {
	name     string
	titles   []string // its name, and then other titles, the most particular first
	required bool
}

func optional(name string, titles ...string) field {
	return field{name: name, titles: append([]string{name}, titles...)}
}

func required(name string, titles ...string) field {
	f := optional(name, titles...)
	f.required = true
	return f
}

// sheet is one table of the file.
type sheet struct {
	name    string
	order   int
	report  *Report
	header  tabular.Header
	columns map[string]*column // by field
	notYuan string             // a title that makes it unsafe to take a column without a unit for yuan
}

// column is a column of a sheet, with what has been seen in it so far.
type column struct {
	tabular.Column

	amounts       bool
	doubted       bool      // its unit has been asked for
	sum, subtotal money.Fen // the second, since the last row of totals
	rounded       roundedNumbers
}

// place is where a row stands.
type place struct {
	sheet *sheet
	line  int32
	bad   bool
}

func (p place) String() string { return tabular.Place(p.sheet.name, int(p.line)) }

func (p place) compare(q place) int { return cmp.Or(p.sheet.order-q.sheet.order, int(p.line-q.line)) }

// reject reports a row's first fault. The message continues the title of the field's column.
func (p *place) reject(field, format string, args ...any) {
	if c := p.sheet.columns[field]; c != nil && c.Exists() {
		field = c.Title
	}
	p.fail(tabular.Errorf(p.String(), "%s %s", field, fmt.Sprintf(format, args...)))
}

func (p *place) fail(err error) {
	if !p.bad {
		p.bad, p.sheet.report.Faults = true, append(p.sheet.report.Faults, Fault{Line: int(p.line), Message: err.Error(), table: p.sheet.order})
	}
}

// readFile reads every table that has the kind's columns, and returns the rows that could be read.
func readFile[R any](ctx context.Context, j *job, k kind[R]) (rows []*row[R], err error) {
	var sheets int
	var others []string
	err = j.Source.Each(ctx, func(t *tabular.Table) error {
		s, err := openSheet(t, k.Layout().fields, &j.report)
		if s == nil {
			if others = append(others, t.Describe()); len(t.Titles) > 0 {
				j.report.note("%s was left out: it has no header of %s.", t.Name, j.Kind)
			}
			return err
		}
		s.order, sheets = sheets, sheets+1
		rows, err = readSheet(t, s, k, rows)
		return err
	})
	if err == nil && sheets == 0 {
		err = tabular.Errorf(j.Source.Name, "has no header with the columns of %s, which are %s. %s",
			j.Kind, describe(k.Layout().fields), strings.Join(others, "; "))
	}
	return rows, err
}

// describe lists the required fields, each with its first Chinese title.
func describe(fields []field) string {
	var names []string
	for _, f := range fields {
		if f.required {
			chinese := slices.IndexFunc(f.titles, func(title string) bool { return title[0] >= utf8.RuneSelf })
			names = append(names, fmt.Sprintf("%s (%s)", f.name, f.titles[chinese]))
		}
	}
	return strings.Join(names, ", ")
}

// openSheet finds a table's header. A table with nothing like one has no sheet; one that lacks a column is an error.
func openSheet(t *tabular.Table, fields []field, report *Report) (*sheet, error) {
	var lacking []field
	mostKnown := 1
	found, err := t.FindHeader(func(h tabular.Header) bool {
		missing := slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return h.Has(f.titles...) })
		known := len(fields) - len(missing)
		if missing = slices.DeleteFunc(missing, func(f field) bool { return !f.required }); known > mostKnown {
			mostKnown, lacking = known, missing
		}
		return len(missing) == 0
	})
	if err == nil && !found && len(lacking) > 0 {
		err = tabular.Errorf(t.Name, "the header lacks %s. %s", describe(lacking), t.Describe())
	}
	if err != nil || !found {
		return nil, err
	}
	s := &sheet{name: t.Name, report: report, header: t.Header, columns: map[string]*column{}}
	unread := slices.Clone(t.Header)
	for _, f := range fields {
		c := t.Column(f.titles...)
		s.columns[f.name], unread = &column{Column: c}, slices.DeleteFunc(unread, func(u tabular.Column) bool { return u == c || u.Title == "" })
	}
	s.notYuan = otherUnit(t)
	if len(unread) > 0 {
		titles := make([]string, len(unread))
		for i, c := range unread {
			titles[i] = c.Title
		}
		report.note("%s: these columns were not read: %s.", t.Name, strings.Join(titles, ", "))
	}
	return s, t.Err()
}

var unitLine = regexp.MustCompile(`(?i)((?:单位|\bunits?)\s*[:：为是]?\s*(?:人民币)?\s*(?:分|[百千]?万元?|[千亿]元|fen|cents?))(?:\PL|$)`)

// otherUnit finds a line such as 单位：分 above the header, or else a column that is in fen.
func otherUnit(t *tabular.Table) string {
	if stated := unitLine.FindStringSubmatch(strings.Join(t.Titles, "\n")); stated != nil {
		return stated[1]
	}
	if i := slices.IndexFunc(t.Header, func(c tabular.Column) bool { return c.Unit == tabular.Fen }); i >= 0 {
		return t.Header[i].Title
	}
	return ""
}

func readSheet[R any](t *tabular.Table, s *sheet, k kind[R], rows []*row[R]) ([]*row[R], error) {
	// Every row stays in memory, and in slabs they cost the collector far less than one by one.
	const slabRows = 1024
	var slab []row[R]
	faultsBefore := len(s.report.Faults)
	for line := range t.Rows() {
		c, at := &cells{Row: line, sheet: s}, place{sheet: s, line: int32(line.Line)}
		switch {
		case s.repeatsHeader(line):
		case totalsLabel.MatchString(line.First()):
			if len(s.report.Faults) == faultsBefore { // a bad row is missing from the sums
				c.checkTotals()
			}
		default:
			s.report.Rows++
			line.CheckShape()
			if record := k.Read(c); line.Err() == nil {
				k.Count(record, func(name string, unit ledger.Unit, amount money.Fen) {
					if s.report.add(name, unit, amount) != nil {
						line.Fail("the file's total is too large")
					}
				})
				if len(slab) == cap(slab) {
					slab = make([]row[R], 0, slabRows)
				}
				slab = append(slab, row[R]{place: at, record: record})
				rows = append(rows, &slab[len(slab)-1])
			}
		}
		if line.Err() != nil {
			at.fail(line.Err())
		}
	}
	for _, f := range k.Layout().fields {
		if r := s.columns[f.name].rounded; r.damaged() {
			(&place{sheet: s, line: r.line}).reject(f.name, "has only zeros after the 15th digit, in every row: Excel has taken it for a number. Use the original export, or import this column into Excel as text (文本)")
		}
	}
	return rows, t.Err()
}

// repeatsHeader recognises the header of a second export that was appended to the first.
func (s *sheet) repeatsHeader(line *tabular.Row) bool {
	return !slices.ContainsFunc(s.header, func(c tabular.Column) bool { return line.Text(c) != c.Title })
}

var totalsLabel = regexp.MustCompile(`(?i)^(\p{Han}{1,6}[合总小]计|(本页|总)?([合总小共]\s*计|汇总|(grand |sub-?)?totals?|sum))\s*([:：(（].*)?$`)

// checkTotals takes a row of totals for a control: it must agree with the rows above it.
// One with no sum is noted, since it may be a leader who happens to be called Sum.
func (c *cells) checkTotals() {
	checked := false
	for _, at := range c.sheet.header {
		for _, col := range c.sheet.columns {
			if col.Column != at || !col.amounts || c.Blank(at) {
				continue
			}
			if stated := c.Amount(at); stated != col.sum && stated != col.subtotal {
				c.Reject(at, "is a total, but the rows above add up to %s: a row is missing, or this one is out of date", col.sum.Yuan())
			}
			col.subtotal, checked = 0, true
		}
	}
	if !checked {
		c.sheet.report.note("%s was left out as a row of totals, since it starts with %q.", c.Place(), c.First())
	}
}
