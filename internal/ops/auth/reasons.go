package auth

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	badApplication = reason.Define("auth.bad_application",
		"must be up to 64 letters, digits, dots, dashes and underscores",
		"最多 64 个字符，只能用英文字母、数字、点、短横线和下划线")
	tooManyLookups = reason.Define("auth.too_many_lookups", "too many keys are being looked up; retry", "正在校验的密钥过多，请稍后重试")
	invalidKey     = reason.Define("auth.invalid_key",
		"send a valid key as 'Authorization: Bearer KEY'; 'zhangfang key create NAME' makes one",
		"请在请求头 Authorization: Bearer KEY 中提供有效的密钥；可用 zhangfang key create NAME 创建")
	unknownScope = reason.Define("auth.unknown_scope",
		"{given} is none of {scopes}",
		"不能是{given}，只能是以下之一：{scopes}")
	noScope      = reason.Define("auth.no_scope", "is empty; name at least one", "至少要选一项")
	missingScope = reason.Define("auth.missing_scope",
		"this needs a key with the scope {scope}",
		"此操作需要带有{scope}权限的密钥")
)
