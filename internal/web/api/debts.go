package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

type debtQuery struct {
	debt.Filter
	Window
}

func (s *Server) debtRoutes() {
	g := routeGroup{server: s, tag: "Debts"}

	list(g, route{
		id:      "listDebts",
		pattern: "GET /v1/debts",
		scope:   auth.Read,
		summary: "List debts",
	}, func(ctx context.Context, in debtQuery, paging db.Paging) (db.Page[debt.Debt], error) {
		return s.Debts.List(ctx, callerOf(ctx).Application, in.Filter, paging)
	})

	read(g, route{
		id:      "getDebt",
		pattern: "GET /v1/debts/{number}",
		summary: "Read a debt, with its steps",
	}, s.Debts.Find)

	write(g, route{
		id:      "repayDebt",
		pattern: "POST /v1/debts/{number}/repayments",
		scope:   auth.Finance,
		summary: "Record that a debtor has paid their creditor",
	}, func(ctx context.Context, in *numberedBody[debt.DebtStepRequest]) (idempotency.Written[debt.Debt], error) {
		in.Body.Debt = in.Number
		return s.Debts.Repay(ctx, callerOf(ctx), in.Body)
	})

	write(g, route{
		id:      "writeOffDebt",
		pattern: "POST /v1/debts/{number}/write-offs",
		scope:   auth.Finance,
		summary: "Write a debt off",
		about:   "Its creditor bears it.",
	}, func(ctx context.Context, in *numberedBody[debt.DebtStepRequest]) (idempotency.Written[debt.Debt], error) {
		in.Body.Debt = in.Number
		return s.Debts.WriteOff(ctx, callerOf(ctx), in.Body)
	})
}
