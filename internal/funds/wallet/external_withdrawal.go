package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// ReserveWithdrawal applies the rules to a withdrawal, fixes its fee and holds its money.
func (w *Service) ReserveWithdrawal(ctx context.Context, tx *db.Tx, e External) (admission Admission, err error) {
	screen, err := w.openScreen(ctx, tx, e.intent(ledger.Withdrawal))
	if err != nil {
		return admission, err
	}
	book, err := w.ledger.Lock(ctx, tx, e.Account)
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
func (w *Service) CheckOutgoing(ctx context.Context, tx *db.Tx, e External) error {
	refusals, err := w.CheckAllOutgoing(ctx, tx, e)
	if err != nil {
		return err
	}
	return refusals[0]
}

// CheckAllOutgoing is [Service.CheckOutgoing] for several withdrawals. It returns a refusal, or nil, for each.
func (w *Service) CheckAllOutgoing(ctx context.Context, tx *db.Tx, all ...External) (refusals []error, err error) {
	intents := make([]intent, len(all))
	for i, e := range all {
		intents[i] = e.intent(ledger.Withdrawal)
		intents[i].counted, intents[i].feeless = true, true
	}
	screen, err := w.openScreen(ctx, tx, intents...)
	if err != nil {
		return nil, err
	}
	refusals = make([]error, len(all))
	for i, e := range all {
		account, err := ledger.FindAccount(ctx, tx, e.Caller.Application, e.Account)
		if err != nil {
			return nil, fmt.Errorf("load the account of %s: %w", e.Source, err)
		}
		refusals[i] = checkMoneyAccount(&account)
		if refusals[i] == nil {
			_, refusals[i] = screen.admit(intents[i], tx.Now())
		}
	}
	return refusals, nil
}

// CompleteWithdrawal pays a withdrawal out of its hold.
func (w *Service) CompleteWithdrawal(ctx context.Context, tx *db.Tx, e External) (ledger.Transaction, error) {
	t, err := w.claimPosting(ctx, tx, e, ledger.Withdrawal)
	if err != nil {
		return t, err
	}
	t.From, t.To = e.Account, e.Clearing
	book, err := w.ledger.Lock(ctx, tx, w.withFeeAccount(t.Fee > 0, t.From, t.To)...)
	if err != nil {
		return t, err
	}
	if t, err = w.postWithFee(book, t, true); err != nil {
		return t, err
	}
	if err := w.spendReserves(ctx, tx, book, e); err != nil {
		return t, err
	}
	return t, book.Save(ctx)
}
