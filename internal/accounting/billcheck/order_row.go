package billcheck

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// maxUnknownWords bounds the memory for a column in which every row has another word.
const maxUnknownWords = 1000

// columnWord is a word under the title of its column.
type columnWord struct{ title, word string }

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

// addRecords adds the row's records to the side. A bad row goes to the file's faults instead, and reading goes on.
func (r *orderRow) addRecords() error {
	what := r.notAnOrder()
	if !what.IsZero() {
		r.skippedRows.add(func() reason.Reason {
			return rowLeftOut.With(r.Place(), what, tabular.Excerpt(r.First()))
		})
		return nil
	}
	r.CheckShape()
	var buffer [2]Record // saves an allocation for each row
	records := r.appendRecords(buffer[:0])
	if err := r.Err(); err != nil {
		r.faults.Add(err)
		return nil
	}
	for i, record := range records {
		add := r.add
		onPaymentRow := i > 0
		if onPaymentRow && r.kind.Exists() {
			add = r.carried.Add // the refund may yet have a row of its own
		}
		if err := add(record); err != nil {
			r.Fail(reason.Of(err))
			return r.Err()
		}
	}
	return nil
}

// notAnOrder says what the row is, if it is one that exports put among or below their orders. Otherwise it says nothing.
func (r *orderRow) notAnOrder() reason.Reason {
	column := r.orderNo
	if r.Blank(column) && r.refundNo.Exists() {
		column = r.refundNo
	}
	first := r.First()
	number := r.Text(column)
	switch {
	case number == column.Title && r.isHeader(tabular.NewHeader(r.Cells)):
		return repeatedHeader.With()
	case isTotalsRow(first, number):
		return totalsRow.With()
	case r.isRemark(first, number):
		return remarkRow.With()
	default:
		return reason.Reason{}
	}
}

// isTotalsRow takes a row's first cell, and the cell in its column of numbers.
func isTotalsRow(first, number string) bool {
	if !mayBeLabel(first) {
		return false
	}
	// Beside a label in a column of its own, the number's column may hold a count.
	const maxCountBytes = 7
	isCount := len(number) <= maxCountBytes && rowCount.MatchString(number)
	if number != first && !isCount {
		return false
	}
	return totalsLabel.MatchString(first)
}

// mayBeLabel rules out a cell such as an order number, far faster than the pattern does.
func mayBeLabel(text string) bool {
	hasDigit := strings.ContainsAny(text, "0123456789")
	if !hasDigit {
		return true
	}
	return text[0] >= utf8.RuneSelf || strings.ContainsAny(text, ":：(")
}

// isRemark takes the same cells as isTotalsRow.
func (r *orderRow) isRemark(first, number string) bool {
	hasAmount := !r.Blank(r.amount) || !r.Blank(r.refundAmount)
	hasNumber := number != "" && number != first
	return !hasAmount && !hasNumber && remarkLabel.MatchString(first)
}

// appendRecords reads the row as one record, or as a payment and then its refund.
func (r *orderRow) appendRecords(records []Record) []Record {
	record := Record{Channel: channelOf(r.Text(r.channel))}
	record.Table = r.table.Name
	record.Row = r.Line
	record.OrderNo = r.ID(r.orderNo)
	if number := r.ID(r.refundNo); number != "0" { // WeChat writes 0 for no number, and exports copy it
		record.RefundNo = number
	}
	amount := r.optionalAmount(r.amount)
	refunded := r.optionalAmount(r.refundAmount).Abs()
	record.Kind = r.kindOf(record.RefundNo, amount, refunded)

	if record.Kind == bill.Refund {
		r.readRefund(&record, amount, refunded)
		return append(records, record)
	}
	payment := record
	payment.Amount = amount
	r.complete(&payment, r.status, r.time)
	r.readFee(&payment)
	if refunded == 0 {
		return append(records, payment)
	}
	payment.RefundNo = "" // the number is that of the refund
	refund := record
	refund.Kind = bill.Refund
	refund.Amount = refunded
	r.complete(&refund, r.refundColumn(r.refundStatus, r.statusIfOfRefund()), r.refundTime)
	return append(records, payment, refund)
}

// readRefund completes the record of a row that is only a refund. Of its two amounts, the refund amount comes first.
func (r *orderRow) readRefund(refund *Record, amount, refunded money.Fen) {
	refund.Amount = cmp.Or(refunded, amount.Abs())
	if amount != 0 && amount.Abs() != refund.Amount {
		r.unusedAmounts.add(func() reason.Reason {
			return amountUnused.With(r.Place(), reason.Yuan(refunded), tabular.Shown(r.amount.Title), reason.Yuan(amount))
		})
	}
	r.complete(refund, r.refundColumn(r.refundStatus, r.status), r.refundColumn(r.refundTime, r.time))
	r.readFee(refund)
}

