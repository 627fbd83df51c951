package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

type cancellationQuery struct {
	order.CancellationFilter
	Window
}

type cancelledOrderQuery struct {
	Number string `path:"number"`
	order.CancelledOrderFilter
	Window
}

type groupCancellationInput struct {
	Group string `path:"group" doc:"Your own id, as given in priced.group."`
	Body  order.CancellationRequest
}

const aboutCancelling = "Unpaid orders end, and paid ones are refunded. It cannot be undone. " +
	"Up to 50 orders are dealt with in the call, and more in the background; the same request again answers the current counts. "

func (s *Server) cancellationRoutes() {
	g := routeGroup{server: s, tag: "Cancellations"}

	write(g, route{
		id:      "cancelCampaign",
		pattern: "POST /v1/campaigns/{number}/cancel",
		scope:   auth.Refunds,
		summary: "Cancel a campaign, or one SKU of it",
		about:   aboutCancelling + "It also needs the scope `campaigns`.",
	}, func(ctx context.Context, in *numberedBody[order.CancellationRequest]) (idempotency.Written[order.Cancellation], error) {
		in.Body.Campaign = in.Number
		return s.cancelAll(ctx, auth.Campaigns, in.Body)
	})

	write(g, route{
		id:      "cancelGroup",
		pattern: "POST /v1/groups/{group}/cancel",
		scope:   auth.Refunds,
		summary: "Cancel a group of priced orders, or one SKU of it",
		about:   aboutCancelling + "The group need have no order yet. It also needs the scope `pricing`.",
	}, func(ctx context.Context, in *groupCancellationInput) (idempotency.Written[order.Cancellation], error) {
		in.Body.Group = in.Group
		return s.cancelAll(ctx, auth.Pricing, in.Body)
	})

	list(g, route{
		id:      "listCancellations",
		pattern: "GET /v1/cancellations",
		scope:   auth.Read,
		summary: "List cancellations",
	}, func(ctx context.Context, in cancellationQuery, paging db.Paging) (db.Page[order.Cancellation], error) {
		return s.Orders.ListCancellations(ctx, callerOf(ctx).Application, in.CancellationFilter, paging)
	})

	read(g, route{
		id:      "getCancellation",
		pattern: "GET /v1/cancellations/{number}",
		summary: "Read a cancellation, with its progress",
	}, s.Orders.FindCancellation)

	list(g, route{
		id:      "listCancelledOrders",
		pattern: "GET /v1/cancellations/{number}/orders",
		scope:   auth.Read,
		summary: "List what a cancellation has done about each order",
	}, func(ctx context.Context, in cancelledOrderQuery, paging db.Paging) (db.Page[order.CancelledOrder], error) {
		return s.Orders.ListCancelledOrders(ctx, callerOf(ctx).Application, in.Number, in.CancelledOrderFilter, paging)
	})

	actWithReason(g, route{
		id:      "retryCancellation",
		pattern: "POST /v1/cancellations/{number}/retry",
		scope:   auth.Refunds,
		summary: "Refund a cancellation's failed orders again",
	}, s.Orders.RetryCancellation)

	handle(g, route{
		id:         "waiveCancelledOrder",
		pattern:    "POST /v1/cancellations/{number}/waive",
		repeatable: true,
		scope:      auth.Finance,
		summary:    "Give up refunding an order that has failed",
		about:      "For a buyer who has been paid back outside. The order stands, and is paid out as usual.",
	}, func(ctx context.Context, in *numberedBody[order.Waiver]) (order.Cancellation, error) {
		return s.Orders.WaiveRefund(ctx, callerOf(ctx), in.Number, in.Body)
	})
}

// cancelAll checks the scope that goes with what is cancelled, and cancels it.
func (s *Server) cancelAll(ctx context.Context, scope auth.Scope, r order.CancellationRequest) (idempotency.Written[order.Cancellation], error) {
	if err := requestOf(ctx).key.Require(scope); err != nil {
		return idempotency.Written[order.Cancellation]{}, err
	}
	return s.Orders.CancelAll(ctx, callerOf(ctx), r)
}
