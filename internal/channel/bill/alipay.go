package bill

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

var (
	alipayAccount = regexp.MustCompile(`#账号[：:]\s*\[(.*?)\]`)
	alipayPeriod  = regexp.MustCompile(`#起始日期[：:]\s*\[(.*?)\].*终止日期[：:]\s*\[(.*?)\]`)
	alipayTotal   = regexp.MustCompile(`^#(交易|退款)合计[：:]\s*(\d{1,9})笔[，,]\s*商家实收(?:退款)?共(-?[\d.,]+)元`)
)

func isAlipay(header tabular.Header) bool {
	return header.Has("支付宝交易号") && header.Has("商家实收")
}

type alipayColumns struct {
	channelNo tabular.Column
	orderNo   tabular.Column
	kind      tabular.Column
	subject   tabular.Column
	created   tabular.Column
	finished  tabular.Column
	amount    tabular.Column
	received  tabular.Column
	refundNo  tabular.Column
	fee       tabular.Column
	remark    tabular.Column
}

// alipaySum is 商家实收 over the rows of one 业务类型, and whether the footer has confirmed it.
type alipaySum struct {
	received Tally
	checked  bool
}

func findAlipayColumns(table *tabular.Table) alipayColumns {
	return alipayColumns{
		channelNo: table.Require("支付宝交易号"),
		orderNo:   table.Require("商户订单号"),
		kind:      table.Require("业务类型"),
		subject:   table.Column("商品名称"),
		created:   table.Column("创建时间"),
		finished:  table.Require("完成时间"),
		amount:    table.Require("订单金额"),
		received:  table.Require("商家实收"),
		refundNo:  table.Require("退款批次号/请求号"),
		fee:       table.Require("服务费"),
		remark:    table.Column("备注"),
	}
}

// readAlipay reads Alipay's trade bill (业务明细), and checks it against its footer.
func (r *tradeReader) readAlipay(table *tabular.Table) error {
	columns := findAlipayColumns(table)
	if err := r.begin(table, channel.Alipay, Payment, Refund); err != nil {
		return err
	}
	periodStated := r.readAlipayTitles(strings.Join(table.Titles, "\n"))
	sums := map[Kind]*alipaySum{Payment: {}, Refund: {}}
	lastLine := 0
	for row := range table.Rows() {
		lastLine = row.Line
		if isAlipayFooter(row) {
			checkAlipayFooter(row, sums)
			if err := row.Err(); err != nil {
				return err
			}
			continue
		}
		if sums[Payment].checked || sums[Refund].checked {
			row.Fail(rowAfterSummary.With())
		}
		line := columns.line(row, len(table.Header))
		received := row.Amount(columns.received)
		line.Coupon = line.Amount - received.Abs()
		if err := sums[line.Kind].received.Add(received); err != nil {
			row.Reject(columns.received, overflowsTotal.With())
		}
		if err := r.deliver(table, row, line); err != nil {
			return err
		}
		if !periodStated {
			r.Period = r.Period.Including(line.Time)
		}
	}
	if !sums[Payment].checked || !sums[Refund].checked {
		return cutOffError(table, lastLine, itsTotals.With(reason.Text("#交易合计"), reason.Text("#退款合计")))
	}
	return table.Err()
}

// readAlipayTitles takes the account and the period from the lines above the
// header, and reports whether the period was there.
func (h *Heading) readAlipayTitles(titles string) bool {
	if parts := alipayAccount.FindStringSubmatch(titles); parts != nil {
		h.addAccount(parts[1])
	}
	parts := alipayPeriod.FindStringSubmatch(titles)
	if parts == nil {
		return false
	}
	start, err := tabular.ParseTime(parts[1])
	if err != nil {
		return false
	}
	end, err := tabular.ParseTime(parts[2])
	if err != nil {
		return false
	}
	if !start.Before(end) {
		return false
	}
	lastSecond := end.Add(-time.Second) // 终止日期 is the midnight after the bill's last day
	h.Period = h.Period.Including(start).Including(lastSecond)
	return true
}

