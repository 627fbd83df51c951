package bill

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

var alipayFundsTotal = regexp.MustCompile(`^#(收入|支出)合计[：:]\s*(\d{1,9})笔[，,]\s*共(-?[\d.,]+)元`)

func isAlipayFunds(header tabular.Header) bool {
	return header.Has("账务流水号") && header.Has("账户余额")
}

type alipayFundsColumns struct {
	alipayColumns    // those that it shares with the trade bill
	in, out, balance tabular.Column
}

func findAlipayFundsColumns(table *tabular.Table) alipayFundsColumns {
	return alipayFundsColumns{
		alipayColumns: alipayColumns{
			channelNo: table.Require("业务流水号"),
			orderNo:   table.Require("商户订单号"),
			kind:      table.Require("业务类型"),
			subject:   table.Column("商品名称"),
			created:   table.Require("发生时间"),
			remark:    table.Column("备注"),
		},
		in:      table.Require("收入金额（+元）", "收入金额"),
		out:     table.Require("支出金额（-元）", "支出金额"),
		balance: table.Require("账户余额"),
	}
}

// readAlipay reads Alipay's fund-flow bill (账务明细), and checks it against its footer.
func (r *fundsReader) readAlipay(table *tabular.Table) error {
	r.Channel = channel.Alipay
	columns := findAlipayFundsColumns(table)
	periodStated := r.readAlipayTitles(strings.Join(table.Titles, "\n"))
	var totals Funds
	lastLine := 0
	checked := map[string]bool{} // the directions whose total the footer has given
	for row := range table.Rows() {
		lastLine = row.Line
		switch {
		case isAlipayFooter(row):
			direction := checkAlipayFunds(row, totals)
			checked[direction] = true
		case checked["收入"] || checked["支出"]:
			row.Fail(rowAfterSummary.With())
		default:
			flow := columns.flow(row, len(table.Header))
			if !periodStated {
				r.Period = r.Period.Including(flow.Time)
			}
			if err := r.deliver(row, flow, &totals); err != nil {
				return err
			}
		}
		if err := row.Err(); err != nil {
			return err
		}
	}
	if !checked["收入"] || !checked["支出"] {
		return cutOffError(table, lastLine, itsTotals.With(reason.Text("#支出合计"), reason.Text("#收入合计")))
	}
	return table.Err()
}

func (c alipayFundsColumns) flow(row *tabular.Row, width int) Flow {
	if len(row.Cells) > width {
		row.Cells = c.joinFreeText(row.Cells, width)
	}
	row.CheckShape()
	flow := Flow{
		Word:      row.Text(c.kind),
		Number:    row.ID(c.orderNo),
		ChannelNo: row.ID(c.channelNo),
		Balance:   row.Amount(c.balance),
		Time:      row.Time(c.created),
	}
	if !row.Blank(c.in) {
		flow.Amount = row.Amount(c.in)
	}
	if !row.Blank(c.out) {
		flow.Amount -= row.Amount(c.out).Abs()
	}
	return flow
}

// checkAlipayFunds checks a footer line, and returns the direction whose total it is, if any.
func checkAlipayFunds(row *tabular.Row, lines Funds) (direction string) {
	parts := alipayFundsTotal.FindStringSubmatch(footerText(row))
	if parts == nil {
		return ""
	}
	direction = parts[1]
	count, _ := strconv.Atoi(parts[2]) // the pattern has checked it
	amount, err := money.ParseYuan(strings.ReplaceAll(parts[3], ",", ""))
	if err != nil {
		row.Fail(badTotal.With(tabular.Excerpt(parts[3])))
	}
	if direction == "收入" {
		checkTally(row, direction, Tally{count, amount}, lines.In)
	} else {
		checkTally(row, direction, Tally{count, amount.Abs()}, lines.Out)
	}
	return direction
}
