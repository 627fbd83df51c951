package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

// These say what came of a call about a payment, a refund or a withdrawal. The services return no error
// when a channel refuses or is silent: they note it on the record, so the record is what must be read.

// stillOpen is the outcome for a record that has no result yet. pending says what that means if the channel did answer.
func stillOpen(h payment.Header, pending words) outcome {
	why := h.LastError
	if why.IsZero() {
		return waiting(pending)
	}
	return waiting(words{"The channel has given no result. It is asked again automatically.", "渠道未给出结果，系统会自动重试。"}).because(why)
}

func paymentOutcome(p payment.Payment) outcome {
	switch p.Status {
	case payment.Succeeded:
		return succeeded().saying(words{"It has been paid.", "用户已付款。"})
	case payment.Closed:
		return succeeded().saying(words{"It was not paid, and is closed.", "用户未付款，支付单已关闭。"})
	case payment.Failed:
		return refused(words{"The payment has failed.", "支付失败。"}).because(p.Reason)
	default:
		return stillOpen(p.Header, words{"The channel says that it has not been paid yet.", "渠道答复：用户尚未付款。"})
	}
}

// closingOutcome says whether a payment can still be paid, after it was asked to close.
func closingOutcome(p payment.Payment) outcome {
	switch p.Status {
	case payment.Closed, payment.Failed:
		return succeeded().saying(words{"It can no longer be paid.", "该支付单不能再付款。"})
	case payment.Succeeded:
		return refused(words{"The payer was quicker, so it is paid. Refund it if need be.", "用户已先付款，未能关单；如有需要，请发起退款。"})
	default:
		note := words{"The channel has not closed it, so it may still be paid. That is tried again automatically.", "渠道尚未关单，用户仍可能付款；系统会自动重试。"}
		return waiting(note).because(p.LastError)
	}
}

var (
	refundArrived     = words{"The money has gone back to the payer.", "款项已退还付款人。"}
	refundFailed      = words{"The refund has failed, and the payer has got nothing.", "退款失败，付款人未收到退款。"}
	refundUnderWay    = words{"The channel has accepted the refund. The money has not arrived yet.", "渠道已受理退款，款项尚未到账。"}
	refundAbnormal    = words{"The money could not reach the payer. Redirect the refund.", "款项未能退到付款人，请发起异常退款。"}
	refundUndelivered = words{"%s of it has not reached the payer. See its discrepancy.", "其中 %s 未退到付款人，请处理对应的差异。"}
)

func refundOutcome(r payment.Refund) outcome {
	switch {
	case r.Status == payment.Succeeded && r.Undelivered > 0:
		return waiting(refundUndelivered.format(r.Undelivered.Display()))
	case r.Status == payment.Succeeded:
		return succeeded().saying(refundArrived)
	case r.Status == payment.Failed:
		return refused(refundFailed).because(r.Reason)
	case r.Status == payment.Abnormal:
		return refused(refundAbnormal)
	case r.Accepted:
		return stillOpen(r.Header, refundUnderWay)
	default:
		return stillOpen(r.Header, words{"The channel has not accepted the refund yet.", "渠道尚未受理退款。"})
	}
}

func transferOutcome(w payment.Withdrawal) outcome {
	switch {
	case w.Status == payment.Succeeded:
		return succeeded().saying(words{"The money has reached the payee.", "款项已到账。"})
	case w.Status == payment.Failed || w.Status == payment.Closed:
		return refused(words{"It was not paid, and the money is back in the wallet.", "未付款，金额已退回钱包。"}).because(w.Reason)
	case w.Channel == channel.Manual:
		return waiting(words{"It is not paid yet. Put it on a payment list, and pay it at the bank.", "尚未付款。请生成付款清单，再到银行付款。"})
	case w.Status == payment.AwaitsPayee:
		return stillOpen(w.Header, words{"The payee has yet to confirm it in WeChat.", "等待收款人在微信中确认收款。"})
	case w.Accepted:
		return stillOpen(w.Header, words{"The channel has accepted it. The money has not arrived yet.", "渠道已受理，款项尚未到账。"})
	default:
		return stillOpen(w.Header, words{"The channel has not accepted it yet.", "渠道尚未受理。"})
	}
}