func isAlipayFooter(row *tabular.Row) bool { return strings.HasPrefix(row.First(), "#") }

// footerText puts a footer line together again. It is a sentence, whose commas do not part cells.
func footerText(row *tabular.Row) string { return tabular.Clean(strings.Join(row.Cells, ",")) }

// checkAlipayFooter fails a footer line whose total disagrees with the rows above. It ignores other footer lines.
func checkAlipayFooter(row *tabular.Row, sums map[Kind]*alipaySum) {
	parts := alipayTotal.FindStringSubmatch(footerText(row))
	if parts == nil {
		return
	}
	businessType := parts[1]
	statedCount := parts[2]
	statedYuan := parts[3]
	sum := sums[Payment]
	if businessType == "退款" {
		sum = sums[Refund]
	}
	sum.checked = true
	if statedCount != strconv.Itoa(sum.received.Count) {
		row.Fail(summaryDisagrees.With(countOfType.With(reason.Text(businessType)), reason.Text(statedCount), reason.Count(sum.received.Count)))
	}
	if !isYuanOf(statedYuan, sum.received.Amount) {
		row.Fail(summaryDisagrees.With(receivedOfType.With(reason.Text(businessType)), tabular.Shown(statedYuan), reason.Text(sum.received.Amount.Yuan())))
	}
}

// isYuanOf reports whether text, such as 1,200.50, states the amount.
func isYuanOf(text string, amount money.Fen) bool {
	stated, err := money.ParseYuan(strings.ReplaceAll(text, ",", ""))
	if err != nil {
		return false
	}
	return stated == amount
}

func (c alipayColumns) line(row *tabular.Row, width int) Line {
	if len(row.Cells) > width {
		row.Cells = c.joinFreeText(row.Cells, width)
	}
	row.CheckShape()
	line := Line{
		Kind:      Payment,
		Status:    Succeeded,
		OrderNo:   row.ID(c.orderNo),
		ChannelNo: row.ID(c.channelNo),
		Amount:    row.Amount(c.amount),
		Time:      row.Time(c.finished),
		Fee:       -ReadFee(row, c.fee), // Alipay signs everything from the merchant's side
	}
	switch row.Text(c.kind) {
	case "交易": // a payment, as assumed above
	case "退款":
		line.Kind = Refund
		line.RefundNo = row.ID(c.refundNo)
		line.Amount = -line.Amount
	default:
		row.Reject(c.kind, unknownBusiness.With())
	}
	if line.Amount < 0 {
		row.Reject(c.amount, wrongSign.With(reason.Term(line.Kind)))
	}
	if line.ChannelNo == "" {
		row.Reject(c.channelNo, notTradeNumber.With())
	}
	return line
}

// joinFreeText repairs a row that was split at commas in 商品名称, which ends where
// 创建时间 begins, or in 备注, which comes last. A comma anywhere else shifts an
// amount, and the row is refused.
func (c alipayColumns) joinFreeText(cells []string, width int) []string {
	subject := c.subject.Index()
	if c.subject.Exists() && c.created.Index() == subject+1 {
		// Each surplus cell may have moved 创建时间 one place to the right.
		surplus := len(cells) - width
		created := c.created.Index()
		if shift := slices.IndexFunc(cells[created:created+surplus+1], isDateAndTime); shift > 0 {
			cells = joinCells(cells, subject, created+shift)
		}
	}
	if c.remark.Index() == width-1 {
		cells = joinCells(cells, width-1, len(cells))
	}
	return cells
}

// joinCells makes one cell of cells[from:to], with commas between them.
func joinCells(cells []string, from, to int) []string {
	return slices.Replace(cells, from, to, strings.Join(cells[from:to], ","))
}

// isDateAndTime asks for a colon, because a number in a product's name, such as 20240301, also reads as a date.
func isDateAndTime(cell string) bool {
	if !strings.Contains(cell, ":") {
		return false
	}
	_, err := tabular.ParseTime(cell)
	return err == nil
}
