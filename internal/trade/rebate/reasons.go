package rebate

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a rebate is not credited.
var (
	noPromoter       = reason.Define("rebate.no_promoter", "the order has no promoter", "订单尚未归属推广者")
	noRule           = reason.Define("rebate.no_rule", "no rebate rule covers the order; add one", "没有适用于该订单的返利规则，请添加规则")
	beforeFirstMonth = reason.Define("rebate.settled_too_early",
		"the order was settled before its rule's settled_from, and is not credited",
		"订单的结算时间早于返利规则的起始月份，不予入账")
	walletUnusable = reason.Define("rebate.wallet_unusable",
		"wallet {wallet} is closed or full; give the promoter another",
		"钱包 {wallet} 已销户或余额已达上限，请为推广者更换钱包")
	rowsWithoutRule = reason.Define("rebate.rows_without_rule",
		"No rebate rule covers {rows} of the rows, so they earn their promoters nothing yet. Add a rule whose settled_from is no later than the month of their settlement.",
		"有 {rows} 行没有适用的返利规则，暂不会为推广者入账。请添加返利规则，起始月份不要晚于这些订单的结算月份。")
)

// Why a promoter, a rule or an attribution is refused.
var (
	noSuchAccount = reason.Define("rebate.unknown_account",
		"{field}: account {number} does not exist",
		"{field}：账户{number}不存在，请核对")
	notABalanceAccount = reason.Define("rebate.not_a_balance_account", "must be a balance account", "必须是余额账户")
	walletTaken        = reason.Define("rebate.account_taken",
		"account {account} is the wallet of promoter {promoter}",
		"账户 {account} 已是推广者 {promoter} 的钱包，请换一个账户")
	walletInUse = reason.Define("rebate.wallet_in_use", "close account {account} first", "请先注销现有的钱包 {account}，再更换")
	tagTaken    = reason.Define("rebate.tag_taken",
		"{kind} {value} belongs to promoter {promoter}",
		"{kind}{value}已属于推广者 {promoter}")
	noSuchPromoter = reason.Define("rebate.unknown_promoter",
		"promoter {promoter} does not exist",
		"推广者{promoter}不存在，请核对")
	alreadyAttributed = reason.Define("rebate.already_attributed",
		"{sub_order} belongs to promoter {promoter}",
		"{sub_order} 已归属推广者 {promoter}")
	notAPromoter = reason.Define("rebate.not_a_promoter",
		"must be a promoter's number, not their reference",
		"必须是推广者编号，不能是业务单号")
	notAMonth = reason.Define("rebate.not_a_month", "must be a month such as 2026-01", "必须是月份，格式如 2026-01")
	noPenalty = reason.Define("rebate.no_penalty",
		"{sub_order} has no penalty to end; record it as frozen first",
		"{sub_order} 没有处罚记录，请先登记为冻结")
)

// What is wrong with a push, an import or an audit.
var (
	inFuture         = reason.Define("rebate.in_future", "cannot be in the future", "不能晚于当前时间")
	modifiedInFuture = reason.Define("rebate.modified_in_future",
		"must be when the network changed the row, which cannot be in the future",
		"必须是联盟修改该订单的时间，不能晚于当前时间")
	settledAtRequired = reason.Define("rebate.settled_at_required",
		"is required on a settled row: it decides the month of the payout",
		"对已结算的订单必须填写，它决定回款所属的月份")
	feeOverCommission = reason.Define("rebate.fee_over_commission",
		"is part of the commission, and cannot be more",
		"包含在佣金之内，不能大于佣金")
	notAnAuditDay = reason.Define("rebate.not_an_audit_day",
		"must be a day such as 2026-01-05 that has ended, and is at most {days} days ago",
		"必须是最近 {days} 天内已经结束的一天，格式如 2026-01-05")
	networkNotConfigured = reason.Define("rebate.network_not_configured",
		"this application has no access to {network}: see [rebates] in the configuration",
		"该接入方未配置{network}的访问权限，请检查配置文件的 [rebates]")
	auditUnfinished = reason.Define("rebate.audit_unfinished", "the audit did not finish: {error}", "核对未能完成：{error}")
)

