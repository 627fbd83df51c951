package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/commission"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
)

type commissionQuery struct {
	commission.Filter
	Window
}

type sheetQuery struct {
	commission.SheetFilter
	Window
}

func (s *Server) commissionRoutes() {
	g := routes{s, "Commissions"}
	ruleRoutes[commission.CommissionRule](g, "CommissionRule")

	list(g, route{id: "listCommissions", pattern: "GET /v1/commissions", scope: auth.Read, summary: "List commissions, with their reversals and adjustments"},
		func(ctx context.Context, in commissionQuery, paging db.Paging) (db.Page[commission.Commission], error) {
			return s.Paymaster.List(ctx, callerOf(ctx).Application, in.Filter, paging)
		})

	read(g, route{id: "getCommission", pattern: "GET /v1/commissions/{number}", summary: "Read a commission"}, s.Paymaster.Find)

	write(g, route{id: "adjustCommission", pattern: "POST /v1/commissions", scope: auth.Finance, summary: "Adjust what a leader is owed"},
		func(ctx context.Context, in *body[commission.AdjustmentRequest]) (directory.Written[commission.Commission], error) {
			return s.Paymaster.Adjust(ctx, callerOf(ctx), in.Body)
		})

	handle(g, route{id: "payCommissionOutside", pattern: "POST /v1/commissions/{number}/outside-payout", scope: auth.Finance, summary: "Record that the platform paid a commission itself"},
		func(ctx context.Context, in *numberedBody[commission.OutsidePayout]) (commission.Commission, error) {
			return s.Paymaster.PayOutside(ctx, callerOf(ctx), in.Number, in.Body)
		})

	list(g, route{id: "listSettlements", pattern: "GET /v1/settlements", scope: auth.Read, summary: "List settlement sheets", about: "A sheet's lines are at /v1/commissions?sheet=."},
		func(ctx context.Context, in sheetQuery, paging db.Paging) (db.Page[commission.Sheet], error) {
			return s.Paymaster.ListSheets(ctx, callerOf(ctx).Application, in.SheetFilter, paging)
		})

	read(g, route{id: "getSettlement", pattern: "GET /v1/settlements/{number}", summary: "Read a settlement sheet"}, s.Paymaster.FindSheet)
	actWithReason(g, route{id: "retrySettlement", pattern: "POST /v1/settlements/{number}/retry", scope: auth.Finance, summary: "Retry a failed sheet",
		about: "It is checked again, and the next payout run tries its failed lines."}, s.Paymaster.Retry)
}
