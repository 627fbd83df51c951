package bill

import (
	"context"
	"slices"
	"strings"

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
		return Summary{}, notABillError(source, "WeChat Pay or Alipay trade bill", r.others)
	}
	if len(r.bills) > 1 {
		r.Notes = append(r.Notes, "These bills were read as one: "+strings.Join(r.bills, ", ")+".")
	}
	for _, other := range r.others {
		r.Notes = append(r.Notes, "Not read, as it is no trade bill: "+other+".")
	}
	return r.Summary, nil
}

// IsHeader reports whether header is that of a channel's trade bill.
func IsHeader(header tabular.Header) bool { return isWeChat(header) || isAlipay(header) }

// tradeReader is the state of one Read.
type tradeReader struct {
	Summary
	each           func(Line) error
	bills          []string // the names of the tables that are bills
	others         []string // what each of the other tables holds
	firstKindCount int      // how many kinds the first bill lists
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
func describeOther(table *tabular.Table) string {
	titles := strings.Join(table.Titles, "\n")
	switch {
	case strings.HasPrefix(titles, "#支付宝业务汇总"):
		return table.Name + " is Alipay's summary by store (汇总), which goes with the bill 业务明细"
	case strings.HasPrefix(titles, "#支付宝账务"), strings.Contains(titles, "资金流水单号"):
		return table.Name + " is a fund-flow bill (资金账单, 账务明细)"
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
		return tabular.Errorf(table.Name, "is from %s and %s is from %s: give one channel at a time", ChannelTitle(issuer), r.bills[0], ChannelTitle(r.Channel))
	case len(kinds) != r.firstKindCount:
		return tabular.Errorf(table.Name, "repeats lines of %s, as one is a full bill and the other lists only payments or refunds: give the full bill alone", r.bills[0])
	}
	r.bills = append(r.bills, table.Name)
	r.seen.begin(table.Name)
	r.Kinds = append(r.Kinds, kinds...)
	slices.Sort(r.Kinds)
	r.Kinds = slices.Compact(r.Kinds)
	return table.Err()
}

// deliver counts the line read from row and passes it on, unless the row is bad.
func (r *tradeReader) deliver(table *tabular.Table, row *tabular.Row, line Line) error {
	if err := r.Add(line); err != nil {
		row.Fail("the bill's total is too large")
	}
	if earlier, repeated := r.seen.add(line); repeated {
		row.Fail("this %s of order %.80q is also in %s, so it would be counted twice: keep only one of the two bills", line.Kind, line.OrderNo, earlier)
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
func notABillError(source tabular.Source, wanted string, others []string) error {
	clauses := append([]string{"no " + wanted + " was found"}, others...)
	err := tabular.Errorf(source.Name, "%s", strings.Join(clauses, "; "))
	err.Code = CodeNotABill
	return err
}

// cutOffError is the error for a bill that ends before its totals.
func cutOffError(table *tabular.Table, lastLine int, missing string) error {
	if err := table.Err(); err != nil {
		return err
	}
	place := table.Name
	if lastLine > 0 {
		place = tabular.Place(place, lastLine)
	}
	return tabular.Errorf(place, "the bill ends here without %s, so it is cut off or was edited: download it again", missing)
}

// Messages for a bill that does not fit its own summary. Both channels' readers use them.
const (
	msgSummaryDisagrees = "the bill's summary says %s is %v, but its rows give %v: it is cut off or was edited; download it again"
	msgSummaryCutOff    = "the summary stops before %s, so the bill is cut off: download it again"
	msgRowAfterSummary  = "there is more after the bill's summary: put each bill in a file or sheet of its own"
)
