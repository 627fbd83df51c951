package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

type monthlyEarningsQuery struct {
	Number string `path:"number"`
	Span
}

type leaderQuery struct {
	leader.Filter
	Window
}

func (s *Server) leaderRoutes() {
	g := routeGroup{server: s, tag: "Leaders"}

	write(g, route{
		id:      "addLeader",
		pattern: "POST /v1/leaders",
		scope:   auth.Leaders,
		summary: "Add a leader",
	}, func(ctx context.Context, in *body[leader.LeaderRequest]) (idempotency.Written[leader.Leader], error) {
		return s.Leaders.Add(ctx, callerOf(ctx), in.Body)
	})

	list(g, route{
		id:      "listLeaders",
		pattern: "GET /v1/leaders",
		scope:   auth.Read,
		summary: "List leaders",
		about:   masksReceivers,
	}, func(ctx context.Context, in leaderQuery, paging db.Paging) (db.Page[leader.Leader], error) {
		page, err := s.Leaders.List(ctx, callerOf(ctx).Application, in.Filter, paging)
		for i, l := range page.Items {
			page.Items[i] = visibleLeader(ctx, l)
		}
		return page, err
	})

	read(g, route{
		id:      "getLeader",
		pattern: "GET /v1/leaders/{number}",
		summary: "Read a leader",
		about:   masksReceivers,
	}, func(ctx context.Context, application, number string) (leader.Leader, error) {
		l, err := leader.Find(ctx, s.DB, application, number)
		if err != nil {
			return leader.Leader{}, err
		}
		return visibleLeader(ctx, l), nil
	})

	handle(g, route{
		id:      "changeLeader",
		pattern: "PATCH /v1/leaders/{number}",
		scope:   auth.Leaders,
		summary: "Change a leader",
		about:   "A change to where their money goes is audited, and raises an alert.",
	}, func(ctx context.Context, in *numberedBody[leader.LeaderChange]) (leader.Leader, error) {
		return s.Leaders.Change(ctx, callerOf(ctx), in.Number, in.Body)
	})

	read(g, route{
		id:      "getLeaderEarnings",
		pattern: "GET /v1/leaders/{number}/earnings",
		summary: "See where a leader's money is",
	}, s.Orders.Earnings)

	handle(g, route{
		id:      "listLeaderEarningsByMonth",
		pattern: "GET /v1/leaders/{number}/earnings/months",
		scope:   auth.Read,
		summary: "List a leader's earnings by month, newest first",
		about:   "A commission counts in the Beijing month in which its order was placed, and so do its refunds and its payout.",
	}, func(ctx context.Context, in *monthlyEarningsQuery) (db.Page[order.MonthlyEarnings], error) {
		since, until, err := in.bounds()
		if err != nil {
			return db.Page[order.MonthlyEarnings]{}, err
		}
		return singlePage(s.Orders.EarningsByMonth(ctx, callerOf(ctx).Application, in.Number, since, until))
	})

	actWithReason(g, route{
		id:      "disputeLeader",
		pattern: "POST /v1/leaders/{number}/dispute",
		scope:   auth.Finance,
		summary: "Stop paying a leader",
	}, s.Leaders.Dispute)

	actWithReason(g, route{
		id:      "endLeaderDispute",
		pattern: "POST /v1/leaders/{number}/end-dispute",
		scope:   auth.Finance,
		summary: "Pay a leader again",
	}, s.Leaders.EndDispute)
}
