package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

func refundOrder() action[order.Order] {
	return action[order.Order]{
		name:       "refund",
		title:      words{"Refund", "退款"},
		role:       user.Finance,
		danger:     true,
		offeredFor: orderIsPaid,
		about: words{
			"The money goes back the way it came, and each party's commission is reversed by its share.",
			"款项原路退回，各方佣金按比例冲回。",
		},
		fields:     orderRefundFields,
		preview:    previewOrderRefund,
		besideForm: openRefundsSection,
		dependsOn:  standingRefunds,
		do: func(v *visit, o order.Order, f *form) (outcome, error) {
			request, err := readOrderRefund(o, f)
			if err != nil {
				return outcome{}, err
			}
			made, err := v.Orders.Refund(v.ctx, v.caller(), request)
			if err != nil {
				return outcome{}, err
			}
			return v.orderRefundOutcome(made.Record)
		},
	}
}

func (v *visit) orderRefundOutcome(r order.OrderRefund) (outcome, error) {
	switch {
	case r.Status == order.Succeeded && r.Undelivered > 0:
		return waiting(refundUndelivered.format(r.Undelivered.Display())), nil
	case r.Status == order.Succeeded:
		return succeeded().saying(refundArrived), nil
	case r.Status == order.Failed:
		return refused(refundFailed).because(r.Reason), nil
	case r.ChannelRefund == "":
		return waiting(words{"The refund has not gone to the channel yet.", "退款尚未发往渠道。"}).because(r.Reason), nil
	}
	atChannel, err := v.Orders.ChannelRefundOf(v.ctx, v.application, r.Number)
	if err != nil {
		return outcome{}, fmt.Errorf("load the channel's refund of %s: %w", r.Number, err)
	}
	return refundOutcome(atChannel), nil
}

// openRefundsSection shows the refunds in flight, which the order's own figures do not count yet.
func openRefundsSection(v *visit, o order.Order, _ []field) (section, error) {
	refunds, err := v.Orders.ListRefunds(v.ctx, v.DB, o.Key)
	if err != nil {
		return section{}, err
	}
	refunds = slices.DeleteFunc(refunds, func(r order.OrderRefund) bool { return r.Status == order.Succeeded || r.Status == order.Failed })
	if len(refunds) == 0 {
		return section{}, nil
	}
	return section{
		title: words{"Refunds in flight", "在途退款"},
		note:  words{"These have not arrived yet, and a new refund comes on top of them.", "以下退款尚未到账；本次退款将在其之外另行退出，请勿重复退款。"},
		table: orderRefundTable(refunds).withTotals(),
	}, nil
}

// standingRefunds names an order's refunds that have not failed. A colleague's new one makes an open form stale.
func standingRefunds(v *visit, o order.Order) (string, error) {
	refunds, err := v.Orders.ListRefunds(v.ctx, v.DB, o.Key)
	if err != nil {
		return "", err
	}
	var numbers []string
	for _, r := range refunds {
		if r.Status != order.Failed {
			numbers = append(numbers, r.Number)
		}
	}
	return strings.Join(numbers, " "), nil
}

func orderRefundFields(_ *visit, o order.Order) []field {
	all := []field{
		yuanInput("amount", "Amount", "金额", 0).optional().withHint("Use only one of the ways to say how much.", "退款范围只能选一种。"),
	}
	if o.Freight > 0 {
		hint := words{"Instead of an amount. The supplier bears it. The order's was %s.", "代替金额填写，由供货团长承担。本单运费 %s。"}.format(o.Freight.Display())
		all = append(all, yuanInput("freight", "Freight", "运费", 0).optional().withHint(hint.en, hint.zh))
	}
	all = append(all,
		checkbox("remainder", "All that is left", "退还全部剩余金额", false),
		choice("borne_by", "Borne by", "承担方", "", optionsOf[order.OrderRefundRequest]("BorneBy")).optional().withHint(
			"Without one, all bear an amount pro rata.",
			"不指定则按金额退款时由各方按比例承担。",
		),
		remarkField,
	)
	if o.Funding.SubMerchant == "" {
		return all
	}
	return append(all, input("advance_reason", "Why the platform may advance it", "平台垫付原因").optional().withHint(
		"Only if the supplier cannot pay. They then owe the platform.",
		"仅在供货团长余额不足时填写，垫付款将记为其欠款。",
	))
}

func readOrderRefund(o order.Order, f *form) (order.OrderRefundRequest, error) {
	request := order.OrderRefundRequest{
		Order:     o.Number,
		Reference: f.reference,
		Amount:    f.amount(),
		Freight:   f.yuan("freight"),
		Remainder: f.ticked("remainder"),
		BorneBy:   split.Role(f.text("borne_by")),
		Remark:    f.text("remark"),

		AdvanceReason: f.text("advance_reason"),
	}
	return request, validate(f, request)
}

func previewOrderRefund(v *visit, o order.Order, f *form) (table, error) {
	request, err := readOrderRefund(o, f)
	if err != nil {
		return table{}, err
	}
	preview, err := v.Orders.PreviewRefund(v.ctx, v.application, order.RefundPreviewRequest(request))
	if err != nil {
		return table{}, err
	}
	toWallet := preview.ToWallet
	if o.Funding.Account != "" { // no channel paid any of it
		toWallet = preview.Amount
	}
	t := tableWithHeadings(words{"Who", "对象"}, words{"Amount", "金额"}, words{"Left in the order", "退款后剩余分成"})
	t.add(translated("The buyer gets back", "退还买家"), yuan(preview.Amount), cell{})
	t.add(translated("Of that, to their wallet", "其中退回钱包"), yuan(toWallet), cell{})
	for _, role := range []split.Role{split.Supplier, split.Helper, split.Inviter, split.Platform} {
		borne := preview.Parts.Get(role)
		if borne == 0 && o.Parts.Get(role) == 0 {
			continue
		}
		who := term(role).text
		if borne < 0 {
			t.add(translated(who.en+" gets back", who.zh+"收回"), yuan(-borne), yuan(preview.Left.Get(role)))
		} else {
			t.add(translated(who.en+" bears", who.zh+"承担"), yuan(borne), yuan(preview.Left.Get(role)))
		}
	}
	return t, nil
}
