package orders_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func bonusAccountOf(s *harness.Service, owner string) string {
	account := s.OpenAccount(owner, ledger.Bonus)
	s.Transact(ledger.Gift, "", account, 10000)
	return account
}

func TestBonusPaysNoEarnerWhoOwnsIt(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		unpaid := harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(1))
		for _, earner := range []leader.Leader{m.Supplier, m.Helper} {
			request := m.OrderRequest(1)
			request.Account = bonusAccountOf(s, earner.Reference)
			s.Refused("same_owner", "/v1/orders", request)
			s.Refused("same_owner", "/v1/orders/"+unpaid.Number+"/pay", api.WalletPayment{Account: request.Account})
		}

		s.PostOK("/v1/orders/"+unpaid.Number+"/pay", api.WalletPayment{Account: bonusAccountOf(s, "buyer")})
		ownMoney := m.OrderRequest(1)
		ownMoney.Account = s.FundedAccount(m.Helper.Reference, 10000)
		harness.Create[order.Order](s, "/v1/orders", ownMoney)
	})
}

func TestEarningsFromBonusCannotBeRedirectedToItsOwner(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		request := m.OrderRequest(1)
		request.Account = bonusAccountOf(s, "buyer")
		o := harness.Create[order.Order](s, "/v1/orders", request)
		redirect := func(l leader.Leader, wallet string) harness.Response {
			return s.Call(http.MethodPatch, "/v1/leaders/"+l.Number, leader.LeaderChange{Wallet: wallet})
		}

		buyers := s.FundedAccount("buyer", 0)
		for _, earner := range []leader.Leader{m.Supplier, m.Helper} {
			require.Equal(t, "same_owner", harness.Decode[api.Problem](redirect(earner, buyers), http.StatusUnprocessableEntity).Code)
		}
		require.Equal(t, http.StatusOK, redirect(m.Supplier, s.FundedAccount("another", 0)).Status)
		s.SettleAndPayOut(o)
		require.Equal(t, http.StatusOK, redirect(m.Helper, buyers).Status, "nothing of the bonus is left to be paid")
	})
}
