package importer

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These continue a column or a cell about leaders.
var (
	unknownLeader = reason.Define("importer.unknown_leader",
		"{reference} is not the reference of a leader: import the leaders first",
		"的{reference}不是任何团长的业务单号，请先导入团长")
	invitesSelf = reason.Define("importer.invites_self",
		"is this leader: nobody invites themselves",
		"就是该团长本人，不能自己邀请自己")
	invitesInCircle = reason.Define("importer.invites_in_circle",
		"{inviter} was invited by this leader, directly or through others",
		"的{inviter}是该团长直接或间接邀请的，不能互相邀请")
	collectsUnusable = reason.Define("importer.collects_unusable",
		"is not usable: {problem}; {accounts}",
		"无法使用：{problem}；{accounts}")
	subMerchantNotNumber = reason.Define("importer.sub_merchant_not_number",
		"has a sub-merchant that is not a number",
		"中的二级商户号不是数字")
	needsPerson = reason.Define("importer.needs_person",
		"needs a person in wechat_account",
		"只适用于 wechat_account 为个人的团长")
	notAppID = reason.Define("importer.not_app_id",
		"is not an AppID, which starts with wx",
		"不是 AppID，AppID 以 wx 开头")
	badOpenIDs = reason.Define("importer.bad_open_ids",
		"must give each other app once, as AppID:openid",
		"必须写成 AppID:openid，且每个其他应用只写一次")
)

// These continue a column or a cell about payments.
var (
	unknownMerchant = reason.Define("importer.unknown_merchant",
		"does not name one merchant account; {accounts}",
		"不能确定唯一的商户账户；{accounts}")
	noMerchants = reason.Define("importer.no_merchants",
		"no merchant account is configured: give --config as for serve, or --sandbox",
		"尚未配置任何商户账户，请像 serve 命令一样指定 --config，或加上 --sandbox")
	merchantsAre = reason.Define("importer.merchants_are",
		"the merchant accounts are {accounts}",
		"现有的商户账户是 {accounts}")
	badTradeNumber = reason.Define("importer.bad_trade_number",
		"is not a number that {channel} takes",
		"不符合{channel}的单号格式")
	needsSubMerchant = reason.Define("importer.needs_sub_merchant",
		"must be the sub_mchid that collected, since {account} is a 收付通 account",
		"必须是收款的二级商户号，因为 {account} 是收付通账户")
	noSubMerchants = reason.Define("importer.no_sub_merchants",
		"is only for a 收付通 account, which {account} is not",
		"只适用于收付通账户，而 {account} 不是")
	neverPaid = reason.Define("importer.never_paid",
		"is no time of payment: import only what was paid",
		"不是有效的支付时间，请只导入已支付的记录")
	numberTaken = reason.Define("importer.number_taken",
		"{number} is already the number of another record here",
		"的{number}已是其他记录的单号")
	paymentTaken = reason.Define("importer.payment_taken",
		"{number} is already the reference of another payment here",
		"的{number}已是其他支付的业务单号")
	overPaid = reason.Define("importer.over_paid", "is more than was paid", "超过了实付金额")
)

