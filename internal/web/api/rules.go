package api

import (
	"context"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

type ruleQuery struct {
	rule.Filter
	Window
}

type versionPath struct {
	Version int64 `path:"version"`
}

type versionReasonInput struct {
	Version int64 `path:"version"`
	Body    *Reason
}

// ruleRoutes adds the four routes that every type of rule has. Its name is as in "FeeRule".
func ruleRoutes[T any, P rule.Rule[T]](g routeGroup, name string) {
	s := g.server
	ruleType := string(P(new(T)).Type()) // such as "fee-rule"
	path := "/v1/" + ruleType + "s"
	noun := strings.ReplaceAll(ruleType, "-", " ")

	write(g, route{
		id:      "add" + name,
		pattern: "POST " + path,
		scope:   auth.Rules,
		summary: "Add a " + noun,
		about:   "It holds at once on every instance. To change a rule, add one that `replaces` it.",
	}, func(ctx context.Context, in *body[T]) (idempotency.Written[T], error) {
		return rule.Add[T, P](ctx, s.DB, s.Directory, callerOf(ctx), in.Body)
	})

	list(g, route{
		id:      "list" + name + "s",
		pattern: "GET " + path,
		scope:   auth.Read,
		summary: "List " + noun + "s",
	}, func(ctx context.Context, in ruleQuery, paging db.Paging) (db.Page[T], error) {
		return rule.List[T, P](ctx, s.DB, callerOf(ctx).Application, in.Filter, paging)
	})

	handle(g, route{
		id:      "get" + name,
		pattern: "GET " + path + "/{version}",
		scope:   auth.Read,
		summary: "Read a " + noun,
	}, func(ctx context.Context, in *versionPath) (T, error) {
		return rule.Find[T, P](ctx, s.DB, callerOf(ctx).Application, in.Version)
	})

	handle(g, route{
		id:      "end" + name,
		pattern: "POST " + path + "/{version}/end",
		scope:   auth.Rules,
		summary: "End a " + noun + " now",
	}, func(ctx context.Context, in *versionReasonInput) (T, error) {
		return rule.End[T, P](ctx, s.DB, callerOf(ctx), in.Version, in.Body.text())
	})
}
