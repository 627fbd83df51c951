package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// Book is a set of locked accounts and the changes made to them so far. It is
// the only way to move money: [Ledger.Lock] the accounts, [Book.Post] in memory as
// often as needed, then [Book.Save] everything with three statements.
type Book struct {
	tx       *db.Tx
	emit     Emitter // nil in the book of an import, for which no event is due
	now      time.Time
	accounts map[string]*Account

	opened       [][]Account // new, and inserted as they stand when the book is saved
	changed      map[*Account]bool
	transactions []Transaction
	entries      []Entry
}

// Lock opens a book on those of the accounts that exist. It is a transaction's
// last lock, after keys, business rows and limits; and it takes the accounts in
// order, so that two books cannot each wait for the other.
func (l *Ledger) Lock(ctx context.Context, tx *db.Tx, numbers ...string) (*Book, error) {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	accounts, err := db.All[Account](ctx, tx, selectAccounts+" WHERE number = ANY($1) ORDER BY number FOR UPDATE", numbers)
	if err != nil {
		return nil, err
	}
	b := &Book{tx: tx, emit: l.emit, now: tx.Now(), accounts: make(map[string]*Account, len(accounts)), changed: map[*Account]bool{}}
	for i, a := range accounts {
		b.accounts[a.Number] = &accounts[i]
		// Instances' clocks differ a little, and an account's entries must not go back in time.
		if a.UpdatedAt.After(b.now) {
			b.now = a.UpdatedAt
		}
	}
	return b, nil
}

// Now is the time of everything that the book posts.
func (b *Book) Now() time.Time { return b.now }

// Account returns a locked account as it now stands, or nil if there is none with that number.
func (b *Book) Account(number string) *Account { return b.accounts[number] }

// Open takes over new, empty accounts. Nobody else can know of them yet, so they need no lock.
func (b *Book) Open(accounts ...Account) {
	for i := range accounts {
		a := &accounts[i]
		a.Status, a.CreatedAt, a.UpdatedAt = Active, b.now, b.now
		b.accounts[a.Number] = a
	}
	b.opened = append(b.opened, accounts)
}

// Leg is one side of a transaction, which becomes an entry.
type Leg struct {
	Account *Account
	Amount  money.Fen // a credit if positive, a debit if negative; with 0 the leg is left out
	Frozen  bool      // it changes the frozen part of the balance, not the available part
	Kind    Kind      // if other than the transaction's
}

// Post applies a transaction to the book. After an error, the book is as it was.
//
// Legs that leave a customer's account below zero are refused, judged on all of
// them together; put credits first, so that the statement never dips either.
// Whether a suspended account may take part is for the caller to say.
func (b *Book) Post(t Transaction, legs ...Leg) (Transaction, error) {
	if empty := func(leg Leg) bool { return leg.Amount == 0 }; slices.ContainsFunc(legs, empty) {
		legs = slices.DeleteFunc(slices.Clone(legs), empty)
	}
	if err := checkLegs(legs); err != nil {
		return Transaction{}, err
	}
	t.CreatedAt, t.Unit = b.now, legs[0].Account.Unit
	t.FromID, t.ToID = b.accounts[t.From].ID, b.accounts[t.To].ID
	t.Legs = slices.Grow(t.Legs, len(legs))
	for _, leg := range legs {
		a := leg.Account
		if leg.Frozen {
			a.Frozen += leg.Amount
		} else {
			a.Available += leg.Amount
		}
		a.Sequence++
		b.touch(a)

		if leg.Kind == "" {
			leg.Kind = t.Kind
		}
		t.Legs = append(t.Legs, Position{a.ID, a.Sequence})
		b.entries = append(b.entries, Entry{
			AccountID: a.ID, CreatedAt: b.now, Sequence: a.Sequence, TransactionID: t.ID,
			Amount: leg.Amount, BalanceAfter: a.Total(), Kind: leg.Kind,
		})
	}
	b.transactions = append(b.transactions, t)
	return t, nil
}

