package orders_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/app/config"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/wechat"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

var (
	bothPaid   = []order.Status{order.Paid, order.Paid}
	bothUnpaid = []order.Status{order.Unpaid, order.Unpaid}
)

// twoSuppliers opens two markets at 收付通, with one helper.
func twoSuppliers(s *harness.Service) (a, b *harness.Market) {
	helper := s.AddLeader(harness.WeChatPartner)
	return s.OpenMarket(harness.WeChatPartner, helper), s.OpenMarket(harness.WeChatPartner, helper)
}

// cartStatuses returns a cart's status, and then each of its payments', with any surplus.
func cartStatuses(s *harness.Service, cart payment.Payment) string {
	cart = s.GetPayment(cart.Number)
	all := []string{strings.TrimSpace(fmt.Sprint(cart.Status, " ", cart.Surplus))}
	for _, p := range cart.Payments {
		all = append(all, strings.TrimSpace(fmt.Sprint(p.Status, " ", p.Surplus)))
	}
	return strings.Join(all, ", ")
}

func TestCartIsPaidAtOnceAndEachOrderIsThenSharedRefundedAndReconciledAlone(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatRefusesUnknownFields = true })
		a, b := twoSuppliers(s)
		// The fees on 10090 fen round up, so the channel charges more than its rate of the sum.
		withFreight := a.OrderRequest(1)
		withFreight.Freight = 90
		first := harness.Create[order.Order](s, "/v1/orders", withFreight)
		withFreight.Reference = harness.NewReference()
		orders := []order.Order{first, harness.PlaceInEach(b)[0], harness.Create[order.Order](s, "/v1/orders", withFreight)}

		request := harness.CartRequest(orders...)
		request.Method = channel.JSAPI
		request.Payer.OpenID = "oBuyer"
		cart := harness.Create[payment.Payment](s, "/v1/payments", request)
		require.NotNil(t, cart.Checkout.JSAPI)
		require.EqualValues(t, 30180, cart.Amount)
		require.EqualValues(t, 61+60+61, cart.Routing[0].Fee)
		require.Equal(t, cart, s.GetPayment(cart.Number))
		require.Equal(t, cart, harness.Decode[payment.Payment](s.Post("/v1/payments", request), http.StatusOK))
		require.Len(t, harness.Items[payment.Payment](s, "/v1/payments?cart="+cart.Number), 3)
		require.Len(t, harness.Items[payment.Payment](s, "/v1/payments?reference="+request.Reference), 3)
		slices.Reverse(request.Orders)
		require.Equal(t, http.StatusConflict, s.Post("/v1/payments", request).Status)
		stranger := s.As("another", auth.Read, auth.Payments, auth.Refunds)
		require.Equal(t, http.StatusNotFound, stranger.Call(http.MethodGet, "/v1/payments/"+cart.Number, nil).Status)
		stranger.Fails(http.StatusNotFound, "not_found", "/v1/payments/"+cart.Number+"/close", nil)
		stranger.Fails(http.StatusNotFound, "not_found", "/v1/payments/"+cart.Number+"/refunds", harness.PaymentRefundRequest(1))

		thrice := sandbox.Sending{Callbacks: new(3), Concurrent: true}
		require.Equal(t, []int{200, 200, 200}, s.Pay(cart.Number, sandbox.Paying{Sending: thrice}))
		cart = s.GetPayment(cart.Number)
		require.Equal(t, "succeeded, succeeded, succeeded, succeeded", cartStatuses(s, cart))
		require.EqualValues(t, 30180, cart.Paid)
		for i, o := range orders {
			funding := s.GetOrder(o).Funding
			own := cart.Payments[i]
			require.Equal(t, []string{o.Number, funding.Payment, funding.ChannelNumber}, []string{own.Order, own.Number, own.ChannelNumber})
			require.Equal(t, cart.Number, s.GetPayment(own.Number).Cart)
			atChannel, err := s.Sandbox.Payment(t.Context(), own.Number)
			require.NoError(t, err)
			require.Equal(t, []money.Fen{o.Total, funding.Fee}, []money.Fen{atChannel.Amount, atChannel.Fee})
		}
		s.Refused("wrong_status", "/v1/payments/"+cart.Number+"/close", nil)
		s.Refused("not_refundable", "/v1/payments/"+cart.Number+"/refunds", harness.PaymentRefundRequest(1))

		var cartEvents []string
		s.Eventually(func() bool {
			cartEvents = nil
			for _, e := range s.FeedPage("limit=1000").Items {
				if strings.HasPrefix(string(e.Type), "cart.") {
					cartEvents = append(cartEvents, string(e.Type))
				}
			}
			return len(cartEvents) >= 3
		})
		require.Equal(t, []string{"cart.created", "cart.processing", "cart.succeeded"}, cartEvents)
		timeline := harness.Items[report.TimelineItem](s, "/v1/timeline?q="+cart.Number)
		require.Len(t, slices.DeleteFunc(timeline, func(item report.TimelineItem) bool { return item.Event != "order.paid" }), 3)

		s.Advance(time.Minute)
		s.RefundOrder(orders[1], harness.OrderRefundRequest(5000))
		require.EqualValues(t, 5000, s.GetPayment(cart.Number).Refunded)
		s.SettleAndPayOut(orders...)
		require.EqualValues(t, 2*8090, s.GainedAtChannel(a.Supplier.Payout.WeChat.Account))
		require.EqualValues(t, 4000, s.GainedAtChannel(b.Supplier.Payout.WeChat.Account))
		require.Equal(t, harness.Parts(2*8090, 2500, 2*939+470), a.RequireBooksMatchChannel())
		require.GreaterOrEqual(t, requireReconciled(s, "wechat-partner"), 4) // three payments and a refund, besides the shares
	})
}

