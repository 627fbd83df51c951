package orders_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func cancellationOf(sku string) order.CancellationRequest {
	return order.CancellationRequest{Reference: harness.NewReference(), Reason: "未成团", SKU: sku}
}

func progressOf(s *harness.Service, c order.Cancellation) order.Cancellation {
	return harness.Get[order.Cancellation](s, "/v1/cancellations/"+c.Number)
}

// letRefundsEnd gives the channels and the jobs time for several refunds of one order.
func letRefundsEnd(s *harness.Service) {
	for range 3 {
		s.Advance(2 * time.Minute)
		s.RunJob("payout")
	}
	s.Advance(2 * time.Minute)
	s.RunJob("advance-cancellations")
}

// startPaying places an order and starts a payment for it.
func startPaying(m *harness.Market, mode harness.PayMode) payment.Payment {
	o := harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1))
	request := m.PaymentRequestFor(o)
	request.MerchantAccount, request.Method = mode.MerchantAccount, mode.Method
	return harness.Create[payment.Payment](m.Service, "/v1/payments", request)
}

func refundedAtChannel(s *harness.Service, paymentNumber string) money.Fen {
	p, err := s.Sandbox.Payment(s.T.Context(), paymentNumber)
	require.NoError(s.T, err)
	return p.Refunded
}

