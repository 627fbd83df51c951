package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func orderRefunds() register[order.OrderRefund, order.RefundFilter] {
	type refund = order.OrderRefund
	return register[refund, order.RefundFilter]{
		tab:         tab{path: "order-refunds", title: words{"Orders' refunds", "订单退款"}},
		noun:        words{"Refund of an order", "订单退款单"},
		hasTimeline: true,
		empty:       words{"No order has been refunded yet.", "暂无订单退款。"},
		invitation: invitation{user.Finance, words{
			"To refund an order, open it.",
			"如需退款，请打开对应的订单。",
		}},
		list: func(v *visit, f order.RefundFilter, p db.Paging) (db.Page[refund], error) {
			return v.Orders.SearchRefunds(v.ctx, v.application, f, p)
		},
		key:  func(r refund) string { return r.Number },
		find: func(v *visit, n string) (refund, error) { return order.FindRefund(v.ctx, v.DB, v.application, n) },
		columns: []column[refund]{
			col("Number", "单号", func(r refund) cell { return number(r.Number) }),
			col("Status", "状态", func(r refund) cell { return status(r.Status) }),
			col("Amount", "金额", func(r refund) cell { return yuan(r.Amount) }),
			col("Order", "订单", func(r refund) cell { return number(r.OrderNumber) }),
			col("Reference", "业务单号", func(r refund) cell { return text(r.Reference) }),
			detailCol("Goods", "商品", func(r refund) cell { return prose(order.ListGoods(r.Items)) }),
			detailCol("Freight", "运费", func(r refund) cell { return yuanOrBlank(r.Freight) }),
			detailCol("Back to the wallet", "退回钱包", func(r refund) cell { return yuanOrBlank(r.ToWallet) }),
			detailCol("Did not reach the buyer", "未退到买家", func(r refund) cell { return yuanOrBlank(r.Undelivered) }),
			detailCol("Supplier bears", "供货团长承担", func(r refund) cell { return yuan(r.Parts.Supplier) }),
			detailCol("Helper bears", "帮卖团长承担", func(r refund) cell { return yuanOrBlank(r.Parts.Helper) }),
			detailCol("Inviter bears", "邀请人承担", func(r refund) cell { return yuanOrBlank(r.Parts.Inviter) }),
			detailCol("Platform bears", "平台承担", func(r refund) cell { return yuan(r.Parts.Platform) }),
			detailCol("Refund at the channel", "渠道退款单", func(r refund) cell { return number(r.ChannelRefund) }),
			detailCol("Advance", "垫付单", func(r refund) cell { return number(r.Advance) }),
			detailCol("Advanced by the platform", "平台垫付", func(r refund) cell { return yuanOrBlank(r.Advanced) }),
			detailCol("Cancellation", "取消单", func(r refund) cell { return number(r.Cancellation) }),
			detailCol("Remark", "备注", func(r refund) cell { return prose(r.Remark) }),
			col("Created", "创建时间", func(r refund) cell { return timestamp(r.CreatedAt) }),
			detailCol("Updated", "更新时间", func(r refund) cell { return timestamp(r.UpdatedAt) }),
			col("Why it waits or failed", "等待或失败原因", func(r refund) cell { return because(r.Reason) }),
		},
		sections: func(v *visit, r refund) ([]section, error) { return redirectionsSection(v, r.Number) },
		actions: []action[refund]{
			advanceRefund(),
			redirectRefund(refund.Abnormal, func(v *visit, r refund) (payment.Refund, error) {
				return v.Orders.ChannelRefundOf(v.ctx, v.application, r.Number)
			}),
		},
	}
}
