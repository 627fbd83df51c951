package orders_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// sellUnder moves the market to a new campaign of its supplier's.
func sellUnder(m *harness.Market, terms order.DeliveryTerms) string {
	request := m.CampaignRequest(m.Supplier.Number)
	request.DeliveryTerms = terms
	m.Campaign = harness.Create[order.Campaign](m.Service, "/v1/campaigns", request).Number
	return m.Campaign
}

func presale(m *harness.Market, in time.Duration) order.DeliveryTerms {
	return order.DeliveryTerms{Completes: order.AfterShipping, ShipBy: m.Sandbox.Now().Add(in).Truncate(time.Second)}
}

func orderNumbers(m *harness.Market, query string) (numbers []string) {
	for _, o := range harness.Items[order.Order](m.Service, "/v1/orders?sort=oldest&"+query) {
		numbers = append(numbers, o.Number)
	}
	return numbers
}

func TestVegetablesAndAPresaleEachCompleteByTheirOwnTerms(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatDirect}, func(t *testing.T, m *harness.Market) {
		vegetables := sellUnder(m, order.DeliveryTerms{Completes: order.AfterShipping, CompleteAfterDays: 1})
		delivered, forgotten := m.Sell(), m.Sell()
		unpaid := harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1))
		cherries := sellUnder(m, presale(m, 25*harness.Day))
		late, alsoLate := m.Sell(), m.Sell()
		change := order.CampaignChange{DeliveryTerms: order.DeliveryTerms{Completes: order.AfterPayment}}
		require.Equal(t, http.StatusOK, m.Call(http.MethodPatch, "/v1/campaigns/"+cherries, change).Status, "its orders keep their terms")

		m.Refused("not_shipped", "/v1/orders/"+delivered.Number+"/complete", nil)
		m.Refused("wrong_status", harness.ShipPath(unpaid), harness.ByCourier("1"))
		require.Equal(t, "tracking_no", m.Refused("invalid_request", harness.ShipPath(delivered), harness.ByCourier("")).Field)
		require.Equal(t, order.WaitsForShipping, m.CommissionOf(delivered, split.Helper).WaitingCode)
		delivered = m.Ship(delivered)
		require.Equal(t, delivered.ShippedAt.Add(harness.Day), delivered.DueAt)
		m.Refused("already_shipped", harness.ShipPath(delivered), harness.ByCourier("2"))
		require.Len(t, m.AwaitFeed(1, "type=order.shipped"), 1)
		require.Equal(t, []string{forgotten.Number, late.Number, alsoLate.Number}, orderNumbers(m, "unshipped=true"))

		payEveryone := func(after time.Duration) {
			m.Advance(after)
			for _, job := range []string{"unfreeze", "settle", "payout", "watch-unshipped", "watch-unshipped"} {
				m.RunJob(job)
			}
		}
		payEveryone(20 * harness.Day)
		payoutEvery(m.Service, time.Minute, 2)
		require.Equal(t, delivered.DueAt, m.GetOrder(delivered).CompletedAt)
		require.Equal(t, harness.Parts(8000, 1000, 940), m.ReceivedAtChannel(), "only the shipped order has paid anybody")
		require.Equal(t, []alert.Kind{alert.Unshipped}, m.AlertKinds(vegetables))
		require.Empty(t, m.AlertKinds(cherries))

		// The channel holds the money for 30 days. Two late orders raise one alert of each kind.
		payEveryone(8 * harness.Day)
		require.ElementsMatch(t, []alert.Kind{alert.DeadlineNear, alert.Unshipped}, m.AlertKinds(cherries))
		require.Empty(t, m.ShareOrders(late))
		m.RefundOrder(forgotten, harness.OrderRefundRequest(10000))
		m.RefundOrder(alsoLate, harness.OrderRefundRequest(10000))

		payEveryone(3 * harness.Day)
		require.Equal(t, order.Paid, m.GetOrder(late).Status)
		require.Empty(t, m.DebtsByRole(), "nothing is earned before it is shipped")
		m.Ship(late)
		payEveryone(18 * harness.Day)
		require.ElementsMatch(t, []string{"supplier helper 1000", "supplier platform 940"}, m.DebtsByRole())
		m.RequireBooksMatchChannel()
	})
}

