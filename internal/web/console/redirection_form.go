package console

import (
	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// redirectionFields has one choice for each bank, and one for the merchant.
func redirectionFields() []field {
	var options []option
	for _, b := range channel.Banks {
		options = append(options, option{string(b.Bank), words{"The buyer's debit card: " + b.English, "买家借记卡：" + reason.ChineseTerm(string(b.Bank))}})
	}
	options = append(options, option{string(payment.MerchantBank), words{"The bank account of the merchant who collected it", "收款商户的结算银行账户"}})
	return []field{
		input("to", "Send it to", "退款去向").withOptions(options...).withHint(
			"WeChat takes these banks only. A merchant who gets the money must then pay the buyer.",
			"微信支付仅支持所列银行。若退至商户，须由商户另行付给买家。",
		),
		input("card.number", "Card number", "银行卡号").optional().withHint(
			"Needed for a card. Afterwards only its last digits can be seen.",
			"退至银行卡时必填；提交后仅显示尾号。",
		),
		input("card.name", "Holder's name", "持卡人姓名").optional(),
		reasonField.withHint("Say how you know that the card is the buyer's. It goes into the audit log.", "请说明如何核实该卡属于买家。将记入审计日志。"),
	}
}

func readDestination(f *form) payment.Destination {
	card := channel.Card{Bank: channel.Bank(f.text("to")), Number: width.Fold.String(f.text("card.number")), Name: f.text("card.name")}
	if f.text("to") != string(payment.MerchantBank) {
		return payment.Destination{To: payment.BuyerCard, Card: &card}
	}
	if card.Number != "" || card.Name != "" {
		f.reject("to", cardForMerchant.With())
	}
	return payment.Destination{To: payment.MerchantBank}
}

// redirectRefund proposes to redirect the refund at the channel that a record stands for.
func redirectRefund[T any](isAbnormal func(T) bool, refundOf func(*visit, T) (payment.Refund, error)) action[T] {
	return withApprovalOf(action[T]{
		name:  "redirect",
		title: words{"Redirect", "发起异常退款"},
		about: words{
			"WeChat could not return this money to the buyer. Send it to another card of theirs, or to the merchant.",
			"该退款未能原路退回。可改退至买家的其他银行卡，或退至商户。",
		},
		personal:   true,
		offeredFor: isAbnormal,
		fields:     fields[T](redirectionFields()...),
	}, func(v *visit, record T, f *form) (approval.Proposal, error) {
		to := readDestination(f)
		if f.err != nil {
			return approval.Proposal{}, f.err
		}
		r, err := refundOf(v, record)
		if err != nil {
			return approval.Proposal{}, err
		}
		return v.approvals().RedirectionOf(v.ctx, r, to, f.reason())
	})
}

// approveRedirection takes one approval at a time, so that each card is looked at and each outcome is told.
func approveRedirection() action[approval.Approval] {
	return action[approval.Approval]{
		name:   "approve-redirection",
		title:  words{"Approve and send", "复核并发起"},
		role:   user.Finance,
		danger: true,
		about: words{
			"Compare the bank and the card's last digits with what the buyer gave. The money cannot be recalled. You cannot approve your own.",
			"请将银行和卡号尾号与买家提供的信息核对。款项退出后无法追回。不能复核自己提交的申请。",
		},
		offeredFor: func(a approval.Approval) bool { return a.Open() && a.Kind == approval.Redirection },
		fields:     fields[approval.Approval](reasonField.optional()),
		do: func(v *visit, a approval.Approval, f *form) (outcome, error) {
			if a.Kind != approval.Redirection {
				return outcome{}, errOtherApproval(a)
			}
			if _, err := v.approvals().Approve(v.ctx, v.caller(), a.Number, f.reason()); err != nil {
				return outcome{}, err
			}
			return showRedirection(v.Payments.FindRedirection(v.ctx, v.application, a.Posting))
		},
	}
}

func errOtherApproval(a approval.Approval) error {
	return fault.Refuse("wrong_status", approvedElsewhere.With(reason.Record(a.Number))).About(a.Number)
}
