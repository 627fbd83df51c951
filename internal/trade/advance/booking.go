package advance

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// MarkUnused ends the advance of a refund that has ended without it.
func (s *Service) MarkUnused(ctx context.Context, tx *db.Tx, number string) error {
	a, err := lock(ctx, tx, number)
	if err != nil {
		return err
	}
	from := a.Status
	a.Status = Unused
	return a.save(ctx, tx, from)
}

// Book records what the platform has paid of a refund, as the supplier's debt. The caller posts the returned transaction.
// It does so even if nobody has allowed the advance, since a restore may have lost that.
func (s *Service) Book(ctx context.Context, tx *db.Tx, r Refund, receipt string, amount money.Fen) (Advance, ledger.Posting, error) {
	a, err := lock(ctx, tx, s.numberFor(r.Number))
	if errors.Is(err, db.ErrNoRows) {
		a, err = s.insert(ctx, tx, r, "")
	}
	if err != nil {
		return a, ledger.Posting{}, err
	}
	recovery, err := s.Directory.Derive(ctx, tx, idempotency.AdvanceRecoveries, a.Number)
	if err != nil {
		return a, ledger.Posting{}, fmt.Errorf("number the recovery of advance %s: %w", a.Number, err)
	}
	owed, err := s.Debts.RecordDeferred(ctx, tx, debt.Draft{
		Application: a.Application,
		Debtor:      r.Supplier,
		Amount:      amount,
		Source:      a.Number,
		Cause:       advancedCause.With(),
		Actor:       r.Actor,
	})
	if err != nil {
		return a, ledger.Posting{}, fmt.Errorf("record the debt of advance %s: %w", a.Number, err)
	}

	from := a.Status
	a.Status = Owed
	a.Amount = amount
	a.RefundReceipt = receipt
	a.DebtID = owed.ID
	a.Debt = owed.Number
	a.RecoveryID = recovery.ID
	a.RecoveryNumber = recovery.Number
	a.AdvancedAt = tx.Now()
	a.NettedFrom = tx.Now().Add(NettingDelay)
	a.NextStepAt = tx.Now()
	a.wait(BalanceShort, nil)
	posting := a.posting(a.Number, ledger.Transaction{
		Kind: ledger.RefundAdvance, From: r.Supplier.Account, To: a.Clearing, Amount: amount, Actor: r.Actor,
	})
	return a, posting, a.save(ctx, tx, from)
}

// posting labels a transaction with its advance.
func (a *Advance) posting(cause string, t ledger.Transaction) ledger.Posting {
	t.Application = a.Application
	t.Reference = a.Refund
	t.Source = a.Number
	t.Remark = a.OrderNumber
	return ledger.Posting{Cause: cause, Transaction: t}
}

// bookRecovery books what the channel has taken from the supplier, against the locked debt.
func (s *Service) bookRecovery(ctx context.Context, tx *db.Tx, a *Advance, owed *debt.Debt, result channel.AdvanceRecovery, actor string) error {
	if err := a.backToOwed(ctx, tx, owed); err != nil {
		return err
	}
	supplier, err := leader.ByID(ctx, tx, a.LeaderID)
	if err != nil {
		return err
	}
	divided := divideRecovered(a.Amount, owed.Remaining, result.Amount)
	step := debt.Step{Kind: debt.Recovery, Amount: divided.Repaid, Source: a.Number, Evidence: reason.Text(result.ChannelNumber), Actor: actor}
	if err := owed.Reduce(ctx, tx, step); err != nil {
		return fmt.Errorf("repay debt %s: %w", owed.Number, err)
	}
	if divided.Excess > 0 {
		overpaid := debt.Draft{
			Application: a.Application, Creditor: supplier, Amount: divided.Excess, Source: a.Number, Cause: overRecoveredCause.With(), Actor: actor,
		}
		if _, err := s.Debts.Record(ctx, tx, overpaid); err != nil {
			return fmt.Errorf("record what advance %s has taken too much: %w", a.Number, err)
		}
	}

	a.Status = Recovered
	a.RecoveredAmount = result.Amount
	a.RecoveredAt = result.RecoveredAt.UTC()
	if a.RecoveredAt.IsZero() {
		a.RecoveredAt = tx.Now()
	}
	a.stopWaiting()
	taken := ledger.Transaction{Kind: ledger.AdvanceRecovery, From: a.Clearing, To: supplier.Account, Amount: result.Amount, Actor: actor}
	postings := []ledger.Posting{a.posting(a.RecoveryNumber, taken)}
	if divided.Misbooked != 0 {
		misbooked := taken
		misbooked.From = s.Ledger.Platform.Suspense
		misbooked.Amount = divided.Misbooked.Abs()
		if divided.Misbooked < 0 {
			misbooked.From, misbooked.To = misbooked.To, misbooked.From
		}
		postings = append(postings, a.posting(a.RecoveryNumber+" misbooked", misbooked))
	}
	if err := s.Ledger.Post(ctx, tx, postings...); err != nil {
		return fmt.Errorf("post the recovery of advance %s: %w", a.Number, err)
	}
	return nil
}
