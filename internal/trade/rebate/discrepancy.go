package rebate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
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
func (b *batch) closeDiscrepancies(ctx context.Context, record, resolution string, kinds ...discrepancy.Kind) error {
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
		Cause:   "The network's answer differs from a pushed update with a later time. Push the right figures with the present time.",
		CauseZh: "联盟的查询结果与一条时间更晚的推送不一致。请以当前时间推送正确的数据。",
	}
	if eventualState(row.Facts) != eventualState(sub.Facts) {
		found.Kind = discrepancy.StatusMismatch
	}
	if sub.FromExport {
		found.Cause = "This order is booked from exports, and the network now says otherwise. Import a new export that has it, once it is settled or void."
		found.CauseZh = "该订单按导出报表入账，而联盟现在的数据与之不同。请在订单结算或失效后，导入包含它的最新报表。"
	} else if b.source == Import {
		found.Cause = "This order is booked from polls and pushes, and an export says otherwise. If the export is the newer, audit the day of the order."
		found.CauseZh = "该订单按拉取和推送的数据入账，而导出报表与之不同。如果报表较新，请重新核对下单当天的订单。"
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
	return b.closeDiscrepancies(ctx, sub.Number, "the two sides now agree",
		discrepancy.AmountMismatch, discrepancy.StatusMismatch, discrepancy.LocalOnly)
}

// reportUnreadable asks an operator about a row that we could not understand. The sub-order's money stays as it is.
func (b *batch) reportUnreadable(ctx context.Context, sub *workingOrder, row network.OrderRow) error {
	sub.Discrepant = true
	sub.ReportedFigure = noFigure
	return b.report(ctx, discrepancy.Discrepancy{
		Kind: discrepancy.StatusMismatch, Record: sub.Number, Ours: sideOf(sub.Facts, sub.Number), Theirs: sideOf(row.Facts, row.OrderNo),
		Cause: "The network's row was not understood, and is not booked: " + cmp.Or(row.Unreadable, "its state is unknown") +
			". Look the order up in the network's console, and push what it means.",
		CauseZh: "联盟返回的订单状态、金额或时间无法识别，未入账。请在联盟后台查询该订单，并推送其实际状态。",
	})
}

// reportExtra raises a discrepancy for a settled row that is missing from the source from which its order is booked.
func (b *batch) reportExtra(ctx context.Context, sibling *workingOrder, row network.OrderRow) error {
	if grossCommission(row.Facts) == 0 {
		return nil
	}
	return b.report(ctx, discrepancy.Discrepancy{
		Kind: discrepancy.ChannelOnly, Record: sibling.Number, Theirs: sideOf(row.Facts, row.OrderNo),
		Cause:   "The order has a row that its own source has not reported. Import a new export of the whole order, or if it is booked from polls, audit its day.",
		CauseZh: "该订单有一条子订单，其入账来源尚未报告。请导入包含整笔订单的最新报表；若按拉取的数据入账，请重新核对下单当天的订单。",
	})
}

// reportUnlisted raises a discrepancy for each sub-order of the batch, none of which the network lists.
func (b *batch) reportUnlisted(ctx context.Context) error {
	for _, sub := range b.subOrders {
		sub.Discrepant = true
		sub.ReportedFigure = noFigure
		err := b.report(ctx, discrepancy.Discrepancy{
			Kind: discrepancy.LocalOnly, Record: sub.Number, Ours: sideOf(sub.Facts, sub.OrderNo),
			Cause:   "It was pushed, but the network does not list it among that day's orders. Ask the reseller; if it is not real, push it as void.",
			CauseZh: "该订单来自推送，但联盟当天的订单中没有它。请向推送方核实；若订单不存在，请将其推送为失效。",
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
			Cause: "The orders from " + from + " to " + to + " were not polled, and the network's API does not go back that far. " +
				"Import an export of them, then dismiss this.",
			CauseZh: "未能拉取 " + from + " 至 " + to + " 的订单，联盟接口已无法查询。请导入该时段的报表，然后忽略此差异。",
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
		causeZh := "返利无法入账：推广者的钱包已注销或余额已达上限，请为其更换钱包。"
		if sub.RuleVersion == 0 {
			causeZh = "返利无法入账：没有适用于该订单的返利规则，请添加规则。"
		}
		err := b.report(ctx, discrepancy.Discrepancy{
			Kind:    discrepancy.StatusMismatch,
			Record:  r.Number,
			Ours:    &discrepancy.Side{Status: string(Failed), Amount: r.Booked, Number: r.Number},
			Theirs:  sideOf(sub.Facts, sub.OrderNo),
			Cause:   "The rebate cannot be credited: " + r.Reason + ".",
			CauseZh: causeZh,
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
	return b.closeDiscrepancies(ctx, sub.settled.Number, "the rebate has been credited", discrepancy.StatusMismatch)
}
