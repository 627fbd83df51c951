package console

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// waitingInChinese is [order.WaitingTexts] in Chinese.
var waitingInChinese = map[order.WaitingCode]string{
	order.WaitsForPayment:           "订单尚未付款",
	order.WaitsForShipping:          "订单尚未发货",
	order.WaitsForCompletion:        "订单尚未完成",
	order.WaitsForFreeze:            "冻结期未满",
	order.WaitsForSettlement:        "将列入下一张结算单",
	order.WaitsForSettlementCheck:   "结算单 {} 与明细不符",
	order.WaitsForPayout:            "结算单尚未出款",
	order.WaitsForSupplier:          "未能分账，已转为供货团长的欠款",
	order.WaitsForCancellation:      "订单正在取消：{}",
	order.WaitsForOrderDispute:      "订单争议中：{}",
	order.WaitsForLeaderDispute:     "团长争议中：{}",
	order.WaitsForBlockList:         "团长在黑名单中：{}",
	order.WaitsForOutsideApproval:   "线下支付待复核",
	order.WaitsForRefund:            "退款 {} 处理中",
	order.WaitsForChannel:           "等待渠道返回结果：{}",
	order.WaitsForChannelSettlement: "微信尚未结算该订单的资金",
	order.WaitsForSubsidy:           "须先完成平台补差",
	order.WaitsForEarners:           "须先向帮卖团长分账",
	order.WaitsForPlatformShare:     "须先向平台分账，而该分账失败：{}",
	order.WaitsForWallet:            "团长钱包状态：{}",
	order.WaitsForRetry:             "出款失败，稍后重试：{}",
	order.WaitsForRecovery:          "备份恢复结束前暂停出款",
}

// waitingWords has {} where the reason's detail goes.
func waitingWords(code order.WaitingCode) words {
	return words{order.WaitingTexts[code], waitingInChinese[code]}
}

// whyWaiting says why a commission has not been paid.
func whyWaiting(c order.Commission) cell {
	detail := c.WaitingDetail
	if c.WaitingCode == order.WaitsForWallet {
		detail = term(detail).text.zh
	}
	wording := waitingWords(c.WaitingCode)
	why := prose(strings.Replace(wording.en, "{}", c.WaitingDetail, 1))
	why.text.zh = strings.Replace(wording.zh, "{}", detail, 1)
	return why
}