// checkLegs holds the rules that no transaction can get round.
func checkLegs(legs []Leg) error {
	var sum money.Fen
	for i, leg := range legs {
		a := leg.Account
		if a.Unit != legs[0].Account.Unit {
			return fmt.Errorf("a transaction mixes %s and %s", a.Unit, legs[0].Account.Unit)
		}
		if a.Status == Closed {
			return a.CheckActive()
		}
		available, frozen := change(a, legs[:i+1])
		if _, err := a.Total().Add(available + frozen); err != nil || leg.Amount.Abs() > money.Max {
			return fault.Refuse("balance_overflow", "account %s cannot hold more than %d", a.Number, money.Max).About(a.Number).On("amount")
		}
		available, frozen = change(a, legs)
		if a.Available+available < 0 && !a.IsPlatform() {
			return insufficient(a, -available)
		}
		if a.Frozen+frozen < 0 {
			return fmt.Errorf("account %s has %d frozen, not %d", a.Number, a.Frozen, -frozen)
		}
		sum += leg.Amount
	}
	if sum != 0 || len(legs) < 2 {
		return fmt.Errorf("a transaction's %d legs sum to %d", len(legs), sum)
	}
	return nil
}

// change sums what the legs do to one account.
func change(a *Account, legs []Leg) (available, frozen money.Fen) {
	for _, leg := range legs {
		switch {
		case leg.Account != a:
		case leg.Frozen:
			frozen += leg.Amount
		default:
			available += leg.Amount
		}
	}
	return available, frozen
}

func insufficient(a *Account, needed money.Fen) *fault.Error {
	return fault.Refuse("insufficient_funds", "account %s has %d available, and %d is needed", a.Number, a.Available, needed).
		On("amount").About(a.Number).Short(needed, a.Available)
}

// Freeze sets part of an account's available balance aside. That makes no entry: the total stays.
func (b *Book) Freeze(a *Account, amount money.Fen) error {
	if a.Available < amount {
		return insufficient(a, amount)
	}
	a.Available, a.Frozen = a.Available-amount, a.Frozen+amount
	b.touch(a)
	return nil
}

// Unfreeze makes money that was frozen available again.
func (b *Book) Unfreeze(a *Account, amount money.Fen) {
	a.Available, a.Frozen = a.Available+amount, a.Frozen-amount
	b.touch(a)
}

func (b *Book) touch(a *Account) {
	a.UpdatedAt = b.now
	b.changed[a] = true
}

// Save writes the book's changes, with an event for each transaction.
func (b *Book) Save(ctx context.Context) error {
	posted := b.transactions
	if err := b.write(ctx); err != nil {
		return err
	}
	if b.emit == nil {
		return nil
	}
	return b.emit(ctx, b.tx, posted)
}

// write updates each account once, however often it was posted to.
func (b *Book) write(ctx context.Context) error {
	type balance struct {
		ID, Sequence      int64
		Available, Frozen money.Fen
		UpdatedAt         time.Time
	}
	for _, opened := range b.opened {
		for i := range opened {
			delete(b.changed, &opened[i])
		}
		if err := db.Insert(ctx, b.tx, "accounts", opened...); err != nil {
			return err
		}
	}
	balances := make([]balance, 0, len(b.changed))
	for a := range b.changed {
		balances = append(balances, balance{a.ID, a.Sequence, a.Available, a.Frozen, a.UpdatedAt})
	}
	if err := db.Insert(ctx, b.tx, "transactions", b.transactions...); err != nil {
		return err
	}
	if err := db.Insert(ctx, b.tx, "entries", b.entries...); err != nil {
		return err
	}
	b.opened, b.transactions, b.entries = nil, nil, nil
	clear(b.changed)
	return db.ExecSet(ctx, b.tx, `
		UPDATE accounts SET sequence = given.sequence, available = given.available, frozen = given.frozen, updated_at = given.updated_at
		FROM {set} WHERE accounts.id = given.id`, balances)
}
