package harness

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// PayMode is a way for a buyer to pay for an order. The zero mode is [FromWallet].
type PayMode struct {
	MerchantAccount string
	Method          channel.Method
}

// The ways to pay. The merchant accounts are the sandbox's.
var (
	FromWallet    = PayMode{}
	WeChatDirect  = PayMode{"wechat", channel.QR}         // the supplier's own merchant number
	WeChatPartner = PayMode{"wechat-partner", channel.QR} // 收付通, with the supplier as a sub-merchant
	AlipayPage    = PayMode{"alipay", channel.Page}
	AlipayQR      = PayMode{"alipay", channel.QR}
)

// Market is one campaign with a SKU "box" at ¥100, a supply price of ¥80, and a helper who earns 10%.
// An order of one box gives the supplier 8000 fen, the helper 1000 and the platform 1000. A channel charges 60.
type Market struct {
	*Service
	PayMode
	Supplier, Helper leader.Leader
	Campaign         string
}

// EachMode runs a test on a new market for each way to pay, as [EachDay] does.
// So which bill has its records does not depend on the hour at which the test runs.
func EachMode(t *testing.T, modes []PayMode, test func(t *testing.T, m *Market)) {
	t.Parallel()
	for _, mode := range modes {
		t.Run(mode.MerchantAccount+"-"+string(mode.Method), func(t *testing.T) {
			EachDay(t, func(t *testing.T, s *Service, _ string) {
				helper := s.AddLeader(mode)
				test(t, s.OpenMarket(mode, helper))
			})
		})
	}
}

// AddLeader adds a leader (团长) who can collect money in a mode.
func (s *Service) AddLeader(mode PayMode) leader.Leader {
	s.T.Helper()
	l := Create[leader.Leader](s, "/v1/leaders", leader.LeaderRequest{Reference: NewReference(), Name: "团长"})
	if mode == WeChatDirect {
		l.Payout.Collects = []leader.Collector{{MerchantAccount: "wechat"}}
		return s.SavePayoutDetails(l)
	}
	return l
}

// SavePayoutDetails stores the payout details that the test has changed in a leader.
func (s *Service) SavePayoutDetails(l leader.Leader) leader.Leader {
	s.T.Helper()
	return Decode[leader.Leader](s.Call(http.MethodPatch, "/v1/leaders/"+l.Number, leader.LeaderChange{Payout: &l.Payout}), http.StatusOK)
}

// CampaignRequest returns a request for the campaign that [Market] describes.
func (s *Service) CampaignRequest(supplier string) order.CampaignRequest {
	return order.CampaignRequest{
		Reference:   NewReference(),
		Leader:      supplier,
		Title:       "脐橙",
		EndsAt:      s.DB.Clock().Now().Add(1000 * Day),
		HelperTerms: &split.Terms{RateBP: 1000},
		SKUs:        []order.SKU{{Code: "box", Offer: order.Offer{Price: 10000, SupplyPrice: 8000, Stock: 100}}},
	}
}

// OpenMarket adds a supplier and opens their campaign, which a helper resells.
func (s *Service) OpenMarket(mode PayMode, helper leader.Leader) *Market {
	s.T.Helper()
	m := &Market{Service: s, PayMode: mode, Supplier: s.AddLeader(mode), Helper: helper}
	m.Campaign = Create[order.Campaign](s, "/v1/campaigns", s.CampaignRequest(m.Supplier.Number)).Number
	return m
}

// OrderRequest returns a request for some boxes, sold through the market's helper.
func (m *Market) OrderRequest(quantity int64) order.OrderRequest {
	return order.OrderRequest{
		Reference: NewReference(),
		Campaign:  m.Campaign,
		Helper:    m.Helper.Number,
		Buyer:     "buyer",
		Items:     []split.Item{{SKU: "box", Quantity: quantity}},
	}
}

// PaymentRequestFor returns a request to pay for an order in the market's mode.
func (m *Market) PaymentRequestFor(o order.Order) payment.PaymentRequest {
	return payment.PaymentRequest{
		Reference:       NewReference(),
		Order:           o.Number,
		Amount:          o.Total - o.AccountAmount,
		Description:     "脐橙",
		MerchantAccount: m.MerchantAccount,
		Method:          m.Method,
	}
}

