package orders_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestBlockListStopsAnOrderHoweverItIsPaid(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		wallet := api.WalletPayment{Account: m.FundedAccount("friend", 10000)}
		for _, entry := range []risk.ListEntry{
			{Subject: risk.ByOwner, Value: "buyer"}, {Subject: risk.ByDevice, Value: "imei-1"}, {Subject: risk.ByIP, Value: "203.0.113.0/24"},
			{Subject: risk.ByOwner, Value: m.Supplier.Reference}, {Subject: risk.ByAccount, Value: m.Supplier.Wallet},
		} {
			request := m.OrderRequest(1)
			request.Metadata = ledger.Metadata{"ip": "203.0.113.7", "device": "imei-1"}
			placed := harness.Create[order.Order](m.Service, "/v1/orders", request)
			m.AddListEntry(risk.Block, entry.Subject, entry.Value)
			request.Reference = harness.NewReference()
			m.Refused("blocked", "/v1/orders", request)
			m.Refused("blocked", "/v1/payments", m.PaymentRequestFor(placed))
			m.Refused("blocked", "/v1/orders/"+placed.Number+"/pay", wallet)
			m.Advance(time.Hour)
		}
		require.Len(t, harness.Items[risk.Hit](m.Service, "/v1/risk-hits?owner=buyer&action=deny"), 15)

		m.AddListEntry(risk.Block, risk.ByIP, "198.51.100.9")
		fromElsewhere := m.PaymentRequestFor(harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1)))
		fromElsewhere.Payer.IP = "198.51.100.9"
		m.Refused("blocked", "/v1/payments", fromElsewhere)
	})
}

func TestLimitsOfTheKindOrderCountForTheBuyer(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner, {}}, func(t *testing.T, m *harness.Market) {
		const pastMidnight = 25 * time.Hour
		now := m.DB.Clock().Now()
		m.Advance(clock.StartOfDay(now).Add(pastMidnight).Sub(now))
		m.Sell()
		m.AddRule("limit", `{"kind":"order","window":"day","max_amount":40000}`)
		cancelled := harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(2))
		require.EqualValues(t, 10000, *m.Refused("limit_exceeded", "/v1/orders", m.OrderRequest(2)).Remaining)

		m.PostOK("/v1/orders/"+cancelled.Number+"/cancel", nil)
		require.Equal(t, map[int]int{201: 3, 422: 5}, harness.Race(8, func(int) harness.Response { return m.Post("/v1/orders", m.OrderRequest(1)) }))
		another := m.OrderRequest(4)
		another.Buyer = "another"
		harness.Create[order.Order](m.Service, "/v1/orders", another)

		m.Advance(31 * time.Minute)
		m.RunJob("advance-orders")
		harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(3))
	})
}

func TestFrequencyAndCustomRulesAndTrialsSeeOrders(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		s.SetLevel("buyer", "new")
		large := harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(3))
		const custom = `{"name":"大单","kind":"order","action":"deny","expression":"amount > 20000 && level == 'new' && account_age < duration('1h')"}`
		s.AddRule("risk", custom)
		s.Refused("risk_denied", "/v1/orders", m.OrderRequest(3))
		s.AddRule("frequency", `{"kind":"order","max_count":2,"seconds":60}`)
		harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(1))
		s.Refused("too_frequent", "/v1/orders", m.OrderRequest(1))

		trial := harness.Decode[risk.TrialResult](s.Post("/v1/rule-trials", harness.Raw(`{"risk_rule":`+custom+`}`)), http.StatusOK)
		require.Equal(t, []int{2, 1}, []int{trial.Examined, trial.Matched})
		require.Equal(t, large.Number, trial.Examples[0].Number)

		s.OpenAccount("buyer", ledger.Balance)
		s.Clock.Advance(time.Hour)
		harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(3))
	})
}
