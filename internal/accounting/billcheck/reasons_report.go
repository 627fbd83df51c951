package billcheck

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
)

// These say what differs.
var (
	onlyInBill = newPhrase(reason.Define("billcheck.only_in_bill",
		"The bill has a {kind} of {amount} that the orders do not.",
		"账单中有一笔 {amount} 的{kind}，订单中没有。"))
	onlyInOrders = newPhrase(reason.Define("billcheck.only_in_orders",
		"The orders have a {kind} of {amount} that the bill does not.",
		"订单中有一笔 {amount} 的{kind}，账单中没有。"))
	amountDiffers = newPhrase(reason.Define("billcheck.amount_differs",
		"The bill says {theirs} and the orders say {ours}.",
		"账单金额是 {theirs}，订单金额是 {ours}。"))
	statusDiffers = newPhrase(reason.Define("billcheck.status_differs",
		"The bill has the {kind} as {theirs}, and the orders as {ours}.",
		"这笔{kind}在账单中是“{theirs}”，在订单中是“{ours}”。"))
	kindDiffers = newPhrase(reason.Define("billcheck.kind_differs",
		"The bill has a {theirs} where the orders have a {ours}.",
		"账单中是{theirs}，订单中是{ours}。"))
	feeDiffers = newPhrase(reason.Define("billcheck.fee_differs",
		"The bill's fee is {theirs} and the orders say {ours}.",
		"账单的手续费是 {theirs}，订单的是 {ours}。"))
	listedAgain = newPhrase(reason.Define("billcheck.listed_again", "It is listed more than once: {copies}.", "重复出现：{copies}。"))
	repeatsLine = newPhrase(reason.Define("billcheck.repeats_line", "{copy} repeats {first}", "{copy}与 {first}重复"))
	onBothSides = newPhrase(reason.Define("billcheck.on_both_sides", "{theirs}, and {ours}", "{theirs}，且 {ours}"))
)

// These describe a record, or a bill.
var (
	lineOf          = newPhrase(tabular.LineOf)
	ofRefundOfOrder = newPhrase(reason.Define("billcheck.of_refund_of_order",
		"refund {refund} of order {order}",
		"订单 {order} 的退款 {refund}"))
	ofRefund       = newPhrase(reason.Define("billcheck.of_refund", "refund {refund}", "退款 {refund}"))
	ofTrade        = newPhrase(reason.Define("billcheck.of_trade", "trade {trade}", "渠道单号 {trade}"))
	ofOrder        = newPhrase(reason.Define("billcheck.of_order", "order {order}", "订单 {order}"))
	ofAmount       = newPhrase(reason.Define("billcheck.of_amount", "{kind} of {amount}", "{amount} 的{kind}"))
	ofFee          = newPhrase(reason.Define("billcheck.of_fee", "fee {fee}", "手续费 {fee}"))
	statusFromWord = newPhrase(reason.Define("billcheck.status_from_word", "{status} ({word})", "{status}（{word}）"))
	noSuchRecord   = newPhrase(reason.Define("billcheck.no_such_record", "nothing", "无"))
	comma          = newPhrase(reason.Define("billcheck.comma", ", ", "，"))
	tradeBillOf    = newPhrase(reason.Define("billcheck.trade_bill_of", "{channel} trade bill", "{channel}交易账单"))
	ofOneKind      = newPhrase(reason.Define("billcheck.of_one_kind", "{kind}s only", "仅{kind}"))
	ofMerchants    = newPhrase(reason.Define("billcheck.of_merchants", "merchant {merchants}", "商户号 {merchants}"))
)

// These say why a record was set aside.
var (
	asideNotCompleted = newPhrase(reason.Define("billcheck.aside_not_completed",
		"unpaid, closed or failed, and not in the bill",
		"未付款、已关闭或失败，且不在账单中"))
	asideOtherDay     = newPhrase(reason.Define("billcheck.aside_other_day", "of another day, and not in the bill", "属于其他日期，且不在账单中"))
	asideOtherKind    = newPhrase(reason.Define("billcheck.aside_other_kind", "of a kind that was not compared", "类型不在比对范围内"))
	asideOtherChannel = newPhrase(reason.Define("billcheck.aside_other_channel", "paid another way", "通过其他方式支付"))
	asideZeroAmount   = newPhrase(reason.Define("billcheck.aside_zero_amount", "for no money, and not in the bill", "金额为零，且不在账单中"))
)

