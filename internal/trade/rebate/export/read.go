// Package export reads the order reports that the networks' consoles export.
package export

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// The largest export that is taken: as it comes, and unpacked.
const (
	MaxFile     = 64 << 20
	MaxUnpacked = 512 << 20
)

// A file's rows are held in memory, and each order's are matched with one another.
const (
	maxRows      = 500_000
	maxText      = 128 << 20 // of their titles and ids together
	maxOrderRows = 1000
)

// Read returns a file's rows, one part for each report in it: a sheet, a member of a zip, or what follows a
// repeated header. Parts may overlap, while rows that are alike within a part are different sub-orders.
// The caller must call release when it is done with the rows, even after an error: only one large file is held at a time.
func Read(ctx context.Context, via network.Name, file tabular.Source) (parts [][]*network.OrderRow, release func(), err error) {
	r := &reader{ctx: ctx, via: via}
	parts, err = r.file(file)
	return parts, r.release, err
}

// largeFile is the one turn for holding more than smallRows rows, or smallText bytes of text.
var largeFile = make(chan struct{}, 1)

const (
	smallRows = 20_000
	smallText = 8 << 20
)

// makeRoom waits for the turn once the file proves large.
func (r *reader) makeRoom() error {
	if r.hasTurn || r.rows <= smallRows && r.text <= smallText {
		return nil
	}
	select {
	case largeFile <- struct{}{}:
		r.hasTurn = true
		return nil
	case <-r.ctx.Done():
		return fault.New(fault.Unavailable, "overloaded", "another large export is being imported; send this one again later")
	}
}

func (r *reader) release() {
	if r.hasTurn {
		<-largeFile
	}
}

func (r *reader) file(file tabular.Source) ([][]*network.OrderRow, error) {
	if err := file.Each(r.ctx, r.table); err != nil {
		return nil, err
	}
	if err := r.faults.Err(); err != nil {
		return nil, err
	}
	if l := layouts[r.via]; len(r.parts) == 0 {
		return nil, tabular.Errorf(file.Name, "no order report of %s was found: it needs a header with %s and %s. %s",
			l.console, strings.Join(l.orderNo, " or "), strings.Join(l.marks, " or "), r.instead)
	}
	return r.parts, nil
}

type reader struct {
	ctx     context.Context
	hasTurn bool
	via     network.Name
	parts   [][]*network.OrderRow
	rows    int
	text    int // bytes that the rows hold
	faults  tabular.Faults
	instead string // what the first table without a report holds
}

func (r *reader) table(t *tabular.Table) error {
	var theirs network.Name
	found, err := t.FindHeader(func(h tabular.Header) bool {
		for _, name := range network.Names {
			if h.Has(layouts[name].marks...) && h.Has(layouts[name].state...) {
				theirs = name
			}
		}
		return theirs != ""
	})
	switch {
	case err != nil:
		return err
	case !found:
		r.instead = cmp.Or(r.instead, t.Describe())
		return nil
	case theirs != r.via:
		return tabular.Errorf(t.Name, "this is an export of %s: send it with network=%s", layouts[theirs].console, theirs)
	}
	return r.report(t, layouts[r.via].find(t))
}

func (r *reader) report(t *tabular.Table, c columns) error {
	var rows []*network.OrderRow
	for row := range t.Rows() {
		switch {
		case tabular.Fold(row.Text(c.state)) == tabular.Fold(c.state.Title):
			if !slices.EqualFunc(tabular.NewHeader(row.Cells), t.Header, func(a, b tabular.Column) bool { return tabular.Fold(a.Title) == tabular.Fold(b.Title) }) {
				return tabular.Errorf(tabular.Place(t.Name, row.Line), "a second header has other columns: import the two reports separately")
			}
			r.keep(t, rows)
			rows = nil
		case isFooter(row, c):
		case r.rows >= maxRows:
			return tabular.Errorf(t.Name, "has more than %d rows: export a shorter period", maxRows)
		case r.text > maxText:
			return tabular.Errorf(t.Name, "has more than %d MiB of titles and ids: export a shorter period", maxText>>20)
		default:
			r.rows++
			read := c.read(row)
			if row.Err() != nil {
				r.faults.Add(row.Err())
				continue
			}
			r.text += detach(&read)
			rows = append(rows, &read)
			if err := r.makeRoom(); err != nil {
				return err
			}
		}
	}
	r.keep(t, rows)
	return t.Err()
}

// detach copies a row's texts, since each could keep its whole line of the file in memory. It returns their size.
func detach(row *network.OrderRow) (size int) {
	tags := &row.Tags
	for _, text := range []*string{&row.OrderNo, &row.RowID, &row.Item, &row.Title, &tags.SubUnion, &tags.Relation, &tags.Member, &tags.Position, &tags.AdSlot} {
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

// keep adds a part, unless Excel has rounded its long numbers: they would be booked again, as other orders.
func (r *reader) keep(t *tabular.Table, rows []*network.OrderRow) {
	for _, number := range []func(*network.OrderRow) string{
		func(row *network.OrderRow) string { return row.OrderNo },
		func(row *network.OrderRow) string { return row.RowID },
	} {
		if example := roundedNumber(rows, number); example != "" {
			r.faults.Add(tabular.Errorf(t.Name, "the long order numbers end in zeros, as %s does: Excel keeps only 15 digits. Use the original export", example))
			break
		}
	}
	sizes := map[string]int{}
	for _, row := range rows {
		if sizes[row.OrderNo]++; sizes[row.OrderNo] == maxOrderRows+1 {
			r.faults.Add(tabular.Errorf(t.Name, "order %s has more than %d rows: check the column of order numbers", row.OrderNo, maxOrderRows))
		}
	}
	r.parts = append(r.parts, rows)
}

// roundedNumber returns an example if Excel seems to have rounded the rows' long numbers. At most
// one real number in a thousand ends that way, so it takes most of them to say so.
func roundedNumber(rows []*network.OrderRow, number func(*network.OrderRow) string) (example string) {
	const taobaoDigits = 18
	long, rounded := map[string]bool{}, 0
	for _, row := range rows {
		if n := number(row); len(n) >= taobaoDigits && !long[n] {
			if long[n] = true; strings.HasSuffix(n, "000") && tabular.AfterExcel(n) == n {
				example, rounded = cmp.Or(example, n), rounded+1
			}
		}
	}
	if 2*rounded <= len(long) {
		return ""
	}
	return example
}
