package alipay

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals of what a caller has given.
var (
	notAnAccount = reason.Define("alipay.not_an_account",
		"must be an Alipay user id (2088…), login (phone or e-mail) or openid",
		"必须是支付宝用户号（2088…）、登录账号（手机号或邮箱）或 openid")
	loginNeedsName = reason.Define("alipay.login_needs_name",
		"is needed to pay an Alipay login",
		"必须填写：向支付宝登录账号付款需要核对姓名")
	transfersNeedCertificates = reason.Define("alipay.transfers_need_certificates",
		"this Alipay app is in key mode, and transfers need certificate mode",
		"该支付宝应用为公钥模式，而转账须使用证书模式，请联系管理员")
)

// Why a call was not made.
var (
	foreignMiniProgram = reason.Define("alipay.foreign_mini_program",
		"the mini-program {app} is not among this merchant account's mini_app_ids",
		"小程序 {app} 不在该商户账户的 mini_app_ids 中")
	needsPayer = reason.Define("alipay.needs_payer",
		"the payer must be named by an Alipay openid or user id (2088…)",
		"须提供付款人的支付宝 openid 或用户号（2088…）")
	badNumber = reason.Define("alipay.bad_number",
		"the number must be at most 64 letters, digits and underscores",
		"单号只能含字母、数字和下划线，最长 64 位")
	badAmount = reason.Define("alipay.bad_amount",
		"the amount must be positive, and at most {most}",
		"金额须大于 0，且不超过 {most}")
	noSubMerchants = reason.Define("alipay.no_sub_merchants", "an Alipay app has no sub-merchants", "支付宝应用没有二级商户")
	noSubsidies    = reason.Define("alipay.no_subsidies", "Alipay has no subsidies", "支付宝不支持补差")
	badRefund      = reason.Define("alipay.bad_refund", "a refund needs a number and a positive amount", "退款须有单号，金额须大于 0")
)

// What a reply means, or why it cannot be used.
var (
	noAnswerToMethod = reason.Define("alipay.no_answer_to_method",
		"the reply holds no answer to {method}",
		"支付宝的应答中没有 {method} 的结果")
	unknownCertificate = reason.Define("alipay.unknown_certificate",
		"Alipay signed with certificate {serial}; download it and add it to alipay_certificate. Fetching it failed",
		"支付宝使用了新证书 {serial}，自动获取失败。请管理员下载该证书并加入 alipay_certificate")
	badSignature = reason.Define("alipay.bad_signature",
		"the reply (code {code}) cannot be verified; is the configured key Alipay's, and for this app?",
		"支付宝的应答（返回码 {code}）验签失败，请管理员核对所配置的是否为该应用的支付宝公钥")
	returnPending = reason.Define("alipay.return_pending", "Alipay is still taking a share back", "支付宝仍在回退分账")
	otherRefund   = reason.Define("alipay.other_refund",
		"refund {number} is not this return",
		"支付宝的退款 {number} 不是这笔分账回退")
	nothingReturned = reason.Define("alipay.nothing_returned",
		"Alipay took nothing back from the receiver",
		"支付宝未从接收方退回任何款项")
	noShareLines  = reason.Define("alipay.no_share_lines", "Alipay has moved no money under this number", "支付宝在该单号下没有资金变动")
	noRefund      = reason.Define("alipay.no_refund", "Alipay has made no refund under this number", "支付宝在该单号下没有退款")
	returnsUnread = reason.Define("alipay.returns_unread",
		"the buyer has been refunded, but the shares that went back cannot be read yet: {why}",
		"买家已收到退款，但暂时查不到退回的分账明细：{why}")
	receiverRefused = reason.Define("alipay.receiver_refused",
		"Alipay did not accept the receiver; check the account and its name",
		"支付宝未接受该分账接收方，请核对账号和姓名")
	notZip     = reason.Define("alipay.not_zip", "the file is not a zip archive", "下载到的账单不是压缩包")
	fieldTwice = reason.Define("alipay.field_twice", "the notice has the field {field} twice", "回调中的字段 {field} 重复出现")
)
