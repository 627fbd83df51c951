package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

type merchantAccountInput struct {
	Name string `path:"name"`
	Body payment.MerchantAccountChange
}

func (s *Server) channelRoutes() {
	g := routeGroup{server: s, tag: "Channels"}

	handle(g, route{
		id:      "listMerchantAccounts",
		pattern: "GET /v1/merchant-accounts",
		scope:   auth.Read,
		summary: "List merchant accounts and their routing settings",
	}, func(ctx context.Context, _ *struct{}) (db.Page[payment.MerchantAccount], error) {
		return singlePage(s.Payments.MerchantAccounts(ctx, s.DB))
	})

	handle(g, route{
		id:      "changeMerchantAccount",
		pattern: "PATCH /v1/merchant-accounts/{name}",
		scope:   auth.Admin,
		summary: "Change routing settings",
		about:   "Holds at once on every instance. Callbacks, queries and refunds go on for a disabled account.",
	}, func(ctx context.Context, in *merchantAccountInput) (payment.MerchantAccount, error) {
		return s.Payments.ChangeMerchantAccount(ctx, callerOf(ctx).Actor, in.Name, in.Body)
	})

	s.mux.HandleFunc("POST /notices/{name}", s.receiveCallback)
}
