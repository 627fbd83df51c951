package debt

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// WriteOffReversed is the evidence on a write-off that [Service.RecordForOrder] makes.
const WriteOffReversed = "the debtor never had this money: they had written off their own claim to it"

// Draft is a debt about to be recorded. A zero Leader is the platform.
type Draft struct {
	Application      string
	Debtor, Creditor leader.Leader
	Amount           money.Fen
	Source, Cause    string
	Actor            string
}

func (c Draft) debt() Debt {
	return Debt{
		Application: c.Application, Source: c.Source, Cause: c.Cause, Amount: c.Amount,
		DebtorID: c.Debtor.ID, Debtor: nameOf(c.Debtor), CreditorID: c.Creditor.ID, Creditor: nameOf(c.Creditor),
	}
}

func nameOf(party leader.Leader) string {
	if party.ID == 0 {
		return Platform
	}
	return party.Number
}

// RecordForPromoter saves what a promoter owes the platform. The caller holds the source's lock, and posts the amount.
func (reg *Service) RecordForPromoter(ctx context.Context, tx *db.Tx, d Debt) (Debt, error) {
	d.Creditor = Platform
	return reg.open(ctx, tx, d)
}

func (reg *Service) open(ctx context.Context, tx *db.Tx, d Debt) (Debt, error) {
	identity, err := reg.Directory.Next(ctx, tx, idempotency.Debts, d.Source)
	if err != nil {
		return d, err
	}
	d.ID, d.Number, d.Status, d.Remaining, d.CreatedAt, d.UpdatedAt = identity.ID, identity.Number, Open, d.Amount, tx.Now(), tx.Now()
	if err := db.Insert(ctx, tx, "debts", d); err != nil {
		return d, err
	}
	return d, event.Emit(ctx, tx, d.Application, "debt.open", d)
}

// Record saves a debt, and sets it off against what its creditor owes its debtor. The caller holds the source's lock.
func (reg *Service) Record(ctx context.Context, tx *db.Tx, c Draft) (Debt, error) {
	d, err := reg.open(ctx, tx, c.debt())
	if err != nil {
		return d, err
	}
	err = d.offsetOldestFirst(ctx, tx, c.Actor)
	return d, err
}

// RecordForOrder is Record for two parties to an order, whose earlier debts on that order come first.
//
// A refund asks back a share that its earner may never have had. So the debt first cancels the debtor's open claim
// on the order. Then as much is written off as the debtor had written off of that claim. The caller posts that amount.
func (reg *Service) RecordForOrder(ctx context.Context, tx *db.Tx, c Draft) (d Debt, writtenOff money.Fen, err error) {
	d, err = reg.open(ctx, tx, c.debt())
	if err != nil {
		return d, 0, err
	}
	opposite, err := db.All[Debt](ctx, tx, selectDebts+toCollect+` AND creditor_id = $1 AND source = $2 AND debtor_id = $3 ORDER BY id FOR UPDATE`,
		d.DebtorID, d.Source, d.CreditorID)
	if err != nil {
		return d, 0, fmt.Errorf("lock the debts of order %s: %w", d.Source, err)
	}
	for i := range opposite {
		if err := d.offset(ctx, tx, &opposite[i], c.Actor); err != nil {
			return d, 0, err
		}
	}
	claims, err := ReceivablesOf(ctx, tx, d.DebtorID, d.Source)
	if err != nil {
		return d, 0, err
	}
	writtenOff = min(claims[ReceivableKey{d.CreditorID, d.Source}].WrittenOff, d.Remaining)
	if err := d.Reduce(ctx, tx, Step{Kind: WriteOff, Amount: writtenOff, Source: d.Source, Evidence: WriteOffReversed, Actor: c.Actor}); err != nil {
		return d, 0, err
	}
	err = d.offsetOldestFirst(ctx, tx, c.Actor)
	return d, writtenOff, err
}

func (d *Debt) offsetOldestFirst(ctx context.Context, tx *db.Tx, actor string) error {
	for other, err := range LockEach(ctx, tx, d.CreditorID, d.DebtorID) {
		if err != nil {
			return err
		}
		if d.Remaining == 0 {
			break
		}
		if err := d.offset(ctx, tx, other, actor); err != nil {
			return err
		}
	}
	return nil
}

// offset cancels two locked debts in opposite directions, as far as the smaller goes.
func (d *Debt) offset(ctx context.Context, tx *db.Tx, other *Debt, actor string) error {
	amount := min(other.Collectable(), d.Remaining)
	if err := other.Reduce(ctx, tx, Step{Kind: Offset, Amount: amount, Source: d.Number, Actor: actor}); err != nil {
		return err
	}
	return d.Reduce(ctx, tx, Step{Kind: Offset, Amount: amount, Source: other.Number, Actor: actor})
}
