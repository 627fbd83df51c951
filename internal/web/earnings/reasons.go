package earnings

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why money has not arrived, as its earner is told. None takes a note or an error, so none can give one away.
var (
	orderUnpaid       = reason.Define("earnings.order_unpaid", "the order has not been paid", "订单尚未付款")
	notShipped        = reason.Define("earnings.not_shipped", "the order has not been shipped", "等待订单发货")
	notComplete       = reason.Define("earnings.not_complete", "the order is not complete", "等待订单完成")
	inFreeze          = reason.Define("earnings.freeze", "the freeze has not run out", "售后冻结期未满")
	nextSettlement    = reason.Define("earnings.next_settlement", "it goes on the next sheet", "等待下一次结算")
	beingPaid         = reason.Define("earnings.being_paid", "it is being paid", "正在发放")
	channelSettlement = reason.Define("earnings.channel_settlement", "WeChat settles the order once its goods have been received", "等待微信在确认收货后结算")
	sharesFirst       = reason.Define("earnings.shares_first", "the order's other shares go first", "等待订单分账完成")
	refundOpen        = reason.Define("earnings.refund_open", "a refund of the order goes first", "订单有退款在处理，完成后发放")
	orderCancelling   = reason.Define("earnings.order_cancelling", "the order is being cancelled", "订单正在取消，退款后将扣回")
	orderDisputed     = reason.Define("earnings.order_disputed", "the order is in dispute", "订单有争议，平台处理完后发放")
	payoutsStopped    = reason.Define("earnings.payouts_stopped", "the platform has stopped paying for now", "平台已暂停发放，详情请联系平台客服")
	walletInactive    = reason.Define("earnings.wallet_inactive", "the wallet cannot receive money", "钱包暂时无法收款，请联系平台客服")
	willRetry         = reason.Define("earnings.retry", "paying it has failed, and will be tried again", "上次发放未成功，将自动重试")
	supplierOwes      = reason.Define("earnings.supplier_owes", "it could not be shared, and the supplier owes it", "未能分账，等待供货团长补付")
	platformOwes      = reason.Define("earnings.platform_owes", "the order held too little, and the platform owes the rest", "订单资金不足，等待平台补付")
	earnerOwes        = reason.Define("earnings.earner_owes", "a refund took another leader's share from the supplier, and that leader owes it", "退款时垫付了其他团长的佣金，等待对方退回")
	platformChecking  = reason.Define("earnings.platform_checking", "the platform is checking its books", "平台正在核对账目，完成后发放")

	notCredited       = reason.Define("earnings.not_credited", "it could not be credited, and is tried again", "暂未能入账，将自动重试；如长时间未到请联系平台客服")
	underPenalty      = reason.Define("earnings.penalty", "{network} has frozen the commission while it checks the order", "{network}正在审查订单，佣金暂被冻结")
	networkPayout     = reason.Define("earnings.network_payout", "{network} has yet to pay for {month}", "等待{network}支付 {month} 的佣金")
	networkPayoutLate = reason.Define("earnings.network_payout_late", "the payout of {network} for {month} is overdue", "{network} {month} 的回款晚于预期，平台确认到款后发放")
	nextNetworkPayout = reason.Define("earnings.next_network_payout", "it comes with the next payout of {network}", "随{network}下一次回款发放")
)

func usual(why reason.Entry) Wait { return Wait{Why: why.With()} }

func held(why reason.Entry) Wait { return Wait{Why: why.With(), Held: true} }
