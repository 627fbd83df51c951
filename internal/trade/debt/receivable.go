package debt

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// Receivable (债权) is what a creditor has not received of one debtor's debts from one source.
type Receivable struct {
	Open       money.Fen
	WrittenOff money.Fen // less what a later refund has reversed
	SetOff     money.Fen // against the creditor's own debts from other sources
}

// Plus adds two receivables.
func (r Receivable) Plus(other Receivable) Receivable {
	return Receivable{Open: r.Open + other.Open, WrittenOff: r.WrittenOff + other.WrittenOff, SetOff: r.SetOff + other.SetOff}
}

// Total is all that the creditor has not received.
func (r Receivable) Total() money.Fen { return r.Open + r.WrittenOff + r.SetOff }

// ReceivableKey names one of a creditor's receivables.
type ReceivableKey struct {
	DebtorID int64
	Source   string
}

// ReceivablesOf returns a creditor's receivables from some sources. It locks nothing.
func ReceivablesOf(ctx context.Context, q db.Querier, creditorID int64, sources ...string) (map[ReceivableKey]Receivable, error) {
	type row struct {
		ReceivableKey
		Receivable
	}
	receivables := map[ReceivableKey]Receivable{}
	err := db.Each(ctx, q, func(r row) error {
		receivables[r.ReceivableKey] = receivables[r.ReceivableKey].Plus(r.Receivable)
		return nil
	}, `SELECT d.debtor_id, d.source, d.remaining AS open,
			(SELECT COALESCE(SUM(amount), 0) FROM debt_steps WHERE debt_id = d.id AND kind = 'write_off' AND NOT (evidence = ANY($3))) AS written_off,
			(SELECT COALESCE(SUM(s.amount), 0) FROM debt_steps s WHERE s.debt_id = d.id AND s.kind = 'offset'
				AND s.source NOT IN (SELECT same.number FROM debts same WHERE same.source = d.source)) AS set_off
		FROM debts d WHERE d.creditor_id = $1 AND d.source = ANY($2)`, creditorID, sources, reversalEvidence)
	if err != nil {
		return nil, fmt.Errorf("read the receivables: %w", err)
	}
	for key, receivable := range receivables {
		if receivable.WrittenOff == 0 {
			continue
		}
		// A reversal is recorded on the refund's debt, which runs in the other direction.
		reversed, err := db.One[money.Fen](ctx, q, `SELECT COALESCE(SUM(s.amount), 0) FROM debts d JOIN debt_steps s ON s.debt_id = d.id
			WHERE d.creditor_id = $1 AND d.source = $2 AND d.debtor_id = $3 AND s.kind = 'write_off' AND s.evidence = ANY($4)`,
			key.DebtorID, key.Source, creditorID, reversalEvidence)
		if err != nil {
			return nil, fmt.Errorf("read the write-offs of %s: %w", key.Source, err)
		}
		receivable.WrittenOff -= reversed
		receivables[key] = receivable
	}
	return receivables, nil
}
