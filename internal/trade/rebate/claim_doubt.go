package rebate

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// noteReport keeps the time at which a settled figure was first seen. A row's own
// modified_at cannot stand for it: Taobao does not say whether that moves when a claim lowers the row.
func (o *SubOrder) noteReport(row network.OrderRow, now time.Time) {
	if row.State != network.Settled || !o.FirstReportAt.IsZero() {
		return
	}
	o.FirstReportAt = now
	if o.State == network.Settled { // it was stored so, without that time
		o.FirstReportAt = o.CreatedAt
	}
}

// earliest returns the earlier of two times, of which the first may be unknown.
func earliest(known, other time.Time) time.Time {
	if known.IsZero() || other.Before(known) {
		return other
	}
	return known
}

// doubt is how much more the sub-order has earned if its first settled report was already net of the claims upheld by then.
// No report says whether it was, so those claims come off, and a person is asked.
func (o *SubOrder) doubt(claims []storedClaim) money.Fen {
	otherwise := *o
	for _, c := range claims {
		if c.Upheld && !c.UpheldAt.After(o.FirstReportAt) {
			otherwise.Claimed -= c.Amount
		}
	}
	return otherwise.due() - o.due()
}

// reportDoubtfulClaims queues the lines from which a claim may have been taken twice, and closes those that are clear again.
func (b *batch) reportDoubtfulClaims(ctx context.Context) error {
	var lines []*line
	var rowIDs []string
	for _, l := range b.lines {
		if l.Claimed > 0 || l.Doubted > 0 {
			lines = append(lines, l)
			rowIDs = append(rowIDs, l.RowID)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	claims, err := b.claimsOn(ctx, rowIDs)
	if err != nil {
		return err
	}
	for _, l := range lines {
		if err := b.setDoubt(ctx, l, l.doubt(claims[l.RowID])); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) setDoubt(ctx context.Context, l *line, amount money.Fen) error {
	if amount == l.Doubted {
		return nil
	}
	l.Doubted = amount
	record := l.settled().Number
	if err := b.Discrepancies.Repair(ctx, b.tx, record, "further reports leave "+amount.Display()+" in doubt", discrepancy.AmountMismatch); err != nil {
		return err
	}
	if amount == 0 {
		return nil
	}
	return b.raise(ctx, b.tx, b.network, discrepancy.Discrepancy{
		Kind: discrepancy.AmountMismatch, Record: record, Gap: amount,
		Ours:   &discrepancy.Side{Status: string(l.State), Amount: l.due(), Number: l.Number},
		Theirs: &discrepancy.Side{Status: string(l.State), Amount: l.due() + amount, Number: l.OrderNo},
		Cause: "A claim was upheld before this row was first seen, so it may have been taken off twice. Look the order up in the network's console. " +
			"If the row was already lowered, push it with its commission and its modified_at from before the claim. If not, dismiss this.",
		CauseZh: "维权成立时本地还没有这条订单的结算数据，维权金额可能被重复扣除。请在联盟后台查询：若订单佣金已扣除维权，请按维权前的佣金和修改时间推送该订单；否则请忽略此差异。",
	})
}
