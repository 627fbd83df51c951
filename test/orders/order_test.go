package orders_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func stockOf(m *harness.Market) int64 {
	return harness.Get[order.Campaign](m.Service, "/v1/campaigns/"+m.Campaign).SKUs[0].Stock
}

func editCampaign(m *harness.Market, method, path, body string) harness.Response {
	return m.Call(method, "/v1/campaigns/"+m.Campaign+path, harness.Raw(body))
}

func TestFiveHundredBuyersRacingForAHundredGetAHundred(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		instances := []*harness.Service{s, s.StartSibling()}
		require.Equal(t,
			map[int]int{201: 100, 422: 400},
			harness.Race(500, func(i int) harness.Response { return instances[i%2].Post("/v1/orders", m.OrderRequest(1)) }),
		)
		require.Zero(t, stockOf(m))
		require.EqualValues(t, 100_000, s.Earnings(m.Helper).Pending)
		require.Equal(t, "items[0].quantity", s.Refused("out_of_stock", "/v1/orders", m.OrderRequest(1)).Field)
	})
}

func TestUnpaidOrdersGiveTheirStockBackOnce(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		cancelled := harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(3))
		expired := harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(5))
		paid := m.Sell()
		require.Equal(t, map[int]int{200: 3}, harness.Race(3, func(int) harness.Response { return s.Post("/v1/orders/"+cancelled.Number+"/cancel", nil) }))
		require.EqualValues(t, 94, stockOf(m))
		s.Refused("wrong_status", "/v1/orders/"+paid.Number+"/cancel", nil)
		s.Refused("wrong_status", "/v1/orders/"+expired.Number+"/complete", nil)
		s.Refused("wrong_status", harness.OrderRefundsPath(expired), harness.OrderRefundRequest(1))

		s.Clock.Advance(30 * time.Minute)
		s.Refused("wrong_status", "/v1/orders/"+expired.Number+"/pay", harness.Raw(`{"account":"`+s.FundedAccount("buyer", 99999)+`"}`))
		require.Equal(t, 1, s.RunJob("advance-orders"))
		require.EqualValues(t, 99, stockOf(m))
		require.Equal(t, order.RolledBack, s.CommissionOf(expired, split.Helper).Status)

		s.Clock.Advance(12 * harness.Day)
		require.Equal(t, 1, s.RunJob("advance-orders"))
		require.True(t, harness.Epoch.Add(17*harness.Day).Equal(s.CommissionOf(paid, split.Helper).FrozenUntil), "ten days to complete, and seven frozen")
	})
}

func TestOrderKeepsItsPricesAndRulesWhateverChangesLater(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		s.AddRule("commission", `{"freeze_days":9}`)
		request := m.OrderRequest(1)
		o := harness.Create[order.Order](s, "/v1/orders", request)

		s.AddRule("commission", `{"freeze_days":15,"min_platform_rate_bp":500,"replaces":1}`)
		require.Equal(t, http.StatusOK, editCampaign(m, http.MethodPatch, "/skus/box", `{"price":20000,"supply_price":9000}`).Status)
		require.Equal(t, http.StatusOK, editCampaign(m, http.MethodPut, "/helpers/"+m.Helper.Number, `{"markup":700}`).Status)
		require.Equal(t, harness.Parts(9000, 700, 11000), harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(1)).Parts)
		require.Equal(t, o, harness.Decode[order.Order](s.Post("/v1/orders", request), http.StatusOK), "retried after the change")

		wallet := harness.Raw(`{"account":"` + s.FundedAccount("buyer", 30000) + `"}`)
		require.Equal(t, map[int]int{200: 3}, harness.Race(3, func(int) harness.Response { return s.Post("/v1/orders/"+o.Number+"/pay", wallet) }))
		s.PostOK("/v1/orders/"+o.Number+"/complete", nil)
		s.Clock.Advance(9*harness.Day - time.Microsecond)
		require.Zero(t, s.RunJob("unfreeze"))
		s.Clock.Advance(time.Microsecond)
		require.Equal(t, []int{2, 2}, []int{s.RunJob("unfreeze"), s.RunJob("settle")})
		s.RunJob("payout")

		s.RequireBalance(m.Supplier.Wallet, 8000, 0)
		s.RequireBalance(m.Helper.Wallet, 1000, 0)
		require.Len(t, harness.Items[order.Commission](s, "/v1/commissions?order="+o.Number), 2)
		require.Equal(t, o.Number+"-helper-v1", s.CommissionOf(o, split.Helper).Serial)
		require.Equal(t, "2026W03", harness.Items[order.Settlement](s, "/v1/settlements")[0].Period)
		require.ErrorContains(t, s.Exec("UPDATE commissions SET amount = 1"), "append-only")
	})
}

