package wallet

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/event"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
)

// External is money that crosses the platform's edge: a payment, its refund or a withdrawal.
//
// Money on its way out is first reserved, which rules can refuse. What the
// channel then reports is booked whatever the rules say, because it has happened.
// The caller holds the lock of the source record.
type External struct {
	Source        string // that record's number
	Caller        directory.Caller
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

// transaction claims the source's one posting.
func (w *Wallets) transaction(ctx context.Context, tx *db.Tx, e External, kind ledger.Kind) (ledger.Transaction, error) {
	identity, err := w.directory.Derive(ctx, tx, directory.Postings, e.Source)
	return e.transaction(identity, kind), err
}

func (e External) transaction(identity directory.Identity, kind ledger.Kind) ledger.Transaction {
	return ledger.Transaction{
		ID: identity.ID, Number: identity.Number, Application: e.Caller.Application, Actor: e.Caller.Actor,
		Reference: e.Reference, Kind: kind, Amount: e.Amount, Charge: e.Charge, Source: e.Source, Remark: e.Remark, Metadata: e.Metadata,
	}
}

// AdmitIncoming applies the rules to a payment that is about to be started, and fixes its fee.
func (w *Wallets) AdmitIncoming(ctx context.Context, tx *db.Tx, e External) (none Admission, err error) {
	account, err := ledger.FindAccount(ctx, tx, e.Caller.Application, e.Account)
	if fault.From(err) != nil {
		return none, unknownAccount("account", e.Account)
	}
	if err := cmp.Or(err, checkMoneyAccount(&account)); err != nil {
		return none, err
	}
	rules, err := w.openScreen(ctx, tx, e.intent(ledger.Recharge))
	if err != nil {
		return none, err
	}
	return rules.pass(ctx, e.intent(ledger.Recharge), tx.Now())
}

func checkMoneyAccount(account *ledger.Account) error {
	if refusal := account.CheckActive(); refusal != nil {
		return refusal.On("account")
	}
	if account.Unit != ledger.Yuan {
		return fault.Refuse("unit_mismatch", "account: %s counts %s, and channels move only money", account.Number, account.Unit).On("account").About(account.Number)
	}
	return nil
}

// Receive books money that has arrived: for wallets, as recharges, whose transactions it returns; and for
// others, as they have laid it out. If there is no wallet, or it is closed or full, the money goes to suspense as a surplus.
func (w *Wallets) Receive(ctx context.Context, tx *db.Tx, recharges []External, others []Posting) ([]ledger.Transaction, error) {
	var causes []directory.Cause
	accounts := accountsIn(others...)
	for _, e := range recharges {
		causes = append(causes, directory.Cause{Name: e.Source})
		accounts = w.withFeeAccount(e.Fee > 0, append(accounts, e.Clearing, e.Account, w.platform.Suspense)...)
	}
	for _, p := range others {
		causes = append(causes, directory.Cause{Name: p.Cause})
	}
	identities, err := w.directory.DeriveAll(ctx, tx, directory.Postings, causes...)
	if err != nil {
		return nil, err
	}
	book, err := ledger.Lock(ctx, tx, accounts...)
	posted := make([]ledger.Transaction, len(recharges))
	for i := 0; i < len(recharges) && err == nil; i++ {
		posted[i], err = w.recharge(book, recharges[i], identities[i])
	}
	for i := 0; i < len(others) && err == nil; i++ {
		err = others[i].post(book, identities[len(recharges)+i])
	}
	if err != nil {
		return nil, err
	}
	return posted, event.SaveBook(ctx, tx, book)
}

func (w *Wallets) recharge(book *ledger.Book, e External, identity directory.Identity) (ledger.Transaction, error) {
	t := e.transaction(identity, ledger.Recharge)
	if t.From, t.To = e.Clearing, e.Account; e.Account != "" {
		if posted, err := w.postWithFee(book, t, false); fault.From(err) == nil {
			return posted, err
		}
	}
	t.Kind, t.To, t.Charge = ledger.Surplus, w.platform.Suspense, ledger.Charge{}
	return w.postWithFee(book, t, false)
}

// Lose books money that left although it was no longer reserved. Suspense bears it until a person decides.
func (w *Wallets) Lose(ctx context.Context, tx *db.Tx, e External) (ledger.Transaction, error) {
	t, err := w.transaction(ctx, tx, e, ledger.Shortfall)
	if err != nil {
		return t, err
	}
	t.From, t.To, t.Charge = w.platform.Suspense, e.Clearing, ledger.Charge{}
	book, err := ledger.Lock(ctx, tx, t.From, t.To)
	if err != nil {
		return t, err
	}
	if t, err = w.postWithFee(book, t, false); err != nil {
		return t, err
	}
	return t, event.SaveBook(ctx, tx, book)
}

// ReserveWithdrawal applies the rules to a withdrawal, fixes its fee and holds its money.
func (w *Wallets) ReserveWithdrawal(ctx context.Context, tx *db.Tx, e External) (admission Admission, err error) {
	rules, err := w.openScreen(ctx, tx, e.intent(ledger.Withdrawal))
	if err != nil {
		return admission, err
	}
	book, err := ledger.Lock(ctx, tx, e.Account)
	if err != nil {
		return admission, err
	}
	account, err := activeAccount(book, e.Caller, "account", e.Account)
	if err != nil {
		return admission, err
	}
	if err := checkMoneyAccount(account); err != nil {
		return admission, err
	}
	if account.Type == ledger.Bonus {
		return admission, fault.Refuse("bonus_restricted", "account: bonus can be spent, but not withdrawn").On("account").About(account.Number)
	}
	if admission, err = rules.pass(ctx, e.intent(ledger.Withdrawal), tx.Now()); err != nil {
		return admission, err
	}
	if err := w.reserve(ctx, tx, book, e, "", account, e.Amount); err != nil {
		return admission, err
	}
	return admission, book.Save(ctx)
}

// CheckOutgoing refuses to send a withdrawal whose account has since been suspended or blocked.
func (w *Wallets) CheckOutgoing(ctx context.Context, tx *db.Tx, e External) error {
	account, err := ledger.FindAccount(ctx, tx, e.Caller.Application, e.Account)
	if err := cmp.Or(err, checkMoneyAccount(&account)); err != nil {
		return err
	}
	in := e.intent(ledger.Withdrawal)
	in.counted, in.feeless = true, true
	rules, err := w.openScreen(ctx, tx, in)
	if err == nil {
		_, err = rules.admit(in, tx.Now())
	}
	return err
}

// CompleteWithdrawal pays a withdrawal out of its hold.
func (w *Wallets) CompleteWithdrawal(ctx context.Context, tx *db.Tx, e External) (ledger.Transaction, error) {
	t, err := w.transaction(ctx, tx, e, ledger.Withdrawal)
	if err != nil {
		return t, err
	}
	t.From, t.To = e.Account, e.Clearing
	book, err := ledger.Lock(ctx, tx, w.withFeeAccount(t.Fee > 0, t.From, t.To)...)
	if err != nil {
		return t, err
	}
	if t, err = w.postWithFee(book, t, true); err != nil {
		return t, err
	}
	if err := w.endReserves(ctx, tx, book, e, true); err != nil {
		return t, err
	}
	return t, event.SaveBook(ctx, tx, book)
}

// Pending is what a payment's unfinished refunds have been promised.
type Pending struct{ Amount, Fee money.Fen }

// lockRefunded locks what a refund gives back. An imported payment has no posting, since its money came
// with the wallet's opening balance; it counts as a recharge from the refund's clearing account, with no fee or gift.
func (w *Wallets) lockRefunded(ctx context.Context, tx *db.Tx, e External, posting string) (o original, err error) {
	if posting != "" {
		return w.lockOriginal(ctx, tx, e.Caller.Application, posting)
	}
	o.Transaction = ledger.Transaction{Application: e.Caller.Application, Kind: ledger.Recharge, From: e.Clearing, To: e.Account}
	o.book, err = ledger.Lock(ctx, tx, o.From, o.To)
	return o, err
}

// ReserveRefund holds what refunding part of a payment's posting will take: the money
// less the fee that comes back, which it returns, and the gifts' shares.
func (w *Wallets) ReserveRefund(ctx context.Context, tx *db.Tx, e External, posting string, pending Pending, forgive bool) (feeBack money.Fen, err error) {
	o, err := w.lockRefunded(ctx, tx, e, posting)
	if err != nil {
		return 0, err
	}
	// Corrections share the refunds' cap, and only the posting knows of them.
	if left := o.Refundable() - pending.Amount; posting != "" && e.Amount > left {
		return 0, ExceedsOriginal(posting, e.Amount, max(left, 0))
	}
	if o.Kind == ledger.Surplus { // nobody can spend what is in suspense
		return 0, nil
	}
	account := o.book.Account(o.To)
	if refusal := account.CheckActive(); refusal != nil {
		return 0, refusal
	}
	o.Refunded, o.FeeRefunded = o.Refunded+pending.Amount, o.FeeRefunded+pending.Fee
	feeBack = fee.Returned(o.Transaction, e.Amount)
	if err := w.reserve(ctx, tx, o.book, e, "", account, e.Amount-feeBack); err != nil {
		return 0, err
	}
	for _, gift := range o.gifts {
		holder := o.book.Account(gift.To)
		due, err := reclaimable(gift, o.Transaction, e.Amount, holder, forgive)
		if err != nil {
			return 0, err
		}
		if err := w.reserve(ctx, tx, o.book, e, gift.Number, holder, due); err != nil {
			return 0, err
		}
	}
	return feeBack, o.book.Save(ctx)
}

// CompleteRefund pays a refund out of its hold, and reclaims the gifts as far as they are still there.
func (w *Wallets) CompleteRefund(ctx context.Context, tx *db.Tx, e External, posting string) (ledger.Transaction, error) {
	back, err := w.transaction(ctx, tx, e, ledger.Refund)
	if err != nil {
		return back, err
	}
	o, err := w.lockRefunded(ctx, tx, e, posting)
	if err != nil {
		return back, err
	}
	if back, err = w.postBack(o.book, o.Transaction, back, o.Kind != ledger.Surplus); err != nil {
		return back, err
	}
	if err := w.endReserves(ctx, tx, o.book, e, true); err != nil {
		return back, err
	}
	if err := w.reclaimGifts(ctx, tx, o, back, true); err != nil {
		return back, err
	}
	return back, event.SaveBook(ctx, tx, o.book)
}
