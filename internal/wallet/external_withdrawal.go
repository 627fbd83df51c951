package wallet

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/event"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// ReserveWithdrawal applies the rules to a withdrawal, fixes its fee and holds its money.
func (w *Wallets) ReserveWithdrawal(ctx context.Context, tx *db.Tx, e External) (admission Admission, err error) {
	screen, err := w.openScreen(ctx, tx, e.intent(ledger.Withdrawal))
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
	if admission, err = screen.pass(ctx, e.intent(ledger.Withdrawal), tx.Now()); err != nil {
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
	screen, err := w.openScreen(ctx, tx, in)
	if err == nil {
		_, err = screen.admit(in, tx.Now())
	}
	return err
}

// CompleteWithdrawal pays a withdrawal out of its hold.
func (w *Wallets) CompleteWithdrawal(ctx context.Context, tx *db.Tx, e External) (ledger.Transaction, error) {
	t, err := w.claimPosting(ctx, tx, e, ledger.Withdrawal)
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
	if err := w.spendReserves(ctx, tx, book, e); err != nil {
		return t, err
	}
	return t, event.SaveBook(ctx, tx, book)
}