func TestMiniProgramsOrderIsReportedOnceAndSharedAfterWeChatSettles(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatSettlementDelaySeconds = 3600 })
		o := m.SellInMiniProgram()
		require.True(t, o.AwaitsShipment(), "although its campaign completes after payment")
		sf := harness.ByCourier("SF1")
		sf.Courier = channel.SFExpress
		m.Refused("contact_needed", harness.ShipPath(o), sf)
		sf.Contact = "13800001234"
		harness.Create[order.Order](m.Service, harness.ShipPath(o), sf)

		m.RunJob("follow-shipments")
		require.Contains(t, m.GetOrder(o).ShippingReport.LastError, "10060001", "WeChat does not know it in its first minute")
		require.Equal(t, []string{o.Number}, orderNumbers(m, "report_failing=true"))

		m.InjectFault(sandbox.OpReportShipment, sandbox.Drop)
		m.InjectFault(sandbox.OpReportShipment, sandbox.ExecuteThenDrop)
		m.FollowShipmentsAfter(2 * time.Minute)
		m.RunJob("follow-shipments")
		require.Zero(t, m.ShipmentAtWeChat(o).Reports, "the lost report may still be on its way")
		m.FollowShipmentsAfter(2 * time.Minute)
		require.Equal(t, order.ReportSending, m.GetOrder(o).ShippingReport.Status)
		m.FollowShipmentsAfter(3 * time.Hour) // the token has expired meanwhile
		require.Equal(t, order.ReportSent, m.GetOrder(o).ShippingReport.Status)
		theirs := m.ShipmentAtWeChat(o)
		require.Equal(t, 1, theirs.Reports)
		require.Equal(t, books.Consignment{LogisticsType: 1, Courier: "SF", TrackingNo: "SF1", Goods: "脐橙 box*1", Contact: "****1234"}, theirs.Consignment)
		require.Empty(t, orderNumbers(m, "report_failing=true"))

		correction := harness.ByCourier("ZT2")
		correction.Corrects = true
		harness.Create[order.Order](m.Service, harness.ShipPath(o), correction)
		m.FollowShipmentsAfter(time.Minute)
		require.Equal(t, "ZT2", m.ShipmentAtWeChat(o).TrackingNo)
		correction.Reference = harness.NewReference()
		m.Refused("correction_too_late", harness.ShipPath(o), correction)

		m.RefundOrder(o, harness.OrderRefundRequest(5000))
		m.FollowShipmentsAfter(9 * harness.Day)
		require.Equal(t, order.Paid, m.GetOrder(o).Status)
		m.ConfirmReceipt(o)
		complain := func(open bool) {
			_, err := m.Sandbox.Complain(t.Context(), o.Funding.Payment, sandbox.Complaint{Open: open})
			require.NoError(t, err)
		}
		complain(true)
		m.FollowShipmentsAfter(2 * time.Hour)
		require.Equal(t, order.Completed, m.GetOrder(o).Status)

		m.SettleAndPayOut()
		m.RunJob("follow-shipments")
		require.Empty(t, m.ShareOrders(o))
		require.Equal(t, order.WaitsForChannelSettlement, m.CommissionOf(o, split.Helper).WaitingCode)
		require.Equal(t, []alert.Kind{alert.BuyerComplaint}, m.AlertKinds(o.Number))
		complain(false)
		m.RunJob("follow-shipments")
		payoutEvery(m.Service, time.Minute, 2)
		require.Equal(t, harness.Parts(4000, 500, 470), m.RequireBooksMatchChannel())
		require.Empty(t, m.AlertKinds(sandbox.MiniProgramID))

		var story []string
		for _, item := range harness.Items[report.TimelineItem](m.Service, "/v1/timeline?q="+o.Number) {
			if strings.HasPrefix(item.Event, "order.") || strings.HasPrefix(item.Event, "shipment.") {
				story = append(story, item.Event)
			}
		}
		require.Subset(t, story, []string{"order.shipped", "shipment.reported", "shipment.amended", "shipment.received", "order.completed", "shipment.settled"})
	})
}

