package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

type recoveryQuery struct {
	recovery.Filter
	Window
}

func (s *Server) recoveryRoutes() {
	g := routeGroup{server: s, tag: "Recovery"}

	list(g, route{
		id:      "listRecoveries",
		pattern: "GET /v1/recoveries",
		scope:   auth.Audit,
		summary: "List recoveries from a backup",
		about:   "While one is open, payouts are paused.",
	}, func(ctx context.Context, in recoveryQuery, paging db.Paging) (db.Page[recovery.Recovery], error) {
		return recovery.List(ctx, s.DB, in.Filter, paging)
	})

	handle(g, route{
		id:      "getRecovery",
		pattern: "GET /v1/recoveries/{number}",
		scope:   auth.Audit,
		summary: "See what keeps a recovery open",
	}, func(ctx context.Context, in *numberPath) (recon.RecoveryState, error) {
		return s.Reconciler.Recovery(ctx, in.Number)
	})

	handle(g, route{
		id:      "endRecovery",
		pattern: "POST /v1/recoveries/{number}/end",
		scope:   auth.Finance,
		summary: "End a recovery, and let payouts go on",
		about:   "Refused until the bills of the time that was lost have been checked, and their discrepancies resolved.",
	}, func(ctx context.Context, in *numberedBody[recon.RecoveryEnding]) (recovery.Recovery, error) {
		return s.Reconciler.EndRecovery(ctx, callerOf(ctx).Actor, in.Number, in.Body)
	})
}
