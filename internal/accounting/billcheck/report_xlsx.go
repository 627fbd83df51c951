package billcheck

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

func numberHeadings(l reason.Language) []tabular.Heading {
	return []tabular.Heading{{Title: titleOrderNo.in(l), Width: 34}, {Title: titleRefundNo.in(l), Width: 34}}
}

// WriteXLSX writes the report as a workbook: the summary, the differences, and
// the records set aside.
func (r *Report) WriteXLSX(ctx context.Context, w io.Writer) error {
	book := tabular.NewWorkbook()
	defer book.Close()
	r.summarySheet(book)
	if err := r.differencesSheet(ctx, book); err != nil {
		return err
	}
	if err := r.setAsideSheet(ctx, book); err != nil {
		return err
	}
	return book.Save(w)
}

func (r *Report) differencesSheet(ctx context.Context, book *tabular.Workbook) error {
	l := r.language
	headings := slices.Concat(
		[]tabular.Heading{{Title: titleKind.in(l), Width: 34}},
		numberHeadings(l),
		[]tabular.Heading{{Title: titleWhatDiffers.in(l), Width: 60}},
		recordHeadings(l, "渠道", "Bill "),
		[]tabular.Heading{{Title: titleChannelNo.in(l), Width: 32}},
		recordHeadings(l, "本地", "Orders "),
	)
	book.Sheet(titleDifferences.in(l), headings...)
	for d := range r.Differences() {
		if err := ctx.Err(); err != nil {
			return err
		}
		var channelNo string
		if d.Channel != nil {
			channelNo = d.Channel.ChannelNo
		}
		orderNo, refundNo := d.Numbers()
		cells := slices.Concat(
			textCells(kindTitle(l, d.Kind), orderNo, refundNo, d.Message(l)),
			recordCells(l, d.Channel),
			textCells(channelNo),
			recordCells(l, d.Local),
		)
		book.Row(cells...)
	}
	return nil
}

func (r *Report) setAsideSheet(ctx context.Context, book *tabular.Workbook) error {
	l := r.language
	headings := slices.Concat(
		[]tabular.Heading{{Title: titleReason.in(l), Width: 44}},
		numberHeadings(l),
		recordHeadings(l, "", ""),
	)
	book.Sheet(titleSetAside.in(l), headings...)
	for why, sides := range r.SetAside() {
		if err := ctx.Err(); err != nil {
			return err
		}
		record := cmp.Or(sides.Local, sides.Channel)
		cells := slices.Concat(
			textCells(reasonTexts[why].in(l), record.OrderNo, record.RefundNo),
			recordCells(l, record),
		)
		book.Row(cells...)
	}
	return nil
}

func (r *Report) summarySheet(book *tabular.Workbook) {
	l := r.language
	text := tabular.TextCell
	count := tabular.CountCell
	amount := tabular.AmountCell
	book.Sheet(titleSummary.in(l),
		tabular.Heading{Title: titleItem.in(l), Width: 56},
		tabular.Heading{Title: titleCount.in(l), Width: 12},
		tabular.Heading{Title: titleYuan.in(l), Width: 18},
	)
	totals := func(t bill.Totals) {
		book.Row(text(titlePayments.in(l)), count(t.Payments.Count), amount(t.Payments.Amount))
		book.Row(text(titleRefunds.in(l)), count(t.Refunds.Count), amount(t.Refunds.Amount))
		book.Row(text(titleSucceeded.in(l)), count(t.Succeeded))
		book.Row(text(titlePending.in(l)), count(t.Pending))
		book.Row(text(titleFailed.in(l)), count(t.Failed))
	}
	book.Row(text(headline(l, r.Bill)), count(r.Bill.Count()))
	totals(r.Bill.Totals)
	book.Row(text(titleFees.in(l)), tabular.Cell{}, tabular.DecimalCell(r.Bill.Fee.Yuan()))
	book.Row()
	book.Row(text(titleOrders.in(l)), count(r.Orders.Count()))
	totals(r.Orders)
	book.Row()
	book.Row(text(titleMatched.in(l)), count(r.Matched))
	book.Row(text(titleDifferences.in(l)), count(r.DifferenceCount()))
	for _, kind := range discrepancy.Kinds {
		book.Row(text(kindTitle(l, kind)), count(r.ByKind[kind]))
	}
	for _, why := range reasons {
		book.Row(text(titleSetAsideFor.in(l, reasonTexts[why].in(l))), count(r.ByReason[why]))
	}
	book.Row()
	for _, note := range r.Notes {
		book.Row(text(note))
	}
}

func textCells(texts ...string) []tabular.Cell {
	cells := make([]tabular.Cell, len(texts))
	for i, text := range texts {
		cells[i] = tabular.TextCell(text)
	}
	return cells
}

// recordHeadings are the headings over recordCells, each with the name of a side in front.
func recordHeadings(l reason.Language, chineseSide, englishSide string) []tabular.Heading {
	title := func(chinese, english string) string {
		if l == reason.Chinese {
			return chineseSide + chinese
		}
		return chineseSide + chinese + " " + englishSide + english
	}
	return []tabular.Heading{
		{Title: title("类型", "type"), Width: 20},
		{Title: title("金额", "amount"), Width: 22},
		{Title: title("状态", "status"), Width: 22},
		{Title: title("手续费", "fee"), Width: 22},
		{Title: title("时间", "time"), Width: 22},
		{Title: title("位置", "line"), Width: 32},
	}
}

func recordCells(l reason.Language, r *Record) []tabular.Cell {
	if r == nil {
		return make([]tabular.Cell, 6)
	}
	var fee tabular.Cell
	if r.HasFee {
		fee = tabular.DecimalCell(r.Fee.Yuan())
	}
	return []tabular.Cell{
		tabular.TextCell(term(l, r.Kind)),
		tabular.AmountCell(r.Amount),
		tabular.TextCell(statusText(l, r)),
		fee,
		tabular.TimeCell(r.Time),
		tabular.TextCell(placeIn(l, r)),
	}
}
