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

// Carry is an amount that an account brings from another system.
type Carry struct {
	idempotency.Identity // of its transaction; if zero, derived from Source and Account

	Account   string
	Amount    money.Fen // a credit if positive; with 0 nothing is posted
	Reference string
	Source    string
}

// BringForward opens the new accounts, and posts each carry against the opening account of its
// unit. No rule applies and no event is due. The book takes both slices over, and the caller saves it.
func (l *Ledger) BringForward(ctx context.Context, tx *db.Tx, caller idempotency.Caller, opened []Account, carries []Carry) (*Book, error) {
	carries = slices.DeleteFunc(carries, func(c Carry) bool { return c.Amount == 0 })
	if err := l.identify(ctx, tx, carries); err != nil {
		return nil, err
	}
	existing, opening := make(map[string]bool, len(carries)), map[Unit]string{}
	for _, unit := range []Unit{Yuan, Point} {
		number, err := l.PlatformAccount(ctx, tx, openingAccounts[unit], Equity, unit)
		if err != nil {
			return nil, err
		}
		opening[unit], existing[number] = number, true
	}
	for _, c := range carries {
		existing[c.Account] = true
	}
	for i := range opened {
		delete(existing, opened[i].Number)
	}
	book, err := l.Lock(ctx, tx, slices.Collect(maps.Keys(existing))...)
	if err != nil {
		return nil, err
	}
	book.emit = nil
	book.Open(opened...)
	book.transactions, book.entries = make([]Transaction, 0, len(carries)), make([]Entry, 0, 2*len(carries))
	for _, c := range carries {
		to := book.Account(c.Account)
		from := book.Account(opening[to.Unit])
		if c.Amount < 0 {
			from, to = to, from
		}
		t := Transaction{
			ID: c.ID, Number: c.Number, Application: caller.Application, Actor: caller.Actor, Reference: c.Reference,
			Kind: Opening, From: from.Number, To: to.Number, Amount: c.Amount.Abs(), Source: c.Source,
		}
		if _, err := book.Post(t, Leg{Account: from, Amount: -t.Amount}, Leg{Account: to, Amount: t.Amount}); err != nil {
			return nil, err
		}
	}
	return book, nil
}

// identify claims a key for each carry that has none.
func (l *Ledger) identify(ctx context.Context, tx *db.Tx, carries []Carry) error {
	var keys []idempotency.Key
	var keyless []*Carry
	for i := range carries {
		if c := &carries[i]; c.ID == 0 {
			keys, keyless = append(keys, idempotency.Key{Number: l.directory.Number(idempotency.Postings, "", c.Source+c.Account)}), append(keyless, c)
		}
	}
	ids, err := idempotency.AcquireNew(ctx, tx, keys...)
	for i, id := range ids {
		keyless[i].Identity = idempotency.Identity{ID: id, Number: keys[i].Number}
	}
	return err
}
