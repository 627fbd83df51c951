package correction

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// ApplicationFor returns the application whose money a proposal moves, or "" if it moves only the platform's.
// A person in the console works for all applications, and proposes in the name of the one that this returns.
func ApplicationFor(ctx context.Context, q db.Querier, d discrepancy.Discrepancy, p Proposal) (string, error) {
	if p.Action != Reverse {
		application, err := db.One[string](ctx, q, `SELECT application FROM accounts WHERE number = $1`, p.Account)
		if errors.Is(err, db.ErrNoRows) {
			return "", nil
		}
		if err != nil {
			return "", fmt.Errorf("load the application of account %s: %w", p.Account, err)
		}
		return application, nil
	}
	record, err := recon.RecordOf(ctx, q, d)
	if err != nil {
		return "", err
	}
	if record == nil {
		return "", nil
	}
	return record.Application, nil
}
