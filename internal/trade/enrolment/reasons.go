package enrolment

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why an application or a file was not taken.
var (
	theApplication = reason.Define("enrolment.the_application", "the application", "进件资料")
	theFile        = reason.Define("enrolment.the_file", "the file", "文件")
	channelRefused = reason.Define("enrolment.refused",
		"WeChat refused {what}; correct it and send it again: {error}",
		"微信拒绝了该{what}，请按提示修改后重新提交：{error}")
	mayNotEnrol = reason.Define("enrolment.not_permitted",
		"WeChat does not let this merchant account enrol; send {what} again when it does: {error}",
		"该商户账户暂无进件权限。请在微信支付合作伙伴平台处理后，重新提交{what}：{error}")
	channelThrottled = reason.Define("enrolment.throttled",
		"WeChat takes no more now; send {what} again later: {error}",
		"微信限流，请稍后重新提交{what}：{error}")
	uploadUnanswered = reason.Define("enrolment.upload_unanswered",
		"WeChat did not take the file; it is safe to send it again: {error}",
		"微信未接收该文件，可以放心重新上传：{error}")
	earlierUnanswered = reason.Define("enrolment.earlier_unanswered",
		"WeChat has not said whether it has the earlier application of this reference; try again in a minute",
		"微信尚未答复是否已收到上一次提交的资料，请一分钟后再试")
	referenceUsed = reason.Define("enrolment.reference_used",
		"reference {reference} was already used with a different application, which WeChat has; only a rejected one can be amended",
		"业务单号{reference}已提交过另一份资料，且微信已受理。只有被驳回的申请才能修改")
	takesNoApplication = reason.Define("enrolment.takes_no_application",
		"enrolment {enrolment} is {status}; only one that is rejected or not_received takes another application",
		"进件申请 {enrolment} 的状态是“{status}”，只有已驳回或微信未收到的申请才能重新提交")
	platformMissing = reason.Define("enrolment.platform_missing",
		"this instance's configuration lacks the 收付通 account {name}",
		"本实例的配置中没有收付通账户{name}，请联系管理员")
	noPlatform = reason.Define("enrolment.no_platform",
		"only a WeChat 收付通 platform can enrol suppliers, and none is configured",
		"只有微信收付通平台可以进件，当前未配置")
	notAPlatform = reason.Define("enrolment.not_a_platform", "must name a 收付通 platform: {names}", "必须是收付通平台账户：{names}")
)

// The messages of alerts.
var (
	alertRejected = reason.Define("enrolment.alert_rejected",
		"WeChat rejected the application. Correct it, and send it as an amendment.{items}",
		"微信驳回了进件申请，请修改资料后重新提交。{items}")
	alertEnded = reason.Define("enrolment.alert_ended",
		"The application is {status} at WeChat, for good. Submit a new one, under a new reference.{items}",
		"进件申请在微信的状态是“{status}”，无法继续。请使用新的业务单号重新进件。{items}")
	rejectedItems = reason.Define("enrolment.rejected_items",
		" The record has the reasons: {count} in all.",
		"共 {count} 条原因，详见申请单。")
	alertLost = reason.Define("enrolment.alert_lost",
		"WeChat has not received the application, and no copy is kept here. Send it again under the reference {reference}.",
		"微信未收到进件申请，且本系统不保存资料。请用业务单号{reference}重新提交。")
	alertAmendmentLost = reason.Define("enrolment.alert_amendment_lost",
		"An amendment got no answer, and WeChat still shows the application as rejected. No copy is kept here, so send the amendment again.",
		"修改后的资料未得到应答，微信仍显示申请已驳回。本系统不保存资料，请重新提交。")
	alertNotPermitted = reason.Define("enrolment.alert_not_permitted",
		"WeChat does not let {merchant_account} enrol. Put that right, and send the application again. {message}",
		"商户账户 {merchant_account} 暂无进件权限，请在微信支付合作伙伴平台处理后重新提交。{message}")
	alertSilence = reason.Define("enrolment.alert_silence",
		"WeChat has not said for an hour how the application stands, and is asked again. {message}",
		"微信已有一小时未答复进件进度，系统会继续查询。{message}")
	alertNotAdopted = reason.Define("enrolment.alert_not_adopted",
		"The enrolment has finished as sub-merchant {sub_merchant}, but leader {leader} has meanwhile been given another, which was kept. Change their collects if the new one is to be used.",
		"进件已完成，二级商户号为 {sub_merchant}。但团长 {leader} 在此期间已改用其他商户号，未予替换。如需使用新商户号，请在团长页面设置。")
)
