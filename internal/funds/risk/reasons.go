package risk

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why an intent is refused, or held for review. These are also the details of hits.
var (
	onBlockList  = reason.Define("risk.blocked", "the {subject} {value} is on the block list", "{subject}{value}在黑名单中")
	underMinimum = reason.Define("risk.below_minimum",
		"limit-rule/{version} allows no {kind} under {least}",
		"单笔{kind}不能低于 {least}（限额规则第 {version} 版）")
	overSingleLimit = reason.Define("risk.single_limit",
		"limit-rule/{version} allows no {kind} over {most}",
		"单笔{kind}不能超过 {most}（限额规则第 {version} 版）")
	overWindowLimit = reason.Define("risk.window_limit",
		"limit-rule/{version} allows {most} a {window} for {kind}, and {remaining} remains",
		"每{window}{kind}限额为 {most}，只剩 {remaining}（限额规则第 {version} 版）")
	tooFrequent = reason.Define("risk.too_frequent",
		"frequency-rule/{version} allows {most} of {kind} in {window}, and none remains",
		"{window}内最多{kind} {most} 次，次数已用完，请稍后再试（频次规则第 {version} 版）")
	customRule = reason.Define("risk.custom_rule",
		"risk-rule/{version} ({detail})",
		"风控规则第 {version} 版（{detail}）")
	ruleDenies   = reason.Define("risk.denied", "{rule} refuses this", "被{rule}拒绝")
	notEvaluated = reason.Define("risk.not_evaluated",
		"{name} could not be evaluated: {error}",
		"{name} 执行出错，按命中处理：{error}")
)

// What is wrong with a rule, a list entry or a trial.
var (
	onlyForSingle         = reason.Define("risk.only_for_single", "is only for the window single", "只适用于单笔限额")
	aboveMaximum          = reason.Define("risk.above_maximum", "is above {maximum}", "不能高于{maximum}")
	reviewOnlyWithdrawals = reason.Define("risk.review_only_withdrawals",
		"can be review only when kind is withdrawal",
		"只有在交易类型为提现时才能选人工审核")
	expressionMistake = reason.Define("risk.expression_mistake",
		"has a mistake at column {column}: {error}",
		"在第 {column} 个字符处有误：{error}")
	hasNeedsLabel = reason.Define("risk.has_needs_label",
		"has() takes a label, such as metadata.score",
		"has() 的参数必须是标签，例如 metadata.score")
	notACondition = reason.Define("risk.not_a_condition",
		"must be true or false, and is of type {type}",
		"的结果必须是真或假，现在的类型是 {type}")
	tooCostly = reason.Define("risk.too_costly",
		"could take {steps} steps, and the limit is {most}",
		"过于复杂：最多要执行 {steps} 步，上限是 {most} 步，请简化")
	notARange = reason.Define("risk.not_a_range",
		"must be an IP address, or a range such as 203.0.113.0/24",
		"必须是 IP 地址或网段，例如 203.0.113.0/24")
	noSuchAccount = reason.Define("risk.unknown_account",
		"{field}: account {number} does not exist",
		"{field}：账户{number}不存在，请核对")
	oneRuleToTry = reason.Define("risk.one_rule_to_try",
		"or {limit} or {frequency} must be given, and only one of them",
		"、{limit}、{frequency}必须填写其中一项，且只能填一项")
	notBefore    = reason.Define("risk.not_before", "must be before {until}", "必须早于{until}")
	trialTooLong = reason.Define("risk.trial_too_long",
		"takes in more than {most} records; try a shorter time, or one kind",
		"涉及的记录超过 {most} 条，请缩短时间，或只试算一种交易类型")
)
