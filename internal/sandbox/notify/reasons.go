package notify

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals of a way to send a callback.
var (
	notCallbackEffect = reason.Define("sandbox.not_callback_effect",
		"{effect} is no way to sign or encode a callback",
		"不能是{effect}，它不是回调的签名或编码方式")
	delayGoesAlone = reason.Define("sandbox.delay_goes_alone",
		"sends one good copy, so it cannot go with callbacks or effect",
		"只发送一次正常的回调，不能与 callbacks 或 effect 同时使用")
)
