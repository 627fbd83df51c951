package wechat

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals of what a caller has given.
var (
	notMerchantNumber = reason.Define("wechat.not_merchant_number",
		"must be a merchant number (商户号), which is all digits",
		"必须是微信支付商户号，只含数字")
	notOpenID        = reason.Define("wechat.not_open_id", "must be the person's openid", "必须是该用户的微信 openid")
	notPayeesOpenID  = reason.Define("wechat.not_payees_open_id", "must be the payee's openid", "必须是收款人的微信 openid")
	nameTooLong      = reason.Define("wechat.name_too_long", "is too long for WeChat Pay", "超出了微信支付允许的长度")
	legalNameMissing = reason.Define("wechat.legal_name_missing",
		"is missing; give the merchant's full legal name (商户全称)",
		"必须填写商户全称")
	foreignApp      = reason.Define("wechat.foreign_app", "is not one of the merchant account's apps", "未绑定到该商户账户")
	noTransferScene = reason.Define("wechat.no_transfer_scene",
		"this WeChat Pay account has no transfer scene configured",
		"该微信支付商户账户未配置转账场景，不能用于提现，请联系管理员")
	nameNeededForReceipt = reason.Define("wechat.name_needed_for_receipt",
		"is required by this merchant account, since WeChat Pay issues no receipt without it",
		"必须填写，否则微信支付不提供电子回单")
	nameNeededFrom = reason.Define("wechat.name_needed_from",
		"is needed by WeChat Pay from {amount}",
		"必须填写：微信支付对 {amount} 及以上的转账要求收款人姓名")
	receiptTooSmall = reason.Define("wechat.receipt_too_small",
		"WeChat Pay takes no payee's name below {amount}, and issues no receipt without it; the operation account's bill shows that it was paid",
		"低于 {amount} 的转账不能传入收款人姓名，微信支付不提供电子回单。可用运营账户账单作为付款凭据")
	receiptNeedsName = reason.Define("wechat.receipt_needs_name",
		"it was sent without the payee's name, and WeChat Pay issues no receipt without that; the operation account's bill shows that it was paid",
		"转账时未传入收款人姓名，微信支付不提供电子回单。可用运营账户账单作为付款凭据")
	receiptTooOld = reason.Define("wechat.receipt_too_old",
		"it was paid more than six months ago, and WeChat Pay issues no receipt after that; use that day's bill instead",
		"微信支付仅提供六个月内的电子回单，请改用当日账单作为凭据")
)

// Why a call was not made.
var (
	cannotEncrypt = reason.Define("wechat.cannot_encrypt",
		"a name, an address or a card's number cannot be encrypted, and may be too long",
		"姓名、地址或卡号无法加密，可能过长")
	refundNumberUnknown = reason.Define("wechat.refund_number_unknown",
		"WeChat's number for the refund is not known",
		"缺少微信支付的退款单号")
	needsSubMerchant = reason.Define("wechat.needs_sub_merchant",
		"a 收付通 platform or a service provider needs the sub-merchant",
		"收付通平台或服务商须指定二级商户")
	noSubMerchants     = reason.Define("wechat.no_sub_merchants", "a direct merchant has no sub-merchants", "直连商户没有二级商户")
	noReturnFromPerson = reason.Define("wechat.no_return_from_person",
		"WeChat Pay takes nothing back from a person",
		"微信支付不支持从个人回退分账")
	advancesNeedPlatform = reason.Define("wechat.advances_need_platform",
		"only a 收付通 platform advances refunds",
		"只有收付通平台可以垫付退款")
	badRecovery = reason.Define("wechat.bad_recovery",
		"a recovery needs the sub-merchant, and WeChat's number for the refund",
		"垫付回补须有二级商户号和微信支付的退款单号")
	paysInForeignApp = reason.Define("wechat.pays_in_foreign_app",
		"the app {app} is not one of this merchant account's",
		"应用 {app} 未绑定到该商户账户")
	subsidyTooLarge = reason.Define("wechat.subsidy_too_large",
		"this merchant account takes a subsidy of at most {most}",
		"该商户账户的补差最多为 {most}")
	subsidyNeedsSharing = reason.Define("wechat.subsidy_needs_sharing",
		"only a payment that is held for sharing can have a subsidy",
		"只有需要分账的支付才能补差")
	needsPayer = reason.Define("wechat.needs_payer",
		"a JSAPI payment needs the payer's openid",
		"JSAPI 支付须有付款人的 openid")
	needsPayersAddress = reason.Define("wechat.needs_payers_address",
		"an H5 payment needs the payer's IP address",
		"H5 支付须有付款人的 IP 地址")
	twoApps = reason.Define("wechat.two_apps",
		"one share cannot pay openids of two apps",
		"一笔分账不能同时付给两个应用下的 openid")
	subsidiesNeedPlatform = reason.Define("wechat.subsidies_need_platform", "only a 收付通 platform has subsidies", "只有收付通平台可以补差")
	badSubsidy            = reason.Define("wechat.bad_subsidy",
		"a subsidy needs a number, and an amount from ¥0.01 to {most}",
		"补差须有单号，金额须在 ¥0.01 到 {most} 之间")
	badSubsidyReturn = reason.Define("wechat.bad_subsidy_return",
		"a subsidy's return needs a number and a positive amount",
		"补差回退须有单号，金额须大于 0")
	cartsNeedPartner = reason.Define("wechat.carts_need_partner",
		"only a 收付通 platform or a service provider can collect a cart",
		"只有收付通平台或服务商可以合单收款")
	badCartSize = reason.Define("wechat.bad_cart_size", "a cart has 1 to {most} payments", "合单须包含 1 到 {most} 笔子单")
	badRefund   = reason.Define("wechat.bad_refund",
		"the amount must be positive, and no more than the payment's",
		"退款金额须大于 0，且不超过支付金额")
	keyChanged = reason.Define("wechat.key_changed",
		"WeChat Pay's key changed while the names were being encrypted",
		"加密姓名期间微信支付的公钥已更换，稍后会重试")
	noSecret = reason.Define("wechat.no_secret",
		"the configuration has no secret for mini-program {app}",
		"配置中缺少小程序 {app} 的密钥，请管理员补充")
)

