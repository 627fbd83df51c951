package orders_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// verdictsOf gives the verdicts on alipay, wechat, wechat-partner and wallets, each with any SKU and seller at fault.
func verdictsOf(ways []order.WayToPay) string {
	var all []string
	for _, w := range ways {
		all = append(all, strings.TrimSpace(fmt.Sprint(w.Verdict, " ", w.SKU, " ", w.SoldBy)))
	}
	return strings.Join(all, ", ")
}

// requireRoutingAgrees asks for a payment through each merchant account, and requires the verdict that the order foretold.
func requireRoutingAgrees(m *harness.Market, o order.Order) {
	m.T.Helper()
	for _, way := range o.Payable {
		if way.Way == order.ByWallet {
			continue
		}
		request := m.PaymentRequestFor(o)
		request.Amount = o.Due
		request.MerchantAccount = way.MerchantAccount
		answer := m.Post("/v1/payments", request)
		if way.Verdict == order.CanPay {
			require.Equal(m.T, way.MerchantAccount, harness.Decode[payment.Payment](answer, http.StatusCreated).MerchantAccount)
		} else {
			refusal := harness.Decode[api.Problem](answer, http.StatusUnprocessableEntity)
			require.Regexp(m.T, fmt.Sprintf("[( ]%s: %s[,)]", way.MerchantAccount, way.Verdict), refusal.Detail)
		}
	}
}

func patch[T any](s *harness.Service, path string, change any) T {
	s.T.Helper()
	return harness.Decode[T](s.Call(http.MethodPatch, path, change), http.StatusOK)
}

// invitedByOneWithoutWeChat gives a leader an inviter who can receive only at Alipay.
func invitedByOneWithoutWeChat(m *harness.Market, l leader.Leader) {
	inviter := m.AddLeader(m.PayMode)
	inviter.Payout.WeChat = nil
	m.SavePayoutDetails(inviter)
	patch[leader.Leader](m.Service, "/v1/leaders/"+l.Number, leader.LeaderChange{Inviter: &inviter.Number})
}

func TestOrderForetellsWhatRoutingAnswers(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		m.AddRule("commission", `{"inviter_bp": 1000, "max_subsidy": 2000}`)
		wallet := m.FundedAccount("buyer", 100_00)
		withoutAlipay, invited := m.AddLeader(m.PayMode), m.AddLeader(m.PayMode)
		withoutAlipay.Payout.Alipay = nil
		m.SavePayoutDetails(withoutAlipay)
		invitedByOneWithoutWeChat(m, invited)

		type sale struct {
			supply, coupon, fromWallet money.Fen
			helper                     string
		}
		request := func(s sale) order.OrderRequest {
			r := order.OrderRequest{Reference: harness.NewReference(), Buyer: "buyer", Helper: cmp.Or(s.helper, m.Helper.Number)}
			r.Priced = &order.PricedLines{Leader: m.Supplier.Number, Items: []order.PricedItem{
				{Item: split.Item{SKU: "box", Quantity: 1}, Price: 10000, SupplyPrice: s.supply, Terms: split.Terms{RateBP: 1000}},
			}}
			if s.coupon > 0 {
				r.Discount = &split.Discount{Amount: s.coupon, FundedBy: split.Platform}
			}
			if s.fromWallet > 0 {
				r.Account, r.AccountAmount = wallet, s.fromWallet
			}
			return r
		}
		for _, c := range []struct {
			sale
			want string
		}{
			{sale{supply: 6940}, "ok, not_suppliers, ok, ok"}, // shares of exactly 30%
			{sale{supply: 6939}, "over_share_cap, not_suppliers, over_share_cap, ok"},
			{sale{supply: 8990}, "fee_too_high, not_suppliers, fee_too_high, ok"},
			{sale{supply: 8000, helper: withoutAlipay.Number}, "helper_cannot_receive, not_suppliers, ok, ok"},
			{sale{supply: 8000, helper: invited.Number}, "ok, not_suppliers, inviter_cannot_receive, ok"},
			{sale{supply: 8000, coupon: 1500}, "needs_subsidy, not_suppliers, ok, ok"},
			{sale{supply: 8000, fromWallet: 8000}, "needs_subsidy, not_suppliers, ok, ok"},
		} {
			r := request(c.sale)
			o := harness.Create[order.Order](m.Service, "/v1/orders", r)
			require.Equal(t, c.want, verdictsOf(o.Payable), "%+v", c.sale)
			require.Equal(t, o, m.GetOrder(o))
			require.Equal(t, o, harness.Decode[order.Order](m.Post("/v1/orders", r), http.StatusOK))
			requireRoutingAgrees(m, o)
		}

		// The helper's and the platform's shares are more than 30% of what a channel would collect.
		refusal := m.Refused("no_channel", "/v1/orders", request(sale{supply: 6000, fromWallet: 100}))
		require.Equal(t, "account_amount", refusal.Field)
		require.Contains(t, refusal.Detail, "alipay: over_share_cap, wechat: not_suppliers, wechat-partner: over_share_cap")

		o := harness.Create[order.Order](m.Service, "/v1/orders", request(sale{supply: 8000}))
		for _, step := range []struct{ account, change, want string }{
			{"alipay", `{"min_amount": 10001}`, "below_minimum, not_suppliers, ok, ok"},
			{"wechat-partner", `{"max_amount": 9999}`, "below_minimum, not_suppliers, above_maximum, ok"},
			{"alipay", `{"enabled": false}`, "disabled, not_suppliers, above_maximum, ok"},
			{"wechat", `{"maintenance": true}`, "disabled, maintenance, above_maximum, ok"},
		} {
			patch[payment.MerchantAccount](m.Service, "/v1/merchant-accounts/"+step.account, harness.Raw(step.change))
			require.Equal(t, step.want, verdictsOf(m.GetOrder(o).Payable))
			requireRoutingAgrees(m, m.GetOrder(o))
		}

		paid := harness.Decode[order.Order](m.Post("/v1/orders/"+o.Number+"/pay", api.WalletPayment{Account: m.FundedAccount("rich", 100_00)}), http.StatusOK)
		require.Empty(t, paid.Payable)
		require.Empty(t, m.GetOrder(o).Payable)
		late := harness.Create[order.Order](m.Service, "/v1/orders", request(sale{supply: 8000}))
		for _, path := range []string{"/v1/orders", "/v1/campaigns"} {
			require.NotContains(t, string(m.Call(http.MethodGet, path, nil).Body), `"payable"`)
		}
		require.NotContains(t, fmt.Sprint(m.Dump()), "verdict\":\"ok", "no record or event has it")
		m.Advance(late.DueAt.Sub(m.DB.Clock().Now()) + time.Second)
		require.Empty(t, m.GetOrder(late).Payable)
	})
}

