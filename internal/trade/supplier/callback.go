package supplier

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// ApplyCallback implements payment.SupplierWithdrawals.
func (s *Service) ApplyCallback(ctx context.Context, tx *db.Tx, r channel.WithdrawalResult) (applied bool, err error) {
	before, err := lock(ctx, tx, r.Number)
	if db.OrMissing(err, nil) != nil {
		return false, err
	}
	if before.SubMerchant != r.SubMerchant {
		return false, reportUnknownNumber(ctx, tx, r)
	}
	after, err := applyAnswer(ctx, tx, before, answer{result: r})
	if err != nil {
		return false, err
	}
	// A notice can be late, so only a query may show that a success has not come back.
	if after.Status == Succeeded && !before.NextQueryAt.IsZero() && after.NextQueryAt.IsZero() {
		after.NextQueryAt = before.NextQueryAt
	}
	_, err = save(ctx, tx, before, after)
	return after.Status != before.Status, err
}

func reportUnknownNumber(ctx context.Context, tx *db.Tx, r channel.WithdrawalResult) error {
	return alert.Raise(ctx, tx, alert.Alert{
		Application: alert.Installation, Kind: alert.SupplierWithdrawalUnexpected, Subject: r.Number, DedupKey: string(r.State),
		Message: unknownNumber.With(reason.Yuan(r.Amount), reason.Text(r.SubMerchant), reason.Term(r.State)),
	})
}
