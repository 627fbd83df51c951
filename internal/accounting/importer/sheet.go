package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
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
	title   reason.Reason // how messages call it
	order   int           // among the file's sheets, from 0
	report  *Report
	header  tabular.Header
	columns map[string]*column // by field
	notYuan string             // a title that makes it unsafe to take a column without a unit for yuan
}

// column is a column of a sheet, with what has been seen in it so far.
type column struct {
	tabular.Column

	holdsAmounts bool
	unitReported bool // a row has been rejected because the title names no unit
	sum          money.Fen
	subtotal     money.Fen // since the last row of totals
	rounded      roundedNumbers
}

// place is where a row stands in the file, and whether it has been rejected.
type place struct {
	sheet *sheet
	line  int32
	bad   bool
}

// String names the place in the row's idempotency key. Every row needs it, so it builds no reason.
func (p place) String() string { return p.sheet.name + " line " + strconv.Itoa(int(p.line)) }

func (p place) worded() reason.Reason { return tabular.Place(p.sheet.title, int(p.line)) }

// compare orders places as they come in the file.
func (p place) compare(q place) int { return cmp.Or(p.sheet.order-q.sheet.order, int(p.line-q.line)) }

// reject reports a row's first fault. The reason continues the title of the field's column.
func (p *place) reject(field string, why reason.Reason) {
	if c := p.sheet.columns[field]; c != nil && c.Exists() {
		field = c.Title
	}
	p.fail(inColumn.With(p.sheet.title, reason.Count(int(p.line)), tabular.Shown(field), why))
}

// fail adds a fault to the report, unless the row has one already.
func (p *place) fail(why reason.Reason) {
	if p.bad {
		return
	}
	p.bad = true
	report := p.sheet.report
	report.Faults = append(report.Faults, Fault{Line: int(p.line), Message: why.In(report.language), table: p.sheet.order})
}

// describe lists the required fields, each with its first Chinese title.
func describe(fields []field) reason.Reason {
	var names []string
	for _, f := range fields {
		if f.required {
			chinese := slices.IndexFunc(f.titles, func(title string) bool { return title[0] >= utf8.RuneSelf })
			names = append(names, fmt.Sprintf("%s (%s)", f.name, f.titles[chinese]))
		}
	}
	return reason.Each(reason.Text, names)
}

// findHeader reports whether a table has a header with all the required fields.
// A row that has two or more of the fields but lacks a required one was meant as the header, and is an error.
func findHeader(t *tabular.Table, fields []field) (bool, error) {
	var lacking []field // in the row that has the most fields
	mostKnown := 1
	found, err := t.FindHeader(func(h tabular.Header) bool {
		known, missing := matchFields(h, fields)
		if known > mostKnown {
			mostKnown = known
			lacking = missing
		}
		return len(missing) == 0
	})
	if err != nil {
		return false, err
	}
	if !found && len(lacking) > 0 {
		return false, t.Refuse(headerLacks.With(describe(lacking), t.Describe()))
	}
	return found, nil
}

// matchFields counts the fields that a header has, and returns the required ones that it lacks.
func matchFields(h tabular.Header, fields []field) (known int, missing []field) {
	for _, f := range fields {
		if h.Has(f.titles...) {
			known++
		} else if f.required {
			missing = append(missing, f)
		}
	}
	return known, missing
}

// newSheet finds the column of each field in a table's header, and notes the columns that are not read.
func newSheet(t *tabular.Table, order int, fields []field, report *Report) (*sheet, error) {
	s := &sheet{
		name:    t.Name,
		title:   t.Title,
		order:   order,
		report:  report,
		header:  t.Header,
		columns: map[string]*column{},
		notYuan: otherUnit(t),
	}
	read := map[tabular.Column]bool{}
	for _, f := range fields {
		c := t.Column(f.titles...)
		s.columns[f.name] = &column{Column: c}
		read[c] = true
	}
	var unread []string
	for _, c := range t.Header {
		if !read[c] && c.Title != "" {
			unread = append(unread, c.Title)
		}
	}
	if len(unread) > 0 {
		report.note(columnsNotRead.With(t.Title, reason.Each(tabular.Shown, unread)))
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
