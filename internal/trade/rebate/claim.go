package rebate

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

type storedClaim struct {
	network.ClaimRow
	Application string
	Network     network.Name
	UpheldAt    time.Time // the earliest version that said so
}

// claimsOn loads the claims on some rows, by row.
func (b *batch) claimsOn(ctx context.Context, rowIDs []string) (map[string][]storedClaim, error) {
	claims := map[string][]storedClaim{}
	return claims, db.Each(ctx, b.tx, func(c storedClaim) error {
		claims[c.RowID] = append(claims[c.RowID], c)
		return nil
	}, db.Select[storedClaim]("rebate_claims")+" WHERE row_id = ANY($1) AND network = $2 AND application = $3", rowIDs, b.network, b.origin.Application)
}

func (b *batch) takeClaims(ctx context.Context, rows []network.ClaimRow) error {
	rowIDs := make([]string, len(rows))
	for i, row := range rows {
		rowIDs[i] = row.RowID
	}
	if err := load(ctx, b, "row_id = ANY($1) AND row_id <> ''", rowIDs); err != nil {
		return err
	}
	claims, err := b.claimsOn(ctx, rowIDs)
	if err != nil {
		return err
	}
	for _, row := range rows {
		outcome, err := b.takeClaim(ctx, claims, storedClaim{ClaimRow: row, Application: b.origin.Application, Network: b.network})
		if err != nil {
			return err
		}
		b.counts[outcome]++
		if err := b.applyClaim(ctx, row, claims[row.RowID], outcome); err != nil {
			return err
		}
	}
	return nil
}

// takeClaim saves a claim unless a newer version of it is known. Within one second, a claim can only have been upheld.
func (b *batch) takeClaim(ctx context.Context, claims map[string][]storedClaim, c storedClaim) (Outcome, error) {
	if c.Doubt != "" {
		return Compared, b.raise(ctx, b.tx, b.network, discrepancy.Discrepancy{
			Kind: discrepancy.StatusMismatch, Record: c.ClaimID, Theirs: &discrepancy.Side{Status: string(network.Unknown), Number: c.RowID},
			Cause:   "A claim was not understood, and is not booked: " + c.Doubt + ". Look it up in the network's console, and push what it means.",
			CauseZh: "一条维权记录的状态、金额或时间无法识别，未入账。请在联盟后台查询该记录，并推送其实际结果。",
		})
	}
	c.ModifiedAt = c.ModifiedAt.UTC().Truncate(time.Microsecond)
	if c.Upheld {
		c.UpheldAt = c.ModifiedAt
	}
	i := slices.IndexFunc(claims[c.RowID], func(known storedClaim) bool { return known.ClaimID == c.ClaimID })
	if i < 0 {
		claims[c.RowID] = append(claims[c.RowID], c)
		return Created, db.Insert(ctx, b.tx, "rebate_claims", c)
	}
	known, outcome := &claims[c.RowID][i], Updated
	newer := c.ModifiedAt.After(known.ModifiedAt)
	if c.Upheld == known.Upheld && c.Amount == known.Amount {
		if outcome = Duplicate; !newer {
			return outcome, nil
		}
	} else if winsTie := b.isLive() || c.Upheld && !known.Upheld; !newer && (!winsTie || c.ModifiedAt.Before(known.ModifiedAt)) {
		return Stale, nil
	}
	if c.Upheld {
		c.UpheldAt = earliest(known.UpheldAt, c.UpheldAt)
	}
	*known = c
	return outcome, db.Update(ctx, b.tx, "rebate_claims", c, "row_id", "claim_id", "network", "application")
}

func (b *batch) applyClaim(ctx context.Context, row network.ClaimRow, claims []storedClaim, outcome Outcome) error {
	l := b.lineOf(row.RowID)
	switch {
	case l != nil:
		if b.totalClaims(l, claims) && outcome != Duplicate {
			b.foundMissing(l)
		}
	case b.source == Audit && row.Upheld:
		return b.raise(ctx, b.tx, b.network, discrepancy.Discrepancy{
			Kind: discrepancy.ChannelOnly, Record: row.RowID, Theirs: &discrepancy.Side{Status: "claimed", Amount: row.Amount, Number: row.ClaimID},
			Cause:   "A claim was upheld on a sub-order whose id is not known here. Audit the day of the order, or import an export that has sub-order ids.",
			CauseZh: "维权已成立，但本地没有这个子订单号。请重新核对下单当天的订单，或导入带子订单号的报表。",
		})
	}
	return nil
}

// totalClaims reports whether the line's total has changed.
func (b *batch) totalClaims(l *line, claims []storedClaim) bool {
	var total money.Fen
	for _, c := range claims {
		if c.Upheld {
			total += c.Amount
		}
	}
	if total == l.Claimed {
		return false
	}
	l.Claimed = total
	b.note(l, Claimed, total, "")
	return true
}

// adoptClaims applies the claims that came before their sub-orders' ids were known.
func (b *batch) adoptClaims(ctx context.Context) error {
	var rowIDs []string
	for _, l := range b.lines {
		if l.RowID != l.stored.RowID {
			rowIDs = append(rowIDs, l.RowID)
		}
	}
	if len(rowIDs) == 0 {
		return nil
	}
	claims, err := b.claimsOn(ctx, rowIDs)
	for i := 0; i < len(rowIDs) && err == nil; i++ {
		if l := b.lineOf(rowIDs[i]); b.totalClaims(l, claims[l.RowID]) {
			err = b.Discrepancies.Repair(ctx, b.tx, l.RowID, "the sub-order has arrived as "+l.Number, discrepancy.ChannelOnly)
		}
	}
	return err
}
