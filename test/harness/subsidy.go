package harness

import (
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// OpenSubsidisedMarket opens a market at 收付通, under a commission rule that allows subsidies (补差).
func (s *Service) OpenSubsidisedMarket() *Market {
	s.T.Helper()
	s.AddRule("commission", `{"max_subsidy":600}`)
	return s.OpenMarket(WeChatPartner, s.AddLeader(WeChatPartner))
}

// SellSubsidised returns a paid order of one box, with a coupon of ¥15 from the platform. The buyer pays 8500 fen and the
// channel charges 51, so it takes a subsidy of 551 to give the supplier 8000 and the helper 1000.
func (m *Market) SellSubsidised() order.Order {
	m.T.Helper()
	request := m.OrderRequest(1)
	request.Discounts = []split.Discount{{Amount: 1500, FundedBy: split.Platform}}
	return m.PayByChannel(Create[order.Order](m.Service, "/v1/orders", request))
}

// OperationBalance is what the 收付通 platform has in its operation account at the stand-in.
func (s *Service) OperationBalance() money.Fen {
	s.T.Helper()
	account, err := s.Sandbox.Account(s.T.Context(), s.Sandbox.Credentials().WeChatPlatform.MerchantID, sandbox.OperationPurse)
	require.NoError(s.T, err)
	return account.Balance
}

// SubsidiesPaid is how much that account has lost, if nothing but subsidies and their returns have moved it.
func (s *Service) SubsidiesPaid() money.Fen { return sandbox.OpeningBalance - s.OperationBalance() }
