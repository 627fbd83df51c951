package leader

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a leader cannot be saved.
var (
	noSuchLeader = reason.Define("leader.unknown_leader",
		"{field}: leader {number} does not exist",
		"{field}：团长{number}不存在，请核对")
	notABalanceAccount = reason.Define("leader.not_a_balance_account",
		"{field}: {number} is not a balance account",
		"{field}：{number}不是余额账户，请核对")
	invitesThemselves = reason.Define("leader.invites_themselves",
		"{field}: a leader cannot invite themselves",
		"{field}：不能是团长本人")
	inviterCircle = reason.Define("leader.inviter_circle",
		"{field}: leader {inviter} was invited by this leader, directly or through others",
		"{field}：团长 {inviter} 是该团长直接或间接邀请的，不能再做其邀请人")
)

// What is wrong with payout details.
var (
	noSuchMerchantAccount     = reason.Define("leader.unknown_merchant_account", "names no configured merchant account", "不是已配置的商户账户")
	subMerchantOnlyForPartner = reason.Define("leader.sub_merchant_for_partner",
		"must be given for an account with sub-merchants, and only for one",
		"在服务商或收付通账户下必须填写，在直连账户下不能填写")
	namedTwice      = reason.Define("leader.named_twice", "is named twice", "重复了，只能出现一次")
	onlyForWeChat   = reason.Define("leader.only_for_wechat", "is only for WeChat", "只适用于微信支付")
	onlyForPerson   = reason.Define("leader.only_for_person", "is only for a person", "只适用于个人接收方")
	onlyForMerchant = reason.Define("leader.only_for_merchant", "is only for a merchant", "只适用于商户接收方")
	needsPerson     = reason.Define("leader.needs_person", "needs a person in payout.wechat", "只有在微信分账接收方是个人时才能填写")
)

// What came of checking a sub-merchant.
var (
	notASubMerchant = reason.Define("leader.unknown_sub_merchant",
		"{field}: WeChat says that {sub_merchant} is not a sub-merchant of {merchant_account}, or has not finished enrolling ({error})",
		"{field}：微信答复 {sub_merchant} 不是 {merchant_account} 的二级商户，或尚未完成进件，未予保存（{error}）")
	nothingToCheck = reason.Define("leader.nothing_to_check",
		"leader {leader} has no sub_merchant to check",
		"团长 {leader} 没有可校验的二级商户号")
	checkUnanswered = reason.Define("leader.check_unanswered",
		"WeChat did not say whether {sub_merchant} is a sub-merchant of {merchant_account}; try again later: {error}",
		"微信未答复 {sub_merchant} 是否为 {merchant_account} 的二级商户，请稍后重试：{error}")
	noChecker = reason.Define("leader.no_checker",
		"no merchant account of this name has sub-merchants",
		"该商户账户未配置，或不支持二级商户")
	subMerchantDisowned = reason.Define("leader.disowned",
		"WeChat says that it is not this account's, so buyers cannot pay. Correct the leader's collects.",
		"微信答复它不属于该商户账户，买家将无法付款。请更正团长的二级商户号。")
	bankUnverified = reason.Define("leader.bank_unverified",
		"WeChat could not verify its bank account, so it cannot withdraw. The seller must correct the account at WeChat.",
		"其结算账户未通过微信验证，无法提现。请商户到微信支付修改结算账户。")
	stillUnchecked = reason.Define("leader.unchecked",
		"WeChat has not said whether it is this account's. It is in use, and WeChat is asked again.",
		"微信尚未答复它是否属于该商户账户。该商户号照常使用，系统会继续查询。")
)

// The messages of alerts.
var (
	checkAlert = reason.Define("leader.check_alert",
		"Sub-merchant {sub_merchant} of {merchant_account}: {problem} {message}",
		"{merchant_account} 的二级商户 {sub_merchant}：{problem}{message}")
	payoutChanged = reason.Define("leader.payout_changed",
		"{who} changed where this leader's money goes. The audit log has before and after.",
		"{who} 修改了该团长的收款信息。修改前后的内容见审计日志。")
	byEnrolment = reason.Define("leader.by_enrolment",
		"Enrolment {enrolment} of {actor}",
		"{actor} 提交的进件申请 {enrolment}")
)
