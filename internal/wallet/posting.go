package wallet

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/event"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
)

// Posting is a transaction that another record causes, such as an order or its payout.
type Posting struct {
	ledger.Transaction
	Cause string // it is posted once for this
	Legs  []Leg  // without any, the amount goes from From to To
}

// Leg is a ledger.Leg on an account that has yet to be locked.
type Leg struct {
	Account string
	Amount  money.Fen
	Kind    ledger.Kind
}

// Pair returns the legs that debit one account and credit another.
func Pair(debit, credit string, amount money.Fen, kind ledger.Kind) []Leg {
	return []Leg{{debit, -amount, kind}, {credit, amount, kind}}
}

// PostingNumber is the number that a cause's posting has, or will have.
func (w *Wallets) PostingNumber(cause string) string {
	return w.directory.Number(directory.Postings, "", cause)
}

func accountsIn(postings ...Posting) (accounts []string) {
	for _, p := range postings {
		accounts = append(accounts, p.From, p.To)
		for _, leg := range p.Legs {
			accounts = append(accounts, leg.Account)
		}
	}
	return accounts
}

// Post books postings. No fee or risk rule applies.
func (w *Wallets) Post(ctx context.Context, tx *db.Tx, postings ...Posting) error {
	if len(postings) == 0 {
		return nil
	}
	book, err := ledger.Lock(ctx, tx, accountsIn(postings...)...)
	if err != nil {
		return err
	}
	causes := make([]directory.Cause, len(postings))
	for i, p := range postings {
		causes[i].Name = p.Cause
	}
	identities, err := w.directory.DeriveAll(ctx, tx, directory.Postings, causes...)
	if err != nil {
		return err
	}
	for i, p := range postings {
		if err := p.post(book, identities[i]); err != nil {
			return err
		}
	}
	return event.SaveBook(ctx, tx, book)
}

func (p Posting) post(book *ledger.Book, identity directory.Identity) error {
	p.ID, p.Number = identity.ID, identity.Number
	if len(p.Legs) == 0 {
		p.Legs = Pair(p.From, p.To, p.Amount, "")
	}
	legs := make([]ledger.Leg, len(p.Legs))
	for i, leg := range p.Legs {
		legs[i] = ledger.Leg{Account: book.Account(leg.Account), Amount: leg.Amount, Kind: leg.Kind}
	}
	_, err := book.Post(p.Transaction, legs...)
	return err
}
