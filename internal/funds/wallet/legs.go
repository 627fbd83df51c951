package wallet

import (
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// postWithFee lays a transaction out as entries and posts it. Its fee is an entry
// of its own on the bearer's statement. If held, the payer's side comes out of frozen money.
func (w *Service) postWithFee(book *ledger.Book, t ledger.Transaction, held bool) (ledger.Transaction, error) {
	from, to, income := book.Account(t.From), book.Account(t.To), book.Account(w.platform.FeeIncome)
	switch t.Kind {
	case ledger.Refund, ledger.Reversal: // the fee comes back first, so that the statement never dips
		return book.Post(t,
			ledger.Leg{Account: income, Amount: -t.Fee, Kind: ledger.Fee},
			ledger.Leg{Account: from, Amount: t.Fee, Kind: ledger.Fee, Frozen: held},
			ledger.Leg{Account: from, Amount: -t.Amount, Frozen: held},
			ledger.Leg{Account: to, Amount: t.Amount},
		)
	case ledger.Withdrawal:
		return book.Post(t,
			ledger.Leg{Account: from, Amount: t.Fee - t.Amount, Frozen: held},
			ledger.Leg{Account: to, Amount: t.Amount - t.Fee},
			ledger.Leg{Account: from, Amount: -t.Fee, Kind: ledger.Fee, Frozen: held},
			ledger.Leg{Account: income, Amount: t.Fee, Kind: ledger.Fee},
		)
	default:
		return book.Post(t,
			ledger.Leg{Account: from, Amount: -t.Amount, Frozen: held},
			ledger.Leg{Account: to, Amount: t.Amount},
			ledger.Leg{Account: to, Amount: -t.Fee, Kind: ledger.Fee},
			ledger.Leg{Account: income, Amount: t.Fee, Kind: ledger.Fee},
		)
	}
}

// withFeeAccount adds the fee account to those to be locked, but only if it could be needed: everybody shares it.
func (w *Service) withFeeAccount(needed bool, accounts ...string) []string {
	if needed {
		return append(accounts, w.platform.FeeIncome)
	}
	return accounts
}