// These are the lines and labels of the text report.
var (
	differenceOf = newPhrase(reason.Define("billcheck.difference_of", "{kind}: {subject}", "{kind}：{subject}"))
	billSide     = newPhrase(reason.Define("billcheck.bill_side", "bill:   {record}", "账单：{record}"))
	ordersSide   = newPhrase(reason.Define("billcheck.orders_side", "orders: {record}", "订单：{record}"))
	byStatus     = newPhrase(reason.Define("billcheck.by_status",
		"{succeeded} succeeded, {pending} pending, {failed} failed",
		"成功 {succeeded}，处理中 {pending}，失败 {failed}"))
	summaryAgrees = newPhrase(reason.Define("billcheck.summary_agrees",
		"The rows agree with the bill's own summary.",
		"明细与账单自身的汇总一致。"))
	labelLines       = newPhrase(reason.Define("billcheck.label_lines", "Lines", "总笔数"))
	labelPayments    = newPhrase(reason.Define("billcheck.label_payments", "Payments", "支付"))
	labelRefunds     = newPhrase(reason.Define("billcheck.label_refunds", "Refunds", "退款"))
	labelFees        = newPhrase(reason.Define("billcheck.label_fees", "Fees", "手续费"))
	labelNotes       = newPhrase(reason.Define("billcheck.label_notes", "Notes", "说明"))
	labelOrders      = newPhrase(reason.Define("billcheck.label_orders", "Orders", "本地订单"))
	labelMatched     = newPhrase(reason.Define("billcheck.label_matched", "Matched", "一致"))
	labelSetAside    = newPhrase(reason.Define("billcheck.label_set_aside", "Set aside", "未比对"))
	labelDifferences = newPhrase(reason.Define("billcheck.label_differences", "Differences", "差异"))
)

// These are the workbook's titles. The English keeps the Chinese, since the workbook is often passed on to people who read only that.
var (
	titleSummary     = newPhrase(reason.Define("billcheck.title_summary", "汇总 Summary", "汇总"))
	titleDifferences = newPhrase(reason.Define("billcheck.title_differences", "差异 Differences", "差异"))
	titleSetAside    = newPhrase(reason.Define("billcheck.title_set_aside", "未比对 Set aside", "未比对"))
	titleSetAsideFor = newPhrase(reason.Define("billcheck.title_set_aside_for", "未比对 Set aside: {why}", "未比对：{why}"))
	titleOrderNo     = newPhrase(reason.Define("billcheck.title_order_no", "商户订单号 Order no.", "商户订单号"))
	titleRefundNo    = newPhrase(reason.Define("billcheck.title_refund_no", "商户退款单号 Refund no.", "商户退款单号"))
	titleChannelNo   = newPhrase(reason.Define("billcheck.title_channel_no", "渠道单号 Channel no.", "渠道单号"))
	titleKind        = newPhrase(reason.Define("billcheck.title_kind", "差异类型 Kind", "差异类型"))
	titleWhatDiffers = newPhrase(reason.Define("billcheck.title_what_differs", "说明 What differs", "说明"))
	titleReason      = newPhrase(reason.Define("billcheck.title_reason", "原因 Reason", "原因"))
	titleItem        = newPhrase(reason.Define("billcheck.title_item", "项目 Item", "项目"))
	titleCount       = newPhrase(reason.Define("billcheck.title_count", "笔数 Count", "笔数"))
	titleYuan        = newPhrase(reason.Define("billcheck.title_yuan", "金额 Yuan", "金额（元）"))
	titlePayments    = newPhrase(reason.Define("billcheck.title_payments", "支付 Payments", "支付"))
	titleRefunds     = newPhrase(reason.Define("billcheck.title_refunds", "退款 Refunds", "退款"))
	titleSucceeded   = newPhrase(reason.Define("billcheck.title_succeeded", "成功 Succeeded", "成功"))
	titlePending     = newPhrase(reason.Define("billcheck.title_pending", "处理中 Pending", "处理中"))
	titleFailed      = newPhrase(reason.Define("billcheck.title_failed", "失败 Failed", "失败"))
	titleFees        = newPhrase(reason.Define("billcheck.title_fees", "手续费 Fees", "手续费"))
	titleOrders      = newPhrase(reason.Define("billcheck.title_orders", "本地订单 Orders", "本地订单"))
	titleMatched     = newPhrase(reason.Define("billcheck.title_matched", "一致 Matched", "一致"))
)
