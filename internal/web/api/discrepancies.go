package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

type discrepancyQuery struct {
	discrepancy.Filter
	Window
}

type correctionQuery struct {
	correction.Filter
	Window
}

// CorrectionPreview is what a correction would post, and leave of its discrepancy.
type CorrectionPreview struct {
	Entries []correction.ProposedEntry `json:"entries"`
	correction.Effect
}

func (s *Server) discrepancyRoutes() {
	g := routeGroup{server: s, tag: "Discrepancies"}

	list(g, route{
		id:      "listDiscrepancies",
		pattern: "GET /v1/discrepancies",
		scope:   auth.Audit,
		summary: "List what the channels and the books disagree on",
	}, func(ctx context.Context, in discrepancyQuery, paging db.Paging) (db.Page[discrepancy.Discrepancy], error) {
		return discrepancy.List(ctx, s.DB, in.Filter, paging)
	})

	handle(g, route{
		id:      "getDiscrepancy",
		pattern: "GET /v1/discrepancies/{number}",
		scope:   auth.Audit,
		summary: "Read a discrepancy, with its history",
	}, func(ctx context.Context, in *numberPath) (discrepancy.Discrepancy, error) {
		return s.Discrepancies.Find(ctx, in.Number)
	})

	act(g, route{
		id:      "queryDiscrepancy",
		pattern: "POST /v1/discrepancies/{number}/query",
		scope:   auth.Finance,
		summary: "Ask the channel again",
		about:   "Its answer is applied as a callback would be, and goes into the history.",
	}, s.Reconciler.Query)

	actWithReason(g, route{
		id:      "dismissDiscrepancy",
		pattern: "POST /v1/discrepancies/{number}/dismiss",
		scope:   auth.Finance,
		summary: "Close a discrepancy with no entry",
		about:   "Needs a reason. To have a second person approve it, propose a correction with the action dismiss instead.",
	}, s.Discrepancies.Dismiss)

	handle(g, route{
		id:      "previewCorrection",
		pattern: "POST /v1/discrepancies/{number}/preview",
		scope:   auth.Finance,
		summary: "See the entries that a correction would post",
		about:   "Posts nothing. Gives the gap before and after. The channel is asked if the correction goes against a success here.",
	}, func(ctx context.Context, in *numberedBody[correction.Proposal]) (CorrectionPreview, error) {
		c, err := s.Corrections.Preview(ctx, callerOf(ctx), in.Number, in.Body)
		if err != nil {
			return CorrectionPreview{}, err
		}
		return CorrectionPreview{Entries: c.Entries, Effect: c.Effect}, nil
	})

	write(g, route{
		id:      "proposeCorrection",
		pattern: "POST /v1/discrepancies/{number}/corrections",
		scope:   auth.Finance,
		summary: "Propose a correction",
		about:   "Nothing is posted until someone else approves it.",
	}, func(ctx context.Context, in *numberedBody[correction.CorrectionRequest]) (idempotency.Written[correction.Correction], error) {
		in.Body.Discrepancy = in.Number
		return s.Corrections.Propose(ctx, callerOf(ctx), in.Body)
	})

	list(g, route{
		id:      "listCorrections",
		pattern: "GET /v1/corrections",
		scope:   auth.Audit,
		summary: "List corrections",
	}, func(ctx context.Context, in correctionQuery, paging db.Paging) (db.Page[correction.Correction], error) {
		return correction.List(ctx, s.DB, in.Filter, paging)
	})

	handle(g, route{
		id:      "getCorrection",
		pattern: "GET /v1/corrections/{number}",
		scope:   auth.Audit,
		summary: "Read a correction",
	}, func(ctx context.Context, in *numberPath) (correction.Correction, error) {
		return correction.Find(ctx, s.DB, in.Number)
	})

	actWithReason(g, route{
		id:      "approveCorrection",
		pattern: "POST /v1/corrections/{number}/approve",
		scope:   auth.Finance,
		summary: "Approve and post a correction",
		about:   "Needs another person's key of the application that proposed it. What it leaves of the gap stays open.",
	}, s.Corrections.Approve)

	actWithReason(g, route{
		id:      "rejectCorrection",
		pattern: "POST /v1/corrections/{number}/reject",
		scope:   auth.Finance,
		summary: "Reject or withdraw a correction",
		about:   "Needs a reason. Its discrepancy is open again.",
	}, s.Corrections.Reject)
}
