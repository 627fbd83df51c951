package debt

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// DebtStepRequest is an operator's word that a debt has been paid, or will not be.
type DebtStepRequest struct { //nolint:revive // the API's document names it, among other requests
	Debt      string    `json:"-" key:"debt"`
	Reference string    `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for this, and the idempotency key." example:"repay-0001"`
	Amount    money.Fen `json:"amount" minimum:"1" maximum:"9007199254740991" example:"300"`
	Evidence  string    `json:"evidence" minLength:"1" maxLength:"1024" doc:"What shows that it was paid, or why it is written off." example:"微信转账 1000050001202601070"`
}

// Repay records that the debtor has paid the creditor outside Zhangfang. The platform's side is its own bank account.
func (reg *Service) Repay(ctx context.Context, caller idempotency.Caller, r DebtStepRequest) (idempotency.Written[Debt], error) {
	return reg.settle(ctx, caller, r, idempotency.Repayments, Repayment, ledger.Repayment, reg.Ledger.Platform.Clearing)
}

// WriteOff records that the creditor gives up. If that is the platform, its commission income bears it,
// unless the debt names another account.
func (reg *Service) WriteOff(ctx context.Context, caller idempotency.Caller, r DebtStepRequest) (idempotency.Written[Debt], error) {
	return reg.settle(ctx, caller, r, idempotency.WriteOffs, WriteOff, ledger.WriteOff, reg.Ledger.Platform.CommissionIncome)
}

func (reg *Service) settle(ctx context.Context, caller idempotency.Caller, r DebtStepRequest, c idempotency.Collection, step StepKind, kind ledger.Kind, platform string) (none idempotency.Written[Debt], err error) {
	if err := cmp.Or(fault.CheckAmount("amount", r.Amount), fault.CheckReason("evidence", r.Evidence)); err != nil {
		return none, err
	}
	key, err := reg.Directory.Key(c, caller, r.Reference, r)
	if err != nil {
		return none, err
	}
	load := func(ctx context.Context, in db.Querier, _ int64) (Debt, error) {
		return find(ctx, in, caller.Application, r.Debt, "")
	}
	return idempotency.Once(ctx, reg.DB, key, load, func(tx *db.Tx, id int64) (Debt, error) {
		d, err := find(ctx, tx, caller.Application, r.Debt, " FOR UPDATE")
		if err != nil {
			return d, err
		}
		if r.Amount > d.Collectable() {
			return d, fault.Refuse("exceeds_debt", "only %d of debt %s is open", d.Collectable(), d.Number).On("amount").About(d.Number).Short(r.Amount, d.Collectable())
		}
		if err := d.Reduce(ctx, tx, Step{Kind: step, Amount: r.Amount, Source: key.Number, Evidence: r.Evidence, Actor: caller.Actor}); err != nil {
			return d, err
		}
		if err := reg.post(ctx, tx, d, platform, ledger.Transaction{
			ID: id, Number: key.Number, Application: d.Application, Reference: r.Reference, Kind: kind, Amount: r.Amount, Source: d.Number, Remark: r.Evidence, Actor: caller.Actor,
		}); err != nil {
			return d, err
		}
		return load(ctx, tx, id)
	})
}

// post moves the amount from the creditor's account, which is owed that much less, to the debtor's.
func (reg *Service) post(ctx context.Context, tx *db.Tx, d Debt, platform string, t ledger.Transaction) error {
	creditor, err := leader.ByID(ctx, tx, d.CreditorID)
	if err != nil {
		return err
	}
	debtor := leader.Leader{Account: d.CarriedOn}
	if d.CarriedOn == "" {
		if debtor, err = leader.ByID(ctx, tx, d.DebtorID); err != nil {
			return err
		}
	}
	if t.Kind == ledger.WriteOff {
		platform = cmp.Or(d.WrittenOffTo, platform)
	}
	t.From, t.To = cmp.Or(creditor.Account, platform), cmp.Or(debtor.Account, platform)
	book, err := reg.Ledger.Lock(ctx, tx, t.From, t.To)
	if err != nil {
		return err
	}
	if _, err := book.Post(t, ledger.Leg{Account: book.Account(t.From), Amount: -t.Amount}, ledger.Leg{Account: book.Account(t.To), Amount: t.Amount}); err != nil {
		return err
	}
	return book.Save(ctx)
}
