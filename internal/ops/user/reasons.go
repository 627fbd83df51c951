package user

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	passwordIssued = reason.Define("user.password_issued",
		"{actor} issued a password for this user, who has the role {role} and can approve movements of money. If nobody expected it, disable the user.",
		"{actor} 为该用户发放了密码。其角色是{role}，可以审批资金操作。如果事先无人知情，请停用该用户。")
	accessChanged = reason.Define("user.access_changed",
		"{actor} changed the access of this user, who has the role {role} and can approve movements of money. If nobody expected it, disable the user.",
		"{actor} 修改了该用户的权限。其角色是{role}，可以审批资金操作。如果事先无人知情，请停用该用户。")
	codeDiffers = reason.Define("user.code_differs",
		"that is not the code that the app should show now; check the phone's clock, and enter the next one",
		"验证码不正确。请检查手机时间，并输入新的验证码")
	passwordLength = reason.Define("user.password_length",
		"must have from {least} to {most} characters",
		"必须有 {least} 到 {most} 个字符")
	passwordGuessable = reason.Define("user.password_guessable",
		"must be neither your name nor your last password",
		"不能与用户名或上一个密码相同")
	passwordDiffers = reason.Define("user.password_differs", "that is not your current password", "当前密码不正确")
	loginDiffers    = reason.Define("user.login_differs", "the name, password or one-time code is wrong", "用户名、密码或动态验证码不正确")
	codesUnreadable = reason.Define("user.codes_unreadable",
		"your one-time codes were set up under another secret key; have an administrator reset your login",
		"服务的加密主密钥已变更，无法校验你的动态验证码。请联系管理员重置密码")
	fromAddress     = reason.Define("user.from_address", "from {address}", "来自 {address}")
	notLoggedIn     = reason.Define("user.not_logged_in", "log in first", "请先登录")
	tooManyAttempts = reason.Define("user.too_many_attempts",
		"too many wrong attempts; wait {wait}, or have an administrator reset the password",
		"错误次数过多。请 {wait}后再试，或请管理员重置密码")
	badUserName = reason.Define("user.bad_user_name",
		"must be up to 64 letters, digits and the signs . _ @ · -",
		"最多 64 个字符，只能用汉字、字母、数字和 . _ @ · -")
	nameTaken = reason.Define("user.name_taken",
		"there is already a user called {name}; choose another name",
		"用户名 {name} 已存在，请换一个")
	ownAccess = reason.Define("user.own_access",
		"another administrator must change your access",
		"不能修改自己的权限，请由其他管理员操作")
)