func TestCancellingACampaignEndsOrRefundsEveryOrder(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		campaign := "/v1/campaigns/" + m.Campaign
		fromWallet := func(owner string) order.Order {
			request := m.OrderRequest(1)
			request.Account = m.FundedAccount(owner, 10000)
			return harness.Create[order.Order](m.Service, "/v1/orders", request)
		}
		paidOut := m.Sell()
		m.SettleAndPayOut(paidOut)
		disputed := m.Sell()
		m.RefundOrder(disputed, harness.OrderRefundRequest(3000))
		m.PostOK("/v1/orders/"+disputed.Number+"/dispute", api.Reason{Reason: "投诉"})
		behindRefund := m.Sell()
		m.InjectFault(sandbox.OpRefund, sandbox.Hold)
		earlier := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(behindRefund), harness.OrderRefundRequest(2000))
		failing := m.Sell()
		m.AddFault(sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.Fail, Number: failing.Funding.Payment})
		byWallet, walletClosed := fromWallet("buyer"), fromWallet("gone")
		m.SetAccountStatus(walletClosed.Funding.Account, "close")
		unpaid := harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1))
		abandoned := startPaying(m, m.PayMode)
		unheard := startPaying(m, m.PayMode)
		m.Pay(unheard.Number, sandbox.Paying{Sending: harness.LostCallback})
		unopened := startPaying(m, harness.AlipayPage)

		// Closing stops new orders, and nothing else.
		harness.Decode[order.Campaign](m.Call(http.MethodPatch, campaign, order.CampaignChange{Status: order.Closed}), http.StatusOK)
		require.Equal(t, order.Unpaid, m.GetOrder(unpaid).Status)

		request := cancellationOf("")
		m.WithoutScope(auth.Campaigns).Fails(http.StatusForbidden, "missing_scope", campaign+"/cancel", request)
		m.Refused("unknown_sku", campaign+"/cancel", cancellationOf("eggs"))
		c := harness.Create[order.Cancellation](m.Service, campaign+"/cancel", request)
		// The stand-in ends a refund within a second, so some may have ended already.
		require.Equal(t, []int{10, 0, 3}, []int{c.Counts.Orders, c.Counts.Waiting, c.Counts.Ended})
		require.EqualValues(t, 65000, c.Amounts.Refunding+c.Amounts.Refunded+c.Amounts.Failed)
		require.NotEmpty(t, harness.Items[order.OrderRefund](m.Service, harness.OrderRefundsPath(disputed))[1].ChannelRefund)
		require.Equal(t, payment.Closed, harness.Get[payment.Payment](m.Service, "/v1/payments/"+abandoned.Number).Status)
		m.RequireBalance(byWallet.Funding.Account, 10000, 0)
		m.Refused("wrong_status", "/v1/payments", m.PaymentRequestFor(unpaid))
		m.Refused("campaign_not_open", "/v1/orders", m.OrderRequest(1))
		require.Equal(t, http.StatusUnprocessableEntity, m.Call(http.MethodPatch, campaign, order.CampaignChange{Status: order.Open}).Status)
		require.Equal(t, c.Number, harness.Get[order.Campaign](m.Service, campaign).Cancellation)

		// Alipay could not close a payment that it had never seen. And the earlier refund fails, which leaves more to give back.
		m.Pay(unopened.Number, sandbox.Paying{})
		m.RunJob("query-pending")
		m.CallbackStatuses(m.Sandbox.ResolveRefund(t.Context(), earlier.ChannelRefund, sandbox.RefundEnding{Status: sandbox.Failed}))
		letRefundsEnd(m.Service)
		c = harness.Decode[order.Cancellation](m.Post(campaign+"/cancel", request), http.StatusOK)
		require.Equal(t, order.CancellationFailed, c.Status)
		require.Equal(t, order.CancellationCounts{Orders: 10, Ended: 3, Refunded: 5, Failed: 2, PaidLate: 1}, c.Counts)
		require.Equal(t, order.CancellationAmounts{Refunded: 47000, Failed: 20000, PaidLate: 10000}, c.Amounts)
		require.Equal(t, []string{failing.Number, order.CodeRefundFailed}, []string{c.Failures[0].OrderNumber, c.Failures[0].Code})
		require.Equal(t, []string{walletClosed.Number, "account_closed"}, []string{c.Failures[1].OrderNumber, c.Failures[1].Code})
		require.Equal(t, []alert.Kind{alert.CancellationStuck}, m.AlertKinds(c.Number))

		// An order that could not be refunded is not paid out either.
		before := m.ShareOrders(failing)
		m.SettleAndPayOut(failing, walletClosed)
		require.Equal(t, before, m.ShareOrders(failing))
		require.Equal(t, order.WaitsForCancellation, m.CommissionOf(walletClosed, split.Helper).WaitingCode)
		m.RequireBalance(m.Helper.Wallet, 0, 0)

		path := "/v1/cancellations/" + c.Number
		m.PostOK(path+"/retry", nil)
		m.Refused("wrong_status", path+"/waive", order.Waiver{Order: failing.Number, Reason: "线下退款"})
		m.PostOK(path+"/waive", order.Waiver{Order: walletClosed.Number, Reason: "线下退款"})
		letRefundsEnd(m.Service)
		c = progressOf(m.Service, c)
		require.Equal(t, order.CancellationCompleted, c.Status)
		require.Equal(t, order.CancellationAmounts{Refunded: 57000, Waived: 10000, PaidLate: 10000}, c.Amounts)
		m.Refused("wrong_status", path+"/retry", nil)
		m.RequireBalance(m.Helper.Wallet, 1000, 0)
		for _, number := range []string{
			paidOut.Funding.Payment, disputed.Funding.Payment, behindRefund.Funding.Payment, failing.Funding.Payment, unheard.Number, unopened.Number,
		} {
			require.EqualValues(t, 10000, refundedAtChannel(m.Service, number))
		}
		require.Equal(t, split.Parts{}, m.ReceivedAtChannel())

		var events []string
		m.Eventually(func() bool {
			events = nil
			for _, e := range m.FeedPage("type=cancellation.*").Items {
				events = append(events, strings.TrimPrefix(string(e.Type), "cancellation."))
			}
			return slices.Contains(events, "completed")
		})
		// It has failed a second time if the retried refund ended before the waiver.
		require.Regexp(t, `^processing failed processing (failed )?completed$`, strings.Join(events, " "))
		require.Len(t, harness.Items[audit.Record](m.Service, "/v1/audit-log?action=campaign.cancelled&subject="+m.Campaign), 1)
		require.Len(t, harness.Items[order.CancelledOrder](m.Service, path+"/orders?status=ended"), 3)
		timeline, err := m.Reporter.Timeline(t.Context(), unpaid.Number)
		require.NoError(t, err)
		require.Contains(t, timeline, report.TimelineItem{At: c.CreatedAt, Event: "cancellation.created", Number: c.Number, Detail: reason.Text("未成团"), Actor: c.Actor})
	})
}

