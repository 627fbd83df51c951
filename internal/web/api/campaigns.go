package api

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

type campaignQuery struct {
	order.CampaignFilter
	Window
}

type skuChangeInput struct {
	Number string `path:"number"`
	Code   string `path:"code"`
	Body   order.SKUChange
}

// HelperPath names a helper in a campaign.
type HelperPath struct {
	Number string `path:"number"`
	Leader string `path:"leader"`
}

type helperTermsInput struct {
	HelperPath
	Body order.HelperTerms
}

func (s *Server) campaignRoutes() {
	g := routeGroup{server: s, tag: "Campaigns"}

	write(g, route{
		id:      "addCampaign",
		pattern: "POST /v1/campaigns",
		scope:   auth.Campaigns,
		maxBody: maxBatchBody,
		summary: "Open a campaign",
	}, func(ctx context.Context, in *body[order.CampaignRequest]) (idempotency.Written[order.Campaign], error) {
		return s.Orders.AddCampaign(ctx, callerOf(ctx), in.Body)
	})

	list(g, route{
		id:      "listCampaigns",
		pattern: "GET /v1/campaigns",
		scope:   auth.Read,
		summary: "List campaigns",
	}, func(ctx context.Context, in campaignQuery, paging db.Paging) (db.Page[order.Campaign], error) {
		return s.Orders.ListCampaigns(ctx, callerOf(ctx).Application, in.CampaignFilter, paging)
	})

	read(g, route{
		id:      "getCampaign",
		pattern: "GET /v1/campaigns/{number}",
		summary: "Read a campaign, with its SKUs and stock",
	}, s.Orders.FindCampaign)

	handle(g, route{
		id:      "changeCampaign",
		pattern: "PATCH /v1/campaigns/{number}",
		scope:   auth.Campaigns,
		summary: "Change, pause or close a campaign",
	}, func(ctx context.Context, in *numberedBody[order.CampaignChange]) (order.Campaign, error) {
		return s.Orders.ChangeCampaign(ctx, callerOf(ctx), in.Number, in.Body)
	})

	handle(g, route{
		id:      "setSKU",
		pattern: "PATCH /v1/campaigns/{number}/skus/{code}",
		scope:   auth.Campaigns,
		summary: "Change a SKU, or add one",
	}, func(ctx context.Context, in *skuChangeInput) (order.Campaign, error) {
		return s.Orders.SetSKU(ctx, callerOf(ctx), in.Number, in.Code, in.Body)
	})

	handle(g, route{
		id:      "setHelper",
		pattern: "PUT /v1/campaigns/{number}/helpers/{leader}",
		scope:   auth.Campaigns,
		summary: "Set a helper's terms",
	}, func(ctx context.Context, in *helperTermsInput) (order.CampaignHelper, error) {
		return s.Orders.SetHelper(ctx, callerOf(ctx), in.Number, in.Leader, in.Body)
	})

	handle(g, route{
		id:      "getHelper",
		pattern: "GET /v1/campaigns/{number}/helpers/{leader}",
		scope:   auth.Read,
		summary: "Read a helper's own terms",
	}, func(ctx context.Context, in *HelperPath) (order.CampaignHelper, error) {
		return s.Orders.FindHelper(ctx, callerOf(ctx).Application, in.Number, in.Leader)
	})
}
