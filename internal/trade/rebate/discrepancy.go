package rebate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// noFigure marks a discrepancy in which the network gave no commission. The next readable row closes such a discrepancy.
const noFigure money.Fen = -1

// eventualState returns the state that a row will reach without another report. JD sends none when a settlement date comes.
func eventualState(f network.Facts) network.State { return f.AsOf(f.SettledAt).State }

// grossCommission returns the settled commission with the service fee still in it.
// Two sources are compared by this, because older exports leave out the service fee.
func grossCommission(f network.Facts) money.Fen {
	if eventualState(f) != network.Settled {
		return 0
	}
	return f.Commission
}

func sideOf(f network.Facts, number string) *discrepancy.Side {
	return &discrepancy.Side{Status: string(f.State), Amount: grossCommission(f), Number: number}
}

// forNetwork marks a discrepancy as a network's.
func forNetwork(via network.Name, found discrepancy.Discrepancy) discrepancy.Discrepancy {
	found.Channel = channel.Name(via)
	found.MerchantAccount = string(via)
	found.RecordType = discrepancy.Rebate
	return found
}

func (s *Service) raiseDiscrepancy(ctx context.Context, tx *db.Tx, via network.Name, found discrepancy.Discrepancy) error {
	if err := s.Discrepancies.Raise(ctx, tx, forNetwork(via, found)); err != nil {
		return fmt.Errorf("raise a discrepancy about %s: %w", found.Record, err)
	}
	return nil
}

// report raises a discrepancy with the batch's network.
func (b *batch) report(ctx context.Context, found discrepancy.Discrepancy) error {
	return b.raiseDiscrepancy(ctx, b.tx, b.network, found)
}

// closeDiscrepancies closes a record's open discrepancies of some kinds.
func (b *batch) closeDiscrepancies(ctx context.Context, record string, resolution reason.Reason, kinds ...discrepancy.Kind) error {
	if err := b.Discrepancies.Repair(ctx, b.tx, record, resolution, kinds...); err != nil {
		return fmt.Errorf("close the discrepancies about %s: %w", record, err)
	}
	return nil
}

// compare compares a row with a sub-order that is booked from the other kind of source. A row that merely lags behind is no discrepancy.
func (b *batch) compare(ctx context.Context, sub *workingOrder, row network.OrderRow) error {
	olderExport := b.source == Import && isOlder(row, sub)
	earlierState := stateRank(eventualState(row.Facts)) < stateRank(eventualState(sub.Facts))
	if olderExport || earlierState {
		return nil
	}
	return b.reportDifference(ctx, sub, row)
}

// reportDifference raises a discrepancy if a row's settled commission differs from the sub-order's, and closes it if not.
func (b *batch) reportDifference(ctx context.Context, sub *workingOrder, row network.OrderRow) error {
	if grossCommission(row.Facts) == grossCommission(sub.Facts) {
		return b.endDiscrepancy(ctx, sub)
	}
	found := discrepancy.Discrepancy{
		Kind: discrepancy.AmountMismatch, Record: sub.Number, Ours: sideOf(sub.Facts, sub.Number), Theirs: sideOf(row.Facts, sub.OrderNo),
		Cause: causePushIsLater.With(),
	}
	if eventualState(row.Facts) != eventualState(sub.Facts) {
		found.Kind = discrepancy.StatusMismatch
	}
	if sub.FromExport {
		found.Cause = causeExportDiffers.With()
	} else if b.source == Import {
		found.Cause = causePollDiffers.With()
	}
	sub.Discrepant = true
	sub.ReportedFigure = grossCommission(row.Facts)
	return b.report(ctx, found)
}

// endDiscrepancy closes a sub-order's discrepancy, if it has one, because the two sides agree.
func (b *batch) endDiscrepancy(ctx context.Context, sub *workingOrder) error {
	if !sub.Discrepant {
		return nil
	}
	sub.Discrepant = false
	sub.ReportedFigure = 0
	return b.closeDiscrepancies(ctx, sub.Number, sidesAgree.With(),
		discrepancy.AmountMismatch, discrepancy.StatusMismatch, discrepancy.LocalOnly)
}

// reportUnreadable asks an operator about a row that we could not understand. The sub-order's money stays as it is.
func (b *batch) reportUnreadable(ctx context.Context, sub *workingOrder, row network.OrderRow) error {
	sub.Discrepant = true
	sub.ReportedFigure = noFigure
	return b.report(ctx, discrepancy.Discrepancy{
		Kind: discrepancy.StatusMismatch, Record: sub.Number, Ours: sideOf(sub.Facts, sub.Number), Theirs: sideOf(row.Facts, row.OrderNo),
		Cause: causeRowUnreadable.With(cmp.Or(row.Unreadable, stateUnknown.With())),
	})
}

// reportExtra raises a discrepancy for a settled row that is missing from the source from which its order is booked.
func (b *batch) reportExtra(ctx context.Context, sibling *workingOrder, row network.OrderRow) error {
	if grossCommission(row.Facts) == 0 {
		return nil
	}
	return b.report(ctx, discrepancy.Discrepancy{
		Kind: discrepancy.ChannelOnly, Record: sibling.Number, Theirs: sideOf(row.Facts, row.OrderNo),
		Cause: causeExtraRow.With(),
	})
}

// reportUnlisted raises a discrepancy for each sub-order of the batch, none of which the network lists.
func (b *batch) reportUnlisted(ctx context.Context) error {
	for _, sub := range b.subOrders {
		sub.Discrepant = true
		sub.ReportedFigure = noFigure
		err := b.report(ctx, discrepancy.Discrepancy{
			Kind: discrepancy.LocalOnly, Record: sub.Number, Ours: sideOf(sub.Facts, sub.OrderNo),
			Cause: causeUnlisted.With(),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// reportUnpolled raises a discrepancy for the days that the network dropped before we could poll them.
func (s *Service) reportUnpolled(ctx context.Context, cursor NetworkCursor, oldestKept time.Time) error {
	from, to := clock.Date(cursor.PolledTo), clock.Date(oldestKept)
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		return s.raiseDiscrepancy(ctx, tx, cursor.Network, discrepancy.Discrepancy{
			Kind: discrepancy.ChannelOnly, Record: "unpolled-" + from,
			Cause: causeUnpolled.With(reason.Text(from), reason.Text(to)),
		})
	})
}

// reportFailed raises a discrepancy for each settled rebate that has failed. It runs after a retry.
func (b *batch) reportFailed(ctx context.Context) error {
	for _, sub := range b.subOrders {
		r := sub.settled
		if r.Status != Failed {
			continue
		}
		err := b.report(ctx, discrepancy.Discrepancy{
			Kind:   discrepancy.StatusMismatch,
			Record: r.Number,
			Ours:   &discrepancy.Side{Status: string(Failed), Amount: r.Booked, Number: r.Number},
			Theirs: sideOf(sub.Facts, sub.OrderNo),
			Cause:  causeNotCredited.With(r.Reason),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// closeFailed closes the discrepancy that reportFailed raised, once the rebate has succeeded.
func (b *batch) closeFailed(ctx context.Context, sub *workingOrder) error {
	if sub.storedSettled.Status != Failed || sub.settled.Status != Succeeded {
		return nil
	}
	return b.closeDiscrepancies(ctx, sub.settled.Number, nowCredited.With(), discrepancy.StatusMismatch)
}
