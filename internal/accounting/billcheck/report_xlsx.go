package billcheck

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

var numberHeadings = []tabular.Heading{{Title: "商户订单号 Order no.", Width: 34}, {Title: "商户退款单号 Refund no.", Width: 34}}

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
	headings := slices.Concat(
		[]tabular.Heading{{Title: "差异类型 Kind", Width: 34}},
		numberHeadings,
		[]tabular.Heading{{Title: "说明 What differs", Width: 60}},
		recordHeadings("渠道", "Bill "),
		[]tabular.Heading{{Title: "渠道单号 Channel no.", Width: 32}},
		recordHeadings("本地", "Orders "),
	)
	book.Sheet("差异 Differences", headings...)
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
			textCells(d.Kind.Title(), orderNo, refundNo, d.Message()),
			recordCells(d.Channel),
			textCells(channelNo),
			recordCells(d.Local),
		)
		book.Row(cells...)
	}
	return nil
}

func (r *Report) setAsideSheet(ctx context.Context, book *tabular.Workbook) error {
	headings := slices.Concat(
		[]tabular.Heading{{Title: "原因 Reason", Width: 44}},
		numberHeadings,
		recordHeadings("", ""),
	)
	book.Sheet("未比对 Set aside", headings...)
	for reason, sides := range r.SetAside() {
		if err := ctx.Err(); err != nil {
			return err
		}
		record := cmp.Or(sides.Local, sides.Channel)
		cells := slices.Concat(
			textCells(reasonTexts[reason], record.OrderNo, record.RefundNo),
			recordCells(record),
		)
		book.Row(cells...)
	}
	return nil
}

func (r *Report) summarySheet(book *tabular.Workbook) {
	text := tabular.TextCell
	count := tabular.CountCell
	amount := tabular.AmountCell
	book.Sheet("汇总 Summary",
		tabular.Heading{Title: "项目 Item", Width: 56},
		tabular.Heading{Title: "笔数 Count", Width: 12},
		tabular.Heading{Title: "金额 Yuan", Width: 18},
	)
	totals := func(t bill.Totals) {
		book.Row(text("支付 Payments"), count(t.Payments.Count), amount(t.Payments.Amount))
		book.Row(text("退款 Refunds"), count(t.Refunds.Count), amount(t.Refunds.Amount))
		book.Row(text("成功 Succeeded"), count(t.Succeeded))
		book.Row(text("处理中 Pending"), count(t.Pending))
		book.Row(text("失败 Failed"), count(t.Failed))
	}
	book.Row(text(headline(r.Bill)), count(r.Bill.Count()))
	totals(r.Bill.Totals)
	book.Row(text("手续费 Fees"), tabular.Cell{}, tabular.DecimalCell(r.Bill.Fee.Yuan()))
	book.Row()
	book.Row(text("本地订单 Orders"), count(r.Orders.Count()))
	totals(r.Orders)
	book.Row()
	book.Row(text("一致 Matched"), count(r.Matched))
	book.Row(text("差异 Differences"), count(r.DifferenceCount()))
	for _, kind := range discrepancy.Kinds {
		book.Row(text(kind.Title()), count(r.ByKind[kind]))
	}
	for _, reason := range reasons {
		book.Row(text("未比对 Set aside: "+reasonTexts[reason]), count(r.ByReason[reason]))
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
func recordHeadings(chinese, english string) []tabular.Heading {
	return []tabular.Heading{
		{Title: chinese + "类型 " + english + "type", Width: 20},
		{Title: chinese + "金额 " + english + "amount", Width: 22},
		{Title: chinese + "状态 " + english + "status", Width: 22},
		{Title: chinese + "手续费 " + english + "fee", Width: 22},
		{Title: chinese + "时间 " + english + "time", Width: 22},
		{Title: chinese + "位置 " + english + "line", Width: 32},
	}
}

func recordCells(r *Record) []tabular.Cell {
	if r == nil {
		return make([]tabular.Cell, 6)
	}
	var fee tabular.Cell
	if r.HasFee {
		fee = tabular.DecimalCell(r.Fee.Yuan())
	}
	return []tabular.Cell{
		tabular.TextCell(string(r.Kind)),
		tabular.AmountCell(r.Amount),
		tabular.TextCell(statusText(r)),
		fee,
		tabular.TimeCell(r.Time),
		tabular.TextCell(place(r)),
	}
}
