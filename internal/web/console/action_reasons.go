package console

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	formWithoutToken = reason.Define("action.no_token", "this form is incomplete; open the form again", "表单不完整，请重新打开后再提交")
	noRecordsTicked  = reason.Define("action.no_records",
		"this names no record, or too many: go back, and tick the rows first",
		"没有选择记录，或选择过多。请返回列表，先勾选要处理的记录")
	noApplicationYet = reason.Define("action.no_application",
		"no application has a key yet; have an administrator make one under System, Keys",
		"还没有接入方。请管理员先在“系统 › 密钥”中创建密钥")
	webhookDisabled = reason.Define("action.webhook_disabled",
		"this webhook is disabled, so nothing would be sent; enable it first",
		"该 Webhook 已停用，不会推送任何事件。请先启用")
	webhookCannotSign = reason.Define("action.webhook_cannot_sign",
		"this webhook's secret cannot be opened, so nothing would be sent; replace the secret first",
		"该 Webhook 的签名密钥无法解密，不会推送任何事件。请先更换密钥")
	secretGone = reason.Define("action.secret_gone",
		"that was shown only once, and cannot be shown again; do the action again if you need it",
		"该内容仅显示一次，无法再次查看；如有需要，请重新操作")
)
