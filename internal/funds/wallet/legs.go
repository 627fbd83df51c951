package wallet

import "github.com/zhangfang-ledger/zhangfang/internal/ledger"

// payerPart says which part of the payer's balance pays for a transaction.
type payerPart int

const (
	fromAvailable payerPart = iota
	fromFrozen              // a hold has set the money aside
)

// legsOf lays a transaction out as legs. The fee is a pair of legs of its own, so that it has
// its own line on the statement of whoever bears it. Without a fee that pair is zero and
// the ledger leaves it out, so feeIncome may then be nil.
//
// It returns an array, not a slice, so that the write path allocates nothing for it.
func legsOf(t ledger.Transaction, from, to, feeIncome *ledger.Account, part payerPart) [4]ledger.Leg {
	frozen := part == fromFrozen
	switch t.Kind {
	case ledger.Refund, ledger.Reversal:
		// The payer bore the original's fee. It comes back first, so that their statement never goes below zero.
		return [4]ledger.Leg{
			{Account: feeIncome, Amount: -t.Fee, Kind: ledger.Fee},
			{Account: from, Amount: t.Fee, Kind: ledger.Fee, Frozen: frozen},
			{Account: from, Amount: -t.Amount, Frozen: frozen},
			{Account: to, Amount: t.Amount},
		}
	case ledger.Withdrawal:
		// The withdrawer bears the fee, and only the rest goes to the channel.
		net := t.Amount - t.Fee
		return [4]ledger.Leg{
			{Account: from, Amount: -net, Frozen: frozen},
			{Account: to, Amount: net},
			{Account: from, Amount: -t.Fee, Kind: ledger.Fee, Frozen: frozen},
			{Account: feeIncome, Amount: t.Fee, Kind: ledger.Fee},
		}
	default:
		// The payee receives the whole amount, and then pays the fee.
		return [4]ledger.Leg{
			{Account: from, Amount: -t.Amount, Frozen: frozen},
			{Account: to, Amount: t.Amount},
			{Account: to, Amount: -t.Fee, Kind: ledger.Fee},
			{Account: feeIncome, Amount: t.Fee, Kind: ledger.Fee},
		}
	}
}

// postWithFee posts a transaction with its fee, in a book that has locked its accounts.
func (s *Service) postWithFee(book *ledger.Book, t ledger.Transaction, part payerPart) (ledger.Transaction, error) {
	legs := legsOf(t, book.Account(t.From), book.Account(t.To), book.Account(s.platform.FeeIncome), part)
	return book.Post(t, legs[:]...)
}

// withFeeAccount adds the fee account to those to be locked, but only if it could be needed.
// Every application shares that account, so locking it makes other writers wait.
func (s *Service) withFeeAccount(needed bool, accounts ...string) []string {
	if needed {
		return append(accounts, s.platform.FeeIncome)
	}
	return accounts
}
