package supplier

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a request is refused.
var (
	notOnPlatform = reason.Define("supplier.not_on_platform",
		"the leader has no sub-merchant at a 收付通 platform; other merchants withdraw in their channel's own console",
		"该团长没有收付通二级商户号。其他类型的商户请到渠道的商户后台自行提现")
	neverCollected = reason.Define("supplier.never_collected",
		"the leader has never collected through {sub_merchant} at a 收付通 platform",
		"该团长从未使用收付通二级商户号 {sub_merchant} 收款")
	whichSubMerchant = reason.Define("supplier.which_sub_merchant",
		"say which of the leader's present or former sub-merchants is meant: {choices}",
		"请从该团长现用或曾用的二级商户号中选择一个：{choices}")
	notAPlatform = reason.Define("supplier.not_a_platform",
		"the merchant account {name} is not a 收付通 platform's",
		"商户账户{name}不是收付通平台账户")
	usedAtChannel = reason.Define("supplier.used_at_channel",
		"reference {reference} was already used at the channel, with the amount {amount}",
		"业务单号{reference}已在渠道发起过提现，金额是 {amount}，与本次不同")
	tooLittleAtChannel = reason.Define("supplier.insufficient_funds",
		"the supplier has {available} available at the channel, of which other withdrawals claim {claimed}; at most {free} can be withdrawn",
		"供货团长在渠道的可用余额为 {available}，其中 {claimed} 已被其他提现占用，最多可提现 {free}")
	queryUnanswered = reason.Define("supplier.query_unanswered",
		"the channel gave no answer, and nothing was done; try again later: {error}",
		"渠道未应答，未做任何更改，请稍后重试：{error}")
	pastCancelling = reason.Define("supplier.past_cancelling",
		"{withdrawal} is {status}, and only one that the channel has not accepted can be cancelled",
		"{withdrawal} 的状态是“{status}”，只有渠道尚未受理的提现才能撤销")
	mayBePaid = reason.Define("supplier.may_be_paid",
		"{withdrawal} can be cancelled only when it has not been sent for a minute and the channel says that it has not accepted it",
		"渠道可能已受理 {withdrawal}，暂不能撤销。距上次发送满一分钟、且渠道确认未受理时才能撤销，请稍后再试")
	withChannelMessage = reason.Define("supplier.channel_said",
		"{why}. The channel said: {message}",
		"{why}。渠道返回：{message}")
)

// The messages of alerts.
var (
	aWithdrawal = reason.Define("supplier.withdrawal",
		"The withdrawal of {amount} for leader {leader}",
		"团长 {leader} 的 {amount} 提现")
	cameBack     = reason.Define("supplier.came_back", "{withdrawal} has come back: {why}", "{withdrawal}被退回：{why}")
	paidAfterAll = reason.Define("supplier.paid_after_all",
		"{withdrawal} was {status} here, but the channel has paid it.",
		"{withdrawal}在本系统的状态原为“{status}”，但渠道已出款。")
	acceptedAfterAll = reason.Define("supplier.accepted_after_all",
		"{withdrawal} was closed here, but the channel has accepted it, and will probably pay it. Do not withdraw again.",
		"{withdrawal}在本系统已关闭，但渠道已受理，很可能会出款。请勿重复提现。")
	outcomeUnknown = reason.Define("supplier.outcome_unknown",
		"{withdrawal} has no known outcome: {why}",
		"{withdrawal}结果未知：{why}")
	notPaid      = reason.Define("supplier.not_paid", "{withdrawal} was not paid: {why}", "{withdrawal}未能到账：{why}")
	stillWaiting = reason.Define("supplier.waiting", "{withdrawal} is waiting: {why}", "{withdrawal}仍在等待：{why}")
	overdue      = reason.Define("supplier.overdue",
		"{withdrawal} should have reached the bank by now. Ask WeChat Pay about it.",
		"{withdrawal}已超过正常的到账时间，请向微信支付查询。")
	automaticNotPaid = reason.Define("supplier.automatic_not_paid",
		"This leader's automatic withdrawal was not paid: {why}",
		"该团长的自动提现未能完成：{why}")
	contradicted = reason.Define("supplier.contradicted",
		"{withdrawal} is {status} here, but the channel reports {channel_number} as {state}, for {amount}. Compare it with the sub-merchant's fund bill.",
		"{withdrawal}在本系统的状态是“{status}”，但渠道单号 {channel_number} 的状态是“{state}”，金额为 {amount}。请对照二级商户资金账单核实。")
	unknownNumber = reason.Define("supplier.unknown_number",
		"The channel reports a withdrawal of {amount} for sub-merchant {sub_merchant} as {state}, and we have no record of it. If a backup was restored, send its request again with the same reference: it is then recorded, and not paid again. An automatic one is found by the next run.",
		"渠道通知二级商户 {sub_merchant} 有一笔 {amount} 的提现，状态是“{state}”，但本系统没有记录。如果恢复过备份，请用原业务单号重新提交：只会补记，不会重复出款。自动提现会在下次执行时自行补记。")
)

