package orders_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// invite makes one leader another's inviter.
func invite(m *harness.Market, inviter, invited leader.Leader) {
	harness.Decode[leader.Leader](m.Call(http.MethodPatch, "/v1/leaders/"+invited.Number, harness.Raw(`{"inviter":"`+inviter.Number+`"}`)), http.StatusOK)
}

// placeAndPay pays a whole order in the market's mode.
func placeAndPay(m *harness.Market, request order.OrderRequest) order.Order {
	o := harness.Create[order.Order](m.Service, "/v1/orders", request)
	if m.PayMode != harness.FromWallet {
		return m.PayByChannel(o)
	}
	m.PostOK("/v1/orders/"+o.Number+"/pay", api.WalletPayment{Account: m.FundedAccount("buyer", o.Due)})
	return m.GetOrder(o)
}

// receivedAsHelper is what any leader has really received, in the way in which the market's helper would.
func receivedAsHelper(m *harness.Market, l leader.Leader) money.Fen {
	asHelper := *m
	asHelper.Helper = l
	return asHelper.ReceivedAtChannel().Helper
}

func TestAnInviterEarnsAndLosesWithTheHelper(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet, harness.WeChatPartner, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		inviter := m.AddLeader(m.PayMode)
		thirdLevel := m.AddLeader(m.PayMode)
		invite(m, inviter, m.Helper)
		invite(m, thirdLevel, inviter)
		beforeTheRule := m.Sell()
		require.Empty(t, beforeTheRule.Inviter)
		m.AddRule("commission", `{"inviter_bp":1555}`)

		o := m.Sell()
		cancelledOut := m.Sell()
		require.Equal(t, split.Parts{Supplier: 8000, Helper: 1000, Inviter: 155, Platform: 845}, o.Parts)
		require.Equal(t, inviter.Number, o.Inviter)
		require.Equal(t, order.Frozen, m.CommissionOf(o, split.Inviter).Status)
		invite(m, m.Supplier, m.Helper)
		require.Equal(t, harness.Parts(8155, 1000, 845), m.Sell().Parts, "a supplier who invited the helper has it in their own part")

		m.RefundOrder(cancelledOut, order.OrderRefundRequest{Reference: harness.NewReference(), Remainder: true})
		require.Equal(t, order.RolledBack, m.CommissionOf(cancelledOut, split.Inviter).Status)
		m.SettleAndPayOut(o)
		require.Equal(t, []string{"completed 155 1"}, m.Settlements(inviter))
		require.EqualValues(t, 155, receivedAsHelper(m, inviter))
		require.Zero(t, m.Earnings(thirdLevel), "two levels and no more")

		refund := m.RefundOrder(o, order.OrderRefundRequest{Reference: harness.NewReference(), Items: []split.Item{{SKU: "box", Quantity: 1}}})
		require.Equal(t, o.Parts, refund.Parts)
		require.Zero(t, receivedAsHelper(m, inviter))
		require.Zero(t, m.CommissionOf(o, split.Inviter).Net)
	})
}

// boxAndEggs earns the parties 4000, 500 and 500 on a box, and 800, 99 and 91 on eggs.
func boxAndEggs(m *harness.Market, freight money.Fen) order.OrderRequest {
	terms := split.Terms{RateBP: 1000}
	return order.OrderRequest{
		Reference: harness.NewReference(),
		Buyer:     "buyer",
		Helper:    m.Helper.Number,
		Freight:   freight,
		Priced: &order.PricedLines{Leader: m.Supplier.Number, Items: []order.PricedItem{
			{Item: split.Item{SKU: "box", Quantity: 1}, Price: 5000, SupplyPrice: 4000, Terms: terms},
			{Item: split.Item{SKU: "eggs", Quantity: 1}, Price: 990, SupplyPrice: 800, Terms: terms},
		}},
	}
}

