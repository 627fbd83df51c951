package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// linkRequest is the input of a route that makes a link.
type linkRequest struct {
	Number string `path:"number"`
	origin string // at which the caller reached us
}

// Resolve implements huma.Resolver.
func (r *linkRequest) Resolve(call huma.Context) []error {
	r.origin = "http://" + call.Host()
	if call.TLS() != nil {
		r.origin = "https://" + call.Host()
	}
	return nil
}

// linkRoutes need only the scope read: a link shows nothing that such a key cannot read, and nothing is stored.
func (s *Server) linkRoutes() {
	const about = "The page is 我的收益, for a mini-program's web view. The link lasts 30 minutes, so ask for a new one each time."

	handle(routeGroup{server: s, tag: "Leaders"}, route{
		id:         "createLeaderLink",
		pattern:    "POST /v1/leaders/{number}/links",
		scope:      auth.Read,
		summary:    "Make a link to a leader's own page",
		about:      about,
		repeatable: true,
	}, func(ctx context.Context, in *linkRequest) (web.EarningsLink, error) {
		l, err := leader.Find(ctx, s.DB, callerOf(ctx).Application, in.Number)
		if err != nil {
			return web.EarningsLink{}, err
		}
		return s.issueLink(ctx, l.Number, in.origin), nil
	})

	handle(routeGroup{server: s, tag: "Rebates"}, route{
		id:         "createPromoterLink",
		pattern:    "POST /v1/promoters/{number}/links",
		scope:      auth.Read,
		summary:    "Make a link to a promoter's own page",
		about:      about,
		repeatable: true,
	}, func(ctx context.Context, in *linkRequest) (web.EarningsLink, error) {
		p, err := s.Rebates.FindPromoter(ctx, callerOf(ctx).Application, in.Number)
		if err != nil {
			return web.EarningsLink{}, err
		}
		return s.issueLink(ctx, p.Number, in.origin), nil
	})
}

func (s *Server) issueLink(ctx context.Context, number, origin string) web.EarningsLink {
	requestOf(ctx).Header().Set("Cache-Control", "no-store")
	return s.Links.Issue(web.Earner{Application: callerOf(ctx).Application, Number: number}, origin)
}
