package billcheck

import (
	"context"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// codeIsABill is the code of the error for a channel's bill that was given as the orders.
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
	format         OrderFormat
	titles         titles
	kinds          vocabulary[bill.Kind]
	statuses       vocabulary[bill.Status]
	refundStatuses vocabulary[bill.Status]

	side    Side
	totals  bill.Totals
	notes   []reason.Reason
	carried Side // refunds read from payments' rows, in tables with a type column

	tables        int             // how many hold orders
	others        []reason.Reason // what each of the other tables holds
	sawBill       bool
	unseenColumns map[string]string // the --column choices that no table has had yet
	faults        tabular.Faults
	unknownWords  map[columnWord]bool // those that have been reported

	skippedRows      rowNote
	negativePayments rowNote
	unusedAmounts    rowNote
	placeholderTimes rowNote
}

func newOrderReader(format OrderFormat) (*orderReader, error) {
	titles, err := newTitles(format.Columns)
	if err != nil {
		return nil, err
	}
	kinds, err := newVocabulary(kindWords, "--type", format.Types)
	if err != nil {
		return nil, err
	}
	statuses, err := newVocabulary(statusWords, "--status", format.Statuses)
	if err != nil {
		return nil, err
	}
	refundStatuses, err := newVocabulary(refundWords, "", nil)
	if err != nil {
		return nil, err
	}
	return &orderReader{
		format:         format,
		titles:         titles,
		kinds:          kinds,
		statuses:       statuses,
		refundStatuses: refundStatuses,
		unseenColumns:  maps.Clone(format.Columns),
		unknownWords:   map[columnWord]bool{},
	}, nil
}

// read takes in a file of orders. It reports all bad rows together.
func (r *orderReader) read(ctx context.Context, source tabular.Source) error {
	if err := source.Each(ctx, r.readTable); err != nil {
		return err
	}
	switch {
	case r.tables == 0 && r.sawBill:
		err := source.Refuse(isABill.With())
		err.Code = codeIsABill
		return err
	case r.tables == 0:
		return source.Refuse(noHeader.With(tabular.Clauses(r.others...)))
	case len(r.unseenColumns) > 0:
		name := slices.Min(slices.Collect(maps.Keys(r.unseenColumns)))
		return source.Refuse(noSuchColumn.With(reason.Quoted(r.unseenColumns[name]), tabular.Shown(name)))
	}
	if err := r.addCarriedRefunds(); err != nil {
		return err
	}
	r.notes = slices.Concat(r.notes, r.negativePayments.notes(), r.unusedAmounts.notes(), r.placeholderTimes.notes(), r.skippedRows.notes())
	for _, other := range r.others {
		r.notes = append(r.notes, notRead.With(other))
	}
	return r.faults.Err()
}

// add counts a record and puts it on the side.
func (r *orderReader) add(record Record) error {
	if err := r.totals.Add(record.Line); err != nil {
		return totalTooLarge.With().Err()
	}
	return r.side.Add(record)
}

// isHeader accepts the header of a bill too, so that the user can be told that the file is a bill.
func (r *orderReader) isHeader(header tabular.Header) bool {
	if bill.IsHeader(header) {
		return true
	}
	return r.titles.hasNumber(header) && r.titles.hasAmount(header)
}

func (r *orderReader) readTable(table *tabular.Table) error {
	found, err := table.FindHeader(r.isHeader)
	switch {
	case err != nil:
		return err
	case !found:
		r.others = append(r.others, table.Describe())
		return nil
	case bill.IsHeader(table.Header):
		r.others = append(r.others, tableIsABill.With(table.Title))
		r.sawBill = true
		return nil
	}
	r.tables++
	maps.DeleteFunc(r.unseenColumns, func(_, title string) bool { return title == "" || table.Header.Has(title) })
	columns := r.titles.find(table)
	if r.format.Fen {
		if err := columns.useFen(table); err != nil {
			return err
		}
	}
	r.notes = append(r.notes, columns.notes(table.Title)...)

	reader := orderRow{orderReader: r, orderColumns: &columns, table: table}
	for row := range table.Rows() {
		reader.Row = row
		if err := reader.addRecords(); err != nil {
			return err
		}
	}
	return table.Err()
}
