package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/owner"
	"github.com/zhangfang-ledger/zhangfang/internal/wallet"
)

type ownerPath struct {
	Owner string `path:"owner"`
}

// LevelChange gives an owner a level.
type LevelChange struct {
	Level string `json:"level" maxLength:"32" doc:"Empty for none." example:"vip"`
	Reason
}

type levelChange struct {
	Owner string `path:"owner"`
	Body  LevelChange
}

func (s *Server) feeRoutes() {
	g := routes{s, "Fees"}
	ruleRoutes[fee.FeeRule](g, "FeeRule")

	handle(g, route{id: "quoteFee", pattern: "GET /v1/fee-quote", scope: auth.Read, summary: "See a fee beforehand"},
		func(ctx context.Context, in *wallet.QuoteRequest) (wallet.Quote, error) {
			return s.Wallets.Quote(ctx, callerOf(ctx).Application, *in)
		})

	handle(g, route{id: "getOwner", pattern: "GET /v1/owners/{owner}", scope: auth.Read, summary: "Read an owner's level"},
		func(ctx context.Context, in *ownerPath) (owner.Owner, error) {
			return owner.Find(ctx, s.DB, callerOf(ctx).Application, in.Owner)
		})

	handle(g, route{id: "setOwnerLevel", pattern: "PUT /v1/owners/{owner}", scope: auth.Rules, summary: "Set an owner's level"},
		func(ctx context.Context, in *levelChange) (owner.Owner, error) {
			return owner.SetLevel(ctx, s.DB, callerOf(ctx), in.Owner, in.Body.Level, in.Body.text())
		})
}
