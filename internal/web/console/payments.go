package console

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
)

// paymentColumns puts a record's own columns among those that payments, refunds and withdrawals share.
func paymentColumns[T any](register string, header func(T) payment.Header, own ...column[T]) []column[T] {
	return paymentColumnsWith(register, header, func(r T) cell { return status(header(r).Status) }, own...)
}

// paymentColumnsWith is paymentColumns for a record that words its own status.
func paymentColumnsWith[T any](register string, header func(T) payment.Header, statusOf func(T) cell, own ...column[T]) []column[T] {
	return slices.Concat([]column[T]{
		col("Number", "单号", func(r T) cell { return numberIn(register, header(r).Number) }),
		col("Status", "状态", statusOf),
		col("Amount", "金额", func(r T) cell { return yuan(header(r).Amount) }),
	}, own, []column[T]{
		col("Channel", "渠道", func(r T) cell { return term(header(r).Channel) }),
		detailCol("Merchant account", "商户账户", func(r T) cell { return text(header(r).MerchantAccount) }),
		detailCol("Channel's number", "渠道单号", func(r T) cell { return code(header(r).ChannelNumber) }),
		col("Reference", "业务单号", func(r T) cell { return text(header(r).Reference) }),
		detailCol("Fee", "手续费", func(r T) cell { return yuanOrBlank(header(r).Fee) }),
		detailCol("Transaction", "记账交易", func(r T) cell { return number(header(r).Posting) }),
		detailCol("Actor", "操作者", func(r T) cell { return text(header(r).Actor) }),
		col("Created", "创建时间", func(r T) cell { return timestamp(header(r).CreatedAt) }),
		detailCol("Succeeded", "成功时间", func(r T) cell { return timestamp(header(r).SucceededAt) }),
		detailCol("How the fee was worked out", "手续费计算", func(r T) cell { return cell{text: feeArithmetic(header(r).FeeBasis), look: asProse} }),
		detailCol("Reason", "原因", func(r T) cell { return because(header(r).Reason) }),
		detailCol("Last error", "最近错误", func(r T) cell { return because(header(r).LastError) }),
	})
}

// atChannel reports whether a payment, refund or withdrawal is waiting for a channel's result.
func atChannel(h payment.Header) bool {
	switch h.Status {
	case payment.Review, payment.Succeeded, payment.Failed, payment.Closed:
		return false
	default:
		return h.MerchantAccount != ""
	}
}

// These are methods of the payments service that exist in the same form for several types of record.
type (
	queryMethod[T any]   func(s *payment.Service, ctx context.Context, caller idempotency.Caller, number string) (T, error)
	abandonMethod[T any] func(s *payment.Service, ctx context.Context, caller idempotency.Caller, number, reason string) (T, error)
)

func queryChannel[T any](header func(T) payment.Header, query queryMethod[T], outcomeFor func(T) outcome) action[T] {
	return action[T]{
		name:       "query",
		repeatable: true,
		title:      words{"Query the channel", "查询渠道"},
		role:       user.Operator,
		bulk:       true,
		about:      words{"The channel is asked now, and its answer is applied.", "立即向渠道查询，并按其结果更新。"},
		offeredFor: func(r T) bool { return atChannel(header(r)) },
		do: func(v *visit, r T, _ *form) (outcome, error) {
			after, err := query(v.Payments, v.ctx, v.caller(), header(r).Number)
			return outcomeFor(after), err
		},
	}
}

