package api

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

type promoterQuery struct {
	rebate.PromoterFilter
	Window
}

type rebateQuery struct {
	rebate.Filter
	Window
}

// subOrderQuery repeats the parameters of a Window without month. Here month is a filter, and means the month of settlement.
type subOrderQuery struct {
	rebate.SubOrderFilter
	Position
	Since string `query:"since" doc:"First seen from this instant on." example:"2026-01-05T00:00:00+08:00"`
	Until string `query:"until" doc:"First seen before this instant." example:"2026-01-06T00:00:00+08:00"`
	Day   string `query:"day" doc:"First seen on this business day (Beijing time), instead of since and until." example:"2026-01-05"`
	Sort  string `query:"sort" enum:"newest,oldest" default:"newest" doc:"Which come first."`
}

func (q subOrderQuery) paging() (db.Paging, error) {
	return Window{Position: q.Position, Span: Span{Since: q.Since, Until: q.Until, Day: q.Day}, Sort: q.Sort}.paging()
}

// Assignment names the promoter of a sub-order.
type Assignment struct {
	Promoter string `json:"promoter" maxLength:"32" example:"PM4T7B0X3KW8Q1H6NC9M2VE5DZ"`
	Reason
}

// PenaltyDecision is an operator's word on where a network's penalty stands.
type PenaltyDecision struct {
	Penalty rebate.Penalty `json:"penalty" enum:"frozen,lifted,forfeited"`
	Reason  string         `json:"reason" minLength:"1" maxLength:"256" doc:"It goes into the audit log." example:"申诉被驳回"`
}

// AttributionRequest says how far back to look for promoters' orders.
type AttributionRequest struct {
	Since time.Time `json:"since" doc:"Only what was ordered from then on. Older orders may have been paid for elsewhere."`
}

// DayAuditRequest names a day to audit.
type DayAuditRequest struct {
	Network network.Name `json:"network" enum:"taobao,jd"`
	Day     string       `json:"day" example:"2026-01-05"`
}

type expectedPayoutQuery struct {
	Network network.Name `query:"network" required:"true" enum:"taobao,jd"`
	Month   string       `query:"month" required:"true" example:"2026-01"`
}

// ExpectedPayout is what a network should still pay for a month.
type ExpectedPayout struct {
	Expected money.Fen `json:"expected" example:"42552"`
	Frozen   money.Fen `json:"frozen" doc:"Commission of this and earlier months that penalties withhold. It is not part of expected." example:"0"`
}

func (s *Server) rebateRoutes() {
	g := routeGroup{server: s, tag: "Rebates"}
	ruleRoutes[rebate.Rule](g, "RebateRule")
	s.promoterRoutes(g)
	s.subOrderRoutes(g)
	s.rebateImportRoutes(g)
	s.networkRoutes(g)

	list(g, route{
		id:      "listRebates",
		pattern: "GET /v1/rebates",
		scope:   auth.Read,
		summary: "List estimated and settled rebates",
	}, func(ctx context.Context, in rebateQuery, paging db.Paging) (db.Page[rebate.Rebate], error) {
		return s.Rebates.List(ctx, callerOf(ctx).Application, in.Filter, paging)
	})

	read(g, route{
		id:      "getRebate",
		pattern: "GET /v1/rebates/{number}",
		summary: "Read a rebate",
	}, s.Rebates.Find)

	handle(g, route{
		id:         "pushRebateUpdates",
		pattern:    "POST /v1/rebates/updates",
		repeatable: true,
		scope:      auth.Rebates,
		maxBody:    maxBatchBody,
		summary:    "Push orders and claims",
		about:      "For a reseller's callbacks. Send them as often and in whatever order they come.",
	}, func(ctx context.Context, in *body[rebate.Updates]) (rebate.RowCounts, error) {
		return s.Rebates.Push(ctx, callerOf(ctx), in.Body)
	})
}

func (s *Server) promoterRoutes(g routeGroup) {
	write(g, route{
		id:      "addPromoter",
		pattern: "POST /v1/promoters",
		scope:   auth.Rebates,
		summary: "Add a promoter",
	}, func(ctx context.Context, in *body[rebate.PromoterRequest]) (idempotency.Written[rebate.Promoter], error) {
		return s.Rebates.AddPromoter(ctx, callerOf(ctx), in.Body)
	})

	list(g, route{
		id:      "listPromoters",
		pattern: "GET /v1/promoters",
		scope:   auth.Read,
		summary: "List promoters",
	}, func(ctx context.Context, in promoterQuery, paging db.Paging) (db.Page[rebate.Promoter], error) {
		return s.Rebates.ListPromoters(ctx, callerOf(ctx).Application, in.PromoterFilter, paging)
	})

	read(g, route{
		id:      "getPromoter",
		pattern: "GET /v1/promoters/{number}",
		summary: "Read a promoter, with their tags",
	}, s.Rebates.FindPromoter)

	handle(g, route{
		id:      "changePromoter",
		pattern: "PATCH /v1/promoters/{number}",
		scope:   auth.Rebates,
		summary: "Change a promoter",
	}, func(ctx context.Context, in *numberedBody[rebate.PromoterChange]) (rebate.Promoter, error) {
		return s.Rebates.ChangePromoter(ctx, callerOf(ctx), in.Number, in.Body)
	})

	read(g, route{
		id:      "getPromoterEarnings",
		pattern: "GET /v1/promoters/{number}/earnings",
		summary: "See where a promoter's money is",
	}, s.Rebates.Earnings)
}