func TestCancellingASKULeavesTheOtherGoods(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		campaign := "/v1/campaigns/" + m.Campaign
		restock := harness.Raw(`{"price":1000,"supply_price":800,"stock":10}`)
		require.Equal(t, http.StatusOK, s.Call(http.MethodPatch, campaign+"/skus/eggs", restock).Status)
		wallet := s.FundedAccount("buyer", 100000)
		box, eggs := split.Item{SKU: "box", Quantity: 2}, split.Item{SKU: "eggs", Quantity: 1}
		requestFor := func(account string, items ...split.Item) order.OrderRequest {
			request := m.OrderRequest(1)
			request.Items, request.Account, request.Freight = items, account, 500
			return request
		}
		place := func(account string, items ...split.Item) order.Order {
			return harness.Create[order.Order](s, "/v1/orders", requestFor(account, items...))
		}
		both, onlyBoxes, onlyEggs := place(wallet, box, eggs), place(wallet, box), place(wallet, eggs)
		unpaidBoth, unpaidEggs := place("", box, eggs), place("", eggs)
		oneBox := order.OrderRefundRequest{Reference: harness.NewReference(), Items: []split.Item{{SKU: "box", Quantity: 1}}}
		harness.Create[order.OrderRefund](s, harness.OrderRefundsPath(both), oneBox)
		states := func() (all []string) {
			for _, o := range []order.Order{both, onlyBoxes, onlyEggs, unpaidBoth, unpaidEggs} {
				o = m.GetOrder(o)
				all = append(all, fmt.Sprint(o.Status, " ", o.Refunded))
			}
			return all
		}

		request := cancellationOf("box")
		request.Campaign = m.Campaign
		preview, err := s.Orders.PreviewCancellation(t.Context(), "shop", request)
		require.NoError(t, err)
		require.Equal(t, order.CancellationPreview{Unpaid: 1, Paid: 2, Amount: 30500}, preview)
		c := harness.Create[order.Cancellation](s, campaign+"/cancel", request)
		require.Equal(t, order.CancellationCompleted, c.Status)
		require.Equal(t, preview.Amount, c.Amounts.Refunded)
		require.Equal(t, []string{"paid 20000", "refunded 20500", "paid 0", "cancelled 0", "unpaid 0"}, states())
		s.Refused("sku_cancelled", "/v1/orders", requestFor(wallet, eggs, box))
		require.Equal(t, "sku_cancelled", harness.Decode[api.Problem](s.Call(http.MethodPatch, campaign+"/skus/box", restock), 422).Code)
		place(wallet, eggs)
		require.EqualValues(t, 6, harness.Get[order.Campaign](s, campaign).SKUs[1].Stock)

		// What is left of an order is paid out as usual, and a later cancellation takes that back.
		s.PostOK("/v1/orders/"+both.Number+"/complete", nil)
		s.PostOK("/v1/orders/"+unpaidEggs.Number+"/cancel", nil)
		s.Clock.Advance(8 * harness.Day)
		for _, job := range []string{"unfreeze", "settle", "payout"} {
			s.RunJob(job)
		}
		require.Equal(t, harness.Parts(1300, 100, 0), m.ReceivedAtChannel())
		harness.Create[order.Cancellation](s, campaign+"/cancel", cancellationOf("eggs"))
		require.Equal(t, []string{"refunded 21500", "refunded 20500", "refunded 1500", "cancelled 0", "cancelled 0"}, states())
		require.Equal(t, split.Parts{}, m.ReceivedAtChannel())
		s.RequireBalance(wallet, 100000, 0)
		require.Len(t, harness.Items[order.Cancellation](s, "/v1/cancellations?campaign="+m.Campaign), 2)
	})
}

func TestEachOrderOfAGroupIsRefusedOrRefunded(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		instances := []*harness.Service{s, s.StartSibling()}
		suppliers := []string{s.AddLeader(harness.FromWallet).Number, s.AddLeader(harness.FromWallet).Number}
		wallet := s.FundedAccount("buyer", 100000)
		requestFor := func(group, sku string, supplier int) order.OrderRequest {
			item := order.PricedItem{Item: split.Item{SKU: sku, Quantity: 1}, Price: 100, SupplyPrice: 80}
			return order.OrderRequest{
				Reference: harness.NewReference(), Buyer: "buyer", Account: wallet,
				Priced: &order.PricedLines{Leader: suppliers[supplier], Group: group, Items: []order.PricedItem{item}},
			}
		}
		first := requestFor("团 1", "box", 0)
		harness.Create[order.Order](s, "/v1/orders", first)
		harness.Create[order.Cancellation](s.As("other"), "/v1/groups/2/cancel", cancellationOf(""))
		harness.Create[order.Cancellation](s, "/v1/groups/2/cancel", cancellationOf("eggs"))
		s.Refused("sku_cancelled", "/v1/orders", requestFor("2", "eggs", 0))
		harness.Create[order.Order](s, "/v1/orders", requestFor("2", "box", 0))

		// Each buyer orders until the group refuses them.
		var buyers, busy sync.WaitGroup
		for i := range 6 {
			busy.Add(1)
			buyers.Go(func() {
				answer := instances[i%2].Post("/v1/orders", requestFor("团 1", "box", i%2))
				busy.Done()
				for answer.Status == http.StatusCreated {
					answer = instances[i%2].Post("/v1/orders", requestFor("团 1", "box", i%2))
				}
				assert.Contains(t, string(answer.Body), "group_cancelled")
			})
		}
		busy.Wait()
		c := harness.Create[order.Cancellation](s, "/v1/groups/%E5%9B%A2%201/cancel", cancellationOf(""))
		buyers.Wait()
		s.RunJob("advance-cancellations")

		placed := harness.Items[order.Order](s, "/v1/orders?limit=1000&group=%E5%9B%A2%201")
		require.Equal(t, order.CancellationCounts{Orders: len(placed), Refunded: len(placed)}, progressOf(s, c).Counts)
		s.RequireBalance(wallet, 100000-100, 0)
		require.Equal(t, order.Refunded, harness.Decode[order.Order](s.Post("/v1/orders", first), http.StatusOK).Status, "a replay is no new order")
	})
}

