package bill

import (
	"context"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// CodeNotABill is the code of the error for a file that holds no bill of the kind asked for.
const CodeNotABill = "not_a_bill"

// Read streams the lines of the bill in source to each, which may be nil, and
// returns its summary. The bills of one zip or workbook are read as one,
// unless a line is in two of them.
//
// A bill is checked against its own totals, which come last. So after an error,
// every line already delivered must be discarded.
func Read(ctx context.Context, source tabular.Source, each func(Line) error) (Summary, error) {
	r := tradeReader{each: each}
	if err := source.Each(ctx, r.readTable); err != nil {
		return Summary{}, err
	}
	if len(r.bills) == 0 {
		return Summary{}, notABillError(source, wantedTrades.With(), r.others)
	}
	if len(r.bills) > 1 {
		r.Notes = append(r.Notes, readAsOne.With(reason.List(r.bills...)))
	}
	for _, other := range r.others {
		r.Notes = append(r.Notes, notRead.With(other))
	}
	return r.Summary, nil
}

// IsHeader reports whether header is that of a channel's trade bill.
func IsHeader(header tabular.Header) bool { return isWeChat(header) || isAlipay(header) }

// tradeReader is the state of one Read.
type tradeReader struct {
	Summary
	each           func(Line) error
	bills          []reason.Reason // the titles of the tables that are bills
	others         []reason.Reason // what each of the other tables holds
	firstKindCount int             // how many kinds the first bill lists
	seen           overlap
}

func (r *tradeReader) readTable(table *tabular.Table) error {
	found, err := table.FindHeader(IsHeader)
	switch {
	case err != nil:
		return err
	case !found:
		r.others = append(r.others, describeOther(table))
		return nil
	case isWeChat(table.Header):
		return r.readWeChat(table)
	default:
		return r.readAlipay(table)
	}
}

// describeOther says what a table holds that is not a trade bill.
func describeOther(table *tabular.Table) reason.Reason {
	titles := strings.Join(table.Titles, "\n")
	switch {
	case strings.HasPrefix(titles, "#支付宝业务汇总"):
		return isAlipaySummary.With(table.Title)
	case strings.HasPrefix(titles, "#支付宝账务"), strings.Contains(titles, "资金流水单号"):
		return isFundsBill.With(table.Title)
	default:
		return table.Describe()
	}
}

// begin starts one more bill, and refuses it if it cannot be added to those before it.
func (r *tradeReader) begin(table *tabular.Table, issuer channel.Name, kinds ...Kind) error {
	switch {
	case len(r.bills) == 0:
		r.Channel = issuer
		r.firstKindCount = len(kinds)
	case issuer != r.Channel:
		return table.Refuse(mixedChannels.With(ChannelTitle(issuer), r.bills[0], ChannelTitle(r.Channel)))
	case len(kinds) != r.firstKindCount:
		return table.Refuse(mixedLayouts.With(r.bills[0]))
	}
	r.bills = append(r.bills, table.Title)
	r.seen.begin(table.Title)
	r.Kinds = append(r.Kinds, kinds...)
	slices.Sort(r.Kinds)
	r.Kinds = slices.Compact(r.Kinds)
	return table.Err()
}

// deliver counts the line read from row and passes it on, unless the row is bad.
func (r *tradeReader) deliver(table *tabular.Table, row *tabular.Row, line Line) error {
	if err := r.Add(line); err != nil {
		row.Fail(totalTooLarge.With())
	}
	if earlier, repeated := r.seen.add(line); repeated {
		row.Fail(inTwoBills.With(reason.Term(line.Kind), tabular.Excerpt(line.OrderNo), earlier))
	}
	if err := row.Err(); err != nil {
		return err
	}
	if r.each == nil {
		return nil
	}
	line.Table = table.Name
	line.Row = row.Line
	return r.each(line)
}

// notABillError is the error for a file without the bill that is wanted. It says what the file holds instead.
func notABillError(source tabular.Source, wanted reason.Reason, others []reason.Reason) error {
	clauses := append([]reason.Reason{notFound.With(wanted)}, others...)
	err := source.Refuse(tabular.Clauses(clauses...))
	err.Code = CodeNotABill
	return err
}

// cutOffError is the error for a bill that ends before its totals.
func cutOffError(table *tabular.Table, lastLine int, missing reason.Reason) error {
	if err := table.Err(); err != nil {
		return err
	}
	place := table.Title
	if lastLine > 0 {
		place = tabular.Place(place, lastLine)
	}
	return tabular.BadFile(place, cutOff.With(missing))
}
