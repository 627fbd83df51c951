package billcheck

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

const codeIsABill = "is_a_bill"

// OrderFormat is what a user says of an orders file beyond its header.
type OrderFormat struct {
	Columns  map[string]string // field to title; an empty title turns the field off
	Statuses map[string]string // word to bill.Status
	Types    map[string]string // word to bill.Kind
	Fen      bool              // amounts are in fen
}

// orderReader reads every table of orders in one file.
type orderReader struct {
	format                   OrderFormat
	titles                   titles
	kinds                    vocabulary[bill.Kind]
	statuses, refundStatuses vocabulary[bill.Status]

	side    Side
	totals  bill.Totals
	notes   []string
	carried Side // refunds read from payments' rows, in tables with a type column

	tables                          int
	others                          []string // tables that hold no orders
	sawBill                         bool
	unseen                          map[string]string // chosen columns that no table has had yet
	faults                          tabular.Faults
	unknownWords                    map[string]bool
	skipped, minus, unused, undated remarks
}

func newOrderReader(format OrderFormat) (r *orderReader, err error) {
	r = &orderReader{format: format, unseen: maps.Clone(format.Columns), unknownWords: map[string]bool{}}
	if r.titles, err = newTitles(format.Columns); err != nil {
		return nil, err
	}
	if r.kinds, err = newVocabulary(kindWords, "--type", format.Types); err != nil {
		return nil, err
	}
	if r.statuses, err = newVocabulary(statusWords, "--status", format.Statuses); err != nil {
		return nil, err
	}
	r.refundStatuses, err = newVocabulary(refundWords, "", nil)
	return r, err
}

// read takes in a file of orders. It reports all bad rows together.
func (r *orderReader) read(ctx context.Context, source tabular.Source) error {
	if err := source.Each(ctx, r.table); err != nil {
		return err
	}
	switch {
	case r.tables == 0 && r.sawBill:
		err := tabular.Errorf(source.Name, "this is a channel's bill, not an export of your orders")
		err.Code = codeIsABill
		return err
	case r.tables == 0:
		return tabular.Errorf(source.Name, "no header with an order number (商户订单号, order_no) and an amount (金额, amount) was found; %s. Name the columns with --column order_no=TITLE --column amount=TITLE",
			strings.Join(r.others, "; "))
	case len(r.unseen) > 0:
		name := slices.Min(slices.Collect(maps.Keys(r.unseen)))
		return tabular.Errorf(source.Name, "no column is called %q, as --column %s says", r.unseen[name], name)
	}
	if err := r.addCarriedRefunds(); err != nil {
		return err
	}
	r.notes = slices.Concat(r.notes, r.minus.notes(), r.unused.notes(), r.undated.notes(), r.skipped.notes())
	for _, other := range r.others {
		r.notes = append(r.notes, "Not read, as it has no orders: "+other+".")
	}
	return r.faults.Err()
}

// add counts a record and puts it on the side.
func (r *orderReader) add(record Record) error {
	if r.totals.Add(record.Line) != nil {
		return errors.New("the file's total is too large")
	}
	return r.side.Add(record)
}

func (r *orderReader) isHeader(header tabular.Header) bool {
	return bill.IsHeader(header) || r.titles.hasNumber(header) && r.titles.hasAmount(header)
}

func (r *orderReader) table(table *tabular.Table) error {
	switch found, err := table.FindHeader(r.isHeader); {
	case err != nil:
		return err
	case !found:
		r.others = append(r.others, table.Describe())
		return nil
	case bill.IsHeader(table.Header):
		r.others, r.sawBill = append(r.others, table.Name+" is a channel's bill"), true
		return nil
	}
	r.tables++
	maps.DeleteFunc(r.unseen, func(_, title string) bool { return title == "" || table.Header.Has(title) })
	columns := r.titles.find(table)
	if err := columns.setUnit(table, r.format.Fen); err != nil {
		return err
	}
	r.notes = append(r.notes, columns.notes(table.Name)...)

	reader := orderRow{orderReader: r, orderColumns: &columns, table: table}
	for reader.Row = range table.Rows() {
		if err := reader.keep(); err != nil {
			return err
		}
	}
	return table.Err()
}