// Why a network's payout is refused.
var (
	nothingEarned = reason.Define("rebate.nothing_earned",
		"nothing has been earned or paid for {month} yet, and a payout would release all its later rebates",
		"{month} 还没有已结算的佣金或回款。现在登记会使该月之后入账的返利全部提前解冻，请核对月份")
	monthNotPayable = reason.Define("rebate.month_not_payable",
		"{network} cannot have paid for {month} before {day}; give the month in which the orders were settled",
		"{network}不会在 {day} 之前支付 {month} 的佣金。请填写订单结算的月份")
	unexpectedAmount = reason.Define("rebate.unexpected_amount",
		"{network} should still pay {expected} for {month}; if {amount} is what arrived, confirm the expected amount in \"expected\", and give a reason",
		"{network} {month} 的应回款金额为 {expected}。如果实际到账确为 {amount}，请确认应回款金额，并填写差额原因")
	penaltyListUnread = reason.Define("rebate.penalties_unread",
		"the payout is less than expected, and the penalty list that may explain it cannot be read: {error}. If the app may not read that list, set skip_penalties",
		"回款少于应回款金额，可能与处罚有关，但暂时读取不到处罚订单列表：{error}。请稍后重试；如果应用没有该接口的权限，请在配置中设置 skip_penalties")
	callsPaused        = reason.Define("rebate.calls_paused", "the network has paused our calls", "联盟限流，调用已暂停")
	penaltyCallsPaused = reason.Define("rebate.penalty_calls_paused",
		"the network has paused our calls to its penalty list until {until}",
		"联盟限流，处罚订单列表的查询暂停至 {until}")
)

// How a discrepancy was resolved.
var (
	sidesAgree      = reason.Define("rebate.sides_agree", "the two sides now agree", "双方数据已一致")
	nowCredited     = reason.Define("rebate.now_credited", "the rebate has been credited", "返利已入账")
	subOrderArrived = reason.Define("rebate.sub_order_arrived",
		"the sub-order has arrived as {sub_order}",
		"已收到对应的联盟订单 {sub_order}")
	otherRowBooked = reason.Define("rebate.other_row_booked",
		"the order's other row has been booked as {sub_order}",
		"该订单的另一条子订单已入账，单号为 {sub_order}")
	doubtChanged = reason.Define("rebate.doubt_changed",
		"further reports leave {amount} in doubt",
		"收到新的数据后，存疑金额变为 {amount}")
	furtherPayout = reason.Define("rebate.further_payout",
		"the further payout {payout} makes up the difference",
		"后续回款 {payout} 补足了差额")
	lateRowsExplain = reason.Define("rebate.late_rows_explain",
		"orders, claims or penalties that arrived late account for the difference",
		"差额来自之后收到的订单、维权或处罚")
	stateUnknown = reason.Define("rebate.state_unknown", "its state is unknown", "订单状态未知")
)

// The messages of alerts.
var (
	tooManyMissing = reason.Define("rebate.too_many_missing",
		"{missing} of {checked} {network} orders of {day} were missing or out of date, which is more than {limit}. Check the polling and the reseller's callbacks.",
		"{network} {day} 的 {checked} 笔订单中，有 {missing} 笔漏单或未及时更新，超过了 {limit}。请检查订单拉取和推送方的回调。")
	commissionFrozen = reason.Define("rebate.commission_frozen",
		"{network} has frozen the commission on {count} more sub-orders, such as {row} ({violation}). Their rebates stay frozen. Appeal in the network's console.",
		"{network}又冻结了 {count} 笔子订单的佣金，例如 {row}（{violation}）。相应的返利保持冻结，请到联盟后台申诉。")
	frozenUnmatched = reason.Define("rebate.frozen_unmatched",
		"{frozen} {count} of them are not known here by their ids. If they came from an export without ids, freeze them by hand.",
		"{frozen}其中 {count} 笔在本系统找不到对应的子订单号；如果它们来自不含子订单号的报表，请手工登记冻结。")
	callRefused = reason.Define("rebate.call_refused",
		"{network} refused a call, which will be made again: {error}. {advice}",
		"{network}拒绝了一次调用，稍后会重试：{error}。{advice}")
	adviceUnlisted = reason.Define("rebate.advice_unlisted",
		"We do not know this code. Look it up in the network's documents.",
		"这是未知的错误码，请查阅联盟的文档。")
	adviceThrottled = reason.Define("rebate.advice_throttled",
		"Calls resume tomorrow. Lower calls_per_second, and check what else uses the account.",
		"明天恢复调用。请调低 calls_per_second，并检查是否有其他系统在使用该账号。")
	adviceWindow = reason.Define("rebate.advice_window",
		"Even a window of one second was refused. Ask the network's support.",
		"查询时段缩短到一秒仍被拒绝，请联系联盟客服。")
	adviceMisconfigured = reason.Define("rebate.advice_misconfigured",
		"Check the app's key, secret and permissions, and this machine's clock.",
		"请检查应用的密钥和接口权限，以及本机时间。")
	adviceBadRequest = reason.Define("rebate.advice_bad_request", "The network may have changed its API.", "联盟的接口可能已经变更。")
)
