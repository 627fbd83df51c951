package correction

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// ApplicationFor returns the application whose money a proposal moves, or "" if it moves only the platform's.
// A person works for all applications, and proposes in that one's name.
func ApplicationFor(ctx context.Context, q db.Querier, d discrepancy.Discrepancy, p Proposal) (string, error) {
	if p.Action != Reverse {
		application, err := db.One[string](ctx, q, `SELECT application FROM accounts WHERE number = $1`, p.Account)
		return application, db.OrMissing(err, nil)
	}
	record, err := recon.RecordOf(ctx, q, d)
	if record == nil {
		return "", err
	}
	return record.Application, err
}