func abandon[T any](header func(T) payment.Header, do abandonMethod[T]) action[T] {
	return action[T]{
		name:   "abandon",
		title:  words{"Abandon", "放弃"},
		role:   user.Finance,
		danger: true,
		fields: fields[T](reasonField),
		about: words{
			"This works only if the channel says that it has no such record. The held money is released.",
			"仅当渠道确认查无此单时才会生效，冻结的金额随之解冻。",
		},
		offeredFor: func(r T) bool { return atChannel(header(r)) },
		do: func(v *visit, r T, f *form) (outcome, error) {
			return outcomeOf(do(v.Payments, v.ctx, v.caller(), header(r).Number, f.reason()))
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
		tab:         tab{path: "payments", title: words{"Payments", "支付"}},
		noun:        words{"Payment", "支付单"},
		hasTimeline: true,
		empty: words{
			"Payments through WeChat Pay and Alipay appear here once your system creates them.",
			"业务系统发起微信支付或支付宝收款后，会显示在这里。",
		},
		list: func(v *visit, f paymentFilter, p db.Paging) (db.Page[payment.Payment], error) {
			shared := payment.Filter{Reference: f.Reference, Status: f.Status, Channel: f.Channel}
			return v.Payments.ListPayments(v.ctx, v.application, payment.PaymentFilter{Filter: shared, Account: f.Account, Order: f.Order}, p)
		},
		key: func(p payment.Payment) string { return p.Number },
		find: func(v *visit, n string) (payment.Payment, error) {
			return v.Payments.FindPayment(v.ctx, v.application, n)
		},
		columns: paymentColumns("payments", header,
			col("Refunded", "已退款", func(p payment.Payment) cell { return yuanOrBlank(p.Refunded) }),
			col("For", "钱包或订单", func(p payment.Payment) cell {
				return cellIf(p.Account != "", nameOrNumber(p.Account), number(p.OrderNumber))
			}),
			detailCol("Cart", "所属合单", func(p payment.Payment) cell { return number(p.Cart) }),
			detailCol("Description", "商品描述", func(p payment.Payment) cell { return text(p.Description) }),
			detailCol("Method", "支付方式", func(p payment.Payment) cell { return term(p.Method) }),
			detailCol("Collected", "实收金额", func(p payment.Payment) cell { return yuanOrBlank(p.Paid) }),
			detailCol("In suspense because", "挂账原因", func(p payment.Payment) cell { return term(p.Surplus) }),
		),
		sections: func(v *visit, p payment.Payment) ([]section, error) {
			routing := section{title: words{"Routing", "路由"}, table: routingTable(p.Routing)}
			if len(p.Payments) > 0 {
				return []section{cartSection(p.Payments), routing}, nil
			}
			refunded, err := refunds().section(v, payment.RefundFilter{Payment: p.Number}, "Payment")
			if err != nil {
				return nil, err
			}
			return []section{routing, refunded}, nil
		},
		actions: []action[payment.Payment]{queryChannel(header, (*payment.Service).QueryPayment, paymentOutcome), refundPayment(), closePayment()},
	}
}

func cartSection(parts []payment.CartPayment) section {
	return section{
		title: words{"Payments in this cart", "合单的子单"},
		note: words{
			"One checkout pays them all, and none closes alone. Refunds, shares and bills go by each one's own number.",
			"子单一次付清，不能单独关单。退款、分账和账单均按各子单的单号处理。",
		},
		table: tableOf(parts,
			col("Number", "单号", func(p payment.CartPayment) cell { return number(p.Number) }),
			col("Order", "订单", func(p payment.CartPayment) cell { return number(p.Order) }),
			col("Status", "状态", func(p payment.CartPayment) cell { return status(p.Status) }),
			col("Amount", "金额", func(p payment.CartPayment) cell { return yuan(p.Amount) }),
			col("Sub-merchant", "二级商户", func(p payment.CartPayment) cell { return code(p.SubMerchant) }),
			col("In suspense because", "挂账原因", func(p payment.CartPayment) cell { return term(p.Surplus) }),
		),
	}
}

func closePayment() action[payment.Payment] {
	return action[payment.Payment]{
		name:   "close",
		title:  words{"Close", "关单"},
		role:   user.Operator,
		danger: true,
		about: words{
			"It can no longer be paid, nor can the rest of its cart, if it has one. If the payer was quicker, it succeeds instead.",
			"关单后不能再付款，合单中的其他子单一并关闭；若用户已付款，则按成功处理。",
		},
		offeredFor: func(p payment.Payment) bool { return atChannel(p.Header) },
		do: func(v *visit, p payment.Payment, _ *form) (outcome, error) {
			after, err := v.Payments.ClosePayment(v.ctx, v.caller(), p.Number)
			return closingOutcome(after), err
		},
	}
}

func refundPayment() action[payment.Payment] {
	return action[payment.Payment]{
		name:   "refund",
		title:  words{"Refund", "退款"},
		role:   user.Finance,
		danger: true,
		about: words{
			"The money is held in the wallet, and the channel is asked to send it back to the payer.",
			"先冻结钱包中的金额，再请求渠道原路退回。",
		},
		offeredFor: func(p payment.Payment) bool {
			// An order's payment is refunded through the order, unless the order did not take it and it is in suspense.
			belongsToOrder := p.OrderNumber != "" && p.Surplus == ""
			isCart := len(p.Payments) > 0
			return p.Status == payment.Succeeded && p.Refundable() > 0 && !belongsToOrder && !isCart
		},
		fields: func(_ *visit, p payment.Payment) []field {
			return []field{
				yuanInput("amount", "Amount", "金额", p.Refundable()),
				remarkField.withHint("The payer may see it.", "付款人可能会看到。"),
				forgiveField,
			}
		},
		do: func(v *visit, p payment.Payment, f *form) (outcome, error) {
			request := payment.PaymentRefundRequest{
				Payment:           p.Number,
				Reference:         f.reference,
				Amount:            f.amount(),
				Remark:            f.text("remark"),
				ForgiveSpentGifts: f.ticked(forgiveField.name),
			}
			if err := validate(f, request); err != nil {
				return outcome{}, err
			}
			made, err := v.Payments.Refund(v.ctx, v.caller(), request)
			return refundOutcome(made.Record), err
		},
	}
}

func routingTable(candidates []payment.Candidate) table {
	columns := []column[payment.Candidate]{
		col("Merchant account", "商户账户", func(c payment.Candidate) cell { return text(c.MerchantAccount) }),
		col("Verdict", "结果", func(c payment.Candidate) cell { return status(c.Verdict) }),
		col("Rate", "费率", func(c payment.Candidate) cell { return percent(c.RateBP) }),
		col("Channel's fee", "渠道手续费", func(c payment.Candidate) cell { return yuan(c.Fee) }),
		col("Priority", "优先级", func(c payment.Candidate) cell { return count(c.Priority) }),
	}
	if slices.ContainsFunc(candidates, func(c payment.Candidate) bool { return c.Order != "" }) {
		columns = append(columns, col("Because of order", "受限订单", func(c payment.Candidate) cell { return number(c.Order) }))
	}
	return tableOf(candidates, columns...)
}
