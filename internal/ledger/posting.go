package ledger

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Posting (记账请求) describes a transaction that another record causes, such as an order or its payout.
// It names accounts by number, so it can be built before they are locked.
type Posting struct {
	Transaction
	Cause string       // the transaction's number is derived from this, so one cause is posted only once
	Legs  []PostingLeg // if there are none, the whole amount goes from From to To
}

// PostingLeg is a Leg on an account that has yet to be locked.
type PostingLeg struct {
	Account string
	Amount  money.Fen // a credit if positive, a debit if negative
	Frozen  bool      // it changes the frozen part of the balance, not the available part
	Kind    Kind      // empty for the kind of the transaction
}

// Pair returns the legs that debit one account and credit another.
func Pair(debit, credit string, amount money.Fen, kind Kind) []PostingLeg {
	return []PostingLeg{
		{Account: debit, Amount: -amount, Kind: kind},
		{Account: credit, Amount: amount, Kind: kind},
	}
}

// PostingNumber is the number that a cause's posting has, or will have.
func (l *Ledger) PostingNumber(cause string) string {
	return l.directory.Number(idempotency.Postings, "", cause)
}

// AccountsIn lists the accounts that a book must lock for the postings.
func AccountsIn(postings ...Posting) (accounts []string) {
	for _, p := range postings {
		accounts = append(accounts, p.From, p.To)
		for _, leg := range p.Legs {
			accounts = append(accounts, leg.Account)
		}
	}
	return accounts
}

// Post takes all three steps of posting: it locks the accounts, adds the postings in order, and saves the book.
// No fee or risk rule applies. After an error, the caller must roll tx back.
func (l *Ledger) Post(ctx context.Context, tx *db.Tx, postings ...Posting) error {
	if len(postings) == 0 {
		return nil
	}
	book, err := l.Lock(ctx, tx, AccountsIn(postings...)...)
	if err != nil {
		return err
	}
	identities, err := l.numberPostings(ctx, tx, postings)
	if err != nil {
		return err
	}
	for i, posting := range postings {
		if err := book.Add(posting, identities[i]); err != nil {
			return err
		}
	}
	return book.Save(ctx)
}

// numberPostings gives each posting its id and number. It fails if a cause has been posted before.
func (l *Ledger) numberPostings(ctx context.Context, tx *db.Tx, postings []Posting) ([]idempotency.Identity, error) {
	causes := make([]idempotency.Cause, len(postings))
	for i, posting := range postings {
		causes[i].Name = posting.Cause
	}
	identities, err := l.directory.DeriveAll(ctx, tx, idempotency.Postings, causes...)
	if err != nil {
		return nil, fmt.Errorf("number the postings: %w", err)
	}
	return identities, nil
}

// Add is [Book.Post] for a [Posting]. The book must have locked the posting's
// accounts (see [AccountsIn]), and the caller must have acquired the identity's key.
func (b *Book) Add(posting Posting, identity idempotency.Identity) error {
	posting.ID = identity.ID
	posting.Number = identity.Number
	if len(posting.Legs) == 0 {
		posting.Legs = Pair(posting.From, posting.To, posting.Amount, "")
	}
	legs := make([]Leg, len(posting.Legs))
	for i, leg := range posting.Legs {
		legs[i] = Leg{Account: b.Account(leg.Account), Amount: leg.Amount, Frozen: leg.Frozen, Kind: leg.Kind}
	}
	_, err := b.Post(posting.Transaction, legs...)
	return err
}
