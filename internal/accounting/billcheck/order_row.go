package billcheck

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

const maxUnknownWords = 1000

var (
	totalsLabel = regexp.MustCompile(`(?i)^(\p{Han}{0,4}([合总小共累]\s*计|汇总)|总金?额|(grand |sub-?)?totals?\s*([:：(]|$)|sum$)`)
	rowCount    = regexp.MustCompile(`^[-/\d]*[笔单条]?$`)
	remarkLabel = regexp.MustCompile(`^(#\D|\D+[:：])`) // 制表人：…, Exported at: …
)

// orderRow turns the rows of one table into records.
type orderRow struct {
	*tabular.Row
	*orderColumns
	*orderReader
	table *tabular.Table
}

// keep adds the row's records to the side, or its fault to the file's.
func (r *orderRow) keep() error {
	if what := r.notAnOrder(); what != "" {
		r.skipped.add(func() string {
			return fmt.Sprintf("%s was left out as %s: %.80q.", r.Place(), what, r.First())
		})
		return nil
	}
	r.CheckShape()
	var both [2]Record
	records := r.records(both[:0])
	if err := r.Err(); err != nil {
		r.faults.Add(err)
		records = nil
	}
	for i, record := range records {
		add := r.add
		if i > 0 && r.kind.Exists() {
			add = r.carried.Add // the refund may yet have a row of its own
		}
		if err := add(record); err != nil {
			r.Fail("%v", err)
			return r.Err()
		}
	}
	return nil
}

// notAnOrder names the rows that exports put among and below their orders.
func (r *orderRow) notAnOrder() string {
	column := r.orderNo
	if r.Blank(column) && r.refundNo.Exists() {
		column = r.refundNo
	}
	first, number := r.First(), r.Text(column)
	switch {
	case number == column.Title && r.isHeader(tabular.NewHeader(r.Cells)):
		return "a repeated header"
	// Beside a label in a column of its own, the number's column may hold a count.
	case mayBeLabel(first) && (number == first || len(number) < 8 && rowCount.MatchString(number)) && totalsLabel.MatchString(first):
		return "a totals row"
	case r.Blank(r.amount) && r.Blank(r.refundAmount) && (number == "" || number == first) && remarkLabel.MatchString(first):
		return "a remark"
	default:
		return ""
	}
}

// mayBeLabel spares the regular expression a row that starts with its number.
func mayBeLabel(text string) bool {
	return !strings.ContainsAny(text, "0123456789") || text[0] >= utf8.RuneSelf || strings.ContainsAny(text, ":：(")
}

// records reads a row as one record, or as a payment and its refund.
func (r *orderRow) records(records []Record) []Record {
	record := Record{Channel: channelOf(r.Text(r.channel))}
	record.Table, record.Row, record.OrderNo = r.table.Name, r.Line, r.ID(r.orderNo)
	if number := r.ID(r.refundNo); number != "0" {
		record.RefundNo = number
	}
	amount, refunded := r.optionalAmount(r.amount), r.optionalAmount(r.refundAmount).Abs()
	record.Kind = r.kindOf(record.RefundNo, amount, refunded)

	if record.Kind == bill.Refund {
		record.Amount = cmp.Or(refunded, amount.Abs())
		if amount != 0 && amount.Abs() != record.Amount {
			r.unused.add(func() string {
				return fmt.Sprintf("%s was taken as a refund of %s, so its %s of %s was not compared.",
					r.Place(), refunded.Display(), r.amount.Title, amount.Display())
			})
		}
		r.complete(&record, r.either(r.refundStatus, r.status), r.either(r.refundTime, r.time))
		r.readFee(&record)
		return append(records, record)
	}
	refund := record
	record.Amount = amount
	r.complete(&record, r.status, r.time)
	r.readFee(&record)
	if refunded == 0 {
		return append(records, record)
	}
	record.RefundNo = ""
	refund.Kind, refund.Amount = bill.Refund, refunded
	r.complete(&refund, r.either(r.refundStatus, r.statusIfOfRefund()), r.refundTime)
	return append(records, record, refund)
}

func (r *orderRow) optionalAmount(column tabular.Column) money.Fen {
	if r.Blank(column) {
		return 0
	}
	return r.Amount(column)
}

