package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// openingAccounts are the references of the accounts on the other side of everything that is imported.
var openingAccounts = map[Unit]string{Yuan: "opening", Point: "opening:points"}

// OpeningBalance is an opening balance (期初余额): an amount that an account brings from another system.
type OpeningBalance struct {
	idempotency.Identity // of its transaction; if zero, derived from Source and Account

	Account   string
	Amount    money.Fen // a credit if positive; with 0 nothing is posted
	Reference string
	Source    string
}

// PostOpeningBalances opens the new accounts, and posts each opening balance against the platform's opening account of its unit.
// No rule applies and no event is recorded. It changes and keeps both slices. The caller must save the book.
func (l *Ledger) PostOpeningBalances(
	ctx context.Context, tx *db.Tx, caller idempotency.Caller, opened []Account, balances []OpeningBalance,
) (*Book, error) {
	balances = slices.DeleteFunc(balances, func(balance OpeningBalance) bool { return balance.Amount == 0 })
	if err := l.numberOpeningBalances(ctx, tx, balances); err != nil {
		return nil, err
	}
	equity := map[Unit]string{}
	for _, unit := range []Unit{Yuan, Point} {
		number, err := l.PlatformAccount(ctx, tx, openingAccounts[unit], Equity, unit)
		if err != nil {
			return nil, err
		}
		equity[unit] = number
	}

	toLock := append(existingAccounts(balances, opened), equity[Yuan], equity[Point])
	book, err := l.Lock(ctx, tx, toLock...)
	if err != nil {
		return nil, err
	}
	book.emit = nil
	book.Open(opened...)
	book.transactions = make([]Transaction, 0, len(balances))
	book.entries = make([]Entry, 0, 2*len(balances))
	for _, balance := range balances {
		if err := book.postOpeningBalance(caller, balance, equity); err != nil {
			return nil, err
		}
	}
	return book, nil
}

// existingAccounts lists the balances' accounts, except for those that are being opened.
func existingAccounts(balances []OpeningBalance, opened []Account) []string {
	existing := make(map[string]bool, len(balances))
	for _, balance := range balances {
		existing[balance.Account] = true
	}
	for i := range opened {
		delete(existing, opened[i].Number)
	}
	return slices.Collect(maps.Keys(existing))
}

// postOpeningBalance posts one balance. equity has the number of the opening account of each unit.
func (b *Book) postOpeningBalance(caller idempotency.Caller, balance OpeningBalance, equity map[Unit]string) error {
	to := b.Account(balance.Account)
	from := b.Account(equity[to.Unit])
	if balance.Amount < 0 {
		from, to = to, from
	}
	t := Transaction{
		ID:          balance.ID,
		Number:      balance.Number,
		Application: caller.Application,
		Reference:   balance.Reference,
		Kind:        Opening,
		From:        from.Number,
		To:          to.Number,
		Amount:      balance.Amount.Abs(),
		Source:      balance.Source,
		Actor:       caller.Actor,
	}
	_, err := b.Post(t, Leg{Account: from, Amount: -t.Amount}, Leg{Account: to, Amount: t.Amount})
	return err
}

// numberOpeningBalances acquires a key for each balance that has no identity yet.
func (l *Ledger) numberOpeningBalances(ctx context.Context, tx *db.Tx, balances []OpeningBalance) error {
	var keys []idempotency.Key
	var unnumbered []*OpeningBalance
	for i := range balances {
		balance := &balances[i]
		if balance.ID != 0 {
			continue
		}
		keys = append(keys, idempotency.Key{Number: l.PostingNumber(balance.Source + balance.Account)})
		unnumbered = append(unnumbered, balance)
	}
	ids, err := idempotency.AcquireNew(ctx, tx, keys...)
	if err != nil {
		return err
	}
	for i, id := range ids {
		unnumbered[i].Identity = idempotency.Identity{ID: id, Number: keys[i].Number}
	}
	return nil
}
