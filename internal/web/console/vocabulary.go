package console

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/advance"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/enrolment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
)

// meaning is how one of the API's words is shown.
type meaning struct {
	words
	look look // its badge, when it is shown as a status
}

// term shows a value of one of the API's types, such as a kind, in the user's language.
func term[S ~string](word S) cell {
	return cell{text: meaningOf(reflect.TypeFor[S](), string(word)).words}
}

// status is term as a badge.
func status[S ~string](word S) cell {
	m := meaningOf(reflect.TypeFor[S](), string(word))
	return cellIf(word != "", cell{text: m.words, look: cmp.Or(m.look, neutralBadge)}, cell{})
}

// wordsOf is term for a word of no particular type. One that is not known stays English.
func wordsOf(word string) words { return meaningOf(nil, word).words }

func meaningOf(t reflect.Type, word string) meaning {
	if t == reflect.TypeFor[order.WaitingCode]() {
		return meaning{words: worded(order.WaitingCode(word).About(reason.Text("…")))}
	}
	if t == reflect.TypeFor[channel.Bank]() {
		return meaning{words: bankWords(channel.Bank(word))}
	}
	if t == reflect.TypeFor[advance.WaitingCode]() {
		return meaning{words: worded(advance.Advance{WaitingCode: advance.WaitingCode(word)}.Standing())}
	}
	if t == reflect.TypeFor[supplier.ReasonCode]() {
		return meaning{words: worded(supplier.ReasonCode(word).Reason())}
	}
	m, special := typedMeanings[typedWord{t, word}]
	if !special {
		m = meaning{words{englishWords[word], reason.ChineseTerm(word)}, statusLooks[word]}
	}
	if m.en == "" && word != "" {
		m.en = strings.ToUpper(word[:1]) + strings.NewReplacer("_", " ", "-", " ").Replace(word[1:])
	}
	return m
}

// typedWord is a word as a value of one type. "open" means one thing for a hold and another for a debt.
type typedWord struct {
	reflect.Type
	word string
}

func typedWordOf[S ~string](word S) typedWord { return typedWord{reflect.TypeFor[S](), string(word)} }

func chineseMeaning(zh string, l look) meaning { return meaning{words{zh: zh}, l} }