// either returns the refund's own column where it has a value or stands alone.
func (r *orderRow) either(own, shared tabular.Column) tabular.Column {
	if r.Blank(own) && (shared.Exists() || !r.refundsOnly()) {
		return shared
	}
	return own
}

// statusIfOfRefund returns the status column if its word, such as 退款中, is about the order's refund.
func (r *orderRow) statusIfOfRefund() tabular.Column {
	if _, found := r.refundStatuses.meaning(r.Text(r.status)); found {
		return r.status
	}
	return tabular.Column{}
}

func (r *orderRow) kindOf(refundNo string, amount, refunded money.Fen) bill.Kind {
	word := r.word(r.kind)
	kind, stated := r.kinds.meaning(word)
	stated = stated && r.kind.Exists()
	switch {
	case stated && kind == bill.Payment && amount < 0:
		r.minus.add(func() string {
			return r.Place() + " is a payment with a negative amount, and was taken as a refund."
		})
		return bill.Refund
	case stated:
		return kind
	case word != blankWord && !isTradeType(word):
		r.unknown(r.kind, "is not a known type: add --type %s=payment or =refund, or --column type= if this column says something else")
		return bill.Payment
	case r.refundsOnly(), amount < 0, amount == 0 && refunded > 0:
		return bill.Refund
	case refundNo != "" && (refunded == 0 || !r.orderNo.Exists() || r.kind.Exists() && word == blankWord):
		return bill.Refund
	default:
		return bill.Payment
	}
}

// complete reads a record's status and time, and checks that it lacks nothing.
func (r *orderRow) complete(record *Record, status, time tabular.Column) {
	switch unnumbered := record.OrderNo == "" && (record.Kind == bill.Payment || record.RefundNo == ""); {
	case unnumbered && r.orderNo.Exists():
		r.Reject(r.orderNo, "is not an order number")
	case unnumbered:
		r.Fail("the row needs an order number, and no column has one: name it with --column order_no=TITLE")
	}
	// Only what was never paid may lack an amount.
	noAmount := r.Blank(r.amount) && (record.Kind == bill.Payment || r.Blank(r.refundAmount))
	if !noAmount || !r.Blank(status) {
		record.Status, record.StatusWord = r.statusOf(record.Kind, status), r.Text(status)
	}
	if noAmount && record.Status != bill.Pending && record.Status != bill.Failed {
		r.Reject(cmp.Or(r.amount, r.refundAmount), "is not an amount")
	}
	record.Time = r.OptionalTime(time)
	if record.Time.IsZero() && !r.Blank(time) && record.Status == bill.Succeeded {
		r.undated.add(func() string {
			return fmt.Sprintf("%s: %s %.80q was taken as no time, so the %s was expected in this bill.",
				r.Place(), time.Title, r.Text(time), record.Kind)
		})
	}
}

func (r *orderRow) readFee(record *Record) {
	if record.HasFee = !r.Blank(r.fee); record.HasFee {
		record.Fee = bill.ReadFee(r.Row, r.fee).Abs()
		if record.Kind == bill.Refund {
			record.Fee = -record.Fee
		}
	}
}

func (r *orderRow) statusOf(kind bill.Kind, column tabular.Column) bill.Status {
	if !column.Exists() {
		return bill.Succeeded
	}
	word := r.word(column)
	if status, known := r.statuses.meaning(word); known {
		return status
	}
	if status, known := r.refundStatuses.meaning(word); known && kind == bill.Refund {
		return status
	} else if known {
		return bill.Succeeded
	}
	r.unknown(column, "is not a known status: add --status %s=succeeded, =pending or =failed")
	return bill.Pending
}

func (r *orderRow) word(column tabular.Column) string {
	if r.Blank(column) {
		return blankWord
	}
	return r.Text(column)
}

// unknown reports a word at its first row only, so that one message lists them all.
func (r *orderRow) unknown(column tabular.Column, advice string) {
	word := r.word(column)
	if seen := column.Title + "\x00" + word; !r.unknownWords[seen] && r.Err() == nil {
		if len(r.unknownWords) < maxUnknownWords {
			r.unknownWords[seen] = true
		}
		r.faults.Add(tabular.Errorf(r.Place(), "%s %.80q "+advice, column.Title, r.Text(column), fmt.Sprintf("%.80s", word)))
	}
}
