package order

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a shipment, or a promise to ship, is refused.
var (
	tooManyBytes         = reason.Define("shipping.too_many_bytes", "is longer than {most} bytes", "最多 {most} 个字节，请缩短")
	contactWithoutDigits = reason.Define("shipping.contact_without_digits", "must end in {count} digits", "必须以 {count} 位数字结尾")
	alreadyShipped       = reason.Define("shipping.already_shipped",
		"order {order} has been shipped; to change the details, set corrects",
		"订单 {order} 已发货。如需更改，请修改发货信息")
	nothingToCorrect = reason.Define("shipping.nothing_to_correct",
		"order {order} has no shipment to correct",
		"订单 {order} 尚未发货，没有可修改的发货信息")
	correctionTooLate = reason.Define("shipping.correction_too_late",
		"WeChat takes one correction of order {order}, and none after its receipt or once its report is dropped",
		"微信只允许修改一次订单 {order} 的发货信息，确认收货或不再跟踪后也不能修改")
	contactNeeded = reason.Define("shipping.contact_needed",
		"WeChat needs the receiver's telephone number for the courier {courier}",
		"快递公司为 {courier} 时，微信要求填写收件人电话")
	completesUnshipped = reason.Define("shipping.completes_unshipped",
		"needs completes to be {term}, or an order could complete before it is shipped",
		"须把完成方式设为“{term}”，否则订单可能未发货就已完成")
	presaleTooLong = reason.Define("shipping.presale_too_long",
		"is more than {longest} away, and WeChat allows no longer pre-sale",
		"微信允许的预售期最长为 {longest}，请把发货时间提前")
)

// Why a report to WeChat fails, where WeChat has no words for it.
var (
	noSecret      = reason.Define("shipping.no_secret", "the configuration has no secret for this mini-program", "配置中缺少该小程序的密钥")
	shownRefunded = reason.Define("shipping.shown_refunded",
		"WeChat shows the order as refunded: {error}",
		"微信显示该订单已退款：{error}")
	reportNotShown = reason.Define("shipping.report_not_shown",
		"WeChat shows no shipment, although one was reported; to report it again, correct it",
		"已上报发货，但微信仍显示未发货。如需重新上报，请修改发货信息")
	paymentLost = reason.Define("shipping.payment_lost",
		"the report does not find the payment that the query found: {error}",
		"微信能查到该笔支付，上报发货时却答复不存在：{error}")
)

// Alerts.
var (
	lateToShip = reason.Define("shipping.late",
		"Paid orders that are past their time to ship: {count}, such as {order}. The first was paid on {day}. "+
			"Have the supplier ship them, or refund them. Nobody is paid out of them meanwhile.",
		"{count} 笔已付款订单逾期未发货，如 {order}，最早一笔付款于 {day}。请催促供货团长发货，或办理退款。在此之前这些订单不会出款。")
	buyerComplained = reason.Define("shipping.complaint",
		"The buyer has complained to WeChat about this order. Answer in the mini-program's console. Nothing is shared until the complaint ends.",
		"买家就该订单向微信发起了投诉，请到小程序后台处理。投诉结束前不会分账。")
	reportFailing = reason.Define("shipping.report_failing",
		"The call to WeChat's shipping service about order {order} met: {error}. {consequence}",
		"订单 {order} 请求微信发货信息管理服务出错：{error}。{consequence}")
	reportIsRetried = reason.Define("shipping.report_retried",
		"It is tried again. List the orders with report_failing to see all that are affected.",
		"系统会自动重试。在订单列表中筛选“发货上报失败”，可查看所有受影响的订单。")
	reportIsDropped = reason.Define("shipping.report_dropped",
		"It is no longer followed, and completes by its own terms. If WeChat needs its shipment, report that yourself.",
		"该订单已不再跟踪，将按自身条件完成。如微信仍需发货信息，请自行上报。")
	presaleUndeclared = reason.Define("shipping.presale_undeclared",
		"Its pre-sale has not been declared. Do that in the mini-program's console.",
		"该订单的预售未能报备，请到小程序后台报备。")
	deadlineOfUnshipped = reason.Define("shipping.deadline",
		"Order {order} has not been shipped. {deadline} The same may hold for other unshipped orders, which get no alerts of their own.",
		"订单 {order} 尚未发货。{deadline}其他未发货订单可能也是如此，不再逐笔告警。")
)
