package rebate

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// trackFirstSettled keeps the time at which we first saw the sub-order settled. The row's own modified_at
// cannot serve, because Taobao does not say whether that moves when a claim lowers the row.
func (o *SubOrder) trackFirstSettled(row network.OrderRow, now time.Time) {
	if row.State != network.Settled || !o.FirstReportAt.IsZero() {
		return
	}
	o.FirstReportAt = now
	if o.State == network.Settled { // it was stored as settled, without that time
		o.FirstReportAt = o.CreatedAt
	}
}

// reportDoubtfulClaims raises a discrepancy for each sub-order from which a claim may have been taken twice.
// It closes those whose doubt is gone.
func (b *batch) reportDoubtfulClaims(ctx context.Context) error {
	var subs []*workingOrder
	var rowIDs []string
	for _, sub := range b.subOrders {
		if sub.Claimed > 0 || sub.InDoubt > 0 {
			subs = append(subs, sub)
			rowIDs = append(rowIDs, sub.RowID)
		}
	}
	if len(subs) == 0 {
		return nil
	}
	claims, err := b.loadClaims(ctx, rowIDs)
	if err != nil {
		return err
	}
	for _, sub := range subs {
		if err := b.setDoubt(ctx, sub, sub.amountInDoubt(claims[sub.RowID])); err != nil {
			return err
		}
	}
	return nil
}

// setDoubt replaces a sub-order's discrepancy when the amount in doubt changes.
func (b *batch) setDoubt(ctx context.Context, sub *workingOrder, amount money.Fen) error {
	if amount == sub.InDoubt {
		return nil
	}
	sub.InDoubt = amount
	record := sub.settled.Number
	if err := b.closeDiscrepancies(ctx, record, doubtChanged.With(reason.Yuan(amount)), discrepancy.AmountMismatch); err != nil {
		return err
	}
	if amount == 0 {
		return nil
	}
	return b.report(ctx, discrepancy.Discrepancy{
		Kind: discrepancy.AmountMismatch, Record: record, Gap: amount,
		Ours:   &discrepancy.Side{Status: string(sub.State), Amount: sub.earnedCommission(), Number: sub.Number},
		Theirs: &discrepancy.Side{Status: string(sub.State), Amount: sub.earnedCommission() + amount, Number: sub.OrderNo},
		Cause:  causeClaimInDoubt.With(),
	})
}
