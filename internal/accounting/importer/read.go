package importer

import (
	"context"
	"regexp"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// readFile reads every table that has the kind's columns, and returns the rows that could be read.
func readFile[R any](ctx context.Context, j *job, k handler[R]) ([]*row[R], error) {
	fields := k.Layout().fields
	var rows rowStore[R]
	var sheets int
	var others []reason.Reason // what each table without the header holds
	err := j.Source.Each(ctx, func(t *tabular.Table) error {
		found, err := findHeader(t, fields)
		if err != nil {
			return err
		}
		if !found {
			others = append(others, t.Describe())
			if len(t.Titles) > 0 {
				j.report.note(tableLeftOut.With(t.Title, j.Kind.title()))
			}
			return nil
		}
		s, err := newSheet(t, sheets, fields, &j.report)
		if err != nil {
			return err
		}
		sheets++
		return readSheet(t, s, k, &rows)
	})
	if err != nil {
		return nil, err
	}
	if sheets == 0 {
		return nil, j.Source.Refuse(noHeader.With(j.Kind.title(), describe(fields), tabular.Clauses(others...)))
	}
	return rows.all, nil
}

// rowStore holds every row of a file. It allocates them in blocks, which cost the garbage collector far less than single rows.
type rowStore[R any] struct {
	all   []*row[R]
	block []row[R]
}

func (s *rowStore[R]) add(r row[R]) {
	const blockRows = 1024
	if len(s.block) == cap(s.block) {
		s.block = make([]row[R], 0, blockRows)
	}
	s.block = append(s.block, r)
	s.all = append(s.all, &s.block[len(s.block)-1])
}

// readSheet adds a sheet's rows to the store, and their faults and control totals to the report.
func readSheet[R any](t *tabular.Table, s *sheet, k handler[R], rows *rowStore[R]) error {
	faultsBefore := len(s.report.Faults)
	for line := range t.Rows() {
		if s.repeatsHeader(line) {
			continue
		}
		c := &cells{Row: line, sheet: s}
		at := place{sheet: s, line: int32(line.Line)}
		if !totalsLabel.MatchString(line.First()) {
			readRecord(c, at, k, rows)
		} else if len(s.report.Faults) == faultsBefore { // after a bad row, the sums cannot be trusted
			c.checkTotals()
		}
		if err := line.Err(); err != nil {
			at.fail(reason.Of(err))
		}
	}
	s.rejectRoundedColumns(k.Layout().fields)
	return t.Err()
}

// readRecord reads a row that holds a record. Unless a cell is bad, it counts the record and stores it.
func readRecord[R any](c *cells, at place, k handler[R], rows *rowStore[R]) {
	report := c.sheet.report
	report.Rows++
	c.CheckShape()
	record := k.Read(c)
	if c.Err() != nil {
		return
	}
	k.Count(record, func(name totalName, unit ledger.Unit, amount money.Fen) {
		if err := report.add(name, unit, amount); err != nil {
			c.Fail(sumTooLarge.With())
		}
	})
	rows.add(row[R]{place: at, record: record})
}

// repeatsHeader recognises the header of a second export that was appended to the first.
func (s *sheet) repeatsHeader(line *tabular.Row) bool {
	for _, c := range s.header {
		if line.Text(c) != c.Title {
			return false
		}
	}
	return true
}

// rejectRoundedColumns reports each column of long ids that Excel has rounded, at the first such id.
func (s *sheet) rejectRoundedColumns(fields []field) {
	for _, f := range fields {
		rounded := s.columns[f.name].rounded
		if rounded.damaged() {
			at := place{sheet: s, line: rounded.line}
			at.reject(f.name, roundedByExcel.With())
		}
	}
}

var totalsLabel = regexp.MustCompile(`(?i)^(\p{Han}{1,6}[合总小]计|(本页|总)?([合总小共]\s*计|汇总|(grand |sub-?)?totals?|sum))\s*([:：(（].*)?$`)

// checkTotals uses a row of totals as a control: its amounts must agree with the rows above it.
// A row with no amount gets a note, since it may be a leader who happens to be called Sum.
func (c *cells) checkTotals() {
	checked := false
	for _, title := range c.sheet.header { // from left to right, so that the fault is that of the first column
		for _, col := range c.sheet.columns {
			if col.Column != title {
				continue
			}
			if !col.holdsAmounts || c.Blank(title) {
				continue
			}
			stated := c.Amount(title)
			if stated != col.sum && stated != col.subtotal {
				c.Reject(title, totalDiffers.With(reason.Text(col.sum.Yuan())))
			}
			col.subtotal = 0
			checked = true
		}
	}
	if !checked {
		c.sheet.report.note(totalsLeftOut.With(c.Place(), reason.Quoted(c.First())))
	}
}
