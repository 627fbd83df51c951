package wallet

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// What is wrong with a request in itself.
var (
	comesFromPlatform = reason.Define("wallet.comes_from_platform",
		"must be left out: a {kind} comes from the platform's own account",
		"不用填写：{kind}的资金来自平台自己的账户")
	requiredForKind  = reason.Define("wallet.required_for_kind", "is required for a {kind}", "在{kind}时必须填写")
	onlyForGift      = reason.Define("wallet.only_for_gift", "is only for a gift", "只在赠送时填写")
	batchSize        = reason.Define("wallet.batch_size", "must have from 1 to {most} items", "必须有 1 到 {most} 笔")
	quantityTooLarge = reason.Define("wallet.too_large", "is more than any account can hold", "超过了账户余额的上限")
)

// Why an account cannot pay, or be paid.
var (
	noSuchAccount = reason.Define("wallet.unknown_account",
		"{field}: account {number} does not exist",
		"{field}：账户{number}不存在，请核对")
	unitsDiffer = reason.Define("wallet.units_differ",
		"{field}: account {account} counts {unit}, and this {kind} is in {other}",
		"{field}：账户 {account} 以{unit}计，本笔{kind}以{other}计，请换一个账户")
	onlyMoney = reason.Define("wallet.only_money",
		"{field}: {account} counts points, and channels move only money",
		"{field}：{account} 是积分账户，不能通过渠道收付款")
	paysThemselves = reason.Define("wallet.same_owner",
		"{field}: an owner cannot pay themselves",
		"{field}：付款方和收款方不能是同一户主")
	bonusNotTransferred = reason.Define("wallet.bonus_not_transferred",
		"{field}: bonus can be spent, but not transferred",
		"{field}：赠送金只能消费，不能转账")
	bonusNotWithdrawn = reason.Define("wallet.bonus_not_withdrawn",
		"{field}: bonus can be spent, but not withdrawn",
		"{field}：赠送金只能消费，不能提现")
	bonusFromPlatform = reason.Define("wallet.bonus_from_platform",
		"{field}: only the platform pays into a bonus account",
		"{field}：赠送金账户只能由平台入账")
)

// Why a transaction cannot be given back.
var (
	kindNotRefundable = reason.Define("wallet.kind_not_refundable",
		"a {kind} cannot be given back; post a new transaction instead",
		"{kind}交易不能退回，请另发起一笔交易")
	refundAtSource = reason.Define("wallet.refund_at_source",
		"this money came through {source}, and goes back only by refunding that",
		"这笔资金来自 {source}，请对该单据发起退款")
	exceedsLeft = reason.Define("wallet.exceeds_original",
		"only {left} of {original} is left to give back",
		"{original} 只剩 {left} 可退")
	giftSpent = reason.Define("wallet.gift_spent",
		"{due} of gift {gift} must be reclaimed, and account {account} has only {available} available; set {option} to go ahead",
		"赠送 {gift} 应收回 {due}，但账户 {account} 可用余额只有 {available}。如不追回已用掉的部分，请选中{option}")
)

// Why a gift cannot reward a recharge.
var (
	notARecharge = reason.Define("wallet.unknown_recharge",
		"{field}: {number} is not the number of a recharge",
		"{field}：{number}不是充值交易的单号")
	rechargeRefunded = reason.Define("wallet.recharge_refunded",
		"{field}: {recharge} has been refunded, in whole or part",
		"{field}：充值 {recharge} 已有退款，不能再随其赠送")
)

// Why a hold cannot be captured or released.
var (
	holdManaged = reason.Define("wallet.hold_managed",
		"hold {hold} belongs to {source}, and ends with it",
		"冻结 {hold} 属于 {source}，会随该单据结束，不能单独处理")
	exceedsHold = reason.Define("wallet.exceeds_hold",
		"only {remaining} of hold {hold} remains",
		"冻结 {hold} 只剩 {remaining}")
	holdEnded = reason.Define("wallet.hold_ended", "hold {hold} is {status}", "冻结 {hold} {status}，不能再扣款或解冻")
)
