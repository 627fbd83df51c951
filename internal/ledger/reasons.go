package ledger

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why an account cannot take part.
var (
	accountSuspended = reason.Define("ledger.account_suspended",
		"account {account} is suspended; resume it first",
		"账户 {account} 已暂停，请先恢复")
	accountClosed   = reason.Define("ledger.account_closed", "account {account} is closed", "账户 {account} 已销户")
	accountNotEmpty = reason.Define("ledger.account_not_empty",
		"account {account} still has {available} available and {frozen} frozen; only an empty account can be closed",
		"账户 {account} 还有可用 {available}、冻结 {frozen}，余额为零才能销户")
	tooLittle = reason.Define("ledger.insufficient_funds",
		"account {account} has {available} available, and {needed} is needed",
		"账户 {account} 可用余额不足：可用 {available}，本次需要 {needed}")
	tooMuch = reason.Define("ledger.balance_overflow",
		"account {account} cannot hold more than {most}",
		"账户 {account} 的余额不能超过 {most}")
)

// What is wrong with a request.
var (
	entriesArchived = reason.Define("ledger.archived",
		"the entries from before {day} have been archived; ask from that day on",
		"{day} 之前的分录已归档，请从该日起查询")
	tooManyLabels = reason.Define("ledger.too_many_labels", "has more than {most} labels", "最多 {most} 个标签")
	labelTooLong  = reason.Define("ledger.label_too_long",
		"has a name over {name} characters or a value over {value}",
		"的标签名最多 {name} 个字，标签值最多 {value} 个字")
	notAnAddress = reason.Define("ledger.not_an_address", "must be one IP address, with no port", "必须是一个 IP 地址，不带端口")
)
