package bill

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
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
	time      tabular.Column
	account   tabular.Column
	channelNo tabular.Column
	orderNo   tabular.Column
	state     tabular.Column
	currency  tabular.Column
	amount    tabular.Column
	fee       tabular.Column

	subMerchant tabular.Column

	// SUCCESS bills lack these.
	refundNo     tabular.Column
	refundAmount tabular.Column
	refundStatus tabular.Column

	// Only REFUND bills have this.
	refundAccepted tabular.Column

	// Only the new layouts have these.
	settled       tabular.Column
	refundSettled tabular.Column
}

// findWeChatColumns returns the columns of a bill, and the kinds of line that its layout lists.
func findWeChatColumns(table *tabular.Table) (wechatColumns, []Kind) {
	columns := wechatColumns{
		time:      table.Require("交易时间"),
		account:   table.Column("商户号"),
		channelNo: table.Require("微信订单号"),
		orderNo:   table.Require("商户订单号"),
		state:     table.Require("交易状态"),
		currency:  table.Column("货币种类"),
		fee:       table.Require("手续费"),

		subMerchant: table.Column("特约商户号", "子商户号", "二级商户号"),
	}
	// The new layouts' 应结订单金额 and 退款金额 leave out some coupons, so they
	// must never stand in for the amounts that the merchant asked for.
	amountTitle := "总金额"
	refundTitle := "退款金额"
	if table.Header.Has("应结订单金额", "订单金额") {
		amountTitle = "订单金额"
		refundTitle = "申请退款金额"
		columns.settled = table.Column("应结订单金额")
		columns.refundSettled = table.Column("退款金额")
	}
	columns.amount = table.Require(amountTitle)
	if !table.Header.Has("商户退款单号", "微信退款单号", "退款金额") {
		return columns, []Kind{Payment}
	}
	columns.refundNo = table.Require("商户退款单号")
	columns.refundAmount = table.Require(refundTitle)
	columns.refundStatus = table.Require("退款状态")
	columns.refundAccepted = table.Column("退款申请时间")
	if columns.refundAccepted.Exists() {
		return columns, []Kind{Refund}
	}
	return columns, []Kind{Payment, Refund}
}

// readWeChat reads WeChat's trade bill (交易账单), and checks it against its summary.
func (r *tradeReader) readWeChat(table *tabular.Table) error {
	columns, kinds := findWeChatColumns(table)
	summary := newWeChatSummary(table)
	if err := r.begin(table, channel.WeChat, kinds...); err != nil {
		return err
	}
	var days, refundDays Period
	lastLine := 0
	for row := range table.Rows() {
		lastLine = row.Line
		if summary.read(row) {
			if err := row.Err(); err != nil {
				return err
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
		return cutOffError(table, lastLine, itsSummary.With(reason.Text("总交易单数")))
	}
	// The file does not state its day. A refund's 交易时间 may be the time of the
	// payment or of the refund's success, so we use it only if there is no other time.
	if days.IsZero() {
		days = refundDays
	}
	if !days.IsZero() {
		r.Period = r.Period.Including(days.Start).Including(days.End.Add(-day))
	}
	return table.Err()
}

func (c wechatColumns) line(row *tabular.Row, width int) Line {
	rejoinWeChatCells(row, width)
	row.CheckShape()
	line := Line{
		Kind:      Payment,
		Status:    Succeeded,
		OrderNo:   row.ID(c.orderNo),
		ChannelNo: row.ID(c.channelNo),
		Fee:       ReadFee(row, c.fee),
		Time:      row.Time(c.time),
	}
	if subMerchant := row.Text(c.subMerchant); subMerchant != "0" { // WeChat writes 0 for none
		line.SubMerchant = subMerchant
	}
	state := row.Text(c.state)
	line.Revoked = state == "REVOKED"
	isRefund := state == "REFUND" || line.Revoked
	amount, settled := c.amount, c.settled
	if isRefund && c.refundAmount.Exists() {
		line.Kind = Refund
		amount, settled = c.refundAmount, c.refundSettled
		c.readRefund(row, &line)
	} else if state != "SUCCESS" {
		row.Reject(c.state, unknownState.With())
	}
	line.Amount = row.Amount(amount)
	if line.Amount < 0 {
		row.Reject(amount, negative.With())
	}
	line.NoCouponColumn = !settled.Exists()
	if !row.Blank(settled) {
		line.Coupon = line.Amount - row.Amount(settled)
	}
	if line.OrderNo == "" {
		row.Reject(c.orderNo, notOrderNumber.With())
	}
	if currency := row.Text(c.currency); currency != "CNY" && currency != "" {
		row.Reject(c.currency, otherCurrency.With())
	}
	return line
}

// readRefund reads the cells that only a refund has.
func (c wechatColumns) readRefund(row *tabular.Row, line *Line) {
	if number := row.ID(c.refundNo); number != "0" { // WeChat writes 0 for no number
		line.RefundNo = number
	}
	// The row of a revoked payment (撤销) may leave the refund's time and status blank.
	leftOut := func(column tabular.Column) bool { return line.Revoked && row.Blank(column) }
	if c.refundAccepted.Exists() && !leftOut(c.refundAccepted) {
		line.Time = row.Time(c.refundAccepted)
	}
	if status, known := wechatRefundStatuses[row.Text(c.refundStatus)]; known {
		line.Status = status
	} else if !leftOut(c.refundStatus) {
		row.Reject(c.refundStatus, unknownRefundStatus.With())
	}
}