// Sell returns a paid order of one box.
func (m *Market) Sell() order.Order {
	m.T.Helper()
	request := m.OrderRequest(1)
	if m.PayMode == FromWallet {
		request.Account = m.FundedAccount("buyer", 10000)
		return Create[order.Order](m.Service, "/v1/orders", request)
	}
	return m.PayByChannel(Create[order.Order](m.Service, "/v1/orders", request))
}

// PayByChannel pays what is due on an order in the market's mode, and returns the paid order.
func (m *Market) PayByChannel(o order.Order) order.Order {
	m.T.Helper()
	p := Create[payment.Payment](m.Service, "/v1/payments", m.PaymentRequestFor(o))
	m.Pay(p.Number, sandbox.Paying{})
	o = m.GetOrder(o)
	require.Equal(m.T, order.Paid, o.Status)
	return o
}

// HelperSettlementPath is the path of the helper's newest settlement (结算单).
func (m *Market) HelperSettlementPath() string {
	return "/v1/settlements/" + Items[order.Settlement](m.Service, "/v1/settlements?leader="+m.Helper.Number)[0].Number
}

// DebtsByRole returns the open debts as "debtor creditor remaining", with the market's leaders named by role.
func (m *Market) DebtsByRole() (all []string) {
	names := map[string]string{m.Supplier.Number: "supplier", m.Helper.Number: "helper", debt.Platform: "platform"}
	for _, d := range m.OpenDebts() {
		all = append(all, fmt.Sprint(names[d.Debtor], " ", names[d.Creditor], " ", d.Remaining))
	}
	return all
}

// ReceivedAtChannel is what the supplier, the helper and the platform have really received.
// For orders paid from a wallet, it is what the two leaders have in their wallets.
func (m *Market) ReceivedAtChannel() split.Parts {
	if m.PayMode == FromWallet {
		return split.Parts{Supplier: m.available(m.Supplier.Wallet), Helper: m.available(m.Helper.Wallet)}
	}
	keys := m.Sandbox.Credentials()
	if m.MerchantAccount == "alipay" {
		return split.Parts{
			Supplier: m.GainedAtChannel(keys.Alipay.SellerID),
			Helper:   m.GainedAtChannel(m.Helper.Payout.Alipay.Account),
			Platform: m.GainedAtChannel(keys.AlipayKeyMode.SellerID),
		}
	}
	supplier := keys.WeChat.MerchantID
	if m.PayMode == WeChatPartner {
		supplier = m.Supplier.Payout.WeChat.Account
	}
	return split.Parts{
		Supplier: m.GainedAtChannel(supplier),
		Helper:   m.GainedAtChannel(m.Helper.Payout.WeChat.Account),
		Platform: m.GainedAtChannel(keys.WeChatPlatform.MerchantID),
	}
}

// RequireBooksMatchChannel requires that each party has at the channel what our books say they were paid,
// and returns those amounts.
func (m *Market) RequireBooksMatchChannel() split.Parts {
	m.T.Helper()
	books := split.Parts{
		Supplier: m.receivedByBooks(m.Supplier),
		Helper:   m.receivedByBooks(m.Helper),
		Platform: -m.available(m.Ledger.Platform.Receipts), // an asset, so its balance is negative
	}
	require.Equal(m.T, books, m.ReceivedAtChannel())
	return books
}

// receivedByBooks requires that a leader has nothing left to be paid, and returns what our books say they hold.
func (m *Market) receivedByBooks(l leader.Leader) money.Fen {
	m.T.Helper()
	e := m.Earnings(l)
	require.Zero(m.T, e.Frozen+e.Settleable+e.Paying, "%+v", e)
	// A receivable is either a share that was never paid, or money that a refund took from the leader
	// on another party's behalf. Only the second kind has left the leader's account.
	takenForOthers := e.Receivables
	for _, c := range Items[order.Commission](m.Service, "/v1/commissions?role=helper&leader="+l.Number) {
		takenForOthers -= c.Owed
	}
	return e.Paid - e.Overdrawn + e.Owes - takenForOthers
}

// Parts returns the three parties' parts (分成), in fen.
func Parts(supplier, helper, platform money.Fen) split.Parts {
	return split.Parts{Supplier: supplier, Helper: helper, Platform: platform}
}
