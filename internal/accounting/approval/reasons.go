package approval

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	ownProposal = reason.Define("approval.own_proposal",
		"{actor} proposed this, so someone else must approve it. For 24 hours, a new or reset login counts as the administrator who issued its password",
		"这项申请由 {actor} 提交，须由他人复核。新建或重置密码的用户，24 小时内与发放密码的管理员视为同一人")
	alreadyDecided = reason.Define("approval.already_decided",
		"{actor} has decided on {approval} already: it is {status}",
		"{actor} 已处理过 {approval}，其状态是“{status}”")
	alreadyProposed = reason.Define("approval.already_proposed",
		"{subject} already awaits approval as {approval}; decide on that first",
		"{subject} 已有待复核的申请 {approval}，请先在“复核”中处理")
	exceedsDebt = reason.Define("approval.exceeds_debt",
		"only {open} of debt {debt} is open",
		"欠款 {debt} 只剩 {open} 未还，请改小金额")
	unknownKind = reason.Define("approval.unknown_kind", "is not known", "不是已知的类型")
)