func TestCartThatCannotBePaidWholeIsRefusedAndSavesNothing(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		a, b := twoSuppliers(s)
		direct := s.OpenMarket(harness.WeChatDirect, a.Helper)
		good := harness.PlaceInEach(a, b)
		elsewhere := harness.PlaceInEach(direct)[0]
		paid := a.Sell()
		stranger := s.As("another", auth.Read, auth.Payments)
		before := s.DumpTable("payments")

		refused := func(code, field string, request payment.PaymentRequest) api.Problem {
			t.Helper()
			problem := s.Refused(code, "/v1/payments", request)
			require.Equal(t, field, problem.Field, problem.Detail)
			return problem
		}
		problem := refused("no_channel", "channel", harness.CartRequest(good[0], elsewhere))
		require.Contains(t, problem.Detail, "wechat-partner: not_suppliers for order "+elsewhere.Number)
		require.Contains(t, problem.Detail, "wechat: lacks_carts")
		require.Contains(t, problem.Detail, "alipay: lacks_carts")
		require.Equal(t, elsewhere.Number, problem.Record)
		refused("wrong_status", "orders[1]", harness.CartRequest(good[0], paid))
		refused("invalid_request", "orders[2]", harness.CartRequest(good[0], good[1], good[0]))
		refused("unknown_order", "orders[1]", harness.CartRequest(good[0], order.Order{Number: a.Campaign}))
		refused("invalid_request", "orders", harness.CartRequest(slices.Repeat(good[:1], 51)...))
		stranger.Refused("unknown_order", "/v1/payments", harness.CartRequest(good...))
		request := harness.CartRequest(good...)
		request.Amount--
		require.Contains(t, refused("amount_changed", "amount", request).Detail, "¥200.00")
		request.Amount++
		request.Method = channel.H5
		refused("invalid_request", "payer.ip", request)
		require.Equal(t, before, s.DumpTable("payments"))

		// The reference is still free. And a list of one needs no account that takes carts.
		request.Payer.IP = "203.0.113.7"
		require.NotEmpty(t, harness.Create[payment.Payment](s, "/v1/payments", request).Checkout.URL)
		alone := s.StartCart(elsewhere)
		require.Equal(t, []string{elsewhere.Number, "wechat"}, []string{alone.OrderNumber, alone.MerchantAccount})
		s.Pay(alone.Number, sandbox.Paying{})
		require.Equal(t, order.Paid, s.GetOrder(elsewhere).Status)

		// Carts that list the same orders in opposite sequences do not block each other.
		reversed := []order.Order{good[1], good[0]}
		require.Equal(t, map[int]int{http.StatusCreated: 4}, harness.Race(4, func(i int) harness.Response {
			return s.Post("/v1/payments", harness.CartRequest([][]order.Order{good, reversed}[i%2]...))
		}))
	})
}