// Why a reply cannot be used.
var (
	badSignature = reason.Define("wechat.bad_signature",
		"the reply (HTTP {status}) cannot be verified; check WeChat Pay's key in the configuration, and this machine's clock",
		"微信支付的应答（HTTP {status}）验签失败，请管理员核对微信支付公钥或平台证书，以及本机时间")
	needsLegalName = reason.Define("wechat.needs_legal_name",
		"{message}; give the merchant's legal name in platform_receiver, or in the leader's payout details",
		"{message}。请在团长的收款信息或配置项 platform_receiver 中填写商户全称")
	noValidCertificate = reason.Define("wechat.no_valid_certificate",
		"WeChat Pay has no platform certificate that is still valid",
		"微信支付没有仍在有效期内的平台证书")
	noCertificates = reason.Define("wechat.no_certificates", "the reply lists no certificates", "微信支付的应答中没有平台证书")
	badCertificate = reason.Define("wechat.bad_certificate", "a platform certificate cannot be read", "微信支付的平台证书无法解析")
	unknownCipher  = reason.Define("wechat.unknown_cipher",
		"cannot decrypt algorithm {algorithm} with a nonce of {length} bytes",
		"无法解密算法为 {algorithm}、随机串为 {length} 字节的报文")
	wrongDecryptionKey = reason.Define("wechat.wrong_decryption_key",
		"api_v3_key does not decrypt the message; is it the key now set in the merchant console?",
		"api_v3_key 无法解密报文，请管理员核对它与商户平台当前的密钥是否一致")
	subsidyNotCancelled = reason.Define("wechat.subsidy_not_cancelled",
		"cancelling the subsidy gave the result {result}",
		"取消补差未成功，微信支付返回 {result}")
	mixedCart = reason.Define("wechat.mixed_cart",
		"cart {cart} has both {one} and {other} payments",
		"合单 {cart} 的子单状态不一致：既有“{one}”，也有“{other}”")
)

// Why a bill or a receipt cannot be used.
var (
	receiptDamaged = reason.Define("wechat.receipt_damaged",
		"the receipt's hash is {got}, but WeChat Pay announced {want}",
		"电子回单的摘要 {got} 与微信支付给出的 {want} 不符，文件在传输中损坏")
	receiptNotPDF      = reason.Define("wechat.receipt_not_pdf", "the receipt is not a PDF", "电子回单不是 PDF 文件")
	foreignReceiptLink = reason.Define("wechat.foreign_receipt_link",
		"the receipt is at {origin}, which is not one of WeChat Pay's hosts",
		"电子回单的下载地址 {origin} 不属于微信支付，未予下载")
	receiptTooLarge = reason.Define("wechat.receipt_too_large",
		"the receipt has more than {most} bytes",
		"电子回单超过 {most} 字节")
	billDamaged = reason.Define("wechat.bill_damaged",
		"the bill's hash is {got}, but WeChat Pay announced {want}",
		"账单的摘要 {got} 与微信支付给出的 {want} 不符，文件在传输中损坏")
	partsMiscounted = reason.Define("wechat.parts_miscounted",
		"the reply counts {counted} parts of the bill, and lists {listed}",
		"微信支付称账单有 {counted} 个分片，却列出了 {listed} 个")
	noParts      = reason.Define("wechat.no_parts", "the reply lists no part of the bill", "微信支付的应答中没有账单文件")
	tooManyParts = reason.Define("wechat.too_many_parts",
		"the bill has {parts} parts, and {most} at most can be read",
		"账单有 {parts} 个分片，最多只能读取 {most} 个")
	partMissing = reason.Define("wechat.part_missing",
		"the reply lacks part {part} of the bill",
		"微信支付的应答缺少账单的第 {part} 个分片")
	partKeyLocked = reason.Define("wechat.part_key_locked",
		"the key of part {part} of the bill does not open with the merchant's private key",
		"商户私钥无法解开账单第 {part} 个分片的密钥")
	badPartKey = reason.Define("wechat.bad_part_key",
		"the key of part {part} of the bill has {length} bytes",
		"账单第 {part} 个分片的密钥长度有误（{length} 字节）")
	partLacksNonce = reason.Define("wechat.part_lacks_nonce",
		"part {part} of the bill has no nonce",
		"账单第 {part} 个分片缺少随机串")
	partTooLarge = reason.Define("wechat.part_too_large",
		"part {part} of the bill has more than {most} MiB",
		"账单第 {part} 个分片超过 {most} MiB")
	partDamaged = reason.Define("wechat.part_damaged",
		"part {part} of the bill cannot be decrypted, so it was damaged on its way",
		"账单第 {part} 个分片无法解密，文件在传输中损坏")
)
