package payment

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals of a payment or a refund.
var (
	needsOneTarget = reason.Define("payment.needs_one_target",
		"or {other} must be given, and not both",
		"与{other}必须填写一项，且只能填写一项")
	orderIsOwnPurchase = reason.Define("payment.order_is_own_purchase",
		"cannot be combined with {purchase} or {sub_merchant}: it is its own purchase, and its supplier collects",
		"不能与{purchase}或{sub_merchant}同时填写：订单由其供货团长收款")
	neededForJSAPI = reason.Define("payment.needed_for_jsapi", "is required for jsapi", "在 JSAPI 支付时必须填写")
	neededForH5    = reason.Define("payment.needed_for_h5", "is required for h5 at WeChat", "在微信 H5 支付时必须填写")
	tooManyOrders  = reason.Define("payment.too_many_orders", "can have at most {most} orders", "最多包含 {most} 个订单")
	repeatsOrder   = reason.Define("payment.repeats_order", "repeats order {order}", "重复了订单 {order}")
	notAnAddress   = reason.Define("payment.not_an_address", "is not an IP address", "不是有效的 IP 地址")
	otherAddress   = reason.Define("payment.other_address", "differs from the label ip in metadata", "与附加信息中的 IP 地址不一致")
	badExpiry      = reason.Define("payment.bad_expiry", "must be from a minute to 7 days ahead", "必须在 1 分钟之后、7 天之内")
	dueOnOrder     = reason.Define("payment.due_on_order",
		"{due} is due on order {order}; pay exactly that",
		"订单 {order} 应付 {due}，请按此金额支付")
	dueOnCart = reason.Define("payment.due_on_cart",
		"{due} is due on the orders; pay exactly that",
		"这些订单合计应付 {due}，请按此金额支付")
	purchasePaid = reason.Define("payment.purchase_paid",
		"purchase {purchase} has been paid, by {payment}",
		"业务订单{purchase}已由支付单 {payment} 付清")
	cartNotRefundable = reason.Define("payment.cart_not_refundable",
		"{cart} is a cart; refund each of its orders",
		"{cart} 是合单，请对其中的订单分别退款")
	refundTheOrder = reason.Define("payment.refund_the_order",
		"this payment paid order {order}, and goes back only by refunding that",
		"该支付单用于订单 {order}，请从订单发起退款")
)

// Why a payment has ended unpaid.
var (
	closedByCaller        = reason.Define("payment.closed_by_caller", "closed by the caller", "商户主动关单")
	paymentExpired        = reason.Define("payment.payment_expired", "expired", "超时未支付")
	closedAtChannel       = reason.Define("payment.closed_at_channel", "closed at the channel", "渠道已关单")
	failedAtChannel       = reason.Define("payment.failed_at_channel", "failed at the channel", "渠道支付失败")
	purchasePaidOtherwise = reason.Define("payment.purchase_paid_otherwise",
		"its purchase was paid by {payment}",
		"该业务订单已由支付单 {payment} 付清")
	cartOrderEnded = reason.Define("payment.cart_order_ended",
		"order {order} of its cart has been paid otherwise, or has ended",
		"合单中的订单 {order} 已另行支付或已结束")
	cartHasOtherOrders = reason.Define("payment.cart_has_other_orders",
		"the channel has other orders under this number; use another reference",
		"该单号在渠道已用于其他订单，请换一个业务单号")
)

// Alerts about payments.
var (
	paymentsOverdue = reason.Define("payment.payments_overdue",
		"The channel has not said how expired payments ended, such as {payment}. They stay open and are queried again, and their orders keep their stock.",
		"渠道未答复过期支付单（如 {payment}）的结果。这些支付单保持未结束并会继续查询，其订单仍占用库存。")
	lastQueryMet = reason.Define("payment.last_query_met",
		"{alert} The last query met: {error}",
		"{alert}最近一次查询：{error}")
)

// How a discrepancy came to be repaired.
var (
	bookedSince     = reason.Define("payment.booked_since", "The payment has since been booked.", "该笔支付已入账。")
	channelHasItNow = reason.Define("payment.channel_has_it_now", "It is now {state}.", "渠道已有该记录，状态为“{state}”。")
	refundReleased  = reason.Define("payment.refund_released", "The refund failed, and its money was released.", "退款失败，金额已解冻。")
	paymentRefunded = reason.Define("payment.payment_refunded", "The payment was refunded in full.", "该笔支付已全额退款。")
	refundArrived   = reason.Define("payment.refund_arrived", "The refund reached the payer.", "退款已退到付款人。")
)