func refundOf(m *harness.Market, o order.Order, request order.OrderRefundRequest) split.Parts {
	m.T.Helper()
	preview := harness.Decode[order.RefundPreview](m.Post(harness.OrderRefundsPath(o)+"/preview", order.RefundPreviewRequest(request)), http.StatusOK)
	request.Reference = harness.NewReference()
	refund := m.RefundOrder(o, request)
	require.Equal(m.T, preview.Parts, refund.Parts)
	require.Equal(m.T, preview.ToWallet, refund.ToWallet)
	return refund.Parts
}

var theBox = []split.Item{{SKU: "box", Quantity: 1}}

func TestAnItemRefundTakesWhatTheItemEarnedWhateverCameBefore(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet, harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := placeAndPay(m, boxAndEggs(m, 1000))
		require.Equal(t, harness.Parts(1000, 0, 0), refundOf(m, o, order.OrderRefundRequest{Freight: 1000}))
		m.Refused("exceeds_original", harness.OrderRefundsPath(o)+"/preview", harness.Raw(`{"freight":1}`))
		refundOf(m, o, order.OrderRefundRequest{Amount: 500, BorneBy: split.Platform})
		require.Equal(t, harness.Parts(4000, 500, 500), refundOf(m, o, order.OrderRefundRequest{Items: theBox}))
		require.EqualValues(t, -409, m.PlatformBalance("marketing"))
		m.SettleAndPayOut(o)
		if m.PayMode == harness.FromWallet {
			require.Equal(t, harness.Parts(800, 99, 0), m.RequireBooksMatchChannel())
		} else {
			// The channel holds 490 less 3 of its fee, and the platform owes the supplier what that lacks.
			require.Equal(t, []string{"platform supplier 412"}, m.DebtsByRole())
			require.Equal(t, harness.Parts(388, 99, 0), m.RequireBooksMatchChannel())
			requirePaidOnce(m.Service, m.CommissionOf(o, split.Supplier).Number, 388)
		}
		require.Equal(t, harness.Parts(800, 99, -409), refundOf(m, o, order.OrderRefundRequest{Remainder: true}))
		require.Zero(t, m.RequireBooksMatchChannel())
		require.Empty(t, m.DebtsByRole())
		require.Zero(t, m.PlatformBalance("marketing"))
		m.Refused("exceeds_original", harness.OrderRefundsPath(o), order.OrderRefundRequest{Reference: harness.NewReference(), Remainder: true})

		// A helper can come to owe too, until the rest of the order evens everyone out.
		o = placeAndPay(m, boxAndEggs(m, 0))
		refundOf(m, o, order.OrderRefundRequest{Amount: 300, BorneBy: split.Helper})
		refundOf(m, o, order.OrderRefundRequest{Items: theBox})
		require.EqualValues(t, -201, m.CommissionOf(o, split.Helper).Net)
		require.EqualValues(t, 201, m.Earnings(m.Helper).Owes)
		require.Equal(t, harness.Parts(800, -201, 91), refundOf(m, o, order.OrderRefundRequest{Remainder: true}))
		require.Empty(t, m.DebtsByRole())
		require.Zero(t, m.RequireBooksMatchChannel())
	})
}

func TestASupplierWhoBoreMoreThanTheirPartGetsALineOfNothing(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet, harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := placeAndPay(m, boxAndEggs(m, 0))
		refundOf(m, o, order.OrderRefundRequest{Amount: 900, BorneBy: split.Supplier})
		refundOf(m, o, order.OrderRefundRequest{Items: theBox})
		m.SettleAndPayOut(o)
		require.Equal(t, []string{"completed 0 1"}, m.Settlements(m.Supplier))
		// The channel's cap leaves them some of the others' money, which they owe too.
		kept := m.RequireBooksMatchChannel().Supplier
		require.Equal(t, order.Earnings{Overdrawn: 100, Owes: 100 + kept}, m.Earnings(m.Supplier))
	})
}