func TestMiniProgramsOrdersThatDoNotGoTheUsualWay(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatShippingUnmanaged = true })
		foreign := m.Ship(m.SellInMiniProgram())
		m.ChangeSandboxRules(func(r *sandbox.Rules) {
			r.ShippingRules = books.ShippingRules{WechatPartialRefundShowsRefunded: true}
		})
		refunded, partlyRefunded, refused := m.SellInMiniProgram(), m.SellInMiniProgram(), m.SellInMiniProgram()
		terms := presale(m, 30*harness.Day)
		sellUnder(m, terms)
		cherries := m.SellInMiniProgram()

		m.Ship(refunded)
		m.RefundOrder(refunded, harness.OrderRefundRequest(10000))
		m.RefundOrder(partlyRefunded, harness.OrderRefundRequest(5000))
		m.Ship(partlyRefunded)
		m.AddFault(sandbox.Fault{Operation: sandbox.OpReportShipment, Number: refused.Funding.Payment, Effect: sandbox.Error, Code: "10060014"})
		m.Ship(refused)
		m.RunJob("follow-shipments")
		require.True(t, terms.ShipBy.Equal(m.ShipmentAtWeChat(cherries).PresaleUntil))
		require.NotZero(t, m.GetOrder(cherries).ShippingReport.DeclaredAt)
		require.Zero(t, m.ShipmentAtWeChat(refunded).Reports)
		require.Equal(t, order.ReportDropped, m.GetOrder(refunded).ShippingReport.Status)
		require.Equal(t, 1, m.ShipmentAtWeChat(partlyRefunded).Reports)
		require.Equal(t, []alert.Kind{alert.ShippingReport}, m.AlertKinds(sandbox.MiniProgramID))

		// The seller reports a parcel without us. So does a service whose books are then restored from before that.
		merchant, err := m.Payments.Merchant(m.MerchantAccount)
		require.NoError(t, err)
		require.NoError(t, merchant.Client.(channel.Shipper).ReportShipment(t.Context(), channel.Shipment{
			Parcel:  channel.Parcel{Method: channel.Pickup},
			Payment: channel.ShippedPayment{AppID: sandbox.MiniProgramID, ChannelNumber: cherries.Funding.ChannelNumber},
			Payer:   sandbox.OpenID("buyer", sandbox.MiniProgramID),
			Goods:   "车厘子",
			At:      m.Sandbox.Now(),
		}))
		m.Ship(cherries)
		m.FollowShipmentsAfter(25 * time.Hour)
		require.Equal(t, 1, m.ShipmentAtWeChat(cherries).Reports)
		require.Equal(t, 1, m.ShipmentAtWeChat(refused).Reports)
		foreign = m.GetOrder(foreign)
		require.Equal(t, order.ReportDropped, foreign.ShippingReport.Status)
		require.Equal(t, foreign.ShippedAt.Add(10*harness.Day), foreign.DueAt)

		// WeChat's timer is two days for a pick-up, and ten by courier.
		m.FollowShipmentsAfter(harness.Day)
		require.Equal(t, []string{cherries.Number}, orderNumbers(m, "status=completed"))
		m.FollowShipmentsAfter(10 * harness.Day)
		m.SettleAndPayOut()
		payoutEvery(m.Service, time.Minute, 2)
		require.Equal(t, harness.Parts(28000, 3500, 3290), m.RequireBooksMatchChannel())
	})
}

func TestEachOrderOfACartIsReportedAsItIsShipped(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		orders := harness.PlaceInEach(m, m.OpenMarket(m.PayMode, m.Helper))
		cart := harness.Create[payment.Payment](m.Service, "/v1/payments", harness.InMiniProgram(harness.CartRequest(orders...)))
		m.Pay(cart.Number, sandbox.Paying{})

		first, second := m.Ship(orders[0]), m.GetOrder(orders[1])
		m.InjectFault(sandbox.OpReportShipment, sandbox.ExecuteThenDrop)
		m.FollowShipmentsAfter(2 * time.Minute)
		m.FollowShipmentsAfter(2 * time.Minute)
		require.Equal(t, order.ReportSent, m.GetOrder(first).ShippingReport.Status, m.GetOrder(first).ShippingReport.LastError)
		require.Zero(t, m.ShipmentAtWeChat(second).Reports)

		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatShippingNamesPartner = true })
		m.Ship(second)
		m.ConfirmReceipt(first)
		m.RunJob("follow-shipments")
		require.Equal(t, 1, m.ShipmentAtWeChat(first).Reports)
		require.Equal(t, 1, m.ShipmentAtWeChat(second).Reports)
		require.Equal(t, []order.Status{order.Completed, order.Paid}, m.OrderStatuses(orders...))
	})
}
