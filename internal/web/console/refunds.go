package console

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

func refunds() register[payment.Refund, payment.RefundFilter] {
	header := func(r payment.Refund) payment.Header { return r.Header }
	return register[payment.Refund, payment.RefundFilter]{
		tab:         tab{path: "refunds", title: words{"Refunds", "退款"}},
		noun:        words{"Refund", "退款单"},
		hasTimeline: true,
		empty:       words{"Nothing has been refunded through a channel yet.", "暂无渠道退款。"},
		invitation: invitation{user.Finance, words{
			"To make a refund, open its payment or its order.",
			"如需退款，请打开对应的支付单或订单。",
		}},
		list: func(v *visit, f payment.RefundFilter, p db.Paging) (db.Page[payment.Refund], error) {
			return v.Payments.ListRefunds(v.ctx, v.application, f, p)
		},
		key: func(r payment.Refund) string { return r.Number },
		find: func(v *visit, n string) (payment.Refund, error) {
			return v.Payments.FindRefund(v.ctx, v.application, n)
		},
		columns: paymentColumns("refunds", header,
			col("Payment", "支付单", func(r payment.Refund) cell { return numberIn("payments", r.Payment) }),
			detailCol("Order's refund", "订单退款单号", func(r payment.Refund) cell { return number(r.Source) }),
			detailCol("Remark", "备注", func(r payment.Refund) cell { return text(r.Remark) }),
			detailCol("Received by", "入账账户", func(r payment.Refund) cell { return text(r.ReceivedBy) }),
			detailCol("Did not reach the payer", "未退到付款人", func(r payment.Refund) cell { return yuanOrBlank(r.Undelivered) }),
			detailCol("Held by", "持款商户", func(r payment.Refund) cell { return text(r.HeldBy) }),
		),
		sections: func(v *visit, r payment.Refund) ([]section, error) { return redirectionsSection(v, r.Number) },
		actions: []action[payment.Refund]{
			queryChannel(header, (*payment.Service).QueryRefund, refundOutcome),
			abandon(header, (*payment.Service).AbandonRefund),
			redirectRefund(
				func(r payment.Refund) bool { return r.Status == payment.Abnormal },
				func(_ *visit, r payment.Refund) (payment.Refund, error) { return r, nil },
			),
		},
	}
}
