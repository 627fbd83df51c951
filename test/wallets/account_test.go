package wallets_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestAccountsAreFoundByOwnerAndReference(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		opened := harness.Create[ledger.Account](s, "/v1/accounts", wallet.AccountRequest{Reference: "积分 1", Owner: "buyer", Type: ledger.Points})
		s.OpenAccount("buyer", ledger.Bonus)
		s.OpenAccount("seller", ledger.Balance)

		require.Regexp(t, `^[A-Z0-9]{26}$`, opened.Number)
		require.Equal(t, ledger.Point, opened.Unit)
		require.Equal(t, opened, harness.Get[ledger.Account](s, "/v1/accounts/"+opened.Number))
		require.Equal(t, []ledger.Account{opened}, harness.Items[ledger.Account](s, "/v1/accounts?reference=%E7%A7%AF%E5%88%86+1"))
		require.Len(t, harness.Items[ledger.Account](s, "/v1/accounts?owner=buyer"), 2)
		require.JSONEq(t, `{"items":[],"next_cursor":""}`, string(s.Call(http.MethodGet, "/v1/accounts?owner=nobody", nil).Body))
	})
}

func TestSuspendedAccountTakesNoNewBusiness(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 1000)
		bought := s.Transact(ledger.Consume, buyer, seller, 100)
		sold := s.Transact(ledger.Consume, seller, buyer, 50)
		hold := s.Hold(buyer, 200)
		require.Equal(t, http.StatusOK, s.Post("/v1/accounts/"+buyer+"/suspend", harness.Raw(`{"reason":"挂失"}`)).Status)
		require.Equal(t, ledger.Suspended, s.SetAccountStatus(buyer, "suspend"), "again, which changes nothing")

		require.Equal(t, "from", s.Refused("account_suspended", "/v1/transactions", harness.TransactionRequest(ledger.Consume, buyer, seller, 1)).Field)
		require.Equal(t, "to", s.Refused("account_suspended", "/v1/transactions", harness.TransactionRequest(ledger.Transfer, seller, buyer, 1)).Field)
		s.Refused("account_suspended", "/v1/holds", harness.HoldRequest(buyer, 1))
		s.Refused("account_suspended", hold+"/capture", harness.CaptureRequest(seller, 1))
		s.Refused("account_suspended", harness.RefundsPath(sold.Number), harness.RefundRequest(1))

		s.RefundTransaction(bought.Number, 100)
		harness.Create[wallet.HoldStep](s, hold+"/release", harness.ReleaseRequest(0))
		harness.Create[ledger.Transaction](s, harness.ReversalsPath(sold.Number), harness.ReversalRequest())
		s.RequireBalance(buyer, 1000, 0)

		require.Equal(t, ledger.Active, s.SetAccountStatus(buyer, "resume"))
		s.Transact(ledger.Consume, buyer, seller, 1)

		log := harness.Items[audit.Record](s, "/v1/audit-log?sort=oldest&subject="+buyer)
		require.Len(t, log, 2)
		require.Equal(t, "挂失", log[0].Reason.String())
		require.Contains(t, string(log[0].Before), `"status":"active"`)
		require.Contains(t, string(log[0].After), `"status":"suspended"`)
	})
}

func TestOnlyEmptyAccountsCloseAndTheyStayClosed(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 100)
		seller := s.FundedAccount("seller", 0)
		s.Refused("account_not_empty", "/v1/accounts/"+buyer+"/close", nil)
		hold := s.Hold(buyer, 100)
		s.Refused("account_not_empty", "/v1/accounts/"+buyer+"/close", nil)
		capture := harness.Create[wallet.HoldStep](s, hold+"/capture", harness.CaptureRequest(seller, 0))

		require.Equal(t, ledger.Closed, s.SetAccountStatus(buyer, "close"))
		s.Refused("account_closed", "/v1/accounts/"+buyer+"/resume", nil)
		s.Refused("account_closed", "/v1/transactions", harness.TransactionRequest(ledger.Recharge, "", buyer, 1))
		s.Refused("account_closed", harness.RefundsPath(capture.Number), harness.RefundRequest(1))
		s.Fails(http.StatusNotFound, "not_found", "/v1/accounts/"+s.Ledger.Platform.Clearing+"/suspend", nil)
	})
}
