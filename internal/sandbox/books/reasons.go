package books

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals of a record that a control names.
var (
	neverHeardOf      = reason.Define("sandbox.never_heard_of", "no channel has heard of {kind} {name}", "渠道没有{kind}{name}")
	neverHeardOfShare = reason.Define("sandbox.never_heard_of_share",
		"no channel has heard of share, release or return {name}",
		"渠道没有单号为{name}的分账、解冻或分账回退")
	ambiguousNumber = reason.Define("sandbox.ambiguous_number",
		"more than one merchant uses the number {number}: write it as MERCHANT:NUMBER",
		"多个商户都用了单号{number}，请写成“商户号:单号”")
	withdrawalCannotBecome = reason.Define("sandbox.withdrawal_cannot_become",
		"withdrawal {withdrawal} is {status}, and cannot become {wanted}",
		"提现 {withdrawal} 的状态是“{status}”，不能变为“{wanted}”")
	noSuchCallback = reason.Define("sandbox.no_such_callback", "callback {id} does not exist", "回调 {id} 不存在")
	noSuchAccount  = reason.Define("sandbox.no_such_account",
		"the {purse} account of merchant {merchant} does not exist",
		"商户{merchant}没有 {purse} 账户")
)
