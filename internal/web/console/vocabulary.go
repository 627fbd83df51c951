package console

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
)

// meaning is how one of the API's words is shown.
type meaning struct {
	words
	look look // as a status
}

// term words a value of one of the API's types.
func term[S ~string](word S) cell {
	return cell{text: meaningOf(reflect.TypeFor[S](), string(word)).words}
}

// status is term as a badge.
func status[S ~string](word S) cell {
	m := meaningOf(reflect.TypeFor[S](), string(word))
	return either(word != "", cell{text: m.words, look: cmp.Or(m.look, neutral)}, cell{})
}

// wordsOf is term for a word of no particular type. One that is not known stays English.
func wordsOf(word string) words { return meaningOf(nil, word).words }

func meaningOf(t reflect.Type, word string) meaning {
	m, special := senses[sense{t, word}]
	if !special {
		m = meaning{words{englishWords[word], chineseWords[word]}, statusLooks[word]}
	}
	if m.en == "" && word != "" {
		m.en = strings.ToUpper(word[:1]) + strings.NewReplacer("_", " ", "-", " ").Replace(word[1:])
	}
	return m
}

type sense struct {
	reflect.Type
	word string
}

func senseOf[S ~string](word S) sense { return sense{reflect.TypeFor[S](), string(word)} }

func meant(zh string, l look) meaning { return meaning{words{zh: zh}, l} }

// senses has the words that mean something else in one type.
var senses = map[sense]meaning{
	senseOf(wallet.Open):             meant("冻结中", busy),
	senseOf(order.Open):              meant("进行中", good),
	senseOf(order.Closed):            meant("已结束", neutral),
	senseOf(debt.Open):               meant("未结清", wanting),
	senseOf(discrepancy.Review):      meant("待复核", busy),
	senseOf(ledger.Closed):           meant("已销户", neutral),
	senseOf(ledger.Opening):          meant("期初", ""),
	senseOf(order.Pending):           meant("待付款", neutral),
	senseOf(order.SettlementPending): meant("待出款", busy),
	senseOf(order.LineUnpaid):        meant("未出款", busy),
	senseOf(order.LinePaid):          meant("已出款", good),
	senseOf(order.LineOwed):          meant("已转欠款", wanting),
	senseOf(order.FromReversal):      meant("退款冲回", ""),
	senseOf(recon.Waiting):           meant("等待账单", wanting),
	senseOf(risk.Review):             meant("转人工审核", wanting),
	senseOf(risk.Day):                meant("每日", ""),
	senseOf(risk.Month):              meant("每月", ""),
	senseOf(rebate.Operator):         meant("人工", ""),
	senseOf(user.Operator):           meant("运营", ""),
	senseOf(channel.TradeBill):       {words{"Trade bill", "交易账单"}, ""},
	senseOf(channel.FundsBill):       {words{"Fund-flow bill", "资金账单"}, ""},
	senseOf(channel.OperationBill):   {words{"Operation account's bill", "运营账户账单"}, ""},
}

// englishWords has those that are not simply the word with spaces.
var englishWords = map[string]string{
	"wechat": "WeChat Pay", "manual": "Bank card", "taobao": "Taobao Union", "jd": "JD Union", "qr": "QR code", "jsapi": "JSAPI", "ip": "IP address",
	"CNY": "Yuan", "record_type": "Transaction type", "order_no": "Order number", "review": "In review", "stuck": "Failed or blocked",
	"local_only": "Books only", "not_suppliers": "Not the supplier's", "reconciliation": "Run", "applied": "Posted", "proposed": "Awaits approval",
}

var statusLooks = looksOf(map[look]string{
	good:    "succeeded active captured completed paid settled repaid repaired corrected applied done checked signed chosen allow",
	busy:    "created processing pending paying frozen settleable awaits_payee running waiting estimated observe",
	wanting: "open review proposed posting ready suspended paused unknown",
	bad:     "failed abnormal deny block",
})

func looksOf(lists map[look]string) map[string]look {
	looks := map[string]look{}
	for l, list := range lists {
		for word := range strings.FieldsSeq(list) {
			looks[word] = l
		}
	}
	return looks
}

