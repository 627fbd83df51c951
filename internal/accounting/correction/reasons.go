package correction

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These are notes in a discrepancy's history.
var (
	stepNote = reason.Define("correction.step_note", "{correction}: {why}", "{correction}：{why}")
	leftOpen = reason.Define("correction.left_open",
		"{note} (left open: a gap of {gap}, and {suspense} in suspense)",
		"{note}（尚未处理完：差额 {gap}，挂账 {suspense}）")
)

// These refuse a decision.
var (
	ownCorrection = reason.Define("correction.own_correction",
		"{actor} proposed this correction, so someone else must approve it",
		"这笔调账由 {actor} 提交，不能由本人复核，请交给其他财务人员")
	entriesChanged = reason.Define("correction.entries_changed",
		"its entries or the gap are no longer those that it shows; reject it and propose another",
		"分录或差额已与提交时不同，请驳回后重新提交调账")
	alreadyDecided = reason.Define("correction.already_decided",
		"correction {correction} is {status}",
		"调账 {correction} 的状态已是“{status}”，不能再复核或驳回")
)
