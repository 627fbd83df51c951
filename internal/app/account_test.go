package app_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

func (s *service) setStatus(account, verb string) ledger.Status {
	s.t.Helper()
	return decode[ledger.Account](s.post("/v1/accounts/"+account+"/"+verb, nil), http.StatusOK).Status
}

func TestAccountsAreFoundByOwnerAndReference(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		opened := create[ledger.Account](s, "/v1/accounts", wallet.AccountRequest{Reference: "积分 1", Owner: "buyer", Type: ledger.Points})
		s.open("buyer", ledger.Bonus)
		s.open("seller", ledger.Balance)

		require.Regexp(t, `^[A-Z0-9]{26}$`, opened.Number)
		require.Equal(t, ledger.Point, opened.Unit)
		require.Equal(t, opened, get[ledger.Account](s, "/v1/accounts/"+opened.Number))
		require.Equal(t, []ledger.Account{opened}, items[ledger.Account](s, "/v1/accounts?reference=%E7%A7%AF%E5%88%86+1"))
		require.Len(t, items[ledger.Account](s, "/v1/accounts?owner=buyer"), 2)
		require.JSONEq(t, `{"items":[],"next_cursor":""}`, string(s.call(http.MethodGet, "/v1/accounts?owner=nobody", nil).body))
	})
}

func TestSuspendedAccountTakesNoNewBusiness(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 1000), s.funded("seller", 1000)
		bought, sold := s.move(ledger.Consume, buyer, seller, 100), s.move(ledger.Consume, seller, buyer, 50)
		hold := s.hold(buyer, 200)
		require.Equal(t, http.StatusOK, s.post("/v1/accounts/"+buyer+"/suspend", raw(`{"reason":"挂失"}`)).status)
		require.Equal(t, ledger.Suspended, s.setStatus(buyer, "suspend"), "again, which changes nothing")

		require.Equal(t, "from", s.refused("account_suspended", transactions, moving(ledger.Consume, buyer, seller, 1)).Field)
		require.Equal(t, "to", s.refused("account_suspended", transactions, moving(ledger.Transfer, seller, buyer, 1)).Field)
		s.refused("account_suspended", "/v1/holds", holding(buyer, 1))
		s.refused("account_suspended", hold+"/capture", capturing(seller, 1))
		s.refused("account_suspended", refundsOf(sold.Number), refunding(1))

		s.refund(bought.Number, 100)
		create[wallet.HoldStep](s, hold+"/release", releasing(0))
		create[ledger.Transaction](s, reversalsOf(sold.Number), reversing())
		s.has(buyer, 1000, 0)

		require.Equal(t, ledger.Active, s.setStatus(buyer, "resume"))
		s.move(ledger.Consume, buyer, seller, 1)

		log := items[audit.Record](s, "/v1/audit-log?sort=oldest&subject="+buyer)
		require.Len(t, log, 2)
		require.Equal(t, "挂失", log[0].Reason)
		require.Contains(t, string(log[0].Before), `"status":"active"`)
		require.Contains(t, string(log[0].After), `"status":"suspended"`)
	})
}

func TestOnlyEmptyAccountsCloseAndTheyStayClosed(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 100), s.funded("seller", 0)
		s.refused("account_not_empty", "/v1/accounts/"+buyer+"/close", nil)
		hold := s.hold(buyer, 100)
		s.refused("account_not_empty", "/v1/accounts/"+buyer+"/close", nil)
		capture := create[wallet.HoldStep](s, hold+"/capture", capturing(seller, 0))

		require.Equal(t, ledger.Closed, s.setStatus(buyer, "close"))
		s.refused("account_closed", "/v1/accounts/"+buyer+"/resume", nil)
		s.refused("account_closed", transactions, moving(ledger.Recharge, "", buyer, 1))
		s.refused("account_closed", refundsOf(capture.Number), refunding(1))
		s.fails(http.StatusNotFound, "not_found", "/v1/accounts/"+s.Ledger.Platform.Clearing+"/suspend", nil)
	})
}
