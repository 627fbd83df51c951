package console

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// cashierColumns puts a record's own columns among those that payments, refunds and withdrawals share.
func cashierColumns[T any](register string, h func(T) payment.Header, own ...column[T]) []column[T] {
	return slices.Concat([]column[T]{
		col("Number", "单号", func(r T) cell { return numberIn(register, h(r).Number) }),
		col("Status", "状态", func(r T) cell { return status(h(r).Status) }),
		col("Amount", "金额", func(r T) cell { return yuan(h(r).Amount) }),
	}, own, []column[T]{
		col("Channel", "渠道", func(r T) cell { return term(h(r).Channel) }),
		minor("Merchant account", "商户账户", func(r T) cell { return text(h(r).MerchantAccount) }),
		minor("Channel's number", "渠道单号", func(r T) cell { return code(h(r).ChannelNumber) }),
		col("Reference", "业务单号", func(r T) cell { return text(h(r).Reference) }),
		minor("Fee", "手续费", func(r T) cell { return someYuan(h(r).Fee) }),
		minor("Transaction", "记账交易", func(r T) cell { return number(h(r).Posting) }),
		minor("Actor", "操作者", func(r T) cell { return text(h(r).Actor) }),
		col("Created", "创建时间", func(r T) cell { return when(h(r).CreatedAt) }),
		minor("Succeeded", "成功时间", func(r T) cell { return when(h(r).SucceededAt) }),
		minor("How the fee was worked out", "手续费计算", func(r T) cell { return cell{text: feeArithmetic(h(r).FeeBasis), look: asProse} }),
		minor("Reason", "原因", func(r T) cell { return prose(h(r).Reason) }),
		minor("Last error", "最近错误", func(r T) cell { return prose(h(r).LastError) }),
	})
}

func atChannel(h payment.Header) bool {
	return !slices.Contains([]payment.Status{payment.Review, payment.Succeeded, payment.Failed, payment.Closed}, h.Status) && h.MerchantAccount != ""
}

func queryChannel[T any](h func(T) payment.Header, query func(*payment.Service, context.Context, idempotency.Caller, string) (T, error)) action[T] {
	return action[T]{
		name: "query", title: words{"Query the channel", "查询渠道"}, role: user.Operator, bulk: true,
		about: words{"The channel is asked now, and its answer is applied.", "立即向渠道查询，并按其结果更新。"},
		when:  func(r T) bool { return atChannel(h(r)) },
		do: func(v *visit, r T, _ *form) (outcome, error) {
			return done(query(v.Payments, v.ctx, v.caller(), h(r).Number))
		},
	}
}

func abandon[T any](h func(T) payment.Header, do func(*payment.Service, context.Context, idempotency.Caller, string, string) (T, error)) action[T] {
	return action[T]{
		name: "abandon", title: words{"Abandon", "放弃"}, role: user.Finance, danger: true, fields: fields[T](reasonField),
		about: words{"This works only if the channel says that it has no such record. The held money is released.", "仅当渠道确认查无此单时才会生效，冻结的金额随之解冻。"},
		when:  func(r T) bool { return atChannel(h(r)) },
		do: func(v *visit, r T, f *form) (outcome, error) {
			return done(do(v.Payments, v.ctx, v.caller(), h(r).Number, f.reason()))
		},
	}
}

type paymentFilter struct {
	Status    payment.Status `query:"status" enum:"created,processing,succeeded,failed,closed"`
	Reference string         `query:"reference"`
	Account   string         `query:"account"`
	Order     string         `query:"order"`
	channelFilter
}

