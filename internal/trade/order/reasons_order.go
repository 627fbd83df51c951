package order

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why an order cannot be placed.
var (
	discountTwice = reason.Define("order.discount_twice",
		"cannot be combined with discounts; put it in that list",
		"不能与优惠列表同时填写，请并入该列表")
	pricedAndCampaign = reason.Define("order.priced_and_campaign", "cannot be combined with campaign or items", "不能与团购或团购商品同时填写")
	termsNeedHelper   = reason.Define("order.terms_need_helper",
		"is required when an item has a markup or a rate",
		"在商品带有加价或佣金比例时必须填写")
	nothingToPay           = reason.Define("order.nothing_to_pay", "leaves nothing to pay", "使应付金额为 0，请减少优惠")
	platformKeepsTooLittle = reason.Define("order.platform_keeps_too_little",
		"the platform would keep {part} of {total}, and its minimum is {minimum}",
		"订单金额 {total} 中平台仅分得 {part}，低于最低分成比例 {minimum}")
	ownBonus = reason.Define("order.own_bonus",
		"bonus account {account} cannot pay its own owner a commission",
		"赠送金账户 {account} 不能支付其户主有佣金的订单，请改用其他方式支付")
	walletPartTooLarge = reason.Define("order.wallet_part_too_large",
		"the order comes to only {total}",
		"订单金额仅 {total}，请改小钱包支付的金额")
	noWayToPayRest = reason.Define("order.no_way_to_pay_rest",
		"{due} would be left to pay, and {cause}",
		"还需另付 {due}，但{cause}")
)

// Why an order cannot go on. The first five take its number and its status.
var (
	cannotPay = reason.Define("order.cannot_pay",
		"order {order} is {status}, and so cannot be paid",
		"订单 {order} 的状态是“{status}”，不能付款")
	cannotComplete = reason.Define("order.cannot_complete",
		"order {order} is {status}, and so cannot be completed",
		"订单 {order} 的状态是“{status}”，不能确认完成")
	cannotCancel = reason.Define("order.cannot_cancel",
		"order {order} is {status}, and so cannot be cancelled; refund it instead",
		"订单 {order} 的状态是“{status}”，不能取消，请改为退款")
	cannotRefund = reason.Define("order.cannot_refund",
		"order {order} is {status}, and so cannot be refunded",
		"订单 {order} 的状态是“{status}”，不能退款")
	cannotShip = reason.Define("order.cannot_ship",
		"order {order} is {status}, and so cannot be shipped",
		"订单 {order} 的状态是“{status}”，不能发货")
	unknownOrder     = reason.Define("order.unknown", "order {order} does not exist", "订单{order}不存在，请核对订单号")
	cancellingUnpaid = reason.Define("order.cancelling_unpaid",
		"order {order} is being cancelled by {cancellation}, and so cannot be paid",
		"订单 {order} 正由取消单 {cancellation} 取消，不能付款")
	completedUnshipped = reason.Define("order.completed_unshipped",
		"order {order} has not been shipped, and so cannot be completed",
		"订单 {order} 尚未发货，请先发货再确认完成")
	paymentStillOpen = reason.Define("order.payment_still_open",
		"the channel has not closed payment {payment}, which may have been paid; cancel the order again later",
		"渠道尚未关闭支付单 {payment}，买家可能已付款，请稍后再取消订单")
)

// Why an order no longer wants the money of a payment.
var (
	unwantedByStatus = reason.Define("order.payment_unwanted", "its order is {status}", "所属订单{status}")
	unwantedByCancel = reason.Define("order.payment_cancelled", "its order is being cancelled", "所属订单正在取消")
)
