package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func (m *market) stock() int64 {
	return get[order.Campaign](m.service, "/v1/campaigns/"+m.campaign).SKUs[0].Stock
}

func (m *market) edit(method, path, body string) response {
	return m.call(method, "/v1/campaigns/"+m.campaign+path, raw(body))
}

func TestFiveHundredBuyersRacingForAHundredGetAHundred(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		m, instances := s.market(mode{}, s.addLeader(mode{})), []*service{s, s.sibling()}
		require.Equal(t, map[int]int{201: 100, 422: 400}, race(500, func(i int) response { return instances[i%2].post(orders, m.ordering(1)) }))
		require.Zero(t, m.stock())
		require.EqualValues(t, 100_000, s.earnings(m.helper).Pending)
		require.Equal(t, "items[0].quantity", s.refused("out_of_stock", orders, m.ordering(1)).Field)
	})
}

func TestUnpaidOrdersGiveTheirStockBackOnce(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		m := s.market(mode{}, s.addLeader(mode{}))
		cancelled, expired, paid := create[order.Order](s, orders, m.ordering(3)), create[order.Order](s, orders, m.ordering(5)), m.sell()
		require.Equal(t, map[int]int{200: 3}, race(3, func(int) response { return s.post(orders+"/"+cancelled.Number+"/cancel", nil) }))
		require.EqualValues(t, 94, m.stock())
		s.refused("wrong_status", orders+"/"+paid.Number+"/cancel", nil)
		s.refused("wrong_status", orders+"/"+expired.Number+"/complete", nil)
		s.refused("wrong_status", refundsOfOrder(expired), returning(1))

		s.clock.Advance(30 * time.Minute)
		s.refused("wrong_status", orders+"/"+expired.Number+"/pay", raw(`{"account":"`+s.funded("buyer", 99999)+`"}`))
		require.Equal(t, 1, s.run("advance-orders"))
		require.EqualValues(t, 99, m.stock())
		require.Equal(t, order.RolledBack, s.commissionOf(expired, split.Helper).Status)

		s.clock.Advance(12 * day)
		require.Equal(t, 1, s.run("advance-orders"))
		require.True(t, epoch.Add(17*day).Equal(s.commissionOf(paid, split.Helper).FrozenUntil), "ten days to complete, and seven frozen")
	})
}

func TestOrderKeepsItsPricesAndRulesWhateverChangesLater(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		m := s.market(mode{}, s.addLeader(mode{}))
		s.addRule("commission", `{"freeze_days":9}`)
		request := m.ordering(1)
		o := create[order.Order](s, orders, request)

		s.addRule("commission", `{"freeze_days":15,"min_platform_rate_bp":500,"replaces":1}`)
		require.Equal(t, http.StatusOK, m.edit(http.MethodPatch, "/skus/box", `{"price":20000,"supply_price":9000}`).status)
		require.Equal(t, http.StatusOK, m.edit(http.MethodPut, "/helpers/"+m.helper.Number, `{"markup":700}`).status)
		require.Equal(t, parts(9000, 700, 11000), create[order.Order](s, orders, m.ordering(1)).Parts)
		require.Equal(t, o, decode[order.Order](s.post(orders, request), http.StatusOK), "retried after the change")

		wallet := raw(`{"account":"` + s.funded("buyer", 30000) + `"}`)
		require.Equal(t, map[int]int{200: 3}, race(3, func(int) response { return s.post(orders+"/"+o.Number+"/pay", wallet) }))
		s.do(orders+"/"+o.Number+"/complete", nil)
		s.clock.Advance(9*day - time.Microsecond)
		require.Zero(t, s.run("unfreeze"))
		s.clock.Advance(time.Microsecond)
		require.Equal(t, []int{2, 2}, []int{s.run("unfreeze"), s.run("settle")})
		s.run("payout")

		s.has(m.supplier.Wallet, 8000, 0)
		s.has(m.helper.Wallet, 1000, 0)
		require.Len(t, items[order.Commission](s, "/v1/commissions?order="+o.Number), 2)
		require.Equal(t, o.Number+"-helper-v1", s.commissionOf(o, split.Helper).Serial)
		require.Equal(t, "2026W03", items[order.Settlement](s, "/v1/settlements")[0].Period)
		require.ErrorContains(t, s.exec("UPDATE commissions SET amount = 1"), "append-only")
	})
}