func TestCampaignSaysWhichSKUCannotBePaid(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		request := m.CampaignRequest(m.Supplier.Number)
		request.HelperTerms = &split.Terms{RateBP: 2000}
		request.SKUs = []order.SKU{
			{Code: "apples", Offer: order.Offer{Price: 10000, SupplyPrice: 7500, Stock: 9}},
			{Code: "box", Offer: order.Offer{Price: 10000, SupplyPrice: 6500, Stock: 9}},
		}
		c := harness.Create[order.Campaign](m.Service, "/v1/campaigns", request)
		require.Equal(t, "over_share_cap box supplier, not_suppliers, over_share_cap box supplier, ok", verdictsOf(c.Payable))
		require.Equal(t, c, harness.Decode[order.Campaign](m.Post("/v1/campaigns", request), http.StatusOK))
		path := "/v1/campaigns/" + c.Number
		m.Campaign = c.Number
		place := func() order.Order { return harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1)) }
		require.Equal(t, "over_share_cap, not_suppliers, over_share_cap, ok", verdictsOf(place().Payable), "a wallet can still pay it")

		c = patch[order.Campaign](m.Service, path+"/skus/box", harness.Raw(`{"supply_price": 7800}`))
		require.Equal(t, "ok, not_suppliers, ok, ok", verdictsOf(c.Payable))
		c = patch[order.Campaign](m.Service, path, order.CampaignChange{HelperTerms: &split.Terms{Markup: 1000}})
		require.Equal(t, "over_share_cap apples helper, not_suppliers, over_share_cap apples helper, ok", verdictsOf(c.Payable))
		patch[order.Campaign](m.Service, path, order.CampaignChange{HelperTerms: &split.Terms{RateBP: 2000}})

		// Of a box, the platform keeps 200 and a channel takes 60. The inviter gets a rate of the helper's 2000.
		for _, rule := range []struct{ body, want string }{
			{`{"inviter_bp": 700}`, "ok, not_suppliers, ok, ok"},
			{`{"inviter_bp": 705, "replaces": 1}`, "fee_too_high box invited_helper, not_suppliers, fee_too_high box invited_helper, ok"},
			{`{"inviter_bp": 1005, "replaces": 2}`, "platform_share_too_low box invited_helper, not_suppliers, " +
				"platform_share_too_low box invited_helper, platform_share_too_low box invited_helper"},
		} {
			m.AddRule("commission", rule.body)
			m.Advance(time.Second)
			require.Equal(t, rule.want, verdictsOf(harness.Get[order.Campaign](m.Service, path).Payable), rule.body)
		}

		helperPath := path + "/helpers/" + m.Helper.Number
		setTerms := func(terms string) string {
			return verdictsOf(harness.Decode[order.CampaignHelper](m.Call(http.MethodPut, helperPath, harness.Raw(terms)), http.StatusOK).Payable)
		}
		require.Equal(t, "over_share_cap box helper, not_suppliers, over_share_cap box helper, ok",
			setTerms(`{"rate_bp": 500, "skus": [{"code": "box", "markup": 2000}]}`))
		require.Equal(t, "ok, not_suppliers, ok, ok", setTerms(`{"rate_bp": 500}`))
		invitedByOneWithoutWeChat(m, m.Helper)
		ways := harness.Get[order.CampaignHelper](m.Service, helperPath).Payable
		require.Equal(t, "ok, not_suppliers, inviter_cannot_receive, ok", verdictsOf(ways))
		o := place()
		require.Equal(t, ways, o.Payable)
		requireRoutingAgrees(m, o)
	})
}
