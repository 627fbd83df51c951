package bill

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

var wechatRefundStatuses = map[string]Status{
	"SUCCESS": Succeeded, "PROCESSING": Pending, "FAIL": Failed, "CHANGE": Abnormal,
}

func isWeChat(header tabular.Header) bool {
	return header.Has("微信订单号") && header.Has("公众账号ID")
}

// wechatColumns covers all six layouts: ALL, SUCCESS and REFUND, old and new.
type wechatColumns struct {
	time, account, channelNo, orderNo, state, currency, amount, fee tabular.Column
	refundNo, refundAmount, refundStatus                            tabular.Column // not in SUCCESS
	refundAccepted                                                  tabular.Column // only in REFUND
	settled, refundSettled                                          tabular.Column // only in the new layouts
}

func findWeChatColumns(table *tabular.Table) (wechatColumns, []Kind) {
	columns := wechatColumns{
		time:      table.Require("交易时间"),
		account:   table.Column("商户号"),
		channelNo: table.Require("微信订单号"),
		orderNo:   table.Require("商户订单号"),
		state:     table.Require("交易状态"),
		currency:  table.Column("货币种类"),
		fee:       table.Require("手续费"),
	}
	// The new layouts' 应结订单金额 and 退款金额 leave out some coupons, so they
	// must never stand in for the amounts that the merchant asked for.
	amount, refundAmount := "总金额", "退款金额"
	if table.Header.Has("应结订单金额", "订单金额") {
		amount, refundAmount = "订单金额", "申请退款金额"
		columns.settled, columns.refundSettled = table.Column("应结订单金额"), table.Column("退款金额")
	}
	columns.amount = table.Require(amount)
	if !table.Header.Has("商户退款单号", "微信退款单号", "退款金额") {
		return columns, []Kind{Payment}
	}
	columns.refundNo = table.Require("商户退款单号")
	columns.refundAmount = table.Require(refundAmount)
	columns.refundStatus = table.Require("退款状态")
	if columns.refundAccepted = table.Column("退款申请时间"); columns.refundAccepted.Exists() {
		return columns, []Kind{Refund}
	}
	return columns, []Kind{Payment, Refund}
}

func (r *reading) readWeChat(table *tabular.Table) error {
	columns, kinds := findWeChatColumns(table)
	summary := newWeChatSummary(table)
	if err := r.begin(table, channel.WeChat, kinds...); err != nil {
		return err
	}
	var days, refundDays Period
	lastLine := 0
	for row := range table.Rows() {
		lastLine = row.Line
		if summary.takes(row) {
			if row.Err() != nil {
				return row.Err()
			}
			continue
		}
		line := columns.line(row, len(table.Header))
		summary.add(row)
		r.addAccount(row.Text(columns.account))
		if err := r.deliver(table, row, line); err != nil {
			return err
		}
		if line.Kind == Payment || columns.refundAccepted.Exists() {
			days = days.Including(line.Time)
		} else {
			refundDays = refundDays.Including(line.Time)
		}
	}
	if !summary.checked {
		return cutOff(table, lastLine, "its summary (总交易单数)")
	}
	// The file does not state its day. A refund's 交易时间 may be that of the
	// payment or of its success, so it counts only for want of anything else.
	if days.IsZero() {
		days = refundDays
	}
	if !days.IsZero() {
		r.Period = r.Period.Including(days.Start).Including(days.End.Add(-day))
	}
	return table.Err()
}

func (c wechatColumns) line(row *tabular.Row, width int) Line {
	if len(row.Cells) > width {
		row.Cells = joinUnmarked(row.Cells)
	}
	row.CheckShape()
	line := Line{
		Kind: Payment, Status: Succeeded,
		OrderNo: row.ID(c.orderNo), ChannelNo: row.ID(c.channelNo),
		Fee: ReadFee(row, c.fee), Time: row.Time(c.time),
	}
	amount, settled := c.amount, c.settled
	switch state := row.Text(c.state); {
	case state == "SUCCESS":
	case (state == "REFUND" || state == "REVOKED") && c.refundAmount.Exists():
		line.Kind, line.Revoked, amount, settled = Refund, state == "REVOKED", c.refundAmount, c.refundSettled
		c.refund(row, &line)
	default:
		row.Reject(c.state, "is not a state that this kind of bill lists")
	}
	if line.Amount = row.Amount(amount); line.Amount < 0 {
		row.Reject(amount, "is negative")
	}
	if !row.Blank(settled) {
		line.Coupon = line.Amount - row.Amount(settled)
	}
	if line.OrderNo == "" {
		row.Reject(c.orderNo, "is not an order number")
	}
	if currency := row.Text(c.currency); currency != "CNY" && currency != "" {
		row.Reject(c.currency, "is not supported: only CNY is")
	}
	return line
}

func (c wechatColumns) refund(row *tabular.Row, line *Line) {
	if number := row.ID(c.refundNo); number != "0" {
		line.RefundNo = number
	}
	if c.refundAccepted.Exists() && (!line.Revoked || !row.Blank(c.refundAccepted)) {
		line.Time = row.Time(c.refundAccepted)
	}
	if status, known := wechatRefundStatuses[row.Text(c.refundStatus)]; known {
		line.Status = status
	} else if !line.Revoked || !row.Blank(c.refundStatus) {
		row.Reject(c.refundStatus, "is not SUCCESS, PROCESSING, FAIL or CHANGE")
	}
}

// joinUnmarked mends cells that were split at a comma in their text. WeChat
// quotes nothing, but starts every cell with a backtick.
func joinUnmarked(cells []string) []string {
	if !strings.HasPrefix(cells[0], "`") {
		return cells
	}
	joined := cells[:1]
	for _, cell := range cells[1:] {
		if strings.HasPrefix(strings.TrimSpace(cell), "`") {
			joined = append(joined, cell)
		} else if cell != "" {
			joined[len(joined)-1] += "," + cell
		}
	}
	return joined
}