func (r *orderRow) optionalAmount(column tabular.Column) money.Fen {
	if r.Blank(column) {
		return 0
	}
	return r.Amount(column)
}

// refundColumn chooses between a refund's own column and the one that it shares with payments.
// It takes the refund's own if that has a value, or if a list of refunds has no other.
func (r *orderRow) refundColumn(own, shared tabular.Column) tabular.Column {
	if !r.Blank(own) {
		return own
	}
	if !shared.Exists() && r.refundsOnly() {
		return own
	}
	return shared
}

// statusIfOfRefund returns the status column if its word, such as 退款中, is about the order's refund.
func (r *orderRow) statusIfOfRefund() tabular.Column {
	if _, found := r.refundStatuses.meaning(r.Text(r.status)); found {
		return r.status
	}
	return tabular.Column{}
}

// kindOf decides whether the row is a payment or a refund: by its type if that says so, and otherwise by its other cells.
func (r *orderRow) kindOf(refundNo string, amount, refunded money.Fen) bill.Kind {
	word := r.word(r.kind)
	kind, stated := r.kinds.meaning(word)
	stated = stated && r.kind.Exists()
	switch {
	case stated && kind == bill.Payment && amount < 0:
		r.negativePayments.add(func() reason.Reason {
			return negativePayment.With(r.Place())
		})
		return bill.Refund
	case stated:
		return kind
	case word != blankWord && !isTradeType(word):
		r.reportUnknown(r.kind, unknownType)
		return bill.Payment
	case r.refundsOnly(), amount < 0:
		return bill.Refund
	case amount == 0 && refunded > 0:
		return bill.Refund
	case refundNo == "":
		return bill.Payment
	// The row has a refund number. It is a payment only if it also carries that refund's amount.
	case refunded == 0, !r.orderNo.Exists():
		return bill.Refund
	case r.kind.Exists() && word == blankWord:
		return bill.Refund
	default:
		return bill.Payment
	}
}

// complete reads a record's status and time, and checks that it lacks nothing.
func (r *orderRow) complete(record *Record, status, time tabular.Column) {
	isRefund := record.Kind == bill.Refund
	hasRefundNo := isRefund && record.RefundNo != ""
	unnumbered := record.OrderNo == "" && !hasRefundNo
	switch {
	case unnumbered && r.orderNo.Exists():
		r.Reject(r.orderNo, notOrderNumber.With())
	case unnumbered:
		r.Fail(needsOrderNumber.With())
	}
	hasRefundAmount := isRefund && !r.Blank(r.refundAmount)
	hasAmount := hasRefundAmount || !r.Blank(r.amount)
	// A row with neither an amount nor a status is reported for its amount.
	if hasAmount || !r.Blank(status) {
		record.Status = r.statusOf(record.Kind, status)
		record.StatusWord = r.Text(status)
	}
	// Only what was never paid may lack an amount.
	neverPaid := record.Status == bill.Pending || record.Status == bill.Failed
	if !hasAmount && !neverPaid {
		r.Reject(cmp.Or(r.amount, r.refundAmount), notAnAmount.With())
	}
	record.Time = r.OptionalTime(time)
	isPlaceholder := record.Time.IsZero() && !r.Blank(time)
	if isPlaceholder && record.Status == bill.Succeeded {
		r.placeholderTimes.add(func() reason.Reason {
			return placeholderTime.With(r.Place(), tabular.Shown(time.Title), tabular.Excerpt(r.Text(time)), reason.Term(record.Kind))
		})
	}
}

// readFee signs the fee as a bill does, whatever the export's sign: positive on a payment, negative on a refund.
func (r *orderRow) readFee(record *Record) {
	if r.Blank(r.fee) {
		return
	}
	record.HasFee = true
	record.Fee = bill.ReadFee(r.Row, r.fee).Abs()
	if record.Kind == bill.Refund {
		record.Fee = -record.Fee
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
	if status, known := r.refundStatuses.meaning(word); known {
		if kind == bill.Refund {
			return status
		}
		return bill.Succeeded // only a payment that succeeded can have a refund
	}
	r.reportUnknown(column, unknownStatus)
	return bill.Pending
}

func (r *orderRow) word(column tabular.Column) string {
	if r.Blank(column) {
		return blankWord
	}
	return r.Text(column)
}

// reportUnknown reports a word at its first row only, so that one message lists them all.
func (r *orderRow) reportUnknown(column tabular.Column, advice reason.Entry) {
	word := r.word(column)
	seen := columnWord{column.Title, word}
	if r.unknownWords[seen] {
		return
	}
	if r.Err() != nil { // the row is reported for that fault
		return
	}
	if len(r.unknownWords) < maxUnknownWords {
		r.unknownWords[seen] = true
	}
	why := advice.With(tabular.Shown(column.Title), tabular.Excerpt(r.Text(column)), tabular.Shown(fmt.Sprintf("%.80s", word)))
	r.faults.Add(tabular.BadFile(r.Place(), why))
}
