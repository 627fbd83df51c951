package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// redirectionFailures say why a redirection failed, and what to do next.
var redirectionFailures = map[payment.RedirectionFailure]words{
	payment.RedirectionRefused: {
		"WeChat refused it. Read its words, check the card and the name, and redirect the refund again.",
		"微信支付已拒绝。请查看渠道返回信息，核对卡号和姓名后重新发起异常退款。",
	},
	payment.AbnormalAgain: {
		"The money could not reach this account either. Ask for another card, and redirect the refund again.",
		"款项同样未能退到该账户。请向买家索取其他银行卡后重新发起异常退款。",
	},
	payment.RedirectionAbandoned: {"It was abandoned. The refund can be redirected again.", "已人工放弃，可重新发起异常退款。"},
	payment.WentElsewhere: {
		"The refund went to another account. Find out who redirected it in WeChat's console.",
		"退款已退至其他账户。请查明是谁在微信支付商户平台处理了该退款。",
	},
	payment.RefundClosed: {"WeChat closed the refund, and the merchant has the money again. Make a new refund.", "微信支付已关闭该退款，款项已退回商户。请重新退款。"},
}

// redirectionOutcome says what has come of a redirection so far.
func redirectionOutcome(d payment.Redirection) words {
	switch {
	case d.Status == payment.RedirectionSending:
		return words{
			"WeChat has not confirmed it. It is sent again until WeChat does, or until you abandon it.",
			"微信支付尚未确认受理。系统会持续重试，直至受理或人工放弃。",
		}
	case d.Status == payment.RedirectionProcessing:
		return words{"WeChat has taken it, and the money has yet to arrive.", "微信支付已受理，款项尚未到账。"}
	case d.Status == payment.RedirectionFailed:
		return redirectionFailures[d.Failure]
	case d.To == payment.MerchantBank:
		return words{
			"The money is in the merchant's bank account, and not with the buyer. The refund's discrepancy stays open until they are paid.",
			"款项已退至商户结算银行账户，并未退给买家。向买家付清之前，该退款的差异保持未处理。",
		}
	default:
		return words{"The money has reached the buyer's card.", "款项已退至买家银行卡。"}
	}
}

func bankWords(bank channel.Bank) words {
	for _, b := range channel.Banks {
		if b.Bank == bank {
			return words{b.English, reason.ChineseTerm(string(b.Bank))}
		}
	}
	return words{}
}

func destinationCell(to *payment.Destination) cell {
	if to == nil {
		return cell{}
	}
	if to.Card == nil {
		return term(to.To)
	}
	return cell{text: bankWords(to.Card.Bank).join(" ", plain(to.Card.Number+" "+to.Card.Name))}
}

func redirections() register[payment.Redirection, payment.RedirectionFilter] {
	type record = payment.Redirection
	return register[record, payment.RedirectionFilter]{
		tab:         tab{path: "redirections", title: words{"Redirections", "异常退款"}},
		noun:        words{"Redirection", "异常退款处理单"},
		hasTimeline: true,
		empty:       words{"No refund has had to be redirected.", "暂无异常退款处理单。"},
		invitation: invitation{user.Finance, words{
			"To redirect a refund that could not reach its buyer, open that refund.",
			"如有退款未能退到买家，请打开该退款单发起异常退款。",
		}},
		list: func(v *visit, f payment.RedirectionFilter, p db.Paging) (db.Page[record], error) {
			return v.Payments.ListRedirections(v.ctx, v.application, f, p)
		},
		key:  func(d record) string { return d.Number },
		find: func(v *visit, n string) (record, error) { return v.Payments.FindRedirection(v.ctx, v.application, n) },
		columns: []column[record]{
			col("Number", "单号", func(d record) cell { return number(d.Number) }),
			col("Status", "状态", func(d record) cell { return status(d.Status) }),
			col("Amount", "金额", func(d record) cell { return yuan(d.Amount) }),
			col("Refund", "退款单", func(d record) cell { return number(d.Refund) }),
			detailCol("Order's refund", "订单退款单号", func(d record) cell { return number(d.OrderRefund) }),
			col("Sent to", "退款去向", func(d record) cell { return destinationCell(&d.Destination) }),
			col("Outcome", "结果", func(d record) cell { return cell{text: redirectionOutcome(d), look: asProse} }),
			detailCol("The channel's words", "渠道返回信息", func(d record) cell { return because(d.ChannelMessage) }),
			detailCol("Reason", "原因", func(d record) cell { return prose(d.Reason) }),
			detailCol("Reference", "业务单号", func(d record) cell { return numberOrText(d.Reference) }),
			detailCol("By", "操作者", func(d record) cell { return actor(d.Actor) }),
			col("Created", "创建时间", func(d record) cell { return timestamp(d.CreatedAt) }),
			detailCol("Updated", "更新时间", func(d record) cell { return timestamp(d.UpdatedAt) }),
		},
		actions: []action[record]{queryRedirection(), abandonRedirection()},
	}
}

// redirectionsSection lists the redirections of a payment's refund or of an order's, if it has any.
func redirectionsSection(v *visit, refund string) ([]section, error) {
	s, err := redirections().section(v, payment.RedirectionFilter{Refund: refund}, "Refund")
	if err != nil {
		return nil, err
	}
	if len(s.table.rows) == 0 {
		return nil, nil
	}
	return []section{s}, nil
}

// showRedirection leads to a redirection's page, and says what has come of it.
func showRedirection(d payment.Redirection, err error) (outcome, error) {
	if err != nil {
		return outcome{}, err
	}
	result := waiting(redirectionOutcome(d))
	switch {
	case d.Status == payment.RedirectionFailed:
		result.kind = user.Refused
	case d.Status == payment.RedirectionSucceeded && d.To == payment.BuyerCard:
		result.kind = user.Succeeded
	}
	return result.because(d.ChannelMessage).leadingTo(pageOf(d.Number)), nil
}

func queryRedirection() action[payment.Redirection] {
	return action[payment.Redirection]{
		name:       "query",
		repeatable: true,
		title:      words{"Query the channel", "查询渠道"},
		role:       user.Operator,
		about:      words{"WeChat is asked about the refund now.", "立即向微信支付查询该退款。"},
		offeredFor: payment.Redirection.Open,
		do: func(v *visit, d payment.Redirection, _ *form) (outcome, error) {
			return showRedirection(v.Payments.QueryRedirection(v.ctx, v.caller(), d.Number))
		},
	}
}

func abandonRedirection() action[payment.Redirection] {
	return action[payment.Redirection]{
		name:   "abandon",
		title:  words{"Abandon", "放弃"},
		role:   user.Finance,
		danger: true,
		about: words{
			"It is no longer sent, and the refund can be redirected again. This works only while WeChat calls the refund abnormal. " +
				"It recalls nothing that WeChat already has.",
			"不再重试，并可重新发起异常退款。仅当微信支付仍显示退款异常时可用；微信支付已受理的请求无法撤回。",
		},
		offeredFor: payment.Redirection.Open,
		fields:     fields[payment.Redirection](reasonField),
		do: func(v *visit, d payment.Redirection, f *form) (outcome, error) {
			after, err := v.Payments.AbandonRedirection(v.ctx, v.caller(), d.Number, f.reason())
			if err != nil {
				return outcome{}, err
			}
			if after.Failure == payment.RedirectionAbandoned {
				return succeeded().saying(redirectionOutcome(after)), nil
			}
			return refused(redirectionOutcome(after)), nil
		},
	}
}