func TestCartClosesWholeAndWhatAnOrderNoLongerWantsGoesBack(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		a, b := twoSuppliers(s)
		for _, terse := range []bool{false, true} {
			s.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatTerseCombinedQuery = terse })
			orders := harness.PlaceInEach(a, b, b)

			cart := s.StartCart(orders...)
			s.InjectFault(sandbox.OpClosePayment, sandbox.ExecuteThenDrop)
			closed := harness.Decode[payment.Payment](s.Post("/v1/payments/"+cart.Number+"/close", nil), http.StatusOK)
			require.Equal(t, []string{cart.Number, "closed"}, []string{closed.Number, string(closed.Status)})

			// Cancelling one order closes the checkout, and the others can be paid anew.
			cart = s.StartCart(orders...)
			s.PostOK("/v1/orders/"+orders[2].Number+"/cancel", nil)
			require.Equal(t, "closed, closed, closed, closed", cartStatuses(s, cart))
			_, err := s.Sandbox.Pay(t.Context(), cart.Number, sandbox.Paying{})
			require.ErrorContains(t, err, "closed at the channel")
			require.Equal(t, bothUnpaid, s.OrderStatuses(orders[:2]...))
			s.Pay(s.StartCart(orders[:2]...).Number, sandbox.Paying{})
			require.Equal(t, bothPaid, s.OrderStatuses(orders[:2]...))
		}

		// A cart lasts as long as its oldest order.
		old := harness.PlaceInEach(a)[0]
		s.Advance(20 * time.Minute)
		young := harness.PlaceInEach(b)[0]
		cart := s.StartCart(young, old)
		s.Advance(11 * time.Minute)
		s.RunJob("advance-orders")
		require.Equal(t, "closed, closed, closed", cartStatuses(s, cart))
		require.Equal(t, []order.Status{order.Unpaid, order.Expired}, s.OrderStatuses(young, old))

		// One order is paid otherwise. The sweep closes one of its carts, and the payer is quicker with the other.
		orders := harness.PlaceInEach(a, b)
		swept := s.StartCart(young, orders[1])
		s.Advance(4 * time.Minute)
		cart = s.StartCart(orders...)
		s.Pay(harness.Create[payment.Payment](s, "/v1/payments", b.PaymentRequestFor(orders[1])).Number, sandbox.Paying{})
		s.Pay(cart.Number, sandbox.Paying{})
		require.Equal(t, "succeeded, succeeded, succeeded already_paid", cartStatuses(s, cart))
		require.Equal(t, bothPaid, s.OrderStatuses(orders...))
		s.RequireSurplusRefunded(cart.Payments[1].Number, payment.AlreadyPaid, "duplicate")
		s.QueryPendingAfter(5 * time.Minute)
		require.Equal(t, "closed, closed, closed", cartStatuses(s, swept))
		require.Contains(t, s.GetPayment(swept.Number).Reason.String(), orders[1].Number)

		require.NoError(t, s.Exec(`UPDATE payments SET status = 'closed' WHERE number = '`+cart.Payments[1].Number+`'`))
		require.Contains(t, strings.Join(s.Breaches(), "\n"), "cart "+cart.Number)
		require.NoError(t, s.Exec(`UPDATE payments SET status = 'succeeded' WHERE number = '`+cart.Payments[1].Number+`'`))
	})
}

