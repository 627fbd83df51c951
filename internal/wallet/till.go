package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/event"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Spending is a posting that a customer's account, its From, pays for. Risk rules take
// it for a consume whose payee is the seller's wallet; fee rules do not apply.
type Spending struct {
	Posting
	Seller string
}

func (s Spending) intent() intent {
	return intent{
		application: s.Application, reference: s.Reference, kind: ledger.Consume, amount: s.Amount, metadata: s.Metadata,
		subject: s.From, payee: s.Seller, feeless: true,
	}
}

// Till takes spendings in memory, so that one refusal leaves the others whole. It must be saved.
type Till struct {
	wallets *Wallets
	tx      *db.Tx
	claims  *directory.Claims
	screen  *screen
	book    *ledger.Book
}

// OpenTill locks what some spendings need. Their amounts do not matter yet.
func (w *Wallets) OpenTill(ctx context.Context, tx *db.Tx, spendings ...Spending) (t *Till, err error) {
	t = &Till{wallets: w, tx: tx}
	if len(spendings) == 0 {
		return t, nil
	}
	keys, intents := make([]directory.Key, len(spendings)), make([]intent, len(spendings))
	var accounts []string
	for i, s := range spendings {
		keys[i].Number, intents[i] = w.PostingNumber(s.Cause), s.intent()
		accounts = append(append(accounts, s.Seller), accountsIn(s.Posting)...)
	}
	if t.claims, err = directory.Claim(ctx, tx, keys...); err != nil {
		return nil, err
	}
	if t.screen, err = w.openScreen(ctx, tx, intents...); err != nil {
		return nil, err
	}
	t.book, err = ledger.Lock(ctx, tx, accounts...)
	return t, err
}

// Spend posts a spending, or refuses it.
func (t *Till) Spend(s Spending) error {
	buyer, err := activeAccount(t.book, directory.Caller{Application: s.Application}, "account", s.From)
	if err != nil {
		return err
	}
	if err := checkMoneyAccount(buyer); err != nil {
		return err
	}
	if buyer.Owner == t.book.Account(s.Seller).Owner {
		return fault.Refuse("same_owner", "account: an owner cannot pay themselves").On("account").About(buyer.Number)
	}
	if _, err := t.screen.admit(s.intent(), t.book.Now()); err != nil {
		return err
	}
	key := directory.Key{Number: t.wallets.PostingNumber(s.Cause)}
	id, free, err := t.claims.Check(key)
	if err != nil || !free {
		return fmt.Errorf("%s has already been paid, as %s", s.Cause, key.Number)
	}
	if err := s.post(t.book, directory.Identity{ID: id, Number: key.Number}); err != nil {
		return err
	}
	t.claims.Use(key)
	t.screen.count(s.intent(), t.book.Now())
	return nil
}

// Save writes what has been spent.
func (t *Till) Save(ctx context.Context) error {
	if t.book == nil {
		return nil
	}
	if err := t.claims.Save(ctx, t.tx); err != nil {
		return err
	}
	if err := t.screen.desk.Save(ctx); err != nil {
		return err
	}
	return event.SaveBook(ctx, t.tx, t.book)
}
