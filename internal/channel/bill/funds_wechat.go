package bill

import (
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

func isWeChatFunds(header tabular.Header) bool {
	return header.Has("资金流水单号") && header.Has("收支类型")
}

type wechatFundsColumns struct {
	time, channelNo, word, direction, amount, balance, number tabular.Column
}

func (r *fundsReading) readWeChat(table *tabular.Table) error {
	r.Channel = channel.WeChat
	columns := wechatFundsColumns{
		time:      table.Require("记账时间"),
		channelNo: table.Require("微信支付业务单号"),
		word:      table.Require("业务类型"),
		direction: table.Require("收支类型"),
		amount:    table.Require("收支金额"),
		balance:   table.Require("账户结余"),
		number:    table.Require("业务凭证号"),
	}
	var part Funds
	var summary tabular.Header
	lastLine, checked := 0, false
	for row := range table.Rows() {
		switch lastLine = row.Line; {
		case checked:
			row.Fail(afterTheEnd)
		case summary != nil:
			checkWeChatFunds(row, summary, part)
			checked = true
		case strings.HasPrefix(row.First(), "资金流水总笔数"):
			summary = tabular.NewHeader(row.Cells)
		default:
			flow := columns.flow(row, len(table.Header))
			r.Period = r.Period.Including(flow.Time)
			if err := r.deliver(row, flow, &part); err != nil {
				return err
			}
		}
		if row.Err() != nil {
			return row.Err()
		}
	}
	if !checked {
		return cutOff(table, lastLine, "its summary (资金流水总笔数)")
	}
	return table.Err()
}

func (c wechatFundsColumns) flow(row *tabular.Row, width int) Flow {
	if len(row.Cells) > width {
		row.Cells = joinUnmarked(row.Cells)
	}
	row.CheckShape()
	flow := Flow{
		Word: row.Text(c.word), Number: row.ID(c.number), ChannelNo: row.ID(c.channelNo),
		Amount: row.Amount(c.amount), Balance: row.Amount(c.balance), Time: row.Time(c.time),
	}
	if flow.Amount < 0 {
		row.Reject(c.amount, "is negative")
	}
	switch row.Text(c.direction) {
	case "收入":
	case "支出":
		flow.Amount = -flow.Amount
	default:
		row.Reject(c.direction, "is neither 收入 nor 支出")
	}
	return flow
}

func checkWeChatFunds(row *tabular.Row, summary tabular.Header, lines Funds) {
	stated := func(title string, unit tabular.Unit) money.Fen {
		i := slices.IndexFunc(summary, func(c tabular.Column) bool { return c.Is(title) })
		if i < 0 || row.Blank(summary[i]) {
			row.Fail(stopsShort, title)
			return 0
		}
		summary[i].Unit = unit
		return row.Amount(summary[i])
	}
	checkTally(row, "收入", Tally{int(stated("收入笔数", tabular.Fen)), stated("收入金额", tabular.Yuan)}, lines.In)
	checkTally(row, "支出", Tally{int(stated("支出笔数", tabular.Fen)), stated("支出金额", tabular.Yuan)}, lines.Out)
}