func TestCartSurvivesLostAnswersAndIsFoundInTheBill(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		a, b := twoSuppliers(s)
		orders := harness.PlaceInEach(a, b)

		s.AddFault(sandbox.Fault{Operation: sandbox.OpCreatePayment, Effect: sandbox.Error, Code: "NOAUTH"})
		refused := harness.Create[payment.Payment](s, "/v1/payments", harness.CartRequest(orders...))
		require.Equal(t, "failed, failed, failed", cartStatuses(s, refused))
		require.Contains(t, refused.Reason.String(), "NOAUTH")

		request := harness.CartRequest(orders...)
		request.Method = channel.App
		s.InjectFault(sandbox.OpCreatePayment, sandbox.ExecuteThenDrop)
		cart := harness.Create[payment.Payment](s, "/v1/payments", request)
		require.Equal(t, "created, created, created", cartStatuses(s, cart))
		require.NotEmpty(t, cart.LastError)
		s.Restart()
		require.NotNil(t, harness.Decode[payment.Payment](s.Post("/v1/payments", request), http.StatusOK).Checkout.App)

		// One query serves all of a cart's payments.
		s.Pay(cart.Number, sandbox.Paying{Sending: harness.LostCallback})
		s.AddFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Error, Code: "SYSTEMERROR", Number: cart.Number})
		require.Equal(t, 1, s.QueryPendingAfter(6*time.Minute))
		require.Equal(t, bothUnpaid, s.OrderStatuses(orders...))
		require.Equal(t, 1, s.RunJob("query-pending"))
		require.Equal(t, bothPaid, s.OrderStatuses(orders...))

		orders = harness.PlaceInEach(a, b)
		cart = s.StartCart(orders...)
		s.Pay(cart.Number, sandbox.Paying{Sending: harness.LostCallback})
		require.EqualValues(t, 20000, harness.Decode[payment.Payment](s.Post("/v1/payments/"+cart.Number+"/query", nil), http.StatusOK).Paid)
		require.Equal(t, bothPaid, s.OrderStatuses(orders...))

		// Nothing but the bill tells of a cart that was paid after it had been closed.
		orders = harness.PlaceInEach(a, b)
		cart = s.StartCart(orders...)
		s.PostOK("/v1/payments/"+cart.Payments[1].Number+"/close", nil)
		s.Pay(cart.Number, sandbox.Paying{Late: true, Sending: harness.LostCallback})
		require.Equal(t, "closed, closed, closed", cartStatuses(s, cart))
		s.ReconcileTomorrow()
		require.Equal(t, "succeeded late, succeeded late, succeeded late", cartStatuses(s, cart))
		s.RunJob("query-pending")
		s.Advance(time.Minute)
		require.EqualValues(t, 20000, s.GetPayment(cart.Number).Refunded)
		s.ReconcileTomorrow()
		for _, d := range s.AllDiscrepancies(nil) {
			require.Contains(t, d, " repaired ")
		}
	})
}

func TestServiceProvidersCartIsPaidInOneSuppliersApp(t *testing.T) {
	account := func(url string, keys sandbox.Credentials) config.Merchant {
		m := serviceProvider(url, keys)
		owner := keys.WeChatProvider.SubMerchants[1]
		m.WeChat.SubApps = append(m.WeChat.SubApps, config.SubApp{AppID: wechat.SubMerchantsAppID(owner), SubMerchants: []string{owner}})
		return m
	}
	eachWithAccount(t, account, func(t *testing.T, s *harness.Service) {
		provider := s.Sandbox.Credentials().WeChatProvider
		helper := channel.Receiver{Type: channel.Merchant, Account: provider.SubMerchants[2], Name: "小王的店"}
		a := openMarketAt(s, leader.Collector{MerchantAccount: "wechat-provider", SubMerchant: provider.SubMerchants[0]}, helper)
		b := openMarketAt(s, leader.Collector{MerchantAccount: "wechat-provider", SubMerchant: provider.SubMerchants[1]}, helper)
		inApp := func(appID string, orders []order.Order) payment.PaymentRequest {
			request := harness.CartRequest(orders...)
			request.Method = channel.JSAPI
			request.AppID = appID
			request.Payer.OpenID = "oBuyer_" + appID
			return request
		}
		secondsApp := wechat.SubMerchantsAppID(provider.SubMerchants[1])
		require.Contains(t, s.Refused("no_channel", "/v1/payments", inApp(secondsApp, harness.PlaceInEach(a, a))).Detail, "wechat-provider: lacks_app")
		for _, appID := range []string{secondsApp, provider.SubAppID} {
			orders := harness.PlaceInEach(a, b)
			abandoned := harness.Create[payment.Payment](s, "/v1/payments", inApp(appID, orders))
			s.PostOK("/v1/payments/"+abandoned.Number+"/close", nil)
			require.Equal(t, "closed, closed, closed", cartStatuses(s, abandoned))

			cart := harness.Create[payment.Payment](s, "/v1/payments", inApp(appID, orders))
			require.Equal(t, appID, cart.Checkout.JSAPI.AppID)
			s.Pay(cart.Number, sandbox.Paying{})
			require.Equal(t, bothPaid, s.OrderStatuses(orders...))
		}
		require.Equal(t, 4, requireReconciled(s, "wechat-provider"))
	})
}
