package rebate

import (
	"cmp"
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// noFigure marks a discrepancy in which the network gave no commission. Its next readable row ends it.
const noFigure money.Fen = -1

// outlook is the state that a row will reach with no further word: JD sends none when a settlement date comes.
func outlook(f network.Facts) network.State { return f.AsOf(f.SettledAt).State }

// gross is what two sources are compared by, since older exports leave out the service fee.
func gross(f network.Facts) money.Fen {
	if outlook(f) != network.Settled {
		return 0
	}
	return f.Commission
}

func sideOf(f network.Facts, number string) *discrepancy.Side {
	return &discrepancy.Side{Status: string(f.State), Amount: gross(f), Number: number}
}

// about marks a discrepancy as a network's.
func about(via network.Name, found discrepancy.Discrepancy) discrepancy.Discrepancy {
	found.Channel, found.MerchantAccount, found.RecordType = channel.Name(via), string(via), discrepancy.Rebate
	return found
}

func (d *Service) raise(ctx context.Context, tx *db.Tx, via network.Name, found discrepancy.Discrepancy) error {
	return d.Discrepancies.Raise(ctx, tx, about(via, found))
}

// compare holds a row against a line that is booked from the other source. One that merely lags is no difference.
func (b *batch) compare(ctx context.Context, l *line, row network.OrderRow) error {
	older := b.source == Import && !row.ModifiedAt.IsZero() && row.ModifiedAt.Before(l.ModifiedAt)
	if older || progress(outlook(row.Facts)) < progress(outlook(l.Facts)) {
		return nil
	}
	return b.disagree(ctx, l, row)
}

// disagree queues a difference in settled commission, or ends one that is gone.
func (b *batch) disagree(ctx context.Context, l *line, row network.OrderRow) error {
	if gross(row.Facts) == gross(l.Facts) {
		return b.endDiscrepancy(ctx, l, true)
	}
	found := discrepancy.Discrepancy{
		Kind: discrepancy.AmountMismatch, Record: l.Number, Ours: sideOf(l.Facts, l.Number), Theirs: sideOf(row.Facts, l.OrderNo),
		Cause:   "The network's answer differs from a pushed update with a later time. Push the right figures with the present time.",
		CauseZh: "联盟的查询结果与一条时间更晚的推送不一致。请以当前时间推送正确的数据。",
	}
	if outlook(row.Facts) != outlook(l.Facts) {
		found.Kind = discrepancy.StatusMismatch
	}
	if l.FromExport {
		found.Cause = "This order is booked from exports, and the network now says otherwise. Import a new export that has it, once it is settled or void."
		found.CauseZh = "该订单按导出报表入账，而联盟现在的数据与之不同。请在订单结算或失效后，导入包含它的最新报表。"
	} else if b.source == Import {
		found.Cause = "This order is booked from polls and pushes, and an export says otherwise. If the export is the newer, audit the day of the order."
		found.CauseZh = "该订单按拉取和推送的数据入账，而导出报表与之不同。如果报表较新，请重新核对下单当天的订单。"
	}
	l.Discrepant, l.TheirFigure = true, gross(row.Facts)
	return b.raise(ctx, b.tx, b.network, found)
}

func (b *batch) endDiscrepancy(ctx context.Context, l *line, agreed bool) error {
	if !l.Discrepant || !agreed {
		return nil
	}
	l.Discrepant, l.TheirFigure = false, 0
	return b.Discrepancies.Repair(ctx, b.tx, l.Number, "the two sides now agree", discrepancy.AmountMismatch, discrepancy.StatusMismatch, discrepancy.LocalOnly)
}

// reportDoubt leaves a line's money as it is, and asks a person.
func (b *batch) reportDoubt(ctx context.Context, l *line, row network.OrderRow) error {
	l.Discrepant, l.TheirFigure = true, noFigure
	return b.raise(ctx, b.tx, b.network, discrepancy.Discrepancy{
		Kind: discrepancy.StatusMismatch, Record: l.Number, Ours: sideOf(l.Facts, l.Number), Theirs: sideOf(row.Facts, row.OrderNo),
		Cause:   "The network's row was not understood, and is not booked: " + cmp.Or(row.Doubt, "its state is unknown") + ". Look the order up in the network's console, and push what it means.",
		CauseZh: "联盟返回的订单状态、金额或时间无法识别，未入账。请在联盟后台查询该订单，并推送其实际状态。",
	})
}

// reportExtra queues a row that the source from which its order is booked does not have.
func (b *batch) reportExtra(ctx context.Context, sibling *line, row network.OrderRow) error {
	if gross(row.Facts) == 0 {
		return nil
	}
	return b.raise(ctx, b.tx, b.network, discrepancy.Discrepancy{
		Kind: discrepancy.ChannelOnly, Record: sibling.Number, Theirs: sideOf(row.Facts, row.OrderNo),
		Cause:   "The order has a row that its own source has not reported. Import a new export of the whole order, or if it is booked from polls, audit its day.",
		CauseZh: "该订单有一条子订单，其入账来源尚未报告。请导入包含整笔订单的最新报表；若按拉取的数据入账，请重新核对下单当天的订单。",
	})
}

// reportUnlisted queues the lines that the network does not know.
func (b *batch) reportUnlisted(ctx context.Context) error {
	for _, l := range b.lines {
		l.Discrepant, l.TheirFigure = true, noFigure
		if err := b.raise(ctx, b.tx, b.network, discrepancy.Discrepancy{
			Kind: discrepancy.LocalOnly, Record: l.Number, Ours: sideOf(l.Facts, l.OrderNo),
			Cause:   "It was pushed, but the network does not list it among that day's orders. Ask the reseller; if it is not real, push it as void.",
			CauseZh: "该订单来自推送，但联盟当天的订单中没有它。请向推送方核实；若订单不存在，请将其推送为失效。",
		}); err != nil {
			return err
		}
	}
	return nil
}

// reportUnpolled queues a stretch of time that the network has dropped before it could be polled.
func (d *Service) reportUnpolled(ctx context.Context, cursor NetworkCursor, oldestKept time.Time) error {
	from, to := clock.Date(cursor.PolledTo), clock.Date(oldestKept)
	return d.DB.Write(ctx, func(tx *db.Tx) error {
		return d.raise(ctx, tx, cursor.Network, discrepancy.Discrepancy{
			Kind: discrepancy.ChannelOnly, Record: "unpolled-" + from,
			Cause:   "The orders from " + from + " to " + to + " were not polled, and the network's API does not go back that far. Import an export of them, then dismiss this.",
			CauseZh: "未能拉取 " + from + " 至 " + to + " 的订单，联盟接口已无法查询。请导入该时段的报表，然后忽略此差异。",
		})
	})
}

// reportFailed queues the settled rebates that have failed. It runs after a retry.
func (b *batch) reportFailed(ctx context.Context) error {
	for _, l := range b.lines {
		if r := l.settled(); r.Status == Failed {
			causeZh := "返利无法入账：推广者的钱包已注销或余额已达上限，请为其更换钱包。"
			if l.RuleVersion == 0 {
				causeZh = "返利无法入账：没有适用于该订单的返利规则，请添加规则。"
			}
			if err := b.raise(ctx, b.tx, b.network, discrepancy.Discrepancy{
				Kind: discrepancy.StatusMismatch, Record: r.Number, Theirs: sideOf(l.Facts, l.OrderNo),
				Ours:  &discrepancy.Side{Status: string(Failed), Amount: r.Booked, Number: r.Number},
				Cause: "The rebate cannot be credited: " + r.Reason + ".", CauseZh: causeZh,
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// closeFailed closes what reportFailed queued.
func (b *batch) closeFailed(ctx context.Context, l *line) error {
	if l.storedSettled().Status != Failed || l.settled().Status != Succeeded {
		return nil
	}
	return b.Discrepancies.Repair(ctx, b.tx, l.settled().Number, "the rebate has been credited", discrepancy.StatusMismatch)
}
