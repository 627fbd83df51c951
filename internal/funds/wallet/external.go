package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// ExternalTransaction is money that enters or leaves the platform through a channel: a payment, its refund or a withdrawal.
//
// Money on its way out is first reserved, and rules can refuse that. What the
// channel then reports is booked whatever the rules say, because it has happened.
// The caller must hold the lock of the source record.
type ExternalTransaction struct {
	Source        string // the number of the payment, refund or withdrawal
	Caller        idempotency.Caller
	Reference     string
	Remark        string
	Metadata      ledger.Metadata
	Clearing      string // the account for the money at the channel
	Account       string // the customer's
	Amount        money.Fen
	Channel       channel.Name
	ledger.Charge // as it was fixed when the source was created
}

func (e ExternalTransaction) intent(kind ledger.Kind) intent {
	return intent{
		application: e.Caller.Application,
		reference:   e.Reference,
		kind:        kind,
		channel:     e.Channel,
		amount:      e.Amount,
		metadata:    e.Metadata,
		subject:     e.Account,
	}
}

// hold returns a reserve for the source on an account, which has yet to be opened.
func (e ExternalTransaction) hold(account string, amount money.Fen) Hold {
	return Hold{
		Account:   account,
		Amount:    amount,
		Source:    e.Source,
		Reference: e.Reference,
		Remark:    e.Remark,
		Actor:     e.Caller.Actor,
	}
}

// newPosting acquires the key of the source's one posting, and returns its transaction without From and To.
func (s *Service) newPosting(ctx context.Context, tx *db.Tx, e ExternalTransaction, kind ledger.Kind) (ledger.Transaction, error) {
	identity, err := s.directory.Derive(ctx, tx, idempotency.Postings, e.Source)
	if err != nil {
		return ledger.Transaction{}, fmt.Errorf("number the posting of %s: %w", e.Source, err)
	}
	return e.transaction(identity, kind), nil
}

func (e ExternalTransaction) transaction(identity idempotency.Identity, kind ledger.Kind) ledger.Transaction {
	return ledger.Transaction{
		ID:          identity.ID,
		Number:      identity.Number,
		Application: e.Caller.Application,
		Reference:   e.Reference,
		Kind:        kind,
		Amount:      e.Amount,
		Charge:      e.Charge,
		Source:      e.Source,
		Remark:      e.Remark,
		Metadata:    e.Metadata,
		Actor:       e.Caller.Actor,
	}
}

// BookShortfall books a shortfall (多付款): money that left although it was no longer reserved.
// Suspense bears it until a person decides who should.
func (s *Service) BookShortfall(ctx context.Context, tx *db.Tx, e ExternalTransaction) (ledger.Transaction, error) {
	t, err := s.newPosting(ctx, tx, e, ledger.Shortfall)
	if err != nil {
		return ledger.Transaction{}, err
	}
	t.From = s.platform.Suspense
	t.To = e.Clearing
	t.Charge = ledger.Charge{}
	book, err := s.ledger.Lock(ctx, tx, t.From, t.To)
	if err != nil {
		return ledger.Transaction{}, fmt.Errorf("book the shortfall of %s: %w", e.Source, err)
	}
	posted, err := s.postWithFee(book, t, fromAvailable)
	if err != nil {
		return ledger.Transaction{}, err
	}
	return posted, book.Save(ctx)
}
