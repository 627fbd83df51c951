package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Spending is a posting that a customer's account, its From, pays for. Risk rules take
// it for a consume whose payee is the seller's wallet; fee rules do not apply.
type Spending struct {
	ledger.Posting
	Seller string
}

func (s Spending) intent() intent {
	return intent{
		application: s.Application, reference: s.Reference, kind: ledger.Consume, amount: s.Amount, metadata: s.Metadata,
		subject: s.From, payee: s.Seller, feeless: true,
	}
}

// SpendBatch takes spendings in memory, so that one refusal leaves the others whole. It must be saved.
type SpendBatch struct {
	wallets *Service
	tx      *db.Tx
	claims  *idempotency.Acquired
	screen  *feeAndRiskCheck
	book    *ledger.Book
}

// NewSpendBatch locks what some spendings need. Their amounts do not matter yet.
func (w *Service) NewSpendBatch(ctx context.Context, tx *db.Tx, spendings ...Spending) (t *SpendBatch, err error) {
	t = &SpendBatch{wallets: w, tx: tx}
	if len(spendings) == 0 {
		return t, nil
	}
	keys, intents := make([]idempotency.Key, len(spendings)), make([]intent, len(spendings))
	var accounts []string
	for i, s := range spendings {
		keys[i].Number, intents[i] = w.ledger.PostingNumber(s.Cause), s.intent()
		accounts = append(append(accounts, s.Seller), ledger.AccountsIn(s.Posting)...)
	}
	if t.claims, err = idempotency.Acquire(ctx, tx, keys...); err != nil {
		return nil, err
	}
	if t.screen, err = w.openScreen(ctx, tx, intents...); err != nil {
		return nil, err
	}
	t.book, err = w.ledger.Lock(ctx, tx, accounts...)
	return t, err
}

// Spend posts a spending, or refuses it.
func (t *SpendBatch) Spend(s Spending) error {
	buyer, err := activeAccount(t.book, idempotency.Caller{Application: s.Application}, "account", s.From)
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
	key := idempotency.Key{Number: t.wallets.ledger.PostingNumber(s.Cause)}
	id, free, err := t.claims.Check(key)
	if err != nil || !free {
		return fmt.Errorf("%s has already been paid, as %s", s.Cause, key.Number)
	}
	if err := t.book.Add(s.Posting, idempotency.Identity{ID: id, Number: key.Number}); err != nil {
		return err
	}
	t.claims.Use(key)
	t.screen.count(s.intent(), t.book.Now())
	return nil
}

// Save writes what has been spent.
func (t *SpendBatch) Save(ctx context.Context) error {
	if t.book == nil {
		return nil
	}
	if err := t.claims.Save(ctx, t.tx); err != nil {
		return err
	}
	if err := t.screen.desk.Save(ctx); err != nil {
		return err
	}
	return t.book.Save(ctx)
}
