package console

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func shareOrders() register[order.ShareOrder, order.ShareOrderFilter] {
	return register[order.ShareOrder, order.ShareOrderFilter]{
		tab:         tab{path: "instructions", title: words{"Shares under way", "在途分账"}},
		noun:        words{"Instruction", "分账指令"},
		hasTimeline: true,
		empty:       words{"No share, subsidy, release or return is waiting for a channel.", "没有等待渠道结果的分账、补差、解冻或回退。"},
		list: func(v *visit, f order.ShareOrderFilter, p db.Paging) (db.Page[order.ShareOrder], error) {
			return v.Orders.ListOpenShareOrders(v.ctx, v.application, f, p)
		},
		key: func(s order.ShareOrder) string { return s.Number },
		find: func(v *visit, n string) (order.ShareOrder, error) {
			return v.Orders.FindShareOrder(v.ctx, v.application, n)
		},
		columns: append(shareOrderColumns(),
			col("Order", "订单", func(s order.ShareOrder) cell { return number(s.OrderNumber) }),
			detailCol("Merchant account", "商户账户", func(s order.ShareOrder) cell { return text(s.MerchantAccount) }),
			detailCol("Number at the channel", "商户分账单号", func(s order.ShareOrder) cell { return text(s.CallNumber) }),
		),
		actions: []action[order.ShareOrder]{endShareOrder()},
	}
}

func shareOrderColumns() []column[order.ShareOrder] {
	return []column[order.ShareOrder]{
		col("Number", "指令号", func(s order.ShareOrder) cell { return numberIn("instructions", s.Number) }),
		col("Time", "时间", func(s order.ShareOrder) cell { return timestamp(s.CreatedAt) }),
		col("Instruction", "指令", func(s order.ShareOrder) cell { return term(s.Kind) }),
		col("Party", "对象", func(s order.ShareOrder) cell { return term(s.Role) }),
		col("Status", "状态", func(s order.ShareOrder) cell { return status(s.Status) }),
		col("Amount", "金额", func(s order.ShareOrder) cell { return yuan(s.Amount) }),
		col("Receipt or reason", "渠道单号或原因", func(s order.ShareOrder) cell {
			return cellIf(s.Reason.IsZero(), text(s.Receipt), because(s.Reason))
		}),
	}
}

func endShareOrder() action[order.ShareOrder] {
	return action[order.ShareOrder]{
		name:       "end",
		title:      words{"End it", "人工终止"},
		role:       user.Finance,
		danger:     true,
		offeredFor: func(s order.ShareOrder) bool { return s.Status == order.Processing },
		about: words{
			"The channel is asked once more, and its result stands. A share that was not paid is not tried again, and becomes the supplier's debt.",
			"系统会再查询一次渠道，并以渠道结果为准。未付出的分账不再重试，转为供货团长的欠款。",
		},
		fields: fields[order.ShareOrder](
			choice("finding", "The channel's console shows", "商户平台显示", "", optionsOf[order.ShareOrderEnding]("Finding")).optional().withHint(
				"Needed only if the channel will not answer the query.",
				"仅在渠道不答复查询时需要填写。",
			),
			input("receipts", "WeChat's receipts", "微信分账明细单号").optional().withHint(
				"If it was paid: one for each share of the call, the helper's first, with spaces between.",
				"已付款时填写：同一请求中每笔分账一个，帮卖团长在前，以空格分隔。",
			),
			reasonField,
		),
		do: func(v *visit, s order.ShareOrder, f *form) (outcome, error) {
			ending := order.ShareOrderEnding{
				Reason:   f.reason(),
				Finding:  order.Finding(f.text("finding")),
				Receipts: strings.Fields(f.text("receipts")),
			}
			after, err := v.Orders.EndShareOrder(v.ctx, v.caller(), s.Number, ending)
			return shareEndingOutcome(after), err
		},
	}
}

func shareEndingOutcome(s order.ShareOrder) outcome {
	switch s.Status {
	case order.Succeeded:
		return succeeded().saying(words{"The channel had carried it out, so it is booked as paid.", "渠道已执行该指令，已按成功入账。"})
	case order.Failed:
		return succeeded().saying(words{"It has ended unpaid.", "该指令已终止，未付款。"})
	default:
		return waiting(words{"It has not ended: the channel is still working on it.", "渠道仍在处理，该指令尚未终止。"}).because(s.Reason)
	}
}
