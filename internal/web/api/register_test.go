package api

import (
	"context"
	"net/http"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
)

func TestRouteCannotDeclareAQueryParameterTwice(t *testing.T) {
	type twoMonths struct {
		rebate.SubOrderFilter
		Window
	}
	g := routeGroup{&Server{huma: humago.New(http.NewServeMux(), huma.DefaultConfig("test", "1"))}, "Test"}
	require.PanicsWithValue(t, `GET /v1/things declares the query parameter "month" twice`, func() {
		handle(g, route{id: "listThings", pattern: "GET /v1/things"}, func(context.Context, *twoMonths) (int, error) { return 0, nil })
	})
}
