package harness

import (
	"fmt"
	"net/http"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// OpenAccount opens an account for an owner, and returns its number.
func (s *Service) OpenAccount(owner string, t ledger.Type) string {
	s.T.Helper()
	return Create[ledger.Account](s, "/v1/accounts", wallet.AccountRequest{Reference: NewReference(), Owner: owner, Type: t}).Number
}

// FundedAccount opens a balance account, recharges it with an amount, and returns its number.
func (s *Service) FundedAccount(owner string, amount money.Fen) string {
	s.T.Helper()
	account := s.OpenAccount(owner, ledger.Balance)
	if amount > 0 {
		s.Transact(ledger.Recharge, "", account, amount)
	}
	return account
}

// SetAccountStatus posts an action such as "suspend" to an account, and returns the account's new status.
func (s *Service) SetAccountStatus(account, verb string) ledger.Status {
	s.T.Helper()
	return Decode[ledger.Account](s.Post("/v1/accounts/"+account+"/"+verb, nil), http.StatusOK).Status
}

// RequireBalance requires that an account has these available and frozen amounts.
func (s *Service) RequireBalance(account string, available, frozen money.Fen) {
	s.T.Helper()
	a := Get[ledger.Account](s, "/v1/accounts/"+account)
	require.Equal(s.T, [2]money.Fen{available, frozen}, [2]money.Fen{a.Available, a.Frozen}, "available and frozen of %s", a.Reference)
}

// Statement returns an account's entries, oldest first, as "kind amount before after".
func (s *Service) Statement(account, query string) (lines []string) {
	s.T.Helper()
	for _, e := range Items[ledger.Entry](s, "/v1/accounts/"+account+"/entries?sort=oldest&"+query) {
		lines = append(lines, fmt.Sprint(e.Kind, " ", e.Amount, e.BalanceBefore, e.BalanceAfter))
	}
	return lines
}

// PlatformAccount returns the number of the platform's own account that has a reference.
func (s *Service) PlatformAccount(reference string) string {
	s.T.Helper()
	return Items[ledger.Account](s, "/v1/platform-accounts?reference="+reference)[0].Number
}

// PlatformBalance returns the available amount of the platform's own account that has a reference.
func (s *Service) PlatformBalance(reference string) money.Fen {
	s.T.Helper()
	return s.available(s.PlatformAccount(reference))
}

// TransactionRequest returns a request to move money between two accounts.
func TransactionRequest(kind ledger.Kind, from, to string, amount money.Fen) wallet.TransactionRequest {
	return wallet.TransactionRequest{Reference: NewReference(), Kind: kind, From: from, To: to, Amount: amount}
}

// Transact moves money between two accounts, and returns the transaction.
func (s *Service) Transact(kind ledger.Kind, from, to string, amount money.Fen) ledger.Transaction {
	s.T.Helper()
	return Create[ledger.Transaction](s, "/v1/transactions", TransactionRequest(kind, from, to, amount))
}

// GiftRequest returns a request for a gift (赠送), tied to a recharge if its number is given.
func GiftRequest(to string, amount money.Fen, recharge string) wallet.TransactionRequest {
	r := TransactionRequest(ledger.Gift, "", to, amount)
	r.Recharge = recharge
	return r
}

// ReversalRequest returns a request to reverse (冲正) a transaction.
func ReversalRequest() wallet.ReversalRequest {
	return wallet.ReversalRequest{Reference: NewReference()}
}

// RefundRequest returns a request to refund part or all of a wallet transaction.
func RefundRequest(amount money.Fen) wallet.RefundRequest {
	return wallet.RefundRequest{ReversalRequest: ReversalRequest(), Amount: amount}
}

// RefundsPath is where a transaction's refunds are posted.
func RefundsPath(number string) string { return "/v1/transactions/" + number + "/refunds" }

// ReversalsPath is where a transaction's reversal is posted.
func ReversalsPath(number string) string { return "/v1/transactions/" + number + "/reversals" }

// RefundTransaction refunds part or all of a wallet transaction, and returns the refund.
func (s *Service) RefundTransaction(number string, amount money.Fen) ledger.Transaction {
	s.T.Helper()
	return Create[ledger.Transaction](s, RefundsPath(number), RefundRequest(amount))
}

// HoldRequest returns a request to freeze an amount in an account.
func HoldRequest(account string, amount money.Fen) wallet.HoldRequest {
	return wallet.HoldRequest{Reference: NewReference(), Account: account, Amount: amount}
}

// Hold freezes an amount in an account, and returns the new hold's path.
func (s *Service) Hold(account string, amount money.Fen) string {
	s.T.Helper()
	return "/v1/holds/" + Create[wallet.Hold](s, "/v1/holds", HoldRequest(account, amount)).Number
}

// ReleaseRequest returns a request to free an amount from a hold.
func ReleaseRequest(amount money.Fen) wallet.ReleaseRequest {
	return wallet.ReleaseRequest{Reference: NewReference(), Amount: amount}
}

// CaptureRequest returns a request to pay an amount from a hold to an account.
func CaptureRequest(to string, amount money.Fen) wallet.CaptureRequest {
	return wallet.CaptureRequest{ReleaseRequest: ReleaseRequest(amount), To: to}
}

func (s *Service) available(account string) money.Fen {
	s.T.Helper()
	return Get[ledger.Account](s, "/v1/accounts/"+account).Available
}
