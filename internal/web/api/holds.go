package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

type holdQuery struct {
	wallet.HoldFilter
	Window
}

func (s *Server) holdRoutes() {
	g := routeGroup{server: s, tag: "Holds"}

	write(g, route{
		id:      "createHold",
		pattern: "POST /v1/holds",
		scope:   auth.Transact,
		summary: "Freeze money",
	}, func(ctx context.Context, in *body[wallet.HoldRequest]) (idempotency.Written[wallet.Hold], error) {
		return s.Wallets.Hold(ctx, callerOf(ctx), in.Body)
	})

	write(g, route{
		id:      "captureHold",
		pattern: "POST /v1/holds/{number}/capture",
		scope:   auth.Transact,
		summary: "Spend held money",
		about:   "Posts a consume, which has the answer's number.",
	}, func(ctx context.Context, in *numberedBody[wallet.CaptureRequest]) (idempotency.Written[wallet.HoldStep], error) {
		in.Body.Hold = in.Number
		return s.Wallets.Capture(ctx, callerOf(ctx), in.Body)
	})

	write(g, route{
		id:      "releaseHold",
		pattern: "POST /v1/holds/{number}/release",
		scope:   auth.Transact,
		summary: "Make held money available again",
	}, func(ctx context.Context, in *numberedBody[wallet.ReleaseRequest]) (idempotency.Written[wallet.HoldStep], error) {
		in.Body.Hold = in.Number
		return s.Wallets.Release(ctx, callerOf(ctx), in.Body)
	})

	list(g, route{
		id:      "listHolds",
		pattern: "GET /v1/holds",
		scope:   auth.Read,
		summary: "List holds",
	}, func(ctx context.Context, in holdQuery, paging db.Paging) (db.Page[wallet.Hold], error) {
		return s.Wallets.ListHolds(ctx, callerOf(ctx).Application, in.HoldFilter, paging)
	})

	read(g, route{
		id:      "getHold",
		pattern: "GET /v1/holds/{number}",
		summary: "Read a hold",
	}, s.Wallets.FindHold)

	list(g, route{
		id:      "listHoldSteps",
		pattern: "GET /v1/holds/{number}/steps",
		scope:   auth.Read,
		summary: "List a hold's captures and releases",
	}, func(ctx context.Context, in childQuery, paging db.Paging) (db.Page[wallet.HoldStep], error) {
		hold, err := s.Wallets.FindHold(ctx, callerOf(ctx).Application, in.Number)
		if err != nil {
			return db.Page[wallet.HoldStep]{}, err
		}
		return s.Wallets.ListSteps(ctx, hold, paging)
	})
}
