package debt

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// reversalEvidence is the evidence by which queries tell the write-offs that [Service.RecordForOrder] makes.
// A step is never changed, so older ones keep the sentence that was stored before reasons had codes.
var reversalEvidence = []string{
	writeOffReversed.With().Stored(),
	"the debtor never had this money: they had written off their own claim to it",
}

// Draft is a debt about to be recorded. A zero Leader stands for the platform.
type Draft struct {
	Application      string
	Debtor, Creditor leader.Leader
	Amount           money.Fen
	Source           string
	Cause            reason.Reason
	Actor            string
}

func (draft Draft) debt() Debt {
	return Debt{
		Application: draft.Application, Source: draft.Source, Cause: draft.Cause, Amount: draft.Amount,
		DebtorID: draft.Debtor.ID, Debtor: partyName(draft.Debtor), CreditorID: draft.Creditor.ID, Creditor: partyName(draft.Creditor),
	}
}

func partyName(party leader.Leader) string {
	if party.ID == 0 {
		return Platform
	}
	return party.Number
}

// RecordForPromoter saves what a promoter owes the platform. The caller holds the source's lock, and posts the amount.
func (s *Service) RecordForPromoter(ctx context.Context, tx *db.Tx, d Debt) (Debt, error) {
	d.Creditor = Platform
	return s.open(ctx, tx, d)
}

// opened returns a debt as it is first saved.
func (d Debt) opened(identity idempotency.Identity, now time.Time) Debt {
	d.ID = identity.ID
	d.Number = identity.Number
	d.Status = Open
	d.Remaining = d.Amount
	d.CreatedAt = now
	d.UpdatedAt = now
	return d
}

// open numbers and saves a new debt.
func (s *Service) open(ctx context.Context, tx *db.Tx, d Debt) (Debt, error) {
	identity, err := s.Directory.Next(ctx, tx, idempotency.Debts, d.Source)
	if err != nil {
		return d, fmt.Errorf("number a debt from %s: %w", d.Source, err)
	}
	d = d.opened(identity, tx.Now())
	if err := db.Insert(ctx, tx, "debts", d); err != nil {
		return d, fmt.Errorf("insert debt %s: %w", d.Number, err)
	}
	return d, event.Emit(ctx, tx, d.Application, "debt.open", d)
}

// Record saves a debt, and sets it off against what its creditor owes its debtor. The caller holds the source's lock.
func (s *Service) Record(ctx context.Context, tx *db.Tx, draft Draft) (Debt, error) {
	d, err := s.open(ctx, tx, draft.debt())
	if err != nil {
		return d, err
	}
	err = s.offsetOldestFirst(ctx, tx, &d, draft.Actor)
	return d, err
}

// RecordForOrder is Record for two parties to an order. Their earlier debts on that order are set off first.
//
// A refund asks back a share that its earner may never have received. So the new debt first cancels what the debtor is still
// owed on the order. If the debtor had written some of that off, as much of the new debt is written off too. The caller posts that amount.
func (s *Service) RecordForOrder(ctx context.Context, tx *db.Tx, draft Draft) (d Debt, writtenOff money.Fen, err error) {
	d, err = s.open(ctx, tx, draft.debt())
	if err != nil {
		return d, 0, err
	}
	opposite, err := db.All[Debt](ctx, tx, selectDebts+toCollect+` AND creditor_id = $1 AND source = $2 AND debtor_id = $3 ORDER BY id FOR UPDATE`,
		d.DebtorID, d.Source, d.CreditorID)
	if err != nil {
		return d, 0, fmt.Errorf("lock the debts of order %s: %w", d.Source, err)
	}
	receivables, err := ReceivablesOf(ctx, tx, d.DebtorID, d.Source)
	if err != nil {
		return d, 0, err
	}
	receivable := receivables[ReceivableKey{DebtorID: d.CreditorID, Source: d.Source}]

	cancelled := cancelOnOrder(d.Amount, opposite, receivable.WrittenOff)
	for _, offset := range cancelled.offsets {
		if err := s.offset(ctx, tx, &d, offset.Debt, offset.Amount, draft.Actor); err != nil {
			return d, 0, err
		}
	}
	step := Step{Kind: WriteOff, Amount: cancelled.writeOff, Source: d.Source, Evidence: writeOffReversed.With(), Actor: draft.Actor}
	if err := s.reduce(ctx, tx, &d, step); err != nil {
		return d, 0, err
	}
	err = s.offsetOldestFirst(ctx, tx, &d, draft.Actor)
	return d, cancelled.writeOff, err
}

// offsetOldestFirst sets a debt off against all that its creditor owes its debtor.
func (s *Service) offsetOldestFirst(ctx context.Context, tx *db.Tx, d *Debt, actor string) error {
	for other, err := range LockEach(ctx, tx, d.CreditorID, d.DebtorID) {
		if err != nil {
			return err
		}
		if d.Remaining == 0 {
			break
		}
		amount := min(other.Collectable(), d.Remaining)
		if err := s.offset(ctx, tx, d, other, amount, actor); err != nil {
			return err
		}
	}
	return nil
}

// offset (抵销) takes the same amount off two locked debts that run in opposite directions.
func (s *Service) offset(ctx context.Context, tx *db.Tx, d, other *Debt, amount money.Fen, actor string) error {
	if err := s.reduce(ctx, tx, other, Step{Kind: Offset, Amount: amount, Source: d.Number, Actor: actor}); err != nil {
		return err
	}
	return s.reduce(ctx, tx, d, Step{Kind: Offset, Amount: amount, Source: other.Number, Actor: actor})
}
