package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// ReserveWithdrawal applies the rules to a withdrawal (提现), fixes its fee and freezes its money.
func (s *Service) ReserveWithdrawal(ctx context.Context, tx *db.Tx, e ExternalTransaction) (CheckResult, error) {
	in := e.intent(ledger.Withdrawal)
	check, err := s.newFeeAndRiskCheck(ctx, tx, in)
	if err != nil {
		return CheckResult{}, fmt.Errorf("reserve withdrawal %s: %w", e.Source, err)
	}
	book, err := s.ledger.Lock(ctx, tx, e.Account)
	if err != nil {
		return CheckResult{}, fmt.Errorf("reserve withdrawal %s: %w", e.Source, err)
	}
	account, err := activeAccount(book, e.Caller, "account", e.Account)
	if err != nil {
		return CheckResult{}, err
	}
	if err := checkMoneyAccount(account); err != nil {
		return CheckResult{}, err
	}
	if account.Type == ledger.Bonus {
		return CheckResult{}, fault.Refuse("bonus_restricted", bonusNotWithdrawn.With(reason.Field("account"))).On("account").About(account.Number)
	}
	result, err := check.applyAndSave(ctx, in, tx.Now())
	if err != nil {
		return CheckResult{}, err
	}
	if err := s.reserve(ctx, tx, book, mainReserve, e.hold(e.Account, e.Amount)); err != nil {
		return CheckResult{}, err
	}
	return result, book.Save(ctx)
}

// CheckOutgoing refuses to send a withdrawal whose account has since been suspended or blocked.
func (s *Service) CheckOutgoing(ctx context.Context, tx *db.Tx, e ExternalTransaction) error {
	refusals, err := s.CheckAllOutgoing(ctx, tx, e)
	if err != nil {
		return err
	}
	return refusals[0]
}

// CheckAllOutgoing is [Service.CheckOutgoing] for several withdrawals. It returns a refusal, or nil, for each.
func (s *Service) CheckAllOutgoing(ctx context.Context, tx *db.Tx, withdrawals ...ExternalTransaction) (refusals []error, err error) {
	intents := make([]intent, len(withdrawals))
	for i, e := range withdrawals {
		// The limits and the fee were applied when it was reserved, so only the lists apply now.
		intents[i] = e.intent(ledger.Withdrawal)
		intents[i].alreadyCounted = true
		intents[i].noFee = true
	}
	check, err := s.newFeeAndRiskCheck(ctx, tx, intents...)
	if err != nil {
		return nil, err
	}
	refusals = make([]error, len(withdrawals))
	for i, e := range withdrawals {
		account, err := ledger.FindAccount(ctx, tx, e.Caller.Application, e.Account)
		if err != nil {
			return nil, fmt.Errorf("load the account of %s: %w", e.Source, err)
		}
		refusals[i] = checkMoneyAccount(&account)
		if refusals[i] == nil {
			_, refusals[i] = check.apply(intents[i], tx.Now())
		}
	}
	return refusals, nil
}

// CompleteWithdrawal books a withdrawal that has been paid, out of its hold.
func (s *Service) CompleteWithdrawal(ctx context.Context, tx *db.Tx, e ExternalTransaction) (ledger.Transaction, error) {
	t, err := s.newPosting(ctx, tx, e, ledger.Withdrawal)
	if err != nil {
		return ledger.Transaction{}, err
	}
	t.From = e.Account
	t.To = e.Clearing
	book, err := s.ledger.Lock(ctx, tx, s.withFeeAccount(t.Fee > 0, t.From, t.To)...)
	if err != nil {
		return ledger.Transaction{}, fmt.Errorf("book withdrawal %s: %w", e.Source, err)
	}
	posted, err := s.postWithFee(book, t, fromFrozen)
	if err != nil {
		return ledger.Transaction{}, err
	}
	if err := s.spendReserves(ctx, tx, book, e); err != nil {
		return ledger.Transaction{}, err
	}
	return posted, book.Save(ctx)
}
