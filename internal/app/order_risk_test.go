package app_test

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
)

func TestBlockListStopsAnOrderHoweverItIsPaid(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		wallet := api.WalletPayment{Account: m.funded("friend", 10000)}
		for _, entry := range []risk.ListEntry{
			{Subject: risk.ByOwner, Value: "buyer"}, {Subject: risk.ByDevice, Value: "imei-1"}, {Subject: risk.ByIP, Value: "203.0.113.0/24"},
			{Subject: risk.ByOwner, Value: m.supplier.Reference}, {Subject: risk.ByAccount, Value: m.supplier.Wallet},
		} {
			request := m.ordering(1)
			request.Metadata = ledger.Metadata{"ip": "203.0.113.7", "device": "imei-1"}
			placed := create[order.Order](m.service, orders, request)
			m.putOn(risk.Block, entry.Subject, entry.Value)
			request.Reference = reference()
			m.refused("blocked", orders, request)
			m.refused("blocked", payments, m.payingFor(placed))
			m.refused("blocked", orders+"/"+placed.Number+"/pay", wallet)
			m.advance(time.Hour)
		}
		require.Len(t, items[risk.Hit](m.service, "/v1/risk-hits?owner=buyer&action=deny"), 15)

		m.putOn(risk.Block, risk.ByIP, "198.51.100.9")
		fromElsewhere := m.payingFor(create[order.Order](m.service, orders, m.ordering(1)))
		fromElsewhere.Payer.IP = "198.51.100.9"
		m.refused("blocked", payments, fromElsewhere)
	})
}

func TestLimitsOfTheKindOrderCountForTheBuyer(t *testing.T) {
	eachMode(t, []mode{partner, {}}, func(t *testing.T, m *market) {
		const pastMidnight = 25 * time.Hour
		now := m.DB.Clock().Now()
		m.advance(clock.StartOfDay(now).Add(pastMidnight).Sub(now))
		m.sell()
		m.addRule("limit", `{"kind":"order","window":"day","max_amount":40000}`)
		cancelled := create[order.Order](m.service, orders, m.ordering(2))
		require.EqualValues(t, 10000, *m.refused("limit_exceeded", orders, m.ordering(2)).Remaining)

		m.do(orders+"/"+cancelled.Number+"/cancel", nil)
		require.Equal(t, map[int]int{201: 3, 422: 5}, race(8, func(int) response { return m.post(orders, m.ordering(1)) }))
		another := m.ordering(4)
		another.Buyer = "another"
		create[order.Order](m.service, orders, another)

		m.advance(31 * time.Minute)
		m.run("advance-orders")
		create[order.Order](m.service, orders, m.ordering(3))
	})
}

func TestFrequencyAndCustomRulesAndTrialsSeeOrders(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		m := s.market(mode{}, s.addLeader(mode{}))
		s.setLevel("buyer", "new")
		large := create[order.Order](s, orders, m.ordering(3))
		const custom = `{"name":"大单","kind":"order","action":"deny","expression":"amount > 20000 && level == 'new' && account_age < duration('1h')"}`
		s.addRule("risk", custom)
		s.refused("risk_denied", orders, m.ordering(3))
		s.addRule("frequency", `{"kind":"order","max_count":2,"seconds":60}`)
		create[order.Order](s, orders, m.ordering(1))
		s.refused("too_frequent", orders, m.ordering(1))

		trial := decode[risk.TrialResult](s.post("/v1/rule-trials", raw(`{"risk_rule":`+custom+`}`)), http.StatusOK)
		require.Equal(t, []int{2, 1}, []int{trial.Examined, trial.Matched})
		require.Equal(t, large.Number, trial.Examples[0].Number)

		s.open("buyer", ledger.Balance)
		s.clock.Advance(time.Hour)
		create[order.Order](s, orders, m.ordering(3))
	})
}