func TestHelpersTermsGoFromSKUToHelperToCampaign(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		m := s.market(mode{}, s.addLeader(mode{}))
		require.Equal(t, http.StatusOK, m.edit(http.MethodPatch, "/skus/bag", `{"price":1000,"supply_price":800,"stock":9}`).status)
		helpersPart := func() int64 {
			request := m.ordering(1)
			request.Items = append(request.Items, split.Item{SKU: "bag", Quantity: 2})
			return int64(create[order.Order](s, orders, request).Parts.Helper)
		}
		require.EqualValues(t, 1200, helpersPart())
		m.edit(http.MethodPut, "/helpers/"+m.helper.Number, `{"skus":[{"code":"bag","markup":30}]}`)
		require.EqualValues(t, 1060, helpersPart())
		m.edit(http.MethodPut, "/helpers/"+m.helper.Number, `{"rate_bp":500,"skus":[{"code":"bag"}]}`)
		require.EqualValues(t, 500, helpersPart())

		closed := s.campaigning(m.supplier.Number)
		closed.HelperTerms = nil
		m.campaign = create[order.Campaign](s, "/v1/campaigns", closed).Number
		s.refused("no_terms", orders, m.ordering(1))
	})
}

func TestTermsThatLeaveThePlatformTooLittleAreRefusedWhenSet(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		helper := "/helpers/" + m.helper.Number
		require.Equal(t, []int{422, 200, 422, 422}, []int{
			m.edit(http.MethodPut, helper, `{"rate_bp":1941}`).status,
			m.edit(http.MethodPut, helper, `{"rate_bp":1940}`).status,
			m.edit(http.MethodPatch, "/skus/box", `{"supply_price":8001}`).status,
			m.edit(http.MethodPut, helper, `{"rate_bp":1,"markup":1}`).status,
		})
		m.addRule("commission", `{"category":"生鲜","min_platform_rate_bp":941}`)
		fresh := m.campaigning(m.supplier.Number)
		fresh.Category = "生鲜"
		m.refused("platform_share_too_low", "/v1/campaigns", fresh)
	})
}

func TestCampaignTakesNoOrderWhenPausedOrPastItsCutOff(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		m := s.market(mode{}, s.addLeader(mode{}))
		m.edit(http.MethodPatch, "", `{"status":"paused"}`)
		s.refused("campaign_not_open", orders, m.ordering(1))
		m.edit(http.MethodPatch, "", `{"status":"open"}`)
		m.sell()
		s.clock.Advance(1000 * day)
		s.refused("campaign_not_open", orders, m.ordering(1))
		m.edit(http.MethodPatch, "", `{"status":"closed"}`)
		require.Equal(t, 422, m.edit(http.MethodPatch, "", `{"status":"open"}`).status)
	})
}

func TestWalletPaidOrderIsAConsumeToTheRules(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		m := s.market(mode{}, s.addLeader(mode{}))
		o := m.sell()
		s.addRule("limit", `{"kind":"consume","window":"day","max_amount":15000}`)
		request := m.ordering(1)
		request.Account = s.funded("buyer", 10000)
		require.EqualValues(t, 5000, s.remains(orders, request))
		request.Account = s.funded("poor", 9999)
		s.refused("insufficient_funds", orders, request)
		s.allBut(auth.Transact).fails(http.StatusForbidden, "missing_scope", orders, request)
		request.Account = s.open(m.supplier.Reference, ledger.Bonus)
		s.refused("same_owner", orders, request)
		require.EqualValues(t, 99, m.stock())
		s.refused("not_refundable", refundsOf(o.Funding.Transaction), refunding(1))
	})
}

