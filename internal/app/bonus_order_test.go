package app_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

func (s *service) bonusOf(owner string) string {
	account := s.open(owner, ledger.Bonus)
	s.move(ledger.Gift, "", account, 10000)
	return account
}

func TestBonusPaysNoEarnerWhoOwnsIt(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		m := s.market(mode{}, s.addLeader(mode{}))
		unpaid := create[order.Order](s, orders, m.ordering(1))
		for _, earner := range []leader.Leader{m.supplier, m.helper} {
			request := m.ordering(1)
			request.Account = s.bonusOf(earner.Reference)
			s.refused("same_owner", orders, request)
			s.refused("same_owner", orders+"/"+unpaid.Number+"/pay", api.WalletPayment{Account: request.Account})
		}

		s.do(orders+"/"+unpaid.Number+"/pay", api.WalletPayment{Account: s.bonusOf("buyer")})
		ownMoney := m.ordering(1)
		ownMoney.Account = s.funded(m.helper.Reference, 10000)
		create[order.Order](s, orders, ownMoney)
	})
}

func TestEarningsFromBonusCannotBeRedirectedToItsOwner(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		m := s.market(mode{}, s.addLeader(mode{}))
		request := m.ordering(1)
		request.Account = s.bonusOf("buyer")
		o := create[order.Order](s, orders, request)
		redirect := func(l leader.Leader, wallet string) response {
			return s.call(http.MethodPatch, "/v1/leaders/"+l.Number, leader.LeaderChange{Wallet: wallet})
		}

		buyers := s.funded("buyer", 0)
		for _, earner := range []leader.Leader{m.supplier, m.helper} {
			require.Equal(t, "same_owner", decode[api.Problem](redirect(earner, buyers), http.StatusUnprocessableEntity).Code)
		}
		require.Equal(t, http.StatusOK, redirect(m.supplier, s.funded("another", 0)).status)
		s.paidOut(o)
		require.Equal(t, http.StatusOK, redirect(m.helper, buyers).status, "nothing of the bonus is left to be paid")
	})
}