func TestALargeCancellationHoldsItsOrdersAndSurvivesARestart(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		due := m.Sell()
		m.Settle(due)
		var unpaid order.Order
		for range 50 {
			unpaid = harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1))
		}
		landing := startPaying(m, m.PayMode)
		unanswered := startPaying(m, m.PayMode)

		c := harness.Create[order.Cancellation](m.Service, "/v1/campaigns/"+m.Campaign+"/cancel", cancellationOf(""))
		require.Equal(t, order.CancellationCounts{Orders: 53, Waiting: 53}, c.Counts)
		m.Refused("wrong_status", "/v1/payments", m.PaymentRequestFor(unpaid))
		m.Refused("wrong_status", "/v1/orders/"+unpaid.Number+"/pay", api.WalletPayment{Account: m.FundedAccount("buyer", 10000)})
		_, err := m.Orders.PayOut(t.Context()) // the job would take up the cancellation first
		require.NoError(t, err)
		require.Empty(t, m.ShareOrders(due))
		require.Equal(t, order.WaitsForCancellation, m.CommissionOf(due, split.Helper).WaitingCode)
		m.Pay(landing.Number, sandbox.Paying{})
		m.AddFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Drop, Number: unanswered.Number, Times: 100})

		m.Restart()
		var instances sync.WaitGroup
		for _, instance := range []*harness.Service{m.Service, m.StartSibling()} {
			instances.Go(func() {
				_, err := instance.Orders.AdvanceCancellations(t.Context())
				assert.NoError(t, err)
			})
		}
		instances.Wait()
		require.Equal(t, order.CancellationCounts{Orders: 53, Waiting: 1, Ended: 50, Refunding: 2}, progressOf(m.Service, c).Counts)

		letRefundsEnd(m.Service)
		require.Empty(t, m.AlertKinds(c.Number))
		m.Advance(3 * time.Minute)
		m.RunJob("advance-cancellations")
		require.Equal(t, []alert.Kind{alert.CancellationStuck}, m.AlertKinds(c.Number))
		closing := harness.Items[order.CancelledOrder](m.Service, "/v1/cancellations/"+c.Number+"/orders?status=closing")
		require.Equal(t, []string{order.CodePaymentOpen, unanswered.Number}, []string{closing[0].Code, closing[0].Reason.String()})

		// The buyer pays after all, which ends the wait at once.
		m.Pay(unanswered.Number, sandbox.Paying{})
		turns, err := m.Orders.AdvanceCancellations(t.Context())
		require.NoError(t, err)
		require.Equal(t, 1, turns)
		letRefundsEnd(m.Service)
		c = progressOf(m.Service, c)
		require.Equal(t, order.CancellationCompleted, c.Status)
		require.Equal(t, order.CancellationCounts{Orders: 53, Ended: 50, Refunded: 3}, c.Counts)
		for _, number := range []string{due.Funding.Payment, landing.Number, unanswered.Number} {
			require.EqualValues(t, 10000, refundedAtChannel(m.Service, number))
		}
		more, err := m.Orders.HasDueCancellations(t.Context())
		require.NoError(t, err)
		require.False(t, more)
	})
}

func TestAWaivedOrderIsNotRefundedAgainAndNeedsNoShipment(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		request := boxAndEggs(m, 0)
		request.Priced.Group = "1"
		request.Priced.Completes = order.AfterShipping
		o := placeAndPay(m, request)
		waive := func(c order.Cancellation) {
			m.PostOK("/v1/cancellations/"+c.Number+"/waive", order.Waiver{Order: o.Number, Reason: "线下退款"})
		}
		m.InjectFault(sandbox.OpRefund, sandbox.Fail)
		ofEggs := harness.Create[order.Cancellation](m.Service, "/v1/groups/1/cancel", cancellationOf("eggs"))
		letRefundsEnd(m.Service)
		waive(ofEggs)

		whole := harness.Create[order.Cancellation](m.Service, "/v1/groups/1/cancel", cancellationOf(""))
		letRefundsEnd(m.Service)
		require.Equal(t, order.CodeWaivedBefore, progressOf(m.Service, whole).Failures[0].Code)
		require.Zero(t, refundedAtChannel(m.Service, o.Funding.Payment))
		m.Refused("wrong_status", "/v1/orders/"+o.Number+"/ship", harness.Raw(`{"reference":"parcel","method":"pickup"}`))

		m.RefundOrder(o, order.OrderRefundRequest{Reference: harness.NewReference(), Items: theBox})
		waive(whole)
		require.Equal(t, o.PaidAt.Add(10*harness.Day), m.GetOrder(o).DueAt)
	})
}