// wordings has what each code means, and what to do about it.
var wordings = map[ReasonCode]reason.Entry{
	NoAnswer: reason.Define("supplier.no_answer",
		"the channel gave no clear answer; it will be asked again",
		"渠道未给出明确结果，稍后会再次查询"),
	Throttled: reason.Define("supplier.throttled",
		"the channel is limiting calls; it will be asked again",
		"渠道限频，稍后会再次尝试"),
	Misconfigured: reason.Define("supplier.misconfigured",
		"the merchant account's keys or permissions are wrong; check its set-up",
		"商户账户的密钥或权限有误，请检查配置"),
	BalanceShort: reason.Define("supplier.balance_short",
		"the supplier's available balance is too low; wait for more, or cancel the withdrawal",
		"供货团长的可用余额不足，可等待入账，或撤销本次提现"),
	ChannelRefused: reason.Define("supplier.channel_refused",
		"the channel refused; check that the sub-merchant is this platform's",
		"渠道拒绝，请确认该二级商户属于本平台"),
	NoBankAccount: reason.Define("supplier.no_bank_account",
		"the sub-merchant has no settlement bank account; have them add one, then withdraw again",
		"二级商户未绑定结算银行卡，请其绑定后重新提现"),
	BankAccountUnverified: reason.Define("supplier.bank_account_unverified",
		"the sub-merchant's bank account failed verification; have them correct it, then withdraw again",
		"二级商户的结算银行卡未通过验证，请其修改后重新提现"),
	WithdrawalsOff: reason.Define("supplier.withdrawals_off",
		"withdrawals are switched off for the sub-merchant; have them ask WeChat Pay to switch them on",
		"二级商户的提现权限已关闭，请其向微信支付申请开通"),
	WithdrawalsFrozen: reason.Define("supplier.withdrawals_frozen",
		"WeChat Pay has frozen the sub-merchant's withdrawals; have them appeal in its console",
		"二级商户的提现权限被微信支付冻结，请其在商户平台申诉"),
	BankFailed: reason.Define("supplier.bank_failed",
		"the bank did not take the money, which is back in the balance; check the bank account, then withdraw again",
		"银行未能入账，资金已退回余额，请核对银行卡后重新提现"),
	BankReturned: reason.Define("supplier.bank_returned",
		"the bank sent the money back to the balance; check the bank account, then withdraw again",
		"银行退票，资金已退回余额，请核对银行卡后重新提现"),
	ChannelClosed: reason.Define("supplier.channel_closed",
		"WeChat Pay closed it, as it does for a penalty or a risk; have the supplier look in its console",
		"微信支付已关单（通常因处罚或风控），请供货团长到商户平台查看"),
	TooOldToQuery: reason.Define("supplier.too_old_to_query",
		"the channel no longer answers about it; look it up in the sub-merchant's fund bill",
		"已超出渠道的查询期限，请在二级商户资金账单中核实"),
	LeaderDispute: reason.Define("supplier.leader_dispute",
		"a leader of this sub-merchant is in dispute; end the dispute first",
		"该二级商户的团长处于争议中，请先解除争议"),
	LeaderBlocked: reason.Define("supplier.leader_blocked",
		"a leader of this sub-merchant is on the block list; remove the entry first",
		"该二级商户的团长在黑名单中，请先移出名单"),
	OtherApplication: reason.Define("supplier.other_application",
		"a leader of another application named this sub-merchant first; use that application",
		"该二级商户已先由其他接入方的团长使用，请在该接入方下操作"),
	PayoutsPaused: reason.Define("supplier.payouts_paused",
		"payouts are paused until the recovery from a backup is ended",
		"备份恢复结束前暂停出款"),
	Cancelled: reason.Define("supplier.cancelled",
		"it was cancelled before the channel accepted it",
		"渠道受理前已撤销"),
	Expired: reason.Define("supplier.expired",
		"the channel did not accept it in time, and nothing was paid; withdraw again under a new reference",
		"渠道未在期限内受理，未出款，请重新发起提现"),
	NothingSpare: reason.Define("supplier.nothing_spare",
		"too little is left above the reserve, open refunds and debts to the platform",
		"扣除留存金额、未完结退款和对平台的欠款后，可提金额不足"),
	SettingOff: reason.Define("supplier.setting_off",
		"automatic withdrawal is off for a leader of this sub-merchant; it must be on for all of them",
		"该二级商户有团长未开启自动提现，须全部开启"),
	NoSubMerchant: reason.Define("supplier.no_sub_merchant",
		"the leader collects through no 收付通 sub-merchant",
		"该团长没有收付通二级商户号"),
}