// typedMeanings has the words that mean something else in one type.
var typedMeanings = map[typedWord]meaning{
	typedWordOf(wallet.Open):                  chineseMeaning("冻结中", busyBadge),
	typedWordOf(order.Open):                   chineseMeaning("进行中", goodBadge),
	typedWordOf(order.Closed):                 chineseMeaning("已结束", neutralBadge),
	typedWordOf(debt.Open):                    chineseMeaning("未结清", warningBadge),
	typedWordOf(discrepancy.Review):           chineseMeaning("待复核", busyBadge),
	typedWordOf(payment.Created):              chineseMeaning("待受理", busyBadge),
	typedWordOf(payment.RedirectionSending):   {words{"Not confirmed", "待渠道确认"}, warningBadge},
	typedWordOf(ledger.Closed):                chineseMeaning("已销户", neutralBadge),
	typedWordOf(ledger.Opening):               chineseMeaning("期初", ""),
	typedWordOf(order.Pending):                chineseMeaning("待付款", neutralBadge),
	typedWordOf(order.SettlementPending):      chineseMeaning("待出款", busyBadge),
	typedWordOf(order.LineUnpaid):             chineseMeaning("未出款", busyBadge),
	typedWordOf(order.LinePaid):               chineseMeaning("已出款", goodBadge),
	typedWordOf(order.LineOwed):               chineseMeaning("已转欠款", warningBadge),
	typedWordOf(order.FromReversal):           chineseMeaning("退款冲回", ""),
	typedWordOf(order.CanPay):                 {words{"Can pay", "可支付"}, goodBadge},
	typedWordOf(order.PlatformShareTooLow):    {words{"Platform's part too low", "平台分成过低"}, ""},
	typedWordOf(order.ByWallet):               chineseMeaning("钱包", ""),
	typedWordOf(order.InvitedHelperSells):     {words{"Helper with an inviter", "有邀请人的帮卖团长"}, ""},
	typedWordOf(payment.ConsentAwaitsPayee):   chineseMeaning("待用户授权", busyBadge),
	typedWordOf(payment.ConsentActive):        chineseMeaning("已授权", goodBadge),
	typedWordOf(payment.ConsentClosing):       chineseMeaning("解除中", busyBadge),
	typedWordOf(payment.CancelPending):        chineseMeaning("撤销中", busyBadge),
	typedWordOf(payment.Cancelled):            chineseMeaning("已撤销", neutralBadge),
	typedWordOf(advance.Allowed):              chineseMeaning("已允许垫付", busyBadge),
	typedWordOf(advance.Refused):              chineseMeaning("微信拒绝", badBadge),
	typedWordOf(advance.Unused):               chineseMeaning("未使用", neutralBadge),
	typedWordOf(advance.Owed):                 chineseMeaning("待回补", warningBadge),
	typedWordOf(advance.Recovering):           chineseMeaning("回补中", busyBadge),
	typedWordOf(advance.Recovered):            chineseMeaning("已回补", goodBadge),
	typedWordOf(advance.Cleared):              chineseMeaning("已结清", goodBadge),
	typedWordOf(channel.FromBasicAccount):     {words{"Basic account", "基本账户"}, ""},
	typedWordOf(channel.FromOperationAccount): {words{"Operation account", "运营账户"}, ""},
	typedWordOf(debt.Recovery):                chineseMeaning("微信回补", ""),
	typedWordOf(discrepancy.Advance):          chineseMeaning("平台垫付", ""),
	typedWordOf(recon.Waiting):                chineseMeaning("等待账单", warningBadge),
	typedWordOf(risk.Review):                  chineseMeaning("转人工审核", warningBadge),
	typedWordOf(risk.Day):                     chineseMeaning("每日", ""),
	typedWordOf(risk.Month):                   chineseMeaning("每月", ""),
	typedWordOf(rebate.Operator):              chineseMeaning("人工", ""),
	typedWordOf(rebate.PenaltyFrozen):         chineseMeaning("处罚冻结中", warningBadge),
	typedWordOf(rebate.PenaltyForfeited):      chineseMeaning("佣金已扣除", badBadge),
	typedWordOf(supplier.Returned):            chineseMeaning("银行退票", badBadge),
	typedWordOf(user.Operator):                chineseMeaning("运营", ""),
	typedWordOf(channel.TradeBill):            {words{"Trade bill", "交易账单"}, ""},
	typedWordOf(channel.FundsBill):            {words{"Fund-flow bill", "资金账单"}, ""},
	typedWordOf(channel.SharingBill):          {words{"Sharing bill", "分账账单"}, ""},
	typedWordOf(channel.SubFundsBill):         {words{"Sub-merchants' fund-flow bill", "二级商户资金账单"}, ""},
	typedWordOf(recon.BillNotGranted):         chineseMeaning("未开通", ""),
	typedWordOf(recon.BillUnreadable):         chineseMeaning("格式无法识别", warningBadge),
	typedWordOf(channel.FeesBill):             {words{"Fee account's bill", "手续费账户账单"}, ""},
	typedWordOf(channel.OperationBill):        {words{"Operation account's bill", "运营账户账单"}, ""},

	typedWordOf(enrolment.Submitting):           chineseMeaning("提交中", busyBadge),
	typedWordOf(enrolment.NotReceived):          chineseMeaning("微信未收到", warningBadge),
	typedWordOf(enrolment.Checking):             chineseMeaning("资料校验中", busyBadge),
	typedWordOf(enrolment.AwaitsVerification):   chineseMeaning("待账户验证", warningBadge),
	typedWordOf(enrolment.Auditing):             chineseMeaning("审核中", busyBadge),
	typedWordOf(enrolment.AwaitsSignature):      chineseMeaning("待签约", warningBadge),
	typedWordOf(enrolment.Rejected):             chineseMeaning("已驳回", badBadge),
	typedWordOf(enrolment.Finished):             chineseMeaning("已完成", goodBadge),
	typedWordOf(enrolment.Frozen):               chineseMeaning("已冻结", badBadge),
	typedWordOf(enrolment.Cancelled):            chineseMeaning("已作废", neutralBadge),
	typedWordOf(enrolment.Unanswered):           chineseMeaning("微信未应答", ""),
	typedWordOf(enrolment.Lost):                 chineseMeaning("申请未送达", ""),
	typedWordOf(enrolment.Refused):              chineseMeaning("资料被拒", ""),
	typedWordOf(enrolment.NotPermitted):         chineseMeaning("平台无进件权限", ""),
	typedWordOf(enrolment.Throttled):            chineseMeaning("微信限流", ""),
	typedWordOf(enrolment.AmendmentUnconfirmed): chineseMeaning("修改未确认", ""),
	typedWordOf(enrolment.OtherSubMerchant):     chineseMeaning("团长已有其他商户号", ""),
	typedWordOf(leader.Unchecked):               chineseMeaning("未校验", warningBadge),
	typedWordOf(leader.Confirmed):               chineseMeaning("已确认", goodBadge),
	typedWordOf(leader.Disowned):                chineseMeaning("不属于本平台", badBadge),
	typedWordOf(channel.BankVerified):           chineseMeaning("验证成功", goodBadge),
	typedWordOf(channel.BankVerifying):          chineseMeaning("验证中", busyBadge),
	typedWordOf(channel.BankUnverified):         chineseMeaning("验证失败，无法提现", badBadge),
}

