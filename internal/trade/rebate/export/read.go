// Package export reads the order reports that the networks' consoles export.
package export

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// The size limits of an export in bytes, as uploaded and after unzipping.
const (
	MaxFile     = 64 << 20
	MaxUnpacked = 512 << 20
)

// These limits exist because a file's rows are held in memory, and the rows of each order are compared pairwise.
const (
	maxRows      = 500_000
	maxText      = 128 << 20 // bytes of titles and ids together
	maxOrderRows = 1000
)

// Read returns a file's rows, one part for each report in it: a sheet, a member of a zip, or what follows a
// repeated header. Parts may overlap, while rows that are alike within a part are different sub-orders.
// The caller must call release when it is done with the rows, even after an error: only one large file is held at a time.
func Read(ctx context.Context, via network.Name, file tabular.Source) (parts [][]*network.OrderRow, release func(), err error) {
	r := &reader{ctx: ctx, via: via}
	parts, err = r.readFile(file)
	return parts, r.release, err
}

// reader collects the rows of one file.
type reader struct {
	ctx          context.Context
	via          network.Name
	hasLargeSlot bool

	parts        [][]*network.OrderRow
	rows         int
	textBytes    int // what the rows' titles and ids hold
	faults       tabular.Faults
	foundInstead reason.Reason // describes the first table that has no report, for the error message
}

// largeSlot is a semaphore. Only its holder may keep more than smallRows rows, or smallText bytes of text, in memory.
var largeSlot = make(chan struct{}, 1)

const (
	smallRows = 20_000
	smallText = 8 << 20
)

// acquireLargeSlot waits for largeSlot if the file has turned out to be large.
func (r *reader) acquireLargeSlot() error {
	isSmall := r.rows <= smallRows && r.textBytes <= smallText
	if isSmall || r.hasLargeSlot {
		return nil
	}
	select {
	case largeSlot <- struct{}{}:
		r.hasLargeSlot = true
		return nil
	case <-r.ctx.Done():
		return fault.New(fault.Unavailable, "overloaded", busy.With())
	}
}

func (r *reader) release() {
	if r.hasLargeSlot {
		<-largeSlot
	}
}

func (r *reader) readFile(file tabular.Source) ([][]*network.OrderRow, error) {
	if err := file.Each(r.ctx, r.readTable); err != nil {
		return nil, err
	}
	if err := r.faults.Err(); err != nil {
		return nil, err
	}
	if len(r.parts) == 0 {
		l := layouts[r.via]
		return nil, file.Refuse(noReport.With(l.console, tabular.AnyOf(l.orderNo), tabular.AnyOf(l.ownTitles), r.foundInstead))
	}
	return r.parts, nil
}

// readTable reads a table if it holds an order report. It refuses a report of the other network.
func (r *reader) readTable(t *tabular.Table) error {
	var exportedBy network.Name
	found, err := t.FindHeader(func(h tabular.Header) bool {
		for _, name := range network.Names {
			if h.Has(layouts[name].ownTitles...) && h.Has(layouts[name].state...) {
				exportedBy = name
			}
		}
		return exportedBy != ""
	})
	switch {
	case err != nil:
		return err
	case !found:
		r.foundInstead = cmp.Or(r.foundInstead, t.Describe())
		return nil
	case exportedBy != r.via:
		return t.Refuse(ofOtherNetwork.With(layouts[exportedBy].console, reason.Text(exportedBy)))
	}
	return r.readReport(t, layouts[r.via].find(t))
}

// readReport reads the rows under a header. A repeated header begins a new part.
func (r *reader) readReport(t *tabular.Table, c columns) error {
	var rows []*network.OrderRow
	for row := range t.Rows() {
		if isHeader(row, c) {
			if !slices.EqualFunc(tabular.NewHeader(row.Cells), t.Header, sameTitle) {
				return tabular.BadFile(row.Place(), secondHeader.With())
			}
			r.addPart(t, rows)
			rows = nil
			continue
		}
		if isFooter(row, c) {
			continue
		}
		if err := r.checkLimits(t); err != nil {
			return err
		}
		r.rows++
		order := c.read(row)
		if row.Err() != nil {
			r.faults.Add(row.Err())
			continue
		}
		r.textBytes += cloneTexts(&order)
		rows = append(rows, &order)
		if err := r.acquireLargeSlot(); err != nil {
			return err
		}
	}
	r.addPart(t, rows)
	return t.Err()
}

// checkLimits refuses a file that has no room for another row.
func (r *reader) checkLimits(t *tabular.Table) error {
	if r.rows >= maxRows {
		return t.Refuse(tooManyRows.With(reason.Count(maxRows)))
	}
	if r.textBytes > maxText {
		return t.Refuse(tooMuchText.With(reason.Count(maxText >> 20)))
	}
	return nil
}

func isHeader(row *tabular.Row, c columns) bool {
	return tabular.Fold(row.Text(c.state)) == tabular.Fold(c.state.Title)
}

func sameTitle(a, b tabular.Column) bool { return tabular.Fold(a.Title) == tabular.Fold(b.Title) }

// cloneTexts copies a row's texts, since each could keep its whole line of the file in memory. It returns their size.
func cloneTexts(row *network.OrderRow) (size int) {
	tags := &row.Tags
	texts := []*string{
		&row.OrderNo, &row.RowID, &row.Item, &row.Title,
		&tags.SubUnion, &tags.Relation, &tags.Member, &tags.Position, &tags.AdSlot,
	}
	for _, text := range texts {
		*text = strings.Clone(*text)
		size += len(*text)
	}
	return size
}

var footer = regexp.MustCompile(`^(#|合计|总计|小计|共|备注|说明|注|导出|(grand|sub)?total|sum|note|generated|exported)`)

// isFooter recognises the totals and notes that people add under a report.
func isFooter(row *tabular.Row, c columns) bool {
	return stateOf(row.Text(c.state)) == "" && footer.MatchString(tabular.Fold(row.First()))
}

// addPart adds the rows of one report. It records a fault if Excel has rounded their long numbers,
// because the orders would be booked again under those numbers.
func (r *reader) addPart(t *tabular.Table, rows []*network.OrderRow) {
	example := roundedNumber(rows, func(row *network.OrderRow) string { return row.OrderNo })
	if example == "" {
		example = roundedNumber(rows, func(row *network.OrderRow) string { return row.RowID })
	}
	if example != "" {
		r.faults.Add(t.Refuse(roundedByExcel.With(tabular.Shown(example))))
	}
	rowsByOrder := map[string]int{}
	for _, row := range rows {
		rowsByOrder[row.OrderNo]++
		if rowsByOrder[row.OrderNo] == maxOrderRows+1 {
			r.faults.Add(t.Refuse(orderTooLarge.With(tabular.Shown(row.OrderNo), reason.Count(maxOrderRows))))
		}
	}
	r.parts = append(r.parts, rows)
}

// roundedNumber returns an example if Excel seems to have rounded the rows' long numbers, and otherwise "".
// Up to one real number in a thousand looks rounded, so more than half of them must look so.
func roundedNumber(rows []*network.OrderRow, numberOf func(*network.OrderRow) string) string {
	const taobaoDigits = 18
	long := map[string]bool{}
	var rounded int
	var example string
	for _, row := range rows {
		number := numberOf(row)
		if len(number) < taobaoDigits || long[number] {
			continue
		}
		long[number] = true
		if strings.HasSuffix(number, "000") && tabular.AfterExcel(number) == number {
			rounded++
			example = cmp.Or(example, number)
		}
	}
	if 2*rounded <= len(long) {
		return ""
	}
	return example
}
