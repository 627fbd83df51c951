package app

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	unknownCode = reason.Define("app.unknown_code",
		"The channel answered the call \"{call}\" with the unknown code {code}. That does not count as a failure, so the work waits and is tried again. Ask the channel what the code means. It said: {message}",
		"渠道对调用“{call}”返回了未知的错误码{code}。这不算失败，相关操作会等待并重试。请向渠道确认该错误码的含义。渠道原话：{message}")
	reloadFailed = reason.Define("app.reload_failed",
		"The reload failed, and this instance keeps its old configuration: {cause}",
		"重新加载配置失败，本实例仍使用原配置：{cause}")
	webhookSecretLost = reason.Define("app.webhook_secret_lost",
		"This webhook's secret cannot be read, so its events wait. Restart with the {variable} or key file that sealed it, or rotate the secret.",
		"该 Webhook 的签名密钥无法解密，事件暂停推送。请用加密时的 {variable} 或密钥文件重启，或更换签名密钥。")
	codeSecretLost = reason.Define("app.code_secret_lost",
		"The secret of this user's one-time codes cannot be read, so they cannot log in. Restart with the {variable} or key file that sealed it, or run 'zhangfang user reset'.",
		"该用户的动态验证码密钥无法解密，因此无法登录。请用加密时的 {variable} 或密钥文件重启，或运行 zhangfang user reset。")
	verifyFailed = reason.Define("app.verify_failed",
		"Run zhangfang verify for the details. {findings}",
		"账本校验未通过，请让运维人员运行 zhangfang verify 查看详情。{findings}")
	invariantBroken = reason.Define("app.invariant_broken",
		"Broken: {invariant} ({example}).",
		"不成立的校验项：{invariant}（{example}）。")
	verifyUnfinished = reason.Define("app.verify_unfinished", "The check could not be finished.", "校验未能完成。")
)
