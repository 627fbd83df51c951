package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

type closeSignature struct {
	DayPath
	Body *Reason
}

type monthPath struct {
	Month string `path:"month" example:"2026-01"`
}

func (s *Server) closeRoutes() {
	g := routeGroup{server: s, tag: "Closes"}

	list(g, route{
		id:      "listDailyCloses",
		pattern: "GET /v1/daily-closes",
		scope:   auth.Audit,
		summary: "List the daily closes",
	}, func(ctx context.Context, _ Window, paging db.Paging) (db.Page[closing.DailyClose], error) {
		return s.Closer.List(ctx, s.DB, paging)
	})

	handle(g, route{
		id:      "getDailyClose",
		pattern: "GET /v1/daily-closes/{day}",
		scope:   auth.Audit,
		summary: "Read a day's statement",
	}, func(ctx context.Context, in *DayPath) (closing.DailyClose, error) {
		return s.Closer.Find(ctx, s.DB, in.Day)
	})

	handle(g, route{
		id:      "signDailyClose",
		pattern: "POST /v1/daily-closes/{day}/sign",
		scope:   auth.Finance,
		summary: "Sign a day's statement",
		about:   "Needs a reason if the day does not balance, or has discrepancies open.",
	}, func(ctx context.Context, in *closeSignature) (closing.DailyClose, error) {
		return s.Closer.Sign(ctx, callerOf(ctx).Actor, in.Day, in.Body.text())
	})

	handle(g, route{
		id:      "getMonthlyClose",
		pattern: "GET /v1/monthly-closes/{month}",
		scope:   auth.Audit,
		summary: "Read a month's statement",
	}, func(ctx context.Context, in *monthPath) (closing.MonthlyClose, error) {
		start, err := web.ParseMonth(in.Month)
		if err != nil {
			return closing.MonthlyClose{}, err
		}
		return closing.Month(ctx, s.Reporter.DB, start)
	})
}
