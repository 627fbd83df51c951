package accounting_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestOrdersAndCommissionsAreExportedByLeader(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		other := s.OpenMarket(harness.FromWallet, m.Supplier) // in which the supplier is the helper
		paid, resold := m.Sell(), other.Sell()
		request := m.OrderRequest(2)
		request.Reference = "=1+1"
		harness.Create[order.Order](s, "/v1/orders", request)
		require.Contains(t, string(s.Call(http.MethodGet, "/v1/reports/orders", nil).Body), "'=1+1")
		require.Contains(t, string(s.Call(http.MethodGet, "/v1/reports/commissions", nil).Body), "'=1+1")
		s.SettleAndPayOut(paid)
		s.RefundOrder(paid, harness.OrderRefundRequest(2500))

		for query, want := range map[string]int{
			"orders": 3, "orders?leader=" + m.Supplier.Number: 3, "orders?leader=" + m.Helper.Number: 2, "orders?campaign=" + other.Campaign: 1,
			"orders?status=completed": 1, "orders?day=2026-01-06": 0, "orders?leader=LD0": 0,
			"commissions": 8, "commissions?leader=" + m.Helper.Number: 3, "commissions?day=2026-01-05": 6, "commissions?status=settled": 2,
		} {
			require.Len(t, reportTable(s, "/v1/reports/"+query), want, query)
		}
		require.Equal(t, http.StatusUnprocessableEntity, s.Call(http.MethodGet, "/v1/reports/commissions?campaign="+m.Campaign, nil).Status)

		orders := reportTable(s, "/v1/reports/orders?format=xlsx&leader="+m.Supplier.Number)
		require.Subset(t, orders[0], exported{"number": paid.Number, "goods": "box × 1", "helper name": m.Helper.Name})
		require.Equal(t, resold.Number, orders[2]["number"])
		require.EqualValues(t, 40000, sumOf(t, orders, "total"))
		require.EqualValues(t, 2500, sumOf(t, orders, "refunded"))

		commissions := reportTable(s, "/v1/reports/commissions?leader="+m.Supplier.Number)
		require.Subset(t, commissions[0], exported{"order reference": paid.Reference, "amount": "80.00", "net": "60.00", "line status": "paid"})
		require.Subset(t, commissions[1], exported{"role": "helper", "waiting code": "not_complete"})
		require.NotEmpty(t, commissions[1]["expected"])
		require.Subset(t, commissions[3], exported{"source": "reversal", "amount": "-20.00"})
	})
}
