package recon

import (
	"context"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// dismissEvenReturns closes a payment's discrepancies about returns if they add up to nothing. Alipay's bill names a return only by
// its payment. It may cut one up by the shares that it comes out of, and lists those of a refund that failed, and their undoing.
func (r *Reconciler) dismissEvenReturns(ctx context.Context, a Account) error {
	if a.Channel != channel.Alipay {
		return nil
	}
	open, err := db.All[discrepancy.Discrepancy](ctx, r.DB, `SELECT number, record, ours FROM discrepancies WHERE `+discrepancy.Unresolved+`
		AND merchant_account = $1 AND kind IN ('channel_only', 'local_only') AND record_type = 'return' ORDER BY id`, a.Name)
	byPayment := map[string][]string{}
	for i := 0; i < len(open) && err == nil; i++ {
		payment := open[i].Record
		var ours *Record
		if ours, err = RecordOf(ctx, r.DB, open[i]); ours != nil {
			payment = ours.Payment
		}
		byPayment[payment] = append(byPayment[payment], open[i].Number)
	}
	for _, payment := range slices.Sorted(maps.Keys(byPayment)) {
		if numbers := byPayment[payment]; len(numbers) > 1 && err == nil {
			err = r.Discrepancies.DismissIfEven(ctx, jobActor, numbers)
		}
	}
	return err
}
