package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// Book is a set of locked accounts and the changes made to them so far. It is
// the only way to move money: [Ledger.Lock] the accounts, [Book.Post] in memory as
// often as needed, then [Book.Save]. Saving takes the same few statements
// however many transactions there are.
type Book struct {
	tx       *db.Tx
	emit     Emitter // nil in the book of an import, which records no events
	now      time.Time
	accounts map[string]*Account

	opened       [][]Account // new, and inserted as they stand when the book is saved
	changed      map[*Account]bool
	transactions []Transaction
	entries      []Entry
}

// Lock locks those of the accounts that exist, and returns a book of them.
//
// Accounts are the last thing that a database transaction locks: keys, business rows and
// limits come first. They are locked in order of number, so that two books cannot deadlock.
func (l *Ledger) Lock(ctx context.Context, tx *db.Tx, numbers ...string) (*Book, error) {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	accounts, err := db.All[Account](ctx, tx, selectAccounts+" WHERE number = ANY($1) ORDER BY number FOR UPDATE", numbers)
	if err != nil {
		return nil, fmt.Errorf("lock accounts: %w", err)
	}
	book := &Book{
		tx:       tx,
		emit:     l.emit,
		now:      tx.Now(),
		accounts: make(map[string]*Account, len(accounts)),
		changed:  map[*Account]bool{},
	}
	for i, account := range accounts {
		book.accounts[account.Number] = &accounts[i]
		// Instances' clocks differ a little, and an account's entries must not go back in time.
		if account.UpdatedAt.After(book.now) {
			book.now = account.UpdatedAt
		}
	}
	return book, nil
}

// Now is the time of everything that the book posts.
func (b *Book) Now() time.Time { return b.now }

// Account returns a locked account as it now stands, or nil if there is none with that number.
func (b *Book) Account(number string) *Account { return b.accounts[number] }

// Open adds new, empty accounts to the book, which keeps the slice and inserts them when it is saved.
// Nobody else can see them yet, so they need no lock.
func (b *Book) Open(accounts ...Account) {
	for i := range accounts {
		account := &accounts[i]
		account.activate(b.now)
		b.accounts[account.Number] = account
	}
	b.opened = append(b.opened, accounts)
}

// Post applies a transaction to the book, in memory. After an error, the book is as it was.
//
// Post refuses legs that, taken together, leave a customer's account below zero.
// Put an account's credits before its debits, so that no line of its statement is below zero either.
// The caller decides whether a suspended account may take part.
func (b *Book) Post(t Transaction, legs ...Leg) (Transaction, error) {
	legs = withoutEmptyLegs(legs)
	if err := checkLegs(legs); err != nil {
		return Transaction{}, err
	}
	t.CreatedAt = b.now
	t.Unit = legs[0].Account.Unit
	t.FromID = b.accounts[t.From].ID
	t.ToID = b.accounts[t.To].ID
	t.Legs = slices.Grow(t.Legs, len(legs))
	for _, leg := range legs {
		if leg.Kind == "" {
			leg.Kind = t.Kind
		}
		t.Legs = append(t.Legs, b.addEntry(t.ID, leg))
	}
	b.transactions = append(b.transactions, t)
	return t, nil
}

// addEntry applies a checked leg to its account, and returns the position of the new entry.
func (b *Book) addEntry(transactionID int64, leg Leg) Position {
	account := leg.Account
	if leg.Frozen {
		account.Frozen += leg.Amount
	} else {
		account.Available += leg.Amount
	}
	account.Sequence++
	b.markChanged(account)
	b.entries = append(b.entries, Entry{
		AccountID:     account.ID,
		TransactionID: transactionID,
		Sequence:      account.Sequence,
		Kind:          leg.Kind,
		Amount:        leg.Amount,
		BalanceAfter:  account.Total(),
		CreatedAt:     b.now,
	})
	return Position{account.ID, account.Sequence}
}

// Freeze (冻结) moves an amount from an account's available part to its frozen part.
// It makes no entry, because the total stays the same.
func (b *Book) Freeze(account *Account, amount money.Fen) error {
	if account.Available < amount {
		return insufficientFunds(account, amount)
	}
	account.Available -= amount
	account.Frozen += amount
	b.markChanged(account)
	return nil
}

// Unfreeze (解冻) makes money that was frozen available again.
func (b *Book) Unfreeze(account *Account, amount money.Fen) {
	account.Frozen -= amount
	account.Available += amount
	b.markChanged(account)
}

func (b *Book) markChanged(account *Account) {
	account.UpdatedAt = b.now
	b.changed[account] = true
}

// Save writes the book's changes, and records an event for each transaction.
// The accounts stay locked, so the book can be posted to and saved again.
func (b *Book) Save(ctx context.Context) error {
	if err := b.insertOpened(ctx); err != nil {
		return err
	}
	if err := db.Insert(ctx, b.tx, "transactions", b.transactions...); err != nil {
		return fmt.Errorf("insert transactions: %w", err)
	}
	if err := db.Insert(ctx, b.tx, "entries", b.entries...); err != nil {
		return fmt.Errorf("insert entries: %w", err)
	}
	if err := b.updateBalances(ctx); err != nil {
		return err
	}

	posted := b.transactions
	b.opened = nil
	b.transactions = nil
	b.entries = nil
	clear(b.changed)

	if b.emit == nil {
		return nil
	}
	if err := b.emit(ctx, b.tx, posted); err != nil {
		return fmt.Errorf("record the transactions' events: %w", err)
	}
	return nil
}

// insertOpened inserts the new accounts with their final balances, so they need no update.
func (b *Book) insertOpened(ctx context.Context) error {
	for _, accounts := range b.opened {
		for i := range accounts {
			delete(b.changed, &accounts[i])
		}
		if err := db.Insert(ctx, b.tx, "accounts", accounts...); err != nil {
			return fmt.Errorf("insert accounts: %w", err)
		}
	}
	return nil
}

// updateBalances updates each changed account once, however often it was posted to.
func (b *Book) updateBalances(ctx context.Context) error {
	type balance struct {
		ID, Sequence      int64
		Available, Frozen money.Fen
		UpdatedAt         time.Time
	}
	balances := make([]balance, 0, len(b.changed))
	for account := range b.changed {
		balances = append(balances, balance{
			ID:        account.ID,
			Sequence:  account.Sequence,
			Available: account.Available,
			Frozen:    account.Frozen,
			UpdatedAt: account.UpdatedAt,
		})
	}
	err := db.ExecSet(ctx, b.tx, `
		UPDATE accounts SET sequence = given.sequence, available = given.available, frozen = given.frozen, updated_at = given.updated_at
		FROM {set} WHERE accounts.id = given.id`, balances)
	if err != nil {
		return fmt.Errorf("update balances: %w", err)
	}
	return nil
}
