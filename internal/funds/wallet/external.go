package wallet

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// External is money that crosses the platform's edge: a payment, its refund or a withdrawal.
//
// Money on its way out is first reserved, which rules can refuse. What the
// channel then reports is booked whatever the rules say, because it has happened.
// The caller holds the lock of the source record.
type External struct {
	Source        string // that record's number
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

func (e External) intent(kind ledger.Kind) intent {
	return intent{application: e.Caller.Application, reference: e.Reference, kind: kind, channel: e.Channel, amount: e.Amount, metadata: e.Metadata, subject: e.Account}
}

// claimPosting claims the key of the source's one posting, and begins its transaction.
func (w *Service) claimPosting(ctx context.Context, tx *db.Tx, e External, kind ledger.Kind) (ledger.Transaction, error) {
	identity, err := w.directory.Derive(ctx, tx, idempotency.Postings, e.Source)
	return e.transaction(identity, kind), err
}

func (e External) transaction(identity idempotency.Identity, kind ledger.Kind) ledger.Transaction {
	return ledger.Transaction{
		ID: identity.ID, Number: identity.Number, Application: e.Caller.Application, Actor: e.Caller.Actor,
		Reference: e.Reference, Kind: kind, Amount: e.Amount, Charge: e.Charge, Source: e.Source, Remark: e.Remark, Metadata: e.Metadata,
	}
}

// AdmitIncoming applies the rules to a payment that is about to be started, and fixes its fee.
func (w *Service) AdmitIncoming(ctx context.Context, tx *db.Tx, e External) (none Admission, err error) {
	account, err := ledger.FindAccount(ctx, tx, e.Caller.Application, e.Account)
	if fault.From(err) != nil {
		return none, unknownAccount("account", e.Account)
	}
	if err := cmp.Or(err, checkMoneyAccount(&account)); err != nil {
		return none, err
	}
	screen, err := w.openScreen(ctx, tx, e.intent(ledger.Recharge))
	if err != nil {
		return none, err
	}
	return screen.pass(ctx, e.intent(ledger.Recharge), tx.Now())
}

// Receive books money that has arrived: for wallets, as recharges, whose transactions it returns; and for
// others, as they have laid it out. If there is no wallet, or it is closed or full, the money goes to suspense as a surplus.
func (w *Service) Receive(ctx context.Context, tx *db.Tx, recharges []External, others []ledger.Posting) ([]ledger.Transaction, error) {
	var causes []idempotency.Cause
	accounts := ledger.AccountsIn(others...)
	for _, e := range recharges {
		causes = append(causes, idempotency.Cause{Name: e.Source})
		accounts = w.withFeeAccount(e.Fee > 0, append(accounts, e.Clearing, e.Account, w.platform.Suspense)...)
	}
	for _, p := range others {
		causes = append(causes, idempotency.Cause{Name: p.Cause})
	}
	identities, err := w.directory.DeriveAll(ctx, tx, idempotency.Postings, causes...)
	if err != nil {
		return nil, err
	}
	book, err := w.ledger.Lock(ctx, tx, accounts...)
	if err != nil {
		return nil, err
	}
	posted := make([]ledger.Transaction, len(recharges))
	for i, e := range recharges {
		if posted[i], err = w.recharge(book, e, identities[i]); err != nil {
			return nil, err
		}
	}
	for i, p := range others {
		if err := book.Add(p, identities[len(recharges)+i]); err != nil {
			return nil, err
		}
	}
	return posted, book.Save(ctx)
}

func (w *Service) recharge(book *ledger.Book, e External, identity idempotency.Identity) (ledger.Transaction, error) {
	t := e.transaction(identity, ledger.Recharge)
	t.From, t.To = e.Clearing, e.Account
	if e.Account != "" {
		if posted, err := w.postWithFee(book, t, false); fault.From(err) == nil {
			return posted, err
		}
	}
	t.Kind, t.To, t.Charge = ledger.Surplus, w.platform.Suspense, ledger.Charge{}
	return w.postWithFee(book, t, false)
}

// BookShortfall books money that left although it was no longer reserved. Suspense bears it until a person decides.
func (w *Service) BookShortfall(ctx context.Context, tx *db.Tx, e External) (ledger.Transaction, error) {
	t, err := w.claimPosting(ctx, tx, e, ledger.Shortfall)
	if err != nil {
		return t, err
	}
	t.From, t.To, t.Charge = w.platform.Suspense, e.Clearing, ledger.Charge{}
	book, err := w.ledger.Lock(ctx, tx, t.From, t.To)
	if err != nil {
		return t, err
	}
	if t, err = w.postWithFee(book, t, false); err != nil {
		return t, err
	}
	return t, book.Save(ctx)
}
