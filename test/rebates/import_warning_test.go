package rebates_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestImportWarnsUntilARuleCoversItsRows(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const path = "/v1/rebates/imports?network=taobao"
		file := harness.TaobaoExport("1,5,订单结算,20,1.00,1.00,2026-01-02 10:00:00", "2,5,订单失效,0,0,0,")
		first := harness.Create[rebate.ImportedExport](s, path, file)
		require.Equal(t, 1, first.WithoutRule, "a void row needs no rule")
		require.Contains(t, first.Warning.String(), "No rebate rule covers 1 of the rows")
		require.Equal(t, first.Warning, harness.Items[rebate.ImportedExport](s, "/v1/rebates/imports")[0].Warning)

		s.SetUpPromoter()
		answer := s.Post(path, file)
		again := harness.Decode[rebate.ImportedExport](answer, http.StatusOK)
		require.Zero(t, again.WithoutRule)
		require.Zero(t, again.Warning)
	})
}
