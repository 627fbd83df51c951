package sandbox

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/union"
)

type atNetwork[Body any] struct {
	Network network.Name `path:"network" enum:"taobao,jd"`
	Body    Body
}

type ban struct {
	Length Duration `json:"length" doc:"By the sandbox clock, such as 2h. 0s lifts a ban."`
}

func (s *Sandbox) registerAffiliates(api huma.API) {
	route(api, http.MethodPost, "/affiliates/{network}/orders", "affiliate-orders", "Let an affiliate network learn of orders and claims",
		func(ctx context.Context, in *atNetwork[union.AffiliateNews]) (clockReading, error) {
			return clockReading{s.Now()}, s.Affiliates.Learn(ctx, in.Network, in.Body)
		})
	route(api, http.MethodPost, "/affiliates/{network}/ban", "affiliate-ban", "Let an affiliate network refuse calls for a while",
		func(ctx context.Context, in *atNetwork[ban]) (ban, error) {
			return in.Body, s.Affiliates.Ban(ctx, in.Network, time.Duration(in.Body.Length))
		})
}