func TestHelpersTermsGoFromSKUToHelperToCampaign(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		require.Equal(t, http.StatusOK, editCampaign(m, http.MethodPatch, "/skus/bag", `{"price":1000,"supply_price":800,"stock":9}`).Status)
		helpersPart := func() int64 {
			request := m.OrderRequest(1)
			request.Items = append(request.Items, split.Item{SKU: "bag", Quantity: 2})
			return int64(harness.Create[order.Order](s, "/v1/orders", request).Parts.Helper)
		}
		require.EqualValues(t, 1200, helpersPart())
		editCampaign(m, http.MethodPut, "/helpers/"+m.Helper.Number, `{"skus":[{"code":"bag","markup":30}]}`)
		require.EqualValues(t, 1060, helpersPart())
		editCampaign(m, http.MethodPut, "/helpers/"+m.Helper.Number, `{"rate_bp":500,"skus":[{"code":"bag"}]}`)
		require.EqualValues(t, 500, helpersPart())

		closed := s.CampaignRequest(m.Supplier.Number)
		closed.HelperTerms = nil
		m.Campaign = harness.Create[order.Campaign](s, "/v1/campaigns", closed).Number
		s.Refused("no_terms", "/v1/orders", m.OrderRequest(1))
	})
}

func TestTermsThatLeaveThePlatformTooLittleAreRefusedWhenSet(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		helper := "/helpers/" + m.Helper.Number
		require.Equal(t, []int{422, 200, 422, 422}, []int{
			editCampaign(m, http.MethodPut, helper, `{"rate_bp":1941}`).Status,
			editCampaign(m, http.MethodPut, helper, `{"rate_bp":1940}`).Status,
			editCampaign(m, http.MethodPatch, "/skus/box", `{"supply_price":8001}`).Status,
			editCampaign(m, http.MethodPut, helper, `{"rate_bp":1,"markup":1}`).Status,
		})
		m.AddRule("commission", `{"category":"生鲜","min_platform_rate_bp":941}`)
		fresh := m.CampaignRequest(m.Supplier.Number)
		fresh.Category = "生鲜"
		m.Refused("platform_share_too_low", "/v1/campaigns", fresh)
	})
}

func TestCampaignTakesNoOrderWhenPausedOrPastItsCutOff(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		editCampaign(m, http.MethodPatch, "", `{"status":"paused"}`)
		s.Refused("campaign_not_open", "/v1/orders", m.OrderRequest(1))
		editCampaign(m, http.MethodPatch, "", `{"status":"open"}`)
		m.Sell()
		s.Clock.Advance(1000 * harness.Day)
		s.Refused("campaign_not_open", "/v1/orders", m.OrderRequest(1))
		editCampaign(m, http.MethodPatch, "", `{"status":"closed"}`)
		require.Equal(t, 422, editCampaign(m, http.MethodPatch, "", `{"status":"open"}`).Status)
	})
}

func TestWalletPaidOrderIsAConsumeToTheRules(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		o := m.Sell()
		s.AddRule("limit", `{"kind":"consume","window":"day","max_amount":15000}`)
		request := m.OrderRequest(1)
		request.Account = s.FundedAccount("buyer", 10000)
		require.EqualValues(t, 5000, s.RemainingLimit("/v1/orders", request))
		request.Account = s.FundedAccount("poor", 9999)
		s.Refused("insufficient_funds", "/v1/orders", request)
		s.WithoutScope(auth.Transact).Fails(http.StatusForbidden, "missing_scope", "/v1/orders", request)
		request.Account = s.OpenAccount(m.Supplier.Reference, ledger.Bonus)
		s.Refused("same_owner", "/v1/orders", request)
		require.EqualValues(t, 99, stockOf(m))
		s.Refused("not_refundable", harness.RefundsPath(o.Funding.Transaction), harness.RefundRequest(1))
	})
}