// englishWords has the words whose English is not simply the API's word with spaces for underscores.
var englishWords = map[string]string{
	"wechat":         "WeChat Pay",
	"manual":         "Bank card",
	"taobao":         "Taobao Union",
	"jd":             "JD Union",
	"qr":             "QR code",
	"jsapi":          "JSAPI",
	"ip":             "IP address",
	"CNY":            "Yuan",
	"record_type":    "Transaction type",
	"order_no":       "Order number",
	"review":         "In review",
	"stuck":          "Failed or blocked",
	"local_only":     "Books only",
	"not_suppliers":  "Not the supplier's",
	"reconciliation": "Run",
	"applied":        "Posted",
	"local":          "Local delivery",
	"pickup":         "Pick-up",
	"virtual":        "Virtual goods",
	"proposed":       "Awaits approval",
}

var statusLooks = looksOf(map[look]string{
	goodBadge:    "succeeded active captured completed paid settled repaid repaired corrected applied done checked signed chosen allow",
	busyBadge:    "created processing pending paying frozen settleable awaits_payee running waiting estimated observe sending reported received",
	warningBadge: "open review proposed posting ready suspended paused unknown",
	badBadge:     "failed abnormal deny block",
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

// platformNames translates the first part of the platform's accounts' references.
var platformNames = map[string]words{
	"clearing":          {"Clearing", "清算"},
	"escrow":            {"Escrow", "待分账资金"},
	"bank":              {"Bank", "银行"},
	"receipts":          {"Shares received", "分账入账"},
	"fee_income":        {"Fee income", "手续费收入"},
	"commission_income": {"Commission income", "佣金收入"},
	"rebate_income":     {"Network commission", "联盟佣金收入"},
	"marketing":         {"Marketing", "营销费用"},
	"channel_fees":      {"Channel fees", "渠道手续费"},
	"rebate_expense":    {"Rebates paid", "返利支出"},
	"suspense":          {"Suspense", "挂账"},
	"opening":           {"Opening balances", "期初余额"},
	"receivable":        {"Receivable", "应收"},
	"promoter_debts":    {"Promoters' debts", "推广者欠款"},
	"leader":            {"Leader", "团长"},
	"leaders":           {"Leaders", "团长往来"},
	"customers":         {"Customers", "用户"},
}