var chineseWords = map[string]string{
	// Channels and networks
	"wechat": "微信支付", "alipay": "支付宝", "manual": "银行卡", "taobao": "淘宝联盟", "jd": "京东联盟",
	"qr": "扫码", "h5": "H5", "app": "App", "jsapi": "JSAPI", "page": "电脑网站",

	// Accounts and transactions
	"balance": "余额", "bonus": "赠送金", "points": "积分", "CNY": "元", "clearing": "清算", "fee_income": "手续费收入", "marketing": "营销", "suspense": "挂账",
	"payable": "应付", "income": "收入", "expense": "费用", "receivable": "应收", "equity": "权益", "in": "收入", "out": "支出",
	"recharge": "充值", "consume": "消费", "transfer": "转账", "gift": "赠送", "refund": "退款", "reversal": "冲正", "reclaim": "赠送收回", "withdrawal": "提现",
	"surplus": "多收款", "shortfall": "多付款", "order": "订单", "order_refund": "订单退款", "payout": "出款", "clawback": "佣金追回", "adjustment": "调整",
	"repayment": "还款", "write_off": "核销", "opening": "期初", "rebate": "返利", "rebate_clawback": "返利追回", "network_payout": "联盟回款",
	"network_commission": "联盟佣金", "channel_flow": "渠道流水", "correction": "调账", "fee": "手续费", "channel_fee": "渠道手续费", "advance": "垫付",
	"capture": "扣款", "release": "解冻", "expiry": "到期", "payment": "支付", "share": "分账", "return": "分账回退", "other": "其他",

	// Statuses
	"active": "正常", "suspended": "已暂停", "closed": "已关闭", "open": "待处理", "captured": "已扣款", "released": "已解冻", "expired": "已过期",
	"review": "待审核", "created": "已创建", "processing": "处理中", "awaits_payee": "待收款人确认", "abnormal": "异常", "succeeded": "成功", "failed": "失败",
	"pending": "处理中", "paused": "已暂停", "unpaid": "待付款", "paid": "已付款", "completed": "已完成", "refunded": "已退款", "cancelled": "已取消",
	"frozen": "冻结中", "settleable": "可结算", "settled": "已结算", "rolled_back": "已冲回", "paying": "出款中", "repaid": "已还清", "written_off": "已核销",
	"dismiss": "忽略", "repaired": "已修复", "corrected": "已调账", "dismissed": "已忽略", "proposed": "待复核", "applied": "已入账", "rejected": "已驳回", "lapsed": "已失效",
	"waiting": "等待中", "done": "已完成", "empty": "无账单", "checked": "已核对", "ready": "待签字", "signed": "已签字", "running": "运行中", "skipped": "已跳过", "ended": "已结束",
	"unknown": "未知", "void": "已失效", "estimated": "预估", "debited": "已扣划", "returned": "已退回", "closing": "日终余额",

	// Discrepancies
	"channel_only": "渠道有本地无", "local_only": "本地有渠道无",
	"amount_mismatch": "金额不一致", "status_mismatch": "状态不一致", "direction_mismatch": "收支方向不一致", "fee_mismatch": "手续费不一致", "duplicate": "重复记录",
	"book": "补记", "adjust": "调整挂账", "reverse": "冲正", "raised": "发现", "queried": "已查询渠道",
	"late": "关单后付款", "already_paid": "重复付款", "account_closed": "账户已销户", "wrong_amount": "金额不符",
	"wallets": "用户钱包", "holds": "冻结", "leaders": "团长往来", "escrow": "待分账资金",

	// Approvals
	"approval": "复核", "requested": "已提交", "posting": "已批准，入账未完成", "outside_payout": "线下支付", "undecided": "未处理完",

	// Routing
	"chosen": "已选中", "higher_fee": "费率较高", "lower_priority": "优先级较低", "not_asked_for": "未指定", "disabled": "已停用", "maintenance": "维护中",
	"wrong_mode": "模式不符", "lacks_method": "不支持该方式", "below_minimum": "低于最小金额", "above_maximum": "高于最大金额", "not_suppliers": "非供货团长的商户",
	"helper_cannot_receive": "帮卖团长无法收款", "fee_too_high": "手续费过高", "over_share_cap": "超出分账比例",

	// Group buy and rebates
	"supplier": "供货团长", "helper": "帮卖团长", "platform": "平台", "merchant": "商户", "person": "个人", "netting": "抵扣", "offset": "对冲",
	"sub_union": "子联盟 ID", "relation": "渠道关系 ID", "member": "会员运营 ID", "position": "推广位", "ad_slot": "广告位",
	"after_payout": "联盟回款后", "at_once": "结算后立即", "poll": "轮询", "push": "推送", "import": "导入", "audit": "每日核对", "sweep": "定时任务",
	"seen": "首次收到", "changed": "已变更", "claimed": "维权", "attributed": "已归属", "earned": "已确认收入", "credited": "已入账", "clawed_back": "已追回", "netted": "已抵扣",

	// Rules
	"half_up": "四舍五入", "half_even": "四舍六入五成双", "down": "向下取整", "up": "向上取整", "single": "单笔", "day": "日", "month": "月", "quarter": "季度",
	"deny": "拒绝", "observe": "仅记录", "block": "黑名单", "allow": "白名单", "ip": "IP 地址", "device": "设备",

	// Alerts and roles
	"payout_changed": "收款信息变更", "sheet_failed": "结算单失败", "sheet_blocked": "结算单受阻", "deadline_near": "分账期限临近", "deadline_missed": "分账期限已过",
	"payments_overdue": "过期支付未获渠道答复", "unknown_return": "不明的分账回退", "payout_stuck": "出款停滞", "payouts_paused": "出款已暂停", "bill_late": "账单延迟", "missing_rate": "漏单率过高", "verify_failed": "账本校验失败", "test": "测试",
	"webhook_failing": "Webhook 推送持续失败", "rabbitmq_failing": "RabbitMQ 发布持续失败", "secret_unreadable": "密钥无法解密", "access_granted": "授予了审批权限",
	"viewer": "只读", "finance": "财务", "administrator": "管理员",

	// Filters
	"reference": "业务单号", "owner": "户主", "type": "类型", "status": "状态", "kind": "类型", "direction": "方向", "original": "原交易", "account": "账户",
	"channel": "渠道", "merchant_account": "商户账户", "record_type": "交易类型", "record": "单号", "reconciliation": "对账单号", "discrepancy": "差异",
	"purchase": "业务订单", "payment_list": "付款清单", "leader": "团长", "campaign": "团购", "buyer": "买家", "sheet": "结算单", "role": "角色", "source": "来源",
	"period": "周期", "stuck": "失败或受阻", "debtor": "欠款方", "creditor": "债权方", "network": "联盟", "promoter": "推广者", "order_no": "订单号", "state": "状态",
	"unattributed": "未归属", "in_force": "生效中", "list": "名单", "subject": "对象", "value": "值", "action": "操作", "rule": "规则", "actor": "操作者",
	"event": "事件", "webhook": "Webhook", "job": "任务", "name": "名称", "by": "汇总方式",

	// Timelines
	"transaction": "记账", "callback": "渠道回调", "hold": "冻结", "commission": "佣金", "debt": "欠款", "bill": "账单", "sub_order": "联盟订单", "settlement": "结算单",
	"placed": "已下单", "promised": "已计提", "unfrozen": "已解冻", "listed": "已列入", "sent": "已发起", "approved": "已批准", "recorded": "已登记结果",
	"abandoned": "已放弃", "disputed": "争议冻结", "dispute_ended": "争议解除", "adjusted": "已调整", "paid_outside": "线下支付", "retried": "已重试", "assigned": "已指派",
}

// platformNames words the first part of the platform's accounts' references.
var platformNames = map[string]words{
	"clearing": {"Clearing", "清算"}, "escrow": {"Escrow", "待分账资金"}, "bank": {"Bank", "银行"}, "receipts": {"Shares received", "分账入账"},
	"fee_income": {"Fee income", "手续费收入"}, "commission_income": {"Commission income", "佣金收入"}, "rebate_income": {"Network commission", "联盟佣金收入"},
	"marketing": {"Marketing", "营销费用"}, "channel_fees": {"Channel fees", "渠道手续费"}, "rebate_expense": {"Rebates paid", "返利支出"},
	"suspense": {"Suspense", "挂账"}, "opening": {"Opening balances", "期初余额"}, "receivable": {"Receivable", "应收"}, "promoter_debts": {"Promoters' debts", "推广者欠款"},
	"leader": {"Leader", "团长"}, "leaders": {"Leaders", "团长往来"}, "customers": {"Customers", "用户"},
}
