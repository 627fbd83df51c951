package sandbox

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals about merchants and their money.
var (
	noFeeAccount = reason.Define("sandbox.no_fee_account",
		"must be a direct merchant or the platform, at WeChat",
		"必须是微信支付的直连商户或平台")
	notAtWeChat       = reason.Define("sandbox.not_at_we_chat", "must be a merchant at WeChat Pay", "必须是微信支付的商户")
	notMerchantNumber = reason.Define("sandbox.not_merchant_number", "must be 8 to 10 digits", "必须是 8 到 10 位数字")
	directMerchant    = reason.Define("sandbox.direct_merchant",
		"{merchant} is a merchant in its own right",
		"{merchant} 已是独立的商户")
	othersSubMerchant = reason.Define("sandbox.others_sub_merchant",
		"{merchant} is a sub-merchant of {platform}",
		"{merchant} 已是 {platform} 的二级商户")
	balanceTooHigh  = reason.Define("sandbox.balance_too_high", "would raise the balance above {most}", "会使余额超过 {most}")
	tooLarge        = reason.Define("sandbox.too_large", "is too large", "过大")
	tooLittleToTake = reason.Define("sandbox.too_little_to_take",
		"there is less than {amount} to take",
		"可扣的余额不足 {amount}")
	paidToAnother = reason.Define("sandbox.paid_to_another", "was not paid to {merchant}", "不是付给 {merchant} 的")
)

// Refusals about the clock.
var (
	notDuration = reason.Define("sandbox.not_duration",
		"must be a duration in hours, minutes and seconds, such as 240h or 1m30s",
		"必须是以时、分、秒表示的时长，如 240h 或 1m30s")
	clockGoesBack = reason.Define("sandbox.clock_goes_back", "must not be negative: the clock only moves on", "不能为负：时钟只能向后拨")
	clockTooFar   = reason.Define("sandbox.clock_too_far", "would put the clock more than 100 years ahead", "会使时钟快出 100 年以上")
)

// Refusals about payments and their shipments.
var (
	couponTooLarge = reason.Define("sandbox.coupon_too_large", "must leave the buyer something to pay", "必须小于支付金额")
	paymentClosed  = reason.Define("sandbox.payment_closed",
		"payment {payment} has expired or been closed at the channel: set late to pay it anyway",
		"支付单 {payment} 在渠道已过期或已关闭。如仍要付款，请设置 late")
	paymentEnded = reason.Define("sandbox.payment_ended",
		"payment {payment} no longer waits for its buyer",
		"支付单 {payment} 已不在等待买家付款")
	payItFirst = reason.Define("sandbox.pay_it_first",
		"payment {payment} has not been paid: pay it first, with callbacks 0 to send nothing",
		"支付单 {payment} 尚未付款。请先付款，将 callbacks 设为 0 即不发送回调")
	notPaid          = reason.Define("sandbox.not_paid", "payment {payment} has not been paid", "支付单 {payment} 尚未付款")
	paymentNotOpened = reason.Define("sandbox.payment_not_opened",
		"no channel knows payment {payment}. If it is an Alipay page, wap or app payment, first open its URL, or post its order string to {gateway}, as the buyer's device would",
		"渠道没有支付单 {payment}。若是支付宝的电脑网站、手机网站或 App 支付，请先像买家那样打开支付链接，或把订单串提交到 {gateway}")
	notManaged = reason.Define("sandbox.not_managed",
		"payment {payment} is unknown to the mini-program's shipping service",
		"小程序发货信息管理服务中没有支付单 {payment}")
	notShipped = reason.Define("sandbox.not_shipped",
		"no shipment of payment {payment} has been reported, so its buyer cannot confirm receipt",
		"支付单 {payment} 尚未上报发货，买家不能确认收货")
)

// Refusals to end a refund, a share, a transfer, a consent or an enrolment.
var (
	alreadyResolved = reason.Define("sandbox.already_resolved",
		"{kind} {number} is {status} already",
		"{kind} {number} 的状态已是“{status}”")
	badRefundEnding = reason.Define("sandbox.bad_refund_ending",
		"must be succeeded, failed or, at WeChat, abnormal",
		"只能是 succeeded 或 failed，微信支付还可以是 abnormal")
	onlyAfterAbnormal = reason.Define("sandbox.only_after_abnormal",
		"is only for an abnormal refund that succeeds",
		"仅用于转为成功的异常退款")
	sharesSpent = reason.Define("sandbox.shares_spent",
		"the seller cannot give back the shares that refund {refund} returned: top up first",
		"卖家余额不足，无法退还退款 {refund} 回退的分账，请先充值")
	notAbnormal = reason.Define("sandbox.not_abnormal",
		"refund {refund} is {status}, not abnormal",
		"退款 {refund} 的状态是“{status}”，不是异常")
	notItsReceiver = reason.Define("sandbox.not_its_receiver", "is not a receiver of {share}", "不是 {share} 的分账接收方")
	notReceiver    = reason.Define("sandbox.not_receiver",
		"must be a receiver's mchid, openid, user id or login",
		"必须是分账接收方的商户号、openid、用户号或登录账号")
	returnLacksFunds = reason.Define("sandbox.return_lacks_funds",
		"the receiver cannot pay return {number}: top up their account first",
		"接收方余额不足，无法完成分账回退 {number}，请先为其充值")
	notBeingCancelled = reason.Define("sandbox.not_being_cancelled",
		"can be closed only for a transfer that is being cancelled",
		"只有正在撤销的转账才能设为 closed")
	consentCannotBecome = reason.Define("sandbox.consent_cannot_become",
		"consent {consent} is {status}, and so cannot become {wanted}",
		"授权 {consent} 的状态是“{status}”，不能变为“{wanted}”")
	enrolmentEnded = reason.Define("sandbox.enrolment_ended",
		"enrolment {enrolment} is {state} at WeChat",
		"进件申请 {enrolment} 在微信支付的状态已是 {state}")
	unknownStep = reason.Define("sandbox.unknown_step", "{step} is unknown", "不能是{step}，没有这个步骤")
)