func payments() register[payment.Payment, paymentFilter] {
	header := func(p payment.Payment) payment.Header { return p.Header }
	return register[payment.Payment, paymentFilter]{
		tab: tab{path: "payments", title: words{"Payments", "支付"}}, noun: words{"Payment", "支付单"}, traced: true,
		empty: words{"Payments through WeChat Pay and Alipay appear here once your system creates them.", "业务系统发起微信支付或支付宝收款后，会显示在这里。"},
		list: func(v *visit, f paymentFilter, p db.Paging) (db.Page[payment.Payment], error) {
			shared := payment.Filter{Reference: f.Reference, Status: f.Status, Channel: f.Channel}
			return v.Payments.ListPayments(v.ctx, v.application, payment.PaymentFilter{Filter: shared, Account: f.Account, Order: f.Order}, p)
		},
		key: func(p payment.Payment) string { return p.Number },
		find: func(v *visit, n string) (payment.Payment, error) {
			return v.Payments.FindPayment(v.ctx, v.application, n)
		},
		columns: cashierColumns("payments", header,
			col("Refunded", "已退款", func(p payment.Payment) cell { return someYuan(p.Refunded) }),
			col("For", "钱包或订单", func(p payment.Payment) cell { return either(p.Account != "", named(p.Account), number(p.OrderNumber)) }),
			minor("Description", "商品描述", func(p payment.Payment) cell { return text(p.Description) }),
			minor("Method", "支付方式", func(p payment.Payment) cell { return term(p.Method) }),
			minor("Collected", "实收金额", func(p payment.Payment) cell { return someYuan(p.Paid) }),
			minor("In suspense because", "挂账原因", func(p payment.Payment) cell { return term(p.Surplus) }),
		),
		sections: func(v *visit, p payment.Payment) ([]section, error) {
			back, err := refunds().section(v, payment.RefundFilter{Payment: p.Number}, "Payment")
			return []section{{title: words{"Routing", "路由"}, table: routingTable(p.Routing)}, back}, err
		},
		actions: []action[payment.Payment]{queryChannel(header, (*payment.Service).QueryPayment), refundPayment(), {
			name: "close", title: words{"Close", "关单"}, role: user.Operator, danger: true,
			about: words{"It can no longer be paid. If the payer was quicker, it succeeds instead.", "关单后不能再付款；若用户已付款，则按成功处理。"},
			when:  func(p payment.Payment) bool { return atChannel(p.Header) },
			do: func(v *visit, p payment.Payment, _ *form) (outcome, error) {
				return done(v.Payments.ClosePayment(v.ctx, v.caller(), p.Number))
			},
		}},
	}
}

func refundPayment() action[payment.Payment] {
	return action[payment.Payment]{
		name: "refund", title: words{"Refund", "退款"}, role: user.Finance, danger: true,
		about: words{"The money is held in the wallet, and the channel is asked to send it back to the payer.", "先冻结钱包中的金额，再请求渠道原路退回。"},
		when: func(p payment.Payment) bool {
			return p.Status == payment.Succeeded && p.Refundable() > 0 && (p.OrderNumber == "" || p.Surplus != "")
		},
		fields: func(_ *visit, p payment.Payment) []field {
			return []field{yuanInput("amount", "Amount", "金额", p.Refundable()), remarkField.hinted("The payer may see it.", "付款人可能会看到。"), forgiveField}
		},
		do: func(v *visit, p payment.Payment, f *form) (outcome, error) {
			request := payment.PaymentRefundRequest{Payment: p.Number, Reference: f.reference, Amount: f.amount(), Remark: f.text("remark"), ForgiveSpentGifts: f.ticked(forgiveField.name)}
			if err := valid(f, request); err != nil {
				return outcome{}, err
			}
			return done(v.Payments.Refund(v.ctx, v.caller(), request))
		},
	}
}

func routingTable(candidates []payment.Candidate) table {
	return tableOf(candidates,
		col("Merchant account", "商户账户", func(c payment.Candidate) cell { return text(c.MerchantAccount) }),
		col("Verdict", "结果", func(c payment.Candidate) cell { return status(c.Verdict) }),
		col("Rate", "费率", func(c payment.Candidate) cell { return percent(c.RateBP) }),
		col("Channel's fee", "渠道手续费", func(c payment.Candidate) cell { return yuan(c.Fee) }),
		col("Priority", "优先级", func(c payment.Candidate) cell { return count(c.Priority) }),
	)
}

func refunds() register[payment.Refund, payment.RefundFilter] {
	header := func(r payment.Refund) payment.Header { return r.Header }
	return register[payment.Refund, payment.RefundFilter]{
		tab: tab{path: "refunds", title: words{"Refunds", "退款"}}, noun: words{"Refund", "退款单"}, traced: true,
		empty: words{"To make a refund, open its payment or its order.", "如需退款，请打开对应的支付单或订单。"},
		list: func(v *visit, f payment.RefundFilter, p db.Paging) (db.Page[payment.Refund], error) {
			return v.Payments.ListRefunds(v.ctx, v.application, f, p)
		},
		key: func(r payment.Refund) string { return r.Number },
		find: func(v *visit, n string) (payment.Refund, error) {
			return v.Payments.FindRefund(v.ctx, v.application, n)
		},
		columns: cashierColumns("refunds", header,
			col("Payment", "支付单", func(r payment.Refund) cell { return numberIn("payments", r.Payment) }),
			minor("Order's refund", "订单退款单号", func(r payment.Refund) cell { return number(r.Source) }),
			minor("Remark", "备注", func(r payment.Refund) cell { return text(r.Remark) }),
		),
		actions: []action[payment.Refund]{queryChannel(header, (*payment.Service).QueryRefund), abandon(header, (*payment.Service).AbandonRefund)},
	}
}
