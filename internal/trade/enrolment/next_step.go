package enrolment

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// NextStep says what an enrolment waits for, and what anyone must do about it.
func (e Enrolment) NextStep() reason.Reason {
	if remedy, ok := remedies[e.ReasonCode]; ok {
		return remedy.With()
	}
	if step, ok := nextSteps[e.Status]; ok {
		return step.With()
	}
	return reason.Reason{}
}

var nextSteps = map[Status]reason.Entry{
	Submitting: reason.Define("enrolment.next_submitting",
		"WeChat has not said whether it has the application. Look again in a minute.",
		"尚不确定微信是否已收到申请，请一分钟后再查看。"),
	Checking: reason.Define("enrolment.next_checking",
		"WeChat is checking the application, which takes a few seconds.",
		"微信正在校验资料，通常只需几秒。"),
	AwaitsVerification: reason.Define("enrolment.next_awaits_verification",
		"The seller must verify their bank account within 30 days, as shown below.",
		"请商户在 30 天内按下方指引完成账户验证。"),
	Auditing: reason.Define("enrolment.next_auditing",
		"WeChat's review takes one to three working days.",
		"微信审核中，通常需要 1 至 3 个工作日。"),
	AwaitsSignature: reason.Define("enrolment.next_awaits_signature",
		"The contact must sign. Until then the sub-merchant cannot collect.",
		"请超级管理员扫码签约；签约前该二级商户号不能收款。"),
	Rejected: reason.Define("enrolment.next_rejected",
		"Correct what is listed below, and send the application again.",
		"请按下方驳回原因修改资料后重新提交。"),
	Finished: reason.Define("enrolment.next_finished",
		"Nothing. The leader collects as this sub-merchant.",
		"进件已完成，团长已可使用该二级商户号收款。"),
	Frozen: reason.Define("enrolment.next_frozen",
		"WeChat has frozen it as a risk. Only a new application can succeed.",
		"申请单因风险被微信冻结，需重新进件。"),
	Cancelled: reason.Define("enrolment.next_cancelled",
		"WeChat has cancelled it. Submit a new application on the leader's page.",
		"申请单已作废，请在团长页面重新进件。"),
}

var remedies = map[ReasonCode]reason.Entry{
	Lost: reason.Define("enrolment.remedy_lost",
		"The application never reached WeChat, and no copy is kept. Send it again.",
		"申请未送达微信，且本系统不保存资料，请重新提交。"),
	Refused: reason.Define("enrolment.remedy_refused",
		"WeChat refused what was last sent. Correct it, and send it again.",
		"微信拒绝了上次提交的资料，请按渠道返回修改后重新提交。"),
	NotPermitted: reason.Define("enrolment.remedy_not_permitted",
		"The platform may not enrol now. Look in WeChat's partner console, and then send it again.",
		"平台暂无进件权限，请在微信支付合作伙伴平台处理后重新提交。"),
	Throttled: reason.Define("enrolment.remedy_throttled",
		"WeChat took no more just then. Send it again.",
		"微信限流，未受理上次提交，请重新提交。"),
	AmendmentUnconfirmed: reason.Define("enrolment.remedy_amendment_unconfirmed",
		"The amendment got no answer. If this is still rejected in a minute, send it again.",
		"修改后的资料未得到微信应答；若一分钟后仍为已驳回，请重新提交。"),
	OtherSubMerchant: reason.Define("enrolment.remedy_other_sub_merchant",
		"The leader had meanwhile been given another sub-merchant, which was kept. To use this one, set it on their page.",
		"进件期间团长已改用其他二级商户号，未予替换；如需使用本商户号，请在团长页面设置。"),
}