func TestACancellationEndsWhenItsRefundNeedsNoChannel(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		request := boxAndEggs(m, 0)
		request.Priced.Group = "tuan-1"
		request.Priced.Items[1] = order.PricedItem{Item: split.Item{SKU: "add-on", Quantity: 1}, Price: 1}
		request.Account = m.FundedAccount("buyer", 600)
		request.AccountAmount = 300
		paid := placeAndPay(m, request)
		request.Reference = harness.NewReference()
		harness.Create[order.Order](m.Service, "/v1/orders", request)

		cancellation := harness.Create[order.Cancellation](m.Service, "/v1/groups/tuan-1/cancel", cancellationOf("add-on"))
		require.Equal(t, order.CancellationCompleted, cancellation.Status)
		require.Empty(t, m.GetOrder(paid).Cancelling)
		m.RequireBalance(request.Account, 301, 0)
	})
}

func TestASupplierIsPaidWhatThePlatformRefundedForThem(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet}, func(t *testing.T, m *harness.Market) {
		o := placeAndPay(m, boxAndEggs(m, 500))
		refundOf(m, o, order.OrderRefundRequest{Freight: 500, BorneBy: split.Platform})
		refundOf(m, o, order.OrderRefundRequest{Items: append([]split.Item{{SKU: "eggs", Quantity: 1}}, theBox...)})
		require.Equal(t, order.Refunded, m.GetOrder(o).Status)
		m.SettleAndPayOut()
		require.Equal(t, harness.Parts(500, 0, 0), m.RequireBooksMatchChannel())
	})
}

func TestThePlatformsCouponMayPassItsPartUpToTheRulesCap(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet}, func(t *testing.T, m *harness.Market) {
		request := m.OrderRequest(1)
		request.Discount = &split.Discount{Amount: 1001, FundedBy: split.Platform}
		require.Equal(t, "discount.amount", m.Refused("exceeds_part", "/v1/orders", request).Field)
		m.AddRule("commission", `{"max_subsidy":500,"min_platform_rate_bp":300,"freeze_days":1}`)
		request.Discount = nil
		request.Discounts = []split.Discount{{Amount: 200, FundedBy: split.Supplier}, {Amount: 1501, FundedBy: split.Platform}}
		require.Equal(t, "discounts[1].amount", m.Refused("exceeds_part", "/v1/orders", request).Field)

		request.Discounts[1].Amount = 1500
		unpaid := harness.Create[order.Order](m.Service, "/v1/orders", request)
		atAlipay := m.PaymentRequestFor(unpaid)
		atAlipay.MerchantAccount = "alipay"
		require.Contains(t, m.Refused("no_channel", "/v1/payments", atAlipay).Detail, "alipay: needs_subsidy")

		request.Reference = harness.NewReference()
		request.Account = m.FundedAccount("buyer", 8300)
		o := harness.Create[order.Order](m.Service, "/v1/orders", request)
		require.Equal(t, harness.Parts(7800, 1000, -500), o.Parts)
		require.EqualValues(t, -500, m.PlatformBalance("marketing"))
		m.SettleAndPayOut(o)
		require.Equal(t, harness.Parts(7800, 1000, 0), m.RequireBooksMatchChannel())
		require.Equal(t, harness.Parts(3900, 500, -250), m.RefundOrder(o, harness.OrderRefundRequest(4150)).Parts)
		require.EqualValues(t, -250, m.PlatformBalance("marketing"))
	})
}

