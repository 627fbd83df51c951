package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

type commissionQuery struct {
	order.CommissionFilter
	Window
}

type settlementQuery struct {
	order.SettlementFilter
	Window
}

func (s *Server) commissionRoutes() {
	g := routeGroup{server: s, tag: "Commissions"}
	ruleRoutes[order.CommissionRule](g, "CommissionRule")

	list(g, route{
		id:      "listCommissions",
		pattern: "GET /v1/commissions",
		scope:   auth.Read,
		summary: "List commissions, with their reversals and adjustments",
	}, func(ctx context.Context, in commissionQuery, paging db.Paging) (db.Page[order.Commission], error) {
		return s.Orders.ListCommissions(ctx, callerOf(ctx).Application, in.CommissionFilter, paging)
	})

	read(g, route{
		id:      "getCommission",
		pattern: "GET /v1/commissions/{number}",
		summary: "Read a commission",
	}, s.Orders.FindCommission)

	write(g, route{
		id:      "adjustCommission",
		pattern: "POST /v1/commissions",
		scope:   auth.Finance,
		summary: "Adjust what a leader is owed",
	}, func(ctx context.Context, in *body[order.AdjustmentRequest]) (idempotency.Written[order.Commission], error) {
		return s.Orders.Adjust(ctx, callerOf(ctx), in.Body)
	})

	handle(g, route{
		id:      "payCommissionOutside",
		pattern: "POST /v1/commissions/{number}/outside-payout",
		scope:   auth.Finance,
		summary: "Record that the platform paid a commission itself",
	}, func(ctx context.Context, in *numberedBody[order.OutsidePayout]) (order.Commission, error) {
		return s.Orders.PayOutside(ctx, callerOf(ctx), in.Number, in.Body)
	})

	list(g, route{
		id:      "listSettlements",
		pattern: "GET /v1/settlements",
		scope:   auth.Read,
		summary: "List settlement sheets",
		about:   "A sheet's lines are at /v1/commissions?sheet=.",
	}, func(ctx context.Context, in settlementQuery, paging db.Paging) (db.Page[order.Settlement], error) {
		return s.Orders.ListSettlements(ctx, callerOf(ctx).Application, in.SettlementFilter, paging)
	})

	read(g, route{
		id:      "getSettlement",
		pattern: "GET /v1/settlements/{number}",
		summary: "Read a settlement sheet",
	}, s.Orders.FindSettlement)

	actWithReason(g, route{
		id:      "retrySettlement",
		pattern: "POST /v1/settlements/{number}/retry",
		scope:   auth.Finance,
		summary: "Retry a failed sheet",
		about:   "It is checked again, and the next payout run tries its failed lines.",
	}, s.Orders.RetrySettlement)
}
