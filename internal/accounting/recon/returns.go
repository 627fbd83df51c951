package recon

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// dismissEvenReturns dismisses a payment's discrepancies about share returns (分账回退) if their gaps add up to zero.
// Alipay's bill names a return only by its payment. It may split one by the shares that it comes out of,
// and it lists the returns of a refund that failed, together with their undoing.
func (r *Reconciler) dismissEvenReturns(ctx context.Context, a Account) error {
	if a.Channel != channel.Alipay {
		return nil
	}
	open, err := db.All[discrepancy.Discrepancy](ctx, r.DB, `SELECT number, record, ours FROM discrepancies WHERE `+discrepancy.Unresolved+`
		AND merchant_account = $1 AND kind IN ('channel_only', 'local_only') AND record_type = 'return' ORDER BY id`, a.Name)
	if err != nil {
		return fmt.Errorf("load the discrepancies about returns: %w", err)
	}
	byPayment := map[string][]string{}
	for _, d := range open {
		ours, err := RecordOf(ctx, r.DB, d)
		if err != nil {
			return err
		}
		payment := d.Record
		if ours != nil {
			payment = ours.Payment
		}
		byPayment[payment] = append(byPayment[payment], d.Number)
	}
	for _, payment := range slices.Sorted(maps.Keys(byPayment)) {
		numbers := byPayment[payment]
		if len(numbers) < 2 {
			continue
		}
		if err := r.Discrepancies.DismissIfEven(ctx, jobActor, numbers); err != nil {
			return fmt.Errorf("dismiss the returns of payment %s: %w", payment, err)
		}
	}
	return nil
}