func TestPricedLinesNeedTheirOwnScope(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		request := raw(`{"reference":"a","buyer":"b","helper":"` + s.addLeader(mode{}).Number + `","freight":800,"discount":{"amount":300,"funded_by":"platform"},
			"priced":{"leader":"` + s.addLeader(mode{}).Number + `","items":[{"sku":"x","quantity":2,"price":5000,"supply_price":4000,"markup":200}]}}`)
		s.allBut(auth.Pricing).fails(http.StatusForbidden, "missing_scope", orders, request)
		o := create[order.Order](s, orders, request)
		require.Equal(t, parts(8800, 400, 1700), o.Parts)
		s.do(orders+"/"+o.Number+"/cancel", nil)
	})
}

func TestOrderRoutesOnlyWhereEveryoneCanBePaid(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := create[order.Order](m.service, orders, m.ordering(1))
		request := m.payingFor(o)
		request.MerchantAccount, request.Amount = "", 9999
		m.refused("amount_changed", payments, request)

		m.helper.Payout.WeChat = nil
		m.setPayout(m.helper)
		request.Amount = 10000
		verdicts := map[string]payment.Verdict{}
		for _, c := range create[payment.Payment](m.service, payments, request).Routing {
			verdicts[c.MerchantAccount] = c.Verdict
		}
		require.Equal(t, map[string]payment.Verdict{"alipay": payment.Chosen, "wechat": payment.NotSuppliers, "wechat-partner": payment.HelperCannotReceive}, verdicts)
		require.Equal(t, alert.PayoutChanged, items[alert.Alert](m.service, "/v1/alerts?subject="+m.helper.Number)[0].Kind)
		require.Len(t, items[audit.Record](m.service, "/v1/audit-log?subject="+m.helper.Number), 1)

		m.edit(http.MethodPatch, "/skus/box", `{"supply_price":6939}`)
		request = m.payingFor(create[order.Order](m.service, orders, m.ordering(1)))
		request.MerchantAccount = ""
		require.Contains(t, m.refused("no_channel", payments, request).Detail, "alipay: over_share_cap")
	})
}

func TestOrderPaidTwiceOrTooLateKeepsOnePaymentAtMost(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := create[order.Order](m.service, orders, m.ordering(1))
		second := m.payingFor(o)
		second.MerchantAccount = "alipay"
		numbers := []string{create[payment.Payment](m.service, payments, m.payingFor(o)).Number, create[payment.Payment](m.service, payments, second).Number}
		race(2, func(i int) response { return m.post("/sandbox/payments/"+numbers[i]+"/pay", nil) })
		kept, extra := numbers[0], numbers[1]
		if m.order(o).Funding.Payment == extra {
			kept, extra = extra, kept
		}
		m.refundedAsSurplus(extra, payment.AlreadyPaid, "duplicate")
		m.refused("not_refundable", payments+"/"+kept+"/refunds", givingBack(1))
		require.EqualValues(t, 1000, m.earnings(m.helper).Frozen)

		o = create[order.Order](m.service, orders, m.ordering(1))
		late, unpaid := create[payment.Payment](m.service, payments, m.payingFor(o)).Number, create[payment.Payment](m.service, payments, m.payingFor(o)).Number
		m.do(orders+"/"+o.Number+"/cancel", nil)
		require.Equal(t, payment.Closed, m.payment(unpaid).Status)
		m.pay(late, sandbox.Paying{Late: true})
		m.refundedAsSurplus(late, payment.Late, "status_mismatch")

		o, unpaid = m.checkOut()
		m.do(orders+"/"+o.Number+"/pay", raw(`{"account":"`+m.funded("buyer", 10000)+`"}`))
		m.sweepAfter(3 * time.Minute)
		require.Equal(t, "its order is paid", m.payment(unpaid).Reason)
	})
}
