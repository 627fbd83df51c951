package order

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals.
var (
	noFailedOrder = reason.Define("cancellation.no_failed_order",
		"cancellation {cancellation} has no order that has failed",
		"取消单 {cancellation} 没有退款失败的订单，无需重试")
	notInCancellation = reason.Define("cancellation.not_in_it",
		"order {order} is not in cancellation {cancellation}",
		"订单 {order} 不在取消单 {cancellation} 中，请核对订单号")
	cannotWaive = reason.Define("cancellation.cannot_waive",
		"order {order} has not failed, and only one that has failed can be waived",
		"订单 {order} 并非退款失败，只有退款失败的订单才能放弃退款")
	cancellingUnshipped = reason.Define("cancellation.cannot_ship",
		"order {order} is being refunded by cancellation {cancellation}, and so cannot be shipped",
		"订单 {order} 正由取消单 {cancellation} 退款，不能发货")
)

// Why a cancellation has not finished with an order.
var (
	paymentNotClosed = reason.Define("cancellation.payment_open",
		"the channel has yet to close payment {payment}",
		"渠道尚未关闭支付单 {payment}")
	refundFailed = reason.Define("cancellation.refund_failed", "the channel has failed the refund: {cause}", "渠道退款失败：{cause}")
	waivedBefore = reason.Define("cancellation.waived_before",
		"the buyer may have been paid back outside, since {cancellation} waived its refund; refund what is still due, and waive the rest",
		"取消单 {cancellation} 此前已放弃退款，买家可能已在线下获得退款。请手动退还剩余款项后放弃退款")
	internalError     = reason.Define("cancellation.internal_error", "see the service's log", "系统内部错误，稍后自动重试，详情见服务日志")
	cancellationStuck = reason.Define("cancellation.stuck",
		"Of the cancellation's {orders} orders, {failed} could not be refunded ({amount}), {held_up} have a refund that is held up, "+
			"and {waiting} have yet to be ended or refunded. Its list of orders says why. Nobody is paid out of them meanwhile.",
		"该取消单共 {orders} 笔订单：{failed} 笔退款失败（{amount}），{held_up} 笔退款受阻，{waiting} 笔尚未关闭或退款。"+
			"原因见其订单列表。处理完之前，这些订单不会出款。")
)
