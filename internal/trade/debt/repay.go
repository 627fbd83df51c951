package debt

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// DebtStepRequest is an operator's statement that a debt has been paid, or will not be.
type DebtStepRequest struct { //nolint:revive // the API's document names it, among other requests
	Debt      string    `json:"-" key:"debt"`
	Reference string    `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for this, and the idempotency key." example:"repay-0001"`
	Amount    money.Fen `json:"amount" minimum:"1" maximum:"9007199254740991" example:"300"`
	Evidence  string    `json:"evidence" minLength:"1" maxLength:"1024" doc:"What shows that it was paid, or why it is written off." example:"微信转账 1000050001202601070"`
}

// Repay records that the debtor has paid the creditor outside Zhangfang. The platform's side is its own bank account.
func (s *Service) Repay(ctx context.Context, caller idempotency.Caller, r DebtStepRequest) (idempotency.Written[Debt], error) {
	return s.recordManualStep(ctx, caller, r, manualRepayment)
}

// WriteOff (核销) records that the creditor gives up the money. If the creditor is the platform, its commission income bears the loss,
// unless the debt names another account.
func (s *Service) WriteOff(ctx context.Context, caller idempotency.Caller, r DebtStepRequest) (idempotency.Written[Debt], error) {
	return s.recordManualStep(ctx, caller, r, manualWriteOff)
}

// manualStep is a way in which an operator can reduce a debt.
type manualStep struct {
	collection      idempotency.Collection
	stepKind        StepKind
	transactionKind ledger.Kind
}

var (
	manualRepayment = manualStep{collection: idempotency.Repayments, stepKind: Repayment, transactionKind: ledger.Repayment}
	manualWriteOff  = manualStep{collection: idempotency.WriteOffs, stepKind: WriteOff, transactionKind: ledger.WriteOff}
)

func (r DebtStepRequest) check() error {
	if err := fault.CheckAmount("amount", r.Amount); err != nil {
		return err
	}
	return fault.CheckReason("evidence", r.Evidence)
}

// recordManualStep reduces a debt and posts the amount, once for each reference.
func (s *Service) recordManualStep(
	ctx context.Context, caller idempotency.Caller, r DebtStepRequest, how manualStep,
) (idempotency.Written[Debt], error) {
	if err := r.check(); err != nil {
		return idempotency.Written[Debt]{}, err
	}
	key, err := s.Directory.Key(how.collection, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Debt]{}, err
	}
	load := func(ctx context.Context, q db.Querier, _ int64) (Debt, error) {
		return find(ctx, q, caller.Application, r.Debt, "")
	}
	return idempotency.Once(ctx, s.DB, key, load, func(tx *db.Tx, id int64) (Debt, error) {
		d, err := find(ctx, tx, caller.Application, r.Debt, " FOR UPDATE")
		if err != nil {
			return d, err
		}
		if err := d.checkCollectable(r.Amount); err != nil {
			return d, err
		}
		step := Step{Kind: how.stepKind, Amount: r.Amount, Source: key.Number, Evidence: reason.Text(r.Evidence), Actor: caller.Actor}
		if err := s.reduce(ctx, tx, &d, step); err != nil {
			return d, err
		}
		t := ledger.Transaction{
			ID:          id,
			Number:      key.Number,
			Application: d.Application,
			Reference:   r.Reference,
			Kind:        how.transactionKind,
			Amount:      r.Amount,
			Source:      d.Number,
			Remark:      r.Evidence,
			Actor:       caller.Actor,
		}
		if err := s.post(ctx, tx, d, how.stepKind, t); err != nil {
			return d, err
		}
		return load(ctx, tx, id)
	})
}

// post moves a transaction's amount from the creditor's account, which is now owed that much less, to the debtor's account.
func (s *Service) post(ctx context.Context, tx *db.Tx, d Debt, kind StepKind, t ledger.Transaction) error {
	creditor, err := leader.ByID(ctx, tx, d.CreditorID)
	if err != nil {
		return err
	}
	debtorAccount := d.CarriedOn
	if debtorAccount == "" {
		debtor, err := leader.ByID(ctx, tx, d.DebtorID)
		if err != nil {
			return err
		}
		debtorAccount = debtor.Account
	}
	// A party without an account is the platform.
	platform := d.platformAccount(kind, s.Ledger.Platform.Clearing, s.Ledger.Platform.CommissionIncome)
	t.From = cmp.Or(creditor.Account, platform)
	t.To = cmp.Or(debtorAccount, platform)

	book, err := s.Ledger.Lock(ctx, tx, t.From, t.To)
	if err != nil {
		return fmt.Errorf("lock the accounts of debt %s: %w", d.Number, err)
	}
	_, err = book.Post(t,
		ledger.Leg{Account: book.Account(t.From), Amount: -t.Amount},
		ledger.Leg{Account: book.Account(t.To), Amount: t.Amount},
	)
	if err != nil {
		return err // a refusal that names the account
	}
	if err := book.Save(ctx); err != nil {
		return fmt.Errorf("save the %s of debt %s: %w", kind, d.Number, err)
	}
	return nil
}