// These continue a column or a cell about orders.
var (
	helperIsSupplier     = reason.Define("importer.helper_is_supplier", "is also the supplier", "与供货团长相同")
	inviterIsHelper      = reason.Define("importer.inviter_is_helper", "is also the helper", "与帮卖团长相同")
	inviterWithoutHelper = reason.Define("importer.inviter_without_helper",
		"is given for an order that has no helper",
		"不应填写：该订单没有帮卖团长")
	beforePayment  = reason.Define("importer.before_payment", "is before the order was paid", "早于订单的支付时间")
	shipmentNeeded = reason.Define("importer.shipment_needed",
		"is needed, since the order is complete and completes after shipping",
		"必须填写：该订单发货后才能完成，而它已经完成")
	shipByUnused = reason.Define("importer.ship_by_unused",
		"needs completes to be {completes}",
		"只适用于 completes 为 {completes} 的订单")
	paidByWallet = reason.Define("importer.paid_by_wallet", "is given for an order that a wallet paid", "不应填写：该订单由钱包支付")
	restUnpaid   = reason.Define("importer.rest_unpaid",
		"is only a part of the total, so merchant_account must name the channel that paid the rest",
		"只是订单总额的一部分，请在 merchant_account 中填写支付其余部分的商户账户")
	nothingAtChannel = reason.Define("importer.nothing_at_channel",
		"leaves nothing for a channel: write wallet as the merchant_account",
		"已是订单全额，没有渠道支付的部分。请在 merchant_account 中填写 wallet")
	subsidyNeedsPlatform = reason.Define("importer.subsidy_needs_platform",
		"is only for an order that was paid through a 收付通 account",
		"只适用于通过收付通账户支付的订单")
	subsidyTooLarge = reason.Define("importer.subsidy_too_large",
		"is more than the {most} that the channel takes for a payment",
		"超过了渠道单笔支付的补差上限 {most}")
	groupCancelled = reason.Define("importer.group_cancelled",
		"{group} has been cancelled by {cancellation}",
		"的{group}已被取消单 {cancellation} 取消")
	notSuppliersAccount = reason.Define("importer.not_suppliers_account",
		"{account} is not among those that the supplier {supplier} collects through",
		"的{account}不是供货团长{supplier}的收款商户账户")
)

// These continue a column or a cell about an order's amounts.
var (
	discountTooSmall = reason.Define("importer.discount_too_small",
		"is less than the {lacking} that the leaders get beyond the total",
		"少于各团长分成超出订单总额的 {lacking}")
	refundedInFull = reason.Define("importer.refunded_in_full",
		"leaves nothing of the order: leave it out",
		"说明订单已全额退款，请不要导入该订单")
	freightRefundNotIncluded = reason.Define("importer.freight_refund_not_included",
		"must be included in both freight and refunded",
		"必须同时包含在 freight（运费）和 refunded（已退款）中")
	walletRefundNotIncluded = reason.Define("importer.wallet_refund_not_included",
		"must be included in both account_amount and refunded",
		"必须同时包含在 account_amount（钱包支付）和 refunded（已退款）中")
	walletOverTotal = reason.Define("importer.wallet_over_total",
		"is more than the total, which must include it",
		"超过了订单总额；订单总额应包含这一部分")
	channelOverRefunded = reason.Define("importer.channel_over_refunded",
		"leaves the channel to have refunded more than it collected",
		"使渠道的退款超过了其收款")
	totalTooSmall = reason.Define("importer.total_too_small",
		"is less than the supplier and the helper get, with any inviter, and no platform_discount explains that",
		"少于供货团长、帮卖团长和邀请人的分成之和，又没有 platform_discount（平台优惠）来解释差额")
	noHelperToGet      = reason.Define("importer.no_helper_to_get", "has no helper to go to", "没有对应的帮卖团长")
	noHelperToFund     = reason.Define("importer.no_helper_to_fund", "has no helper to fund it", "没有帮卖团长来承担")
	noInviterToGet     = reason.Define("importer.no_inviter_to_get", "has no inviter to go to", "没有对应的邀请人")
	freightNotIncluded = reason.Define("importer.freight_not_included",
		"must be included in both supplier_amount and total",
		"必须同时包含在 supplier_amount（供货团长分成）和 total（订单总额）中")
	overSuppliersPart   = reason.Define("importer.over_suppliers_part", "is more than the supplier's part", "超过了供货团长的分成")
	overHelpersPart     = reason.Define("importer.over_helpers_part", "is more than the helper's part", "超过了帮卖团长的分成")
	overInvitersPart    = reason.Define("importer.over_inviters_part", "is more than the inviter's part", "超过了邀请人的分成")
	underLeadersRefunds = reason.Define("importer.under_leaders_refunds", "is less than the leaders bore", "少于各团长承担的退款之和")
	overPlatformsPart   = reason.Define("importer.over_platforms_part",
		"leaves the platform to bear more than its part",
		"使平台承担的退款超过了其分成")
)
