package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Spending (余额支付) is a posting, such as an order's, that the customer's account From pays for.
// Risk rules treat it as a consume whose payee is the seller. Fee rules do not apply.
type Spending struct {
	ledger.Posting
	Seller string // the number of the seller's wallet
}

func (s Spending) intent() intent {
	return intent{
		application: s.Application,
		reference:   s.Reference,
		kind:        ledger.Consume,
		amount:      s.Amount,
		metadata:    s.Metadata,
		subject:     s.From,
		payee:       s.Seller,
		noFee:       true,
	}
}

// SpendBatch posts spendings in memory, so that refusing one does not affect the others. It must be saved.
type SpendBatch struct {
	batch
	tx    *db.Tx
	holds []Hold // frozen in the book, and yet to be numbered and saved
}

// NewSpendBatch locks what some spendings need. Their amounts need not be known yet.
func (s *Service) NewSpendBatch(ctx context.Context, tx *db.Tx, spendings ...Spending) (*SpendBatch, error) {
	if len(spendings) == 0 {
		return &SpendBatch{}, nil
	}
	keys := make([]idempotency.Key, len(spendings))
	intents := make([]intent, len(spendings))
	var accounts []string
	for i, spending := range spendings {
		keys[i].Number = s.ledger.PostingNumber(spending.Cause)
		intents[i] = spending.intent()
		accounts = append(accounts, spending.Seller)
		accounts = append(accounts, ledger.AccountsIn(spending.Posting)...)
	}
	acquired, err := idempotency.Acquire(ctx, tx, keys...)
	if err != nil {
		return nil, fmt.Errorf("acquire the keys of payments from wallets: %w", err)
	}
	check, err := s.newFeeAndRiskCheck(ctx, tx, intents...)
	if err != nil {
		return nil, fmt.Errorf("prepare payments from wallets: %w", err)
	}
	book, err := s.ledger.Lock(ctx, tx, accounts...)
	if err != nil {
		return nil, fmt.Errorf("prepare payments from wallets: %w", err)
	}
	return &SpendBatch{batch: batch{service: s, keys: acquired, check: check, book: book}, tx: tx}, nil
}

// admit refuses a spending that its account may not make.
func (b *SpendBatch) admit(spending Spending) error {
	buyer, err := activeAccount(b.book, idempotency.Caller{Application: spending.Application}, "account", spending.From)
	if err != nil {
		return err
	}
	if err := checkMoneyAccount(buyer); err != nil {
		return err
	}
	if buyer.Owner == b.book.Account(spending.Seller).Owner {
		return fault.Refuse("same_owner", paysThemselves.With(reason.Field("account"))).On("account").About(buyer.Number)
	}
	_, err = b.check.apply(spending.intent(), b.book.Now())
	return err
}

// Spend posts one of the spendings for which the batch was made, or refuses it.
func (b *SpendBatch) Spend(spending Spending) error {
	if err := b.admit(spending); err != nil {
		return err
	}
	key := idempotency.Key{Number: b.service.ledger.PostingNumber(spending.Cause)}
	id, free, _ := b.keys.Check(key) // with a conflict, too, the key is not free
	if !free {
		return fmt.Errorf("%s has already been paid, as %s", spending.Cause, key.Number)
	}
	if err := b.book.Add(spending.Posting, idempotency.Identity{ID: id, Number: key.Number}); err != nil {
		return err
	}
	b.keys.Use(key)
	b.check.count(spending.intent(), b.book.Now())
	return nil
}

// Save writes what has been spent and held.
func (b *SpendBatch) Save(ctx context.Context) error {
	if b.book == nil {
		return nil // it was made for no spendings
	}
	if err := b.saveHolds(ctx); err != nil {
		return err
	}
	return b.save(ctx, b.tx)
}
