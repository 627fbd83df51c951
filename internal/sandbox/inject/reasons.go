package inject

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals of a fault. Operations and effects are named as the API takes them.
var (
	unknownOperation = reason.Define("sandbox.unknown_operation", "{operation} is unknown", "不能是{operation}，没有这个操作")
	effectDoesNotFit = reason.Define("sandbox.effect_does_not_fit",
		"on {operation} must be one of {effects}",
		"用于 {operation} 时只能是以下之一：{effects}")
	onlyAtChannel = reason.Define("sandbox.only_at_channel",
		"{name} exists only at {channel}",
		"{name} 仅适用于{channel}")
	tooManyFaults = reason.Define("sandbox.too_many_faults",
		"{count} faults are waiting already: clear them first",
		"已有 {count} 个故障在等待触发，请先清除")
)
