package app_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

const (
	orders = "/v1/orders"
	day    = 24 * time.Hour
)

// mode is a way for an order to be paid. The zero mode is from a wallet.
type mode struct {
	merchantAccount string
	method          channel.Method
}

var (
	direct     = mode{"wechat", channel.QR}
	partner    = mode{"wechat-partner", channel.QR}
	alipayPage = mode{"alipay", channel.Page}
	alipayQR   = mode{"alipay", channel.QR}
)

// market is one campaign: a SKU "box" at ¥100 with a supply price of ¥80, and a helper on 10%.
// So an order of one divides 8000, 1000 and 1000, and a channel takes 60.
type market struct {
	*service
	mode
	supplier, helper leader.Leader
	campaign         string
}

func eachMode(t *testing.T, modes []mode, test func(t *testing.T, m *market)) {
	t.Parallel()
	for _, how := range modes {
		t.Run(how.merchantAccount+"-"+string(how.method), func(t *testing.T) {
			eachSandbox(t, func(t *testing.T, s *service) { test(t, s.market(how, s.addLeader(how))) })
		})
	}
}

func (s *service) addLeader(how mode) leader.Leader {
	s.t.Helper()
	l := create[leader.Leader](s, "/v1/leaders", leader.LeaderRequest{Reference: reference(), Name: "团长"})
	if how == direct {
		l.Payout.Collects = []leader.Collector{{MerchantAccount: "wechat"}}
		return s.setPayout(l)
	}
	return l
}

func (s *service) setPayout(l leader.Leader) leader.Leader {
	s.t.Helper()
	return decode[leader.Leader](s.call(http.MethodPatch, "/v1/leaders/"+l.Number, leader.LeaderChange{Payout: &l.Payout}), http.StatusOK)
}

func (s *service) campaigning(supplier string) order.CampaignRequest {
	return order.CampaignRequest{
		Reference: reference(), Leader: supplier, Title: "脐橙", EndsAt: s.DB.Clock().Now().Add(1000 * day), HelperTerms: &split.Terms{RateBP: 1000},
		SKUs: []order.SKU{{Code: "box", Offer: order.Offer{Price: 10000, SupplyPrice: 8000, Stock: 100}}},
	}
}

// market opens a campaign of a new supplier's.
func (s *service) market(how mode, helper leader.Leader) *market {
	s.t.Helper()
	m := &market{service: s, mode: how, supplier: s.addLeader(how), helper: helper}
	m.campaign = create[order.Campaign](s, "/v1/campaigns", s.campaigning(m.supplier.Number)).Number
	return m
}

func (m *market) ordering(quantity int64) order.OrderRequest {
	return order.OrderRequest{Reference: reference(), Campaign: m.campaign, Helper: m.helper.Number, Buyer: "buyer", Items: []split.Item{{SKU: "box", Quantity: quantity}}}
}

func (m *market) payingFor(o order.Order) payment.PaymentRequest {
	return payment.PaymentRequest{Reference: reference(), Order: o.Number, Amount: o.Total, Description: "脐橙", MerchantAccount: m.merchantAccount, Method: m.method}
}

// sell returns a paid order of one box.
func (m *market) sell() order.Order {
	m.t.Helper()
	request := m.ordering(1)
	if m.mode == (mode{}) {
		request.Account = m.funded("buyer", 10000)
		return create[order.Order](m.service, orders, request)
	}
	o := create[order.Order](m.service, orders, request)
	m.pay(create[payment.Payment](m.service, payments, m.payingFor(o)).Number, sandbox.Paying{})
	o = m.order(o)
	require.Equal(m.t, order.Paid, o.Status)
	return o
}

func (s *service) order(o order.Order) order.Order {
	return get[order.Order](s, orders+"/"+o.Number)
}

func (s *service) do(path string, body any) {
	s.t.Helper()
	answer := s.post(path, body)
	require.Equal(s.t, http.StatusOK, answer.status, "%s", answer.body)
}

// onSheet completes orders, lets their freeze run out, and settles.
func (s *service) onSheet(all ...order.Order) {
	s.t.Helper()
	for _, o := range all {
		s.do(orders+"/"+o.Number+"/complete", nil)
	}
	s.advance(7 * day)
	s.run("unfreeze")
	s.run("settle")
}

func (s *service) paidOut(all ...order.Order) {
	s.t.Helper()
	s.onSheet(all...)
	s.run("payout")
}

func refundsOfOrder(o order.Order) string { return orders + "/" + o.Number + "/refunds" }

func returning(amount money.Fen) order.OrderRefundRequest {
	return order.OrderRefundRequest{Reference: reference(), Amount: amount}
}

