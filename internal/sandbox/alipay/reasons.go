package alipay

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals of the sandbox's API to open a checkout. They are not Alipay's own answers.
var (
	checkoutUnreadable = reason.Define("sandbox.checkout_unreadable",
		"Alipay cannot read the checkout: it is not a URL or an order string",
		"支付宝无法解析：这不是支付链接或订单串")
	checkoutRefused = reason.Define("sandbox.checkout_refused",
		"Alipay refuses the checkout: {refusal}",
		"支付宝拒绝下单：{refusal}")
)
