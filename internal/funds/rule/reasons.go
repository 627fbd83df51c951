package rule

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a version of a rule cannot be added.
var (
	endsTooEarly = reason.Define("rule.ends_too_early",
		"must be in the future, and after {start}",
		"必须晚于当前时间，并且晚于{start}")
	replacedUnknown = reason.Define("rule.replaced_unknown",
		"{field}: version {version} of this rule does not exist",
		"{field}：这类规则没有第 {version} 版")
	otherScope = reason.Define("rule.other_scope",
		"names a rule of another scope; end that one instead",
		"所指规则的适用范围与此不同。如要改变范围，请结束原规则后另建一条")
	tooManyRules = reason.Define("rule.too_many",
		"there are {most} such rules already; end some",
		"这类规则已有 {most} 条，请先结束不再需要的规则")
	sameScope = reason.Define("rule.tie",
		"version {version} has the same scope at the same time; change that one instead, or on the API send \"replaces\": {version}",
		"第 {version} 版规则的适用范围与此相同，生效时间也重叠。请直接修改该规则，不要新增")
	wrongChannel = reason.Define("rule.wrong_channel",
		"cannot be {channel}: no {kind} goes through it",
		"不能是{channel}：{kind}不经过该渠道")
)
