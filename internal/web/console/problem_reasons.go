package console

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	wentWrong = reason.Define("console.went_wrong",
		"something went wrong here, and the action may or may not have happened. Sending the same form again is safe. If it keeps failing, tell an administrator: request {request}",
		"系统出错，操作可能已执行，也可能未执行。重新提交同一表单是安全的；若持续失败，请告知管理员：请求编号 {request}")
	noSuchPage = reason.Define("console.no_such_page",
		"there is no such page; check the address, or search above",
		"没有这个页面。请核对地址，或使用上方的搜索")
	crossSite = reason.Define("console.cross_site",
		"this request came from another site, and was refused; open the console and try again",
		"请求来自其他网站，已被拒绝。请从控制台内重试")
	lacksRole = reason.Define("console.lacks_role",
		"this needs the role {needed}, and you are {role}; ask an administrator",
		"此操作需要“{needed}”角色，你的角色是“{role}”。请联系管理员")
	replacingNeedsFinance = reason.Define("console.replacing_needs_finance",
		"this would replace the leader's sub-merchant {sub_merchant}, which needs the role finance",
		"这会替换该团长的二级商户号 {sub_merchant}，须由财务操作")
	allowListNeedsFinance = reason.Define("console.allow_list_needs_finance", "the allow list needs the role finance", "白名单须由财务维护")
	passwordFirst         = reason.Define("console.password_first", "choose a password first", "请先设置密码")
	enrolmentUnanswered   = reason.Define("console.enrolment_unanswered",
		"WeChat did not say how {enrolment} stands; try again later",
		"微信未答复 {enrolment} 的进度，请稍后重试")
	approvedElsewhere = reason.Define("console.approved_elsewhere",
		"{approval} is approved from its own page",
		"{approval} 须在其详情页中复核")
	unexpectedPayout = reason.Define("console.unexpected_payout",
		"{expected} is expected, not {amount}. If that is what arrived, enter {expected} under {field}, and give the reason",
		"应收 {expected}，与实收 {amount} 不符。如实收金额无误，请在{field}中填写 {expected}，并填写原因")
)
