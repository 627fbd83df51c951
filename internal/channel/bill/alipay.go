package bill

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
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
	channelNo, orderNo, kind, subject, created, finished, amount, received, refundNo, fee, remark tabular.Column
}

// alipaySum is the rows of one 业务类型, and whether the footer has confirmed them.
type alipaySum struct {
	received Tally
	checked  bool
}

func (r *reading) readAlipay(table *tabular.Table) error {
	columns := alipayColumns{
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
	if err := r.begin(table, channel.Alipay, Payment, Refund); err != nil {
		return err
	}
	dated := r.readAlipayTitles(strings.Join(table.Titles, "\n"))
	sums := map[Kind]*alipaySum{Payment: {}, Refund: {}}
	lastLine := 0
	for row := range table.Rows() {
		lastLine = row.Line
		if strings.HasPrefix(row.First(), "#") {
			if checkAlipayFooter(row, sums); row.Err() != nil {
				return row.Err()
			}
			continue
		}
		if sums[Payment].checked || sums[Refund].checked {
			row.Fail(afterTheEnd)
		}
		line := columns.line(row, len(table.Header))
		received := row.Amount(columns.received)
		line.Coupon = line.Amount - received.Abs()
		if err := sums[line.Kind].received.Add(received); err != nil {
			row.Reject(columns.received, "makes the bill's total too large")
		}
		if err := r.deliver(table, row, line); err != nil {
			return err
		}
		if !dated {
			r.Period = r.Period.Including(line.Time)
		}
	}
	if !sums[Payment].checked || !sums[Refund].checked {
		return cutOff(table, lastLine, "its totals (#交易合计 and #退款合计)")
	}
	return table.Err()
}

// readAlipayTitles takes the account and the period from the lines above the
// header, and reports whether the period was there.
func (s *Heading) readAlipayTitles(titles string) bool {
	if parts := alipayAccount.FindStringSubmatch(titles); parts != nil {
		s.addAccount(parts[1])
	}
	parts := alipayPeriod.FindStringSubmatch(titles)
	if parts == nil {
		return false
	}
	start, startErr := tabular.ParseTime(parts[1])
	end, endErr := tabular.ParseTime(parts[2])
	if startErr != nil || endErr != nil || !start.Before(end) {
		return false
	}
	s.Period = s.Period.Including(start).Including(end.Add(-time.Second))
	return true
}

func checkAlipayFooter(row *tabular.Row, sums map[Kind]*alipaySum) {
	parts := alipayTotal.FindStringSubmatch(tabular.Clean(strings.Join(row.Cells, ",")))
	if parts == nil {
		return
	}
	sum := sums[Payment]
	if parts[1] == "退款" {
		sum = sums[Refund]
	}
	sum.checked = true
	if parts[2] != strconv.Itoa(sum.received.Count) {
		row.Fail(disagrees, "the number of "+parts[1]+" rows", parts[2], sum.received.Count)
	}
	if stated, err := money.ParseYuan(strings.ReplaceAll(parts[3], ",", "")); err != nil || stated != sum.received.Amount {
		row.Fail(disagrees, "商家实收 of "+parts[1]+" rows", parts[3], sum.received.Amount.Yuan())
	}
}

func (c alipayColumns) line(row *tabular.Row, width int) Line {
	if len(row.Cells) > width {
		row.Cells = c.joinFreeText(row.Cells, width)
	}
	row.CheckShape()
	line := Line{
		Kind: Payment, Status: Succeeded,
		OrderNo: row.ID(c.orderNo), ChannelNo: row.ID(c.channelNo),
		Amount: row.Amount(c.amount), Time: row.Time(c.finished),
		Fee: -ReadFee(row, c.fee), // Alipay signs everything from the merchant's side
	}
	switch row.Text(c.kind) {
	case "交易":
	case "退款":
		line.Kind, line.RefundNo, line.Amount = Refund, row.ID(c.refundNo), -line.Amount
	default:
		row.Reject(c.kind, "is neither 交易 nor 退款")
	}
	if line.Amount < 0 {
		row.Reject(c.amount, "has the wrong sign for a %s", line.Kind)
	}
	if line.ChannelNo == "" {
		row.Reject(c.channelNo, "is not a trade number")
	}
	return line
}

// joinFreeText mends a row that was split at commas in 商品名称, which ends where
// 创建时间 begins, or in 备注, which comes last. A comma anywhere else shifts an
// amount, and the row is refused.
func (c alipayColumns) joinFreeText(cells []string, width int) []string {
	join := func(from, to int) { cells = slices.Replace(cells, from, to, strings.Join(cells[from:to], ",")) }
	if subject := c.subject.Index(); c.subject.Exists() && c.created.Index() == subject+1 {
		isTime := func(cell string) bool {
			_, err := tabular.ParseTime(cell)
			return err == nil && strings.Contains(cell, ":")
		}
		if extra := slices.IndexFunc(cells[subject+1:subject+2+len(cells)-width], isTime); extra > 0 {
			join(subject, subject+1+extra)
		}
	}
	if c.remark.Index() == width-1 {
		join(width-1, len(cells))
	}
	return cells
}
