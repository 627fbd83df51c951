package ledger

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Posting is a transaction that another record causes, such as an order or its payout.
type Posting struct {
	Transaction
	Cause string       // it is posted once for this
	Legs  []PostingLeg // without any, the amount goes from From to To
}

// PostingLeg is a Leg on an account that has yet to be locked.
type PostingLeg struct {
	Account string
	Amount  money.Fen
	Kind    Kind
}

// Pair returns the legs that debit one account and credit another.
func Pair(debit, credit string, amount money.Fen, kind Kind) []PostingLeg {
	return []PostingLeg{{debit, -amount, kind}, {credit, amount, kind}}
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

// Post books postings. No fee or risk rule applies.
func (l *Ledger) Post(ctx context.Context, tx *db.Tx, postings ...Posting) error {
	if len(postings) == 0 {
		return nil
	}
	book, err := l.Lock(ctx, tx, AccountsIn(postings...)...)
	if err != nil {
		return err
	}
	causes := make([]idempotency.Cause, len(postings))
	for i, p := range postings {
		causes[i].Name = p.Cause
	}
	identities, err := l.directory.DeriveAll(ctx, tx, idempotency.Postings, causes...)
	if err != nil {
		return err
	}
	for i, p := range postings {
		if err := book.Add(p, identities[i]); err != nil {
			return err
		}
	}
	return book.Save(ctx)
}

// Add posts p in a book that has locked its accounts, under an identity that the caller has claimed.
func (b *Book) Add(p Posting, identity idempotency.Identity) error {
	p.ID, p.Number = identity.ID, identity.Number
	if len(p.Legs) == 0 {
		p.Legs = Pair(p.From, p.To, p.Amount, "")
	}
	legs := make([]Leg, len(p.Legs))
	for i, leg := range p.Legs {
		legs[i] = Leg{Account: b.Account(leg.Account), Amount: leg.Amount, Kind: leg.Kind}
	}
	_, err := b.Post(p.Transaction, legs...)
	return err
}
