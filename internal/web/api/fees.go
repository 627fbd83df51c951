package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

type ownerPath struct {
	Owner string `path:"owner"`
}

// LevelChange gives an owner a level.
type LevelChange struct {
	Level string `json:"level" maxLength:"32" doc:"Empty for none." example:"vip"`
	Reason
}

type ownerLevelInput struct {
	Owner string `path:"owner"`
	Body  LevelChange
}

func (s *Server) feeRoutes() {
	g := routeGroup{server: s, tag: "Fees"}
	ruleRoutes[fee.FeeRule](g, "FeeRule")

	handle(g, route{
		id:      "quoteFee",
		pattern: "GET /v1/fee-quote",
		scope:   auth.Read,
		summary: "See a fee beforehand",
	}, func(ctx context.Context, in *wallet.QuoteRequest) (wallet.Quote, error) {
		return s.Wallets.Quote(ctx, callerOf(ctx).Application, *in)
	})

	handle(g, route{
		id:      "getOwner",
		pattern: "GET /v1/owners/{owner}",
		scope:   auth.Read,
		summary: "Read an owner's level",
	}, func(ctx context.Context, in *ownerPath) (rule.Owner, error) {
		return rule.FindOwner(ctx, s.DB, callerOf(ctx).Application, in.Owner)
	})

	handle(g, route{
		id:      "setOwnerLevel",
		pattern: "PUT /v1/owners/{owner}",
		scope:   auth.Rules,
		summary: "Set an owner's level",
	}, func(ctx context.Context, in *ownerLevelInput) (rule.Owner, error) {
		return rule.SetLevel(ctx, s.DB, callerOf(ctx), in.Owner, in.Body.Level, in.Body.text())
	})
}