func TestPricedLinesNeedTheirOwnScope(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		request := harness.Raw(
			`{"reference":"a","buyer":"b","helper":"` + s.AddLeader(
				harness.FromWallet,
			).Number + `","freight":800,"discount":{"amount":300,"funded_by":"platform"},
			"priced":{"leader":"` + s.AddLeader(
				harness.FromWallet,
			).Number + `","items":[{"sku":"x","quantity":2,"price":5000,"supply_price":4000,"markup":200}]}}`,
		)
		s.WithoutScope(auth.Pricing).Fails(http.StatusForbidden, "missing_scope", "/v1/orders", request)
		o := harness.Create[order.Order](s, "/v1/orders", request)
		require.Equal(t, harness.Parts(8800, 400, 1700), o.Parts)
		s.PostOK("/v1/orders/"+o.Number+"/cancel", nil)
	})
}

func TestOrderRoutesOnlyWhereEveryoneCanBePaid(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1))
		request := m.PaymentRequestFor(o)
		request.MerchantAccount = ""
		request.Amount = 9999
		m.Refused("amount_changed", "/v1/payments", request)

		m.Helper.Payout.WeChat = nil
		m.SavePayoutDetails(m.Helper)
		request.Amount = 10000
		verdicts := map[string]payment.Verdict{}
		for _, c := range harness.Create[payment.Payment](m.Service, "/v1/payments", request).Routing {
			verdicts[c.MerchantAccount] = c.Verdict
		}
		require.Equal(t, map[string]payment.Verdict{
			"alipay":         payment.Chosen,
			"wechat":         payment.NotSuppliers,
			"wechat-partner": payment.HelperCannotReceive,
		}, verdicts)
		require.Equal(t, alert.PayoutChanged, harness.Items[alert.Alert](m.Service, "/v1/alerts?subject="+m.Helper.Number)[0].Kind)
		require.Len(t, harness.Items[audit.Record](m.Service, "/v1/audit-log?subject="+m.Helper.Number), 1)

		editCampaign(m, http.MethodPatch, "/skus/box", `{"supply_price":6939}`)
		request = m.PaymentRequestFor(harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1)))
		request.MerchantAccount = ""
		require.Contains(t, m.Refused("no_channel", "/v1/payments", request).Detail, "alipay: over_share_cap")
	})
}

func TestOrderPaidTwiceOrTooLateKeepsOnePaymentAtMost(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1))
		second := m.PaymentRequestFor(o)
		second.MerchantAccount = "alipay"
		numbers := []string{
			harness.Create[payment.Payment](m.Service, "/v1/payments", m.PaymentRequestFor(o)).Number,
			harness.Create[payment.Payment](m.Service, "/v1/payments", second).Number,
		}
		harness.Race(2, func(i int) harness.Response { return m.Post("/sandbox/payments/"+numbers[i]+"/pay", nil) })
		kept, extra := numbers[0], numbers[1]
		if m.GetOrder(o).Funding.Payment == extra {
			kept, extra = extra, kept
		}
		m.RequireSurplusRefunded(extra, payment.AlreadyPaid, "duplicate")
		m.Refused("not_refundable", "/v1/payments/"+kept+"/refunds", harness.PaymentRefundRequest(1))
		require.EqualValues(t, 1000, m.Earnings(m.Helper).Frozen)

		o = harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1))
		late := harness.Create[payment.Payment](m.Service, "/v1/payments", m.PaymentRequestFor(o)).Number
		unpaid := harness.Create[payment.Payment](m.Service, "/v1/payments", m.PaymentRequestFor(o)).Number
		m.PostOK("/v1/orders/"+o.Number+"/cancel", nil)
		require.Equal(t, payment.Closed, m.GetPayment(unpaid).Status)
		m.Pay(late, sandbox.Paying{Late: true})
		m.RequireSurplusRefunded(late, payment.Late, "status_mismatch")

		o, unpaid = checkOut(m)
		m.PostOK("/v1/orders/"+o.Number+"/pay", harness.Raw(`{"account":"`+m.FundedAccount("buyer", 10000)+`"}`))
		m.QueryPendingAfter(3 * time.Minute)
		require.Equal(t, "its order is paid", m.GetPayment(unpaid).Reason.String())
	})
}
