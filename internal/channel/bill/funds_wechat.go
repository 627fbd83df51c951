package bill

import (
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func isWeChatFunds(header tabular.Header) bool {
	return header.Has("资金流水单号") && header.Has("收支类型")
}

type wechatFundsColumns struct {
	time         tabular.Column
	channelNo    tabular.Column
	businessType tabular.Column
	direction    tabular.Column
	amount       tabular.Column
	balance      tabular.Column
	number       tabular.Column
}

func findWeChatFundsColumns(table *tabular.Table) wechatFundsColumns {
	return wechatFundsColumns{
		time:         table.Require("记账时间"),
		channelNo:    table.Require("微信支付业务单号"),
		businessType: table.Require("业务类型"),
		direction:    table.Require("收支类型"),
		amount:       table.Require("收支金额"),
		balance:      table.Require("账户结余"),
		number:       table.Require("业务凭证号"),
	}
}

// readWeChat reads WeChat's fund-flow bill (资金账单), and checks it against its summary.
func (r *fundsReader) readWeChat(table *tabular.Table) error {
	r.Channel = channel.WeChat
	columns := findWeChatFundsColumns(table)
	var totals Funds
	var summary tabular.Header // its titles, once it has begun
	lastLine := 0
	checked := false
	for row := range table.Rows() {
		lastLine = row.Line
		switch {
		case checked:
			row.Fail(rowAfterSummary.With())
		case summary != nil:
			checkWeChatFunds(row, summary, totals)
			checked = true
		case strings.HasPrefix(row.First(), "资金流水总笔数"):
			summary = tabular.NewHeader(row.Cells)
		default:
			flow := columns.flow(row, len(table.Header))
			r.Period = r.Period.Including(flow.Time)
			if err := r.deliver(row, flow, &totals); err != nil {
				return err
			}
		}
		if err := row.Err(); err != nil {
			return err
		}
	}
	if !checked {
		return cutOffError(table, lastLine, itsSummary.With(reason.Text("资金流水总笔数")))
	}
	return table.Err()
}

func (c wechatFundsColumns) flow(row *tabular.Row, width int) Flow {
	rejoinWeChatCells(row, width)
	row.CheckShape()
	flow := Flow{
		Word:      row.Text(c.businessType),
		Number:    row.ID(c.number),
		ChannelNo: row.ID(c.channelNo),
		Amount:    row.Amount(c.amount),
		Balance:   row.Amount(c.balance),
		Time:      row.Time(c.time),
	}
	if flow.Amount < 0 {
		row.Reject(c.amount, negative.With())
	}
	switch row.Text(c.direction) {
	case "收入":
	case "支出":
		flow.Amount = -flow.Amount
	default:
		row.Reject(c.direction, unknownDirection.With())
	}
	return flow
}

// checkWeChatFunds compares the row of totals with the lines above it.
func checkWeChatFunds(row *tabular.Row, summary tabular.Header, lines Funds) {
	stated := func(title string, unit tabular.Unit) money.Fen {
		i := slices.IndexFunc(summary, func(c tabular.Column) bool { return c.Is(title) })
		if i < 0 || row.Blank(summary[i]) {
			row.Fail(summaryCutOff.With(reason.Text(title)))
			return 0
		}
		summary[i].Unit = unit
		return row.Amount(summary[i])
	}
	check := func(direction string, sum Tally) {
		count := stated(direction+"笔数", tabular.Fen) // in fen, a cell is read as a whole number
		amount := stated(direction+"金额", tabular.Yuan)
		checkTally(row, direction, Tally{Count: int(count), Amount: amount}, sum)
	}
	check("收入", lines.In)
	check("支出", lines.Out)
}