func TestAWalletsPartIsHeldAndThenCapturedOrReleased(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatDirect, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		bonus := m.OpenAccount("buyer", ledger.Bonus)
		m.Transact(ledger.Gift, "", bonus, 1500)
		withPart := func(amount money.Fen) order.OrderRequest {
			request := m.OrderRequest(1)
			request.Account = bonus
			request.AccountAmount = amount
			return request
		}
		m.Refused("amount_changed", "/v1/orders", withPart(10001))
		o := harness.Create[order.Order](m.Service, "/v1/orders", withPart(700))
		require.Equal(t, "unpaid 9300", fmt.Sprint(o.Status, " ", o.Due))
		m.Refused("insufficient_funds", "/v1/orders", withPart(801))
		expires := harness.Create[order.Order](m.Service, "/v1/orders", withPart(300))
		cancelled := harness.Create[order.Order](m.Service, "/v1/orders", withPart(500))
		m.RequireBalance(bonus, 0, 1500)
		whole := m.PaymentRequestFor(o)
		whole.Amount = o.Total
		m.Refused("amount_changed", "/v1/payments", whole)

		m.SetAccountStatus(bonus, "suspend") // what was held is captured all the same
		o = m.PayByChannel(o)
		require.Zero(t, o.Due)
		m.SetAccountStatus(bonus, "resume")
		m.PostOK("/v1/orders/"+cancelled.Number+"/cancel", nil)
		m.RequireBalance(bonus, 500, 300)
		m.Advance(31 * time.Minute)
		m.RunJob("advance-orders")
		require.Equal(t, order.Expired, m.GetOrder(expires).Status)
		m.RequireBalance(bonus, 800, 0)
		report := string(m.Call(http.MethodGet, "/v1/reports/orders?format=csv&status=cancelled", nil).Body)
		require.Contains(t, report, cancelled.Number)
		require.NotContains(t, report, ",5.00,", "a part that was released paid nothing")

		require.Empty(t, m.RefundOrder(o, harness.OrderRefundRequest(1)).ChannelRefund, "one fen is all bonus")
		refund := m.RefundOrder(o, harness.OrderRefundRequest(4999))
		require.EqualValues(t, 350, refund.ToWallet)
		require.EqualValues(t, 4649, m.GetRefund(refund.ChannelRefund).Amount)
		m.SettleAndPayOut(o)
		got := m.RequireBooksMatchChannel()
		require.Equal(t, []money.Fen{3999, 501}, []money.Fen{got.Supplier, got.Helper}, "odd fen fall on the supplier")
		refundOf(m, o, order.OrderRefundRequest{Remainder: true})
		m.RequireBalance(bonus, 1500, 0)
		m.RequireBooksMatchChannel()
		m.ReconcileTomorrow()
		require.Empty(t, m.AllDiscrepancies(nil))
	})
}

func TestAWalletsPartCountsOnceAgainstItsLimitsAndFindsItsWayBack(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		account := m.FundedAccount("buyer", 1000)
		request := m.OrderRequest(1)
		request.Account = account
		request.AccountAmount = 600
		o := harness.Create[order.Order](m.Service, "/v1/orders", request)
		m.AddRule("limit", `{"kind":"consume","window":"day","max_amount":900}`)
		request.Reference = harness.NewReference()
		request.AccountAmount = 400
		require.EqualValues(t, 300, m.RemainingLimit("/v1/orders", request))
		o = m.PayByChannel(o)
		m.AddRule("limit", `{"kind":"consume","window":"month","max_amount":850}`) // a new rule has everything counted again
		require.EqualValues(t, 250, m.RemainingLimit("/v1/orders", request))

		// Another wallet can pay the rest.
		m.AddRule("limit", `{"kind":"consume","window":"day","max_amount":99999,"replaces":1}`)
		m.AddRule("limit", `{"kind":"consume","window":"month","max_amount":99999,"replaces":2}`)
		twoWallets := harness.Create[order.Order](m.Service, "/v1/orders", request)
		other := m.FundedAccount("friend", 9600)
		m.PostOK("/v1/orders/"+twoWallets.Number+"/pay", api.WalletPayment{Account: other})
		m.RefundOrder(twoWallets, harness.OrderRefundRequest(5000))
		m.RequireBalance(account, 200, 0)
		m.RequireBalance(other, 4800, 0)

		m.InjectFault(sandbox.OpRefund, sandbox.Hold)
		refund := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(5000))
		m.Transact(ledger.Transfer, account, other, 200)
		m.SetAccountStatus(account, "close")
		m.ResolveRefund(refund.ChannelRefund, sandbox.RefundEnding{Status: sandbox.Succeeded})
		require.EqualValues(t, 300, m.PlatformBalance("suspense"))
		require.Contains(t, m.AlertKinds(o.Number), alert.PayoutStuck)
		m.Advance(2 * time.Minute)
		require.EqualValues(t, 60, m.RefundOrder(o, harness.OrderRefundRequest(1000)).ToWallet, "the buyer still gets the channel's part")
		require.EqualValues(t, 360, m.PlatformBalance("suspense"))
	})
}
