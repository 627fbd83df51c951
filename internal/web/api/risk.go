package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

type listEntryQuery struct {
	risk.EntryFilter
	Window
}

type listEntryPath struct {
	ID int64 `path:"id"`
}

type hitQuery struct {
	risk.HitFilter
	Window
}

func (s *Server) riskRoutes() {
	g := routeGroup{server: s, tag: "Risk"}
	ruleRoutes[risk.LimitRule](g, "LimitRule")
	ruleRoutes[risk.FrequencyRule](g, "FrequencyRule")
	ruleRoutes[risk.RiskRule](g, "RiskRule")

	handle(g, route{
		id:      "tryRule",
		pattern: "POST /v1/rule-trials",
		scope:   auth.Rules,
		summary: "Try a rule against the past",
		about:   "Saves nothing.",
	}, func(ctx context.Context, in *body[risk.Trial]) (risk.TrialResult, error) {
		return risk.RunTrial(ctx, s.DB, callerOf(ctx).Application, in.Body)
	})

	handle(g, route{
		id:      "setListEntry",
		pattern: "POST /v1/list-entries",
		scope:   auth.Rules,
		summary: "Put something on the block or allow list",
		about:   "If it is there already, its reason and expiry are replaced.",
	}, func(ctx context.Context, in *body[risk.ListEntry]) (risk.ListEntry, error) {
		return risk.PutEntry(ctx, s.DB, callerOf(ctx), in.Body)
	})

	list(g, route{
		id:      "listListEntries",
		pattern: "GET /v1/list-entries",
		scope:   auth.Read,
		summary: "Read the block and allow lists",
	}, func(ctx context.Context, in listEntryQuery, paging db.Paging) (db.Page[risk.ListEntry], error) {
		return risk.ListEntries(ctx, s.DB, callerOf(ctx).Application, in.EntryFilter, paging)
	})

	handle(g, route{
		id:      "deleteListEntry",
		pattern: "DELETE /v1/list-entries/{id}",
		scope:   auth.Rules,
		summary: "Take something off a list",
	}, func(ctx context.Context, in *listEntryPath) (risk.ListEntry, error) {
		return risk.RemoveEntry(ctx, s.DB, callerOf(ctx), in.ID)
	})

	list(g, route{
		id:      "listRiskHits",
		pattern: "GET /v1/risk-hits",
		scope:   auth.Read,
		summary: "List what rules have refused, held or observed",
	}, func(ctx context.Context, in hitQuery, paging db.Paging) (db.Page[risk.Hit], error) {
		return risk.ListHits(ctx, s.DB, callerOf(ctx).Application, in.HitFilter, paging)
	})
}
