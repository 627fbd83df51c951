package billcheck

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// field is something that an orders file can have a column for.
type field struct {
	name   string   // as --column spells it
	titles []string // the usual titles, the most specific first
	column func(*orderColumns) *tabular.Column
}

// orderColumns are the columns of one table of orders. Any of them may be missing.
type orderColumns struct {
	orderNo      tabular.Column
	refundNo     tabular.Column
	kind         tabular.Column
	amount       tabular.Column
	status       tabular.Column
	time         tabular.Column
	fee          tabular.Column
	channel      tabular.Column
	refundAmount tabular.Column
	refundStatus tabular.Column
	refundTime   tabular.Column
}

var fields = []field{
	{"order_no", []string{
		"商户订单号", "商家订单号", "商户单号", "out_trade_no", "merchant_order_no", "merchant_order_number", "merchant_order_id",
		"订单号", "订单编号", "原订单号", "支付单号", "单号", "order_no", "order_number", "order_sn", "order_id", "order", "reference",
	}, func(c *orderColumns) *tabular.Column { return &c.orderNo }},
	{"refund_no", []string{
		"商户退款单号", "商家退款单号", "退款批次号/请求号", "退款请求号", "out_refund_no", "out_request_no",
		"退款单号", "退款编号", "refund_no", "refund_number", "refund_sn", "refund_id",
	}, func(c *orderColumns) *tabular.Column { return &c.refundNo }},
	{"type", []string{
		"收支类型", "收/支", "收支", "direction", "类型", "业务类型", "交易类型", "type", "kind", "transaction_type",
	}, func(c *orderColumns) *tabular.Column { return &c.kind }},
	{"amount", []string{
		"支付金额", "实付金额", "实付款", "付款金额", "交易金额", "金额", "订单金额", "总金额", "实收金额",
		"paid_amount", "amount_paid", "pay_amount", "payment_amount", "amount", "total_amount", "order_amount", "total_fee", "total",
	}, func(c *orderColumns) *tabular.Column { return &c.amount }},
	{"status", []string{
		"支付状态", "付款状态", "交易状态", "状态", "订单状态", "pay_status", "payment_status", "trade_status", "trade_state", "status", "state", "order_status",
	}, func(c *orderColumns) *tabular.Column { return &c.status }},
	{"time", []string{
		"支付时间", "付款时间", "支付完成时间", "交易时间", "时间", "支付日期", "交易日期", "日期",
		"paid_at", "pay_time", "paid_time", "payment_time", "success_time", "trade_time", "transaction_time", "time", "datetime", "date",
		"完成时间", "创建时间", "下单时间", "created_at", "create_time", "order_time", "order_date",
	}, func(c *orderColumns) *tabular.Column { return &c.time }},
	{"fee", []string{"渠道手续费", "手续费", "channel_fee", "fee"}, func(c *orderColumns) *tabular.Column { return &c.fee }},
	{"channel", []string{
		"支付渠道", "支付方式", "付款方式", "渠道", "pay_channel", "payment_channel", "payment_method", "channel",
	}, func(c *orderColumns) *tabular.Column { return &c.channel }},
	{"refund_amount", []string{
		"申请退款金额", "退款金额", "已退款金额", "refund_amount", "refunded_amount", "refund_fee",
	}, func(c *orderColumns) *tabular.Column { return &c.refundAmount }},
	{"refund_status", []string{"退款状态", "refund_status"}, func(c *orderColumns) *tabular.Column { return &c.refundStatus }},
	{"refund_time", []string{
		"退款申请时间", "退款时间", "退款成功时间", "refund_time", "refunded_at",
	}, func(c *orderColumns) *tabular.Column { return &c.refundTime }},
}

// titles gives each field the titles to look for, by the field's name.
type titles map[string][]string

// newTitles puts the user's choices first. An empty one turns a field off.
func newTitles(chosen map[string]string) (titles, error) {
	// A column that the user has given a meaning has no other.
	chosenColumns := tabular.NewHeader(slices.Collect(maps.Values(chosen)))
	t := titles{}
	for _, f := range fields {
		t[f.name] = slices.DeleteFunc(slices.Clone(f.titles), func(usual string) bool { return chosenColumns.Has(usual) })
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		usual, known := t[name]
		switch {
		case !known:
			return nil, badOption(unknownField.With(tabular.Shown(name), reason.Each(reason.Text, slices.Sorted(maps.Keys(t)))))
		case chosen[name] == "":
			t[name] = nil
		default:
			t[name] = append([]string{chosen[name]}, usual...)
		}
	}
	return t, nil
}

func (t titles) hasNumber(header tabular.Header) bool {
	return header.Has(t["order_no"]...) || header.Has(t["refund_no"]...)
}

func (t titles) hasAmount(header tabular.Header) bool {
	return header.Has(t["amount"]...) || header.Has(t["refund_amount"]...)
}

func (t titles) find(table *tabular.Table) orderColumns {
	var columns orderColumns
	for _, f := range fields {
		*f.column(&columns) = table.Column(t[f.name]...)
	}
	return columns
}

// useFen applies --fen. An amount's title may not contradict the flag, but a fee's title may.
func (c *orderColumns) useFen(table *tabular.Table) error {
	for _, column := range []*tabular.Column{&c.amount, &c.refundAmount} {
		if column.Unit == tabular.Yuan {
			return table.Refuse(yuanNotFen.With(tabular.Shown(column.Title)))
		}
		column.Unit = tabular.Fen
	}
	c.fee.Unit = cmp.Or(c.fee.Unit, tabular.Fen)
	return nil
}

// refundsOnly reports whether the table lists refunds, where an order's own
// amount may stand beside each for reference.
func (c *orderColumns) refundsOnly() bool {
	if c.kind.Exists() {
		return false
	}
	if !c.amount.Exists() || !c.orderNo.Exists() {
		return true
	}
	describesRefunds := c.refundStatus.Exists() || c.refundTime.Exists()
	describesOrders := c.status.Exists() || c.time.Exists()
	return describesRefunds && !describesOrders
}

// notes says how the table was read, and what was assumed where a column is missing.
func (c *orderColumns) notes(table reason.Reason) []reason.Reason {
	var used []string
	for _, f := range fields {
		if column := f.column(c); column.Exists() {
			used = append(used, f.name+"="+column.Title)
		}
	}
	amount := c.amount
	if !c.amount.Exists() {
		amount = c.refundAmount
	}
	unit := inYuan.With()
	if amount.Unit == tabular.Fen {
		unit = inFen.With()
	}
	notes := []reason.Reason{readAs.With(table, reason.Each(tabular.Shown, used), unit)}
	switch {
	case c.refundsOnly():
		notes = append(notes, takenAsRefunds.With(table))
	case c.kind.Exists(): // each row states its type, so nothing was assumed
	case c.refundAmount.Exists():
		notes = append(notes, noTypeWithRefunds.With(table, tabular.Shown(c.refundAmount.Title)))
	default:
		notes = append(notes, noType.With(table))
	}
	hasStatus := c.status.Exists()
	hasTime := c.time.Exists()
	if c.refundsOnly() {
		hasStatus = hasStatus || c.refundStatus.Exists()
		hasTime = hasTime || c.refundTime.Exists()
	}
	if !hasStatus {
		notes = append(notes, noStatus.With(table))
	}
	if !hasTime {
		notes = append(notes, noTime.With(table))
	}
	return notes
}