// refundOrder sees a refund through.
func (s *service) refundOrder(o order.Order, r order.OrderRefundRequest) order.OrderRefund {
	s.t.Helper()
	refund := create[order.OrderRefund](s, refundsOfOrder(o), r)
	s.advance(2 * time.Minute)
	refund = get[order.OrderRefund](s, "/v1/order-refunds/"+refund.Number)
	require.Equal(s.t, order.Succeeded, refund.Status, "%+v", s.payout(o))
	return refund
}

func (s *service) payout(o order.Order) order.Payout {
	return get[order.Payout](s, orders+"/"+o.Number+"/payout")
}

// instructions returns an order's as "kind role amount status".
func (s *service) instructions(o order.Order) (all []string) {
	for _, i := range s.payout(o).Sent {
		all = append(all, fmt.Sprint(i.Kind, " ", i.Role, " ", i.Amount, " ", i.Status))
	}
	return all
}

func (s *service) commissionOf(o order.Order, role split.Role) order.Commission {
	s.t.Helper()
	return items[order.Commission](s, "/v1/commissions?source=order&order="+o.Number+"&role="+string(role))[0]
}

// sheets returns a leader's as "status total count", oldest first.
func (s *service) sheets(l leader.Leader) (all []string) {
	for _, sheet := range items[order.Settlement](s, "/v1/settlements?sort=oldest&leader="+l.Number) {
		all = append(all, fmt.Sprint(sheet.Status, " ", sheet.TotalAmount, sheet.ItemCount))
	}
	return all
}

func (s *service) earnings(l leader.Leader) order.Earnings {
	e := get[order.Earnings](s, "/v1/leaders/"+l.Number+"/earnings")
	e.Leader = ""
	return e
}

func (s *service) openDebts() []debt.Debt {
	return items[debt.Debt](s, "/v1/debts?status=open&sort=oldest")
}

// debts returns the open ones as "debtor creditor remaining", with the market's leaders by role.
func (m *market) debts() (all []string) {
	names := map[string]string{m.supplier.Number: "supplier", m.helper.Number: "helper", debt.Platform: "platform"}
	for _, d := range m.openDebts() {
		all = append(all, fmt.Sprint(names[d.Debtor], " ", names[d.Creditor], " ", d.Remaining))
	}
	return all
}

// gained is what an account at a stand-in channel has, beyond what it started with and what is still frozen.
func (s *service) gained(account string) (sum money.Fen) {
	accounts, err := s.Sandbox.Accounts(s.t.Context())
	require.NoError(s.t, err)
	for _, a := range accounts {
		if a.Merchant == account && a.Purse == sandbox.BasicPurse {
			if sum = a.Balance - a.Frozen; sum > sandbox.OpeningBalance/2 {
				sum -= sandbox.OpeningBalance
			}
		}
	}
	return sum
}

// atChannel is what the supplier, the helper and the platform have really got.
func (m *market) atChannel() split.Parts {
	keys := m.Sandbox.Credentials()
	switch m.merchantAccount {
	case "":
		available := func(l leader.Leader) money.Fen {
			return get[ledger.Account](m.service, "/v1/accounts/"+l.Wallet).Available
		}
		return split.Parts{Supplier: available(m.supplier), Helper: available(m.helper)}
	case "alipay":
		return split.Parts{Supplier: m.gained(keys.Alipay.SellerID), Helper: m.gained(m.helper.Payout.Alipay.Account), Platform: m.gained(keys.AlipayKeyMode.SellerID)}
	}
	supplier := keys.WeChat.MerchantID
	if m.mode == partner {
		supplier = m.supplier.Payout.WeChat.Account
	}
	return split.Parts{Supplier: m.gained(supplier), Helper: m.gained(m.helper.Payout.WeChat.Account), Platform: m.gained(keys.WeChatPlatform.MerchantID)}
}

// agrees requires that what each party has at the channel is what our books say they were paid, and returns it.
func (m *market) agrees() split.Parts {
	m.t.Helper()
	got := func(l leader.Leader) money.Fen {
		e := m.earnings(l)
		require.Zero(m.t, e.Frozen+e.Settleable+e.Paying, "%+v", e)
		// A claim that is no unpaid share is money that a refund took from them on another's behalf.
		advanced := e.Claims
		for _, c := range items[order.Commission](m.service, "/v1/commissions?role=helper&leader="+l.Number) {
			advanced -= c.Owed
		}
		return e.Paid + e.Owes - advanced
	}
	books := split.Parts{Supplier: got(m.supplier), Helper: got(m.helper), Platform: -get[ledger.Account](m.service, "/v1/accounts/"+m.Ledger.Platform.Receipts).Available}
	require.Equal(m.t, books, m.atChannel())
	return books
}

func parts(supplier, helper, platform money.Fen) split.Parts {
	return split.Parts{Supplier: supplier, Helper: helper, Platform: platform}
}
