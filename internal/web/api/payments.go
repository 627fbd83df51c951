package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

type paymentQuery struct {
	payment.PaymentFilter
	Window
}

type refundQuery struct {
	payment.RefundFilter
	Window
}

const (
	aboutQuery   = "Asks the channel now, rather than at the next sweep, and applies its answer."
	aboutAbandon = "Needs a reason, and works only if the channel says that it has no such record. The held money is released."
)

func (s *Server) paymentRoutes() {
	g := routeGroup{server: s, tag: "Payments"}

	write(g, route{
		id:      "createPayment",
		pattern: "POST /v1/payments",
		scope:   auth.Payments,
		summary: "Collect money through a channel",
		about:   "Answers with the checkout for the payer's device. The wallet is credited when the channel reports success.",
	}, func(ctx context.Context, in *body[payment.PaymentRequest]) (idempotency.Written[payment.Payment], error) {
		return s.Payments.Pay(ctx, callerOf(ctx), in.Body)
	})

	list(g, route{
		id:      "listPayments",
		pattern: "GET /v1/payments",
		scope:   auth.Read,
		summary: "List payments",
	}, func(ctx context.Context, in paymentQuery, paging db.Paging) (db.Page[payment.Payment], error) {
		return s.Payments.ListPayments(ctx, callerOf(ctx).Application, in.PaymentFilter, paging)
	})

	read(g, route{
		id:      "getPayment",
		pattern: "GET /v1/payments/{number}",
		summary: "Read a payment",
	}, s.Payments.FindPayment)

	act(g, route{
		id:         "queryPayment",
		pattern:    "POST /v1/payments/{number}/query",
		repeatable: true,
		scope:      auth.Payments,
		summary:    "Query a payment",
		about:      aboutQuery,
	}, s.Payments.QueryPayment)

	act(g, route{
		id:         "closePayment",
		pattern:    "POST /v1/payments/{number}/close",
		repeatable: true,
		scope:      auth.Payments,
		summary:    "Close an unpaid payment",
		about:      "Read the status in the answer: the payer may have been quicker, or the channel may not have answered yet.",
	}, s.Payments.ClosePayment)

	write(g, route{
		id:      "refundPayment",
		pattern: "POST /v1/payments/{number}/refunds",
		scope:   auth.Refunds,
		summary: "Refund part or all of a payment",
		about:   "Holds the money in the wallet, and then asks the channel to send it back.",
	}, func(ctx context.Context, in *numberedBody[payment.PaymentRefundRequest]) (idempotency.Written[payment.Refund], error) {
		in.Body.Payment = in.Number
		return s.Payments.Refund(ctx, callerOf(ctx), in.Body)
	})

	list(g, route{
		id:      "listRefunds",
		pattern: "GET /v1/refunds",
		scope:   auth.Read,
		summary: "List refunds of payments",
	}, func(ctx context.Context, in refundQuery, paging db.Paging) (db.Page[payment.Refund], error) {
		return s.Payments.ListRefunds(ctx, callerOf(ctx).Application, in.RefundFilter, paging)
	})

	read(g, route{
		id:      "getRefund",
		pattern: "GET /v1/refunds/{number}",
		summary: "Read a refund of a payment",
	}, s.Payments.FindRefund)

	act(g, route{
		id:         "queryRefund",
		pattern:    "POST /v1/refunds/{number}/query",
		repeatable: true,
		scope:      auth.Refunds,
		summary:    "Query a refund",
		about:      aboutQuery,
	}, s.Payments.QueryRefund)

	actWithReason(g, route{
		id:      "abandonRefund",
		pattern: "POST /v1/refunds/{number}/abandon",
		scope:   auth.Finance,
		summary: "Fail a refund that does not get through",
		about:   aboutAbandon,
	}, s.Payments.AbandonRefund)
}
