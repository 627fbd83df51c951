package app_test

import (
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

const transactions = "/v1/transactions"

func (s *service) open(owner string, t ledger.Type) string {
	s.t.Helper()
	return create[ledger.Account](s, "/v1/accounts", wallet.AccountRequest{Reference: reference(), Owner: owner, Type: t}).Number
}

// funded opens a balance account and recharges it.
func (s *service) funded(owner string, amount money.Fen) string {
	s.t.Helper()
	account := s.open(owner, ledger.Balance)
	if amount > 0 {
		s.move(ledger.Recharge, "", account, amount)
	}
	return account
}

func moving(kind ledger.Kind, from, to string, amount money.Fen) wallet.TransactionRequest {
	return wallet.TransactionRequest{Reference: reference(), Kind: kind, From: from, To: to, Amount: amount}
}

func (s *service) move(kind ledger.Kind, from, to string, amount money.Fen) ledger.Transaction {
	s.t.Helper()
	return create[ledger.Transaction](s, transactions, moving(kind, from, to, amount))
}

func giving(to string, amount money.Fen, recharge string) wallet.TransactionRequest {
	r := moving(ledger.Gift, "", to, amount)
	r.Recharge = recharge
	return r
}

func reversing() wallet.ReversalRequest { return wallet.ReversalRequest{Reference: reference()} }

func refunding(amount money.Fen) wallet.RefundRequest {
	return wallet.RefundRequest{ReversalRequest: reversing(), Amount: amount}
}

func refundsOf(number string) string   { return transactions + "/" + number + "/refunds" }
func reversalsOf(number string) string { return transactions + "/" + number + "/reversals" }

func (s *service) refund(number string, amount money.Fen) ledger.Transaction {
	s.t.Helper()
	return create[ledger.Transaction](s, refundsOf(number), refunding(amount))
}

func holding(account string, amount money.Fen) wallet.HoldRequest {
	return wallet.HoldRequest{Reference: reference(), Account: account, Amount: amount}
}

// hold returns the new hold's path.
func (s *service) hold(account string, amount money.Fen) string {
	s.t.Helper()
	return "/v1/holds/" + create[wallet.Hold](s, "/v1/holds", holding(account, amount)).Number
}

func releasing(amount money.Fen) wallet.ReleaseRequest {
	return wallet.ReleaseRequest{Reference: reference(), Amount: amount}
}

func capturing(to string, amount money.Fen) wallet.CaptureRequest {
	return wallet.CaptureRequest{ReleaseRequest: releasing(amount), To: to}
}

func (s *service) has(account string, available, frozen money.Fen) {
	s.t.Helper()
	a := get[ledger.Account](s, "/v1/accounts/"+account)
	require.Equal(s.t, [2]money.Fen{available, frozen}, [2]money.Fen{a.Available, a.Frozen}, "available and frozen of %s", a.Reference)
}
