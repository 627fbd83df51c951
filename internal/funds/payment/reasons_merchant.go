package payment

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals that come from the merchant accounts and their routing.
var (
	merchantMissing = reason.Define("merchant.merchant_missing",
		"this instance's configuration lacks the merchant account {account}",
		"本实例的配置中没有商户账户{account}，请联系管理员")
	cartsNoLonger = reason.Define("merchant.carts_no_longer",
		"the merchant account {account} can no longer collect carts",
		"商户账户{account}已不支持合单支付，请联系管理员")
	noneConfigured = reason.Define("merchant.none_configured",
		"no merchant account is configured; add one to --config, or rehearse with --sandbox",
		"尚未配置商户账户。请管理员在 --config 的配置文件中添加，或用 --sandbox 演练")
	noneEligible = reason.Define("merchant.none_eligible",
		"no merchant account can take this ({verdicts})",
		"没有可用的商户账户（{verdicts}）")
	accountVerdict  = reason.Define("merchant.account_verdict", "{account}: {verdict}", "{account}：{verdict}")
	verdictForOrder = reason.Define("merchant.verdict_for_order",
		"{verdict} for order {order}",
		"{verdict}（订单 {order}）")
	timesNeedMaintenance = reason.Define("merchant.times_need_maintenance",
		"must be true when its times are given",
		"在填写了维护时间时必须开启")
	minimumAboveMaximum = reason.Define("merchant.minimum_above_maximum",
		"is above {other}, so no payment would fit",
		"不能大于{other}，否则任何金额都无法支付")
)