func (s *Server) subOrderRoutes(g routeGroup) {
	list(g, route{
		id:      "listSubOrders",
		pattern: "GET /v1/sub-orders",
		scope:   auth.Read,
		summary: "List the networks' orders, line by line",
	}, func(ctx context.Context, in subOrderQuery, paging db.Paging) (db.Page[rebate.SubOrder], error) {
		return s.Rebates.ListSubOrders(ctx, callerOf(ctx).Application, in.SubOrderFilter, paging)
	})

	read(g, route{
		id:      "getSubOrder",
		pattern: "GET /v1/sub-orders/{number}",
		summary: "Read a sub-order, with its rebates and history",
	}, s.Rebates.FindSubOrder)

	handle(g, route{
		id:      "assignSubOrder",
		pattern: "POST /v1/sub-orders/{number}/assign",
		scope:   auth.Rebates,
		summary: "Give an unattributed sub-order to a promoter",
	}, func(ctx context.Context, in *numberedBody[Assignment]) (rebate.SubOrder, error) {
		return s.Rebates.Assign(ctx, callerOf(ctx), in.Number, in.Body.Promoter, in.Body.text())
	})

	handle(g, route{
		id:      "setSubOrderPenalty",
		pattern: "POST /v1/sub-orders/{number}/penalty",
		scope:   auth.Finance,
		summary: "Say where a network's penalty on a sub-order stands",
		about:   "For what the network's list does not say. `forfeited` takes the commission and the rebate back.",
	}, func(ctx context.Context, in *numberedBody[PenaltyDecision]) (rebate.SubOrder, error) {
		return s.Rebates.SetPenalty(ctx, callerOf(ctx), in.Number, in.Body.Penalty, in.Body.Reason)
	})

	handle(g, route{
		id:      "attributeSubOrders",
		pattern: "POST /v1/sub-orders/attribute",
		scope:   auth.Rebates,
		timeout: FileTimeout,
		summary: "Match unattributed sub-orders with today's tags",
	}, func(ctx context.Context, in *body[AttributionRequest]) (rebate.Attribution, error) {
		return s.Rebates.Reattribute(ctx, callerOf(ctx), in.Body.Since)
	})
}

func (s *Server) networkRoutes(g routeGroup) {
	write(g, route{
		id:      "recordNetworkPayout",
		pattern: "POST /v1/network-payouts",
		scope:   auth.Finance,
		timeout: FileTimeout,
		summary: "Record a network's monthly payout",
		about:   "It releases that month's frozen rebates, except those under a penalty. An amount that is not what is expected needs `expected` and `reason`, and raises a discrepancy. A month can have further payouts.",
	}, func(ctx context.Context, in *body[rebate.NetworkPayoutRequest]) (idempotency.Written[rebate.NetworkPayout], error) {
		return s.Rebates.RecordPayout(ctx, callerOf(ctx), in.Body)
	})

	list(g, route{
		id:      "listNetworkPayouts",
		pattern: "GET /v1/network-payouts",
		scope:   auth.Read,
		summary: "List the networks' payouts",
	}, func(ctx context.Context, in referenceQuery, paging db.Paging) (db.Page[rebate.NetworkPayout], error) {
		return s.Rebates.ListPayouts(ctx, callerOf(ctx).Application, in.Reference, paging)
	})

	read(g, route{
		id:      "getNetworkPayout",
		pattern: "GET /v1/network-payouts/{number}",
		summary: "Read a network's payout",
	}, s.Rebates.FindPayout)

	handle(g, route{
		id:      "getExpectedPayout",
		pattern: "GET /v1/network-payouts/expected",
		scope:   auth.Read,
		summary: "See what a network should still pay for a month",
	}, func(ctx context.Context, in *expectedPayoutQuery) (ExpectedPayout, error) {
		expected, err := s.Rebates.ExpectedPayout(ctx, callerOf(ctx).Application, in.Network, in.Month)
		if err != nil {
			return ExpectedPayout{}, err
		}
		frozen, err := s.Rebates.FrozenCommission(ctx, callerOf(ctx).Application, in.Network, in.Month)
		return ExpectedPayout{Expected: expected, Frozen: frozen}, err
	})

	handle(g, route{
		id:      "listNetworkCursors",
		pattern: "GET /v1/rebates/cursors",
		scope:   auth.Read,
		summary: "See how far each network has been polled",
	}, func(ctx context.Context, _ *struct{}) (db.Page[rebate.NetworkCursor], error) {
		return s.Rebates.Cursors(ctx, callerOf(ctx).Application)
	})

	handle(g, route{
		id:      "auditRebates",
		pattern: "POST /v1/rebates/audits",
		scope:   auth.Rebates,
		timeout: FileTimeout,
		summary: "Pull a past day in full, and book what is missing",
	}, func(ctx context.Context, in *body[DayAuditRequest]) (rebate.DayAudit, error) {
		return s.Rebates.AuditDay(ctx, callerOf(ctx), in.Body.Network, in.Body.Day)
	})

	list(g, route{
		id:      "listRebateAudits",
		pattern: "GET /v1/rebates/audits",
		scope:   auth.Read,
		summary: "List the daily audits",
	}, func(ctx context.Context, _ struct{ Window }, paging db.Paging) (db.Page[rebate.DayAudit], error) {
		return s.Rebates.ListAudits(ctx, callerOf(ctx).Application, paging)
	})
}
