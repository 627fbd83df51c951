package rebate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// storedClaim is the newest known version of a claim (维权): a buyer's complaint that lowers the commission if it is upheld.
type storedClaim struct {
	network.ClaimRow
	Application string
	Network     network.Name
	UpheldAt    time.Time // the time of the earliest version that said "upheld"
}

// loadClaims loads the claims on some rows, by row id.
func (b *batch) loadClaims(ctx context.Context, rowIDs []string) (map[string][]storedClaim, error) {
	query := db.Select[storedClaim]("rebate_claims") + " WHERE row_id = ANY($1) AND network = $2 AND application = $3"
	claims, err := db.All[storedClaim](ctx, b.tx, query, rowIDs, b.network, b.origin.Application)
	if err != nil {
		return nil, fmt.Errorf("load claims: %w", err)
	}
	byRowID := map[string][]storedClaim{}
	for _, claim := range claims {
		byRowID[claim.RowID] = append(byRowID[claim.RowID], claim)
	}
	return byRowID, nil
}

// applyClaims saves reported claims, and takes the upheld ones off their sub-orders.
func (b *batch) applyClaims(ctx context.Context, rows []network.ClaimRow) error {
	rowIDs := make([]string, len(rows))
	for i, row := range rows {
		rowIDs[i] = row.RowID
	}
	if err := loadSubOrders(ctx, b, "row_id = ANY($1) AND row_id <> ''", rowIDs); err != nil {
		return err
	}
	claims, err := b.loadClaims(ctx, rowIDs)
	if err != nil {
		return err
	}
	for _, row := range rows {
		outcome, err := b.saveClaim(ctx, claims, row)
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

// saveClaim saves a reported claim, in the database and in claims, unless a newer version of it is known.
func (b *batch) saveClaim(ctx context.Context, claims map[string][]storedClaim, row network.ClaimRow) (Outcome, error) {
	if !row.Unreadable.IsZero() {
		return Compared, b.reportUnreadableClaim(ctx, row)
	}
	claim := storedClaim{ClaimRow: row, Application: b.origin.Application, Network: b.network}
	claim.ModifiedAt = asStored(claim.ModifiedAt)
	if claim.Upheld {
		claim.UpheldAt = claim.ModifiedAt
	}

	i := slices.IndexFunc(claims[claim.RowID], func(known storedClaim) bool { return known.ClaimID == claim.ClaimID })
	if i < 0 {
		claims[claim.RowID] = append(claims[claim.RowID], claim)
		if err := db.Insert(ctx, b.tx, "rebate_claims", claim); err != nil {
			return "", fmt.Errorf("insert claim %s: %w", claim.ClaimID, err)
		}
		return Created, nil
	}

	known := &claims[claim.RowID][i]
	outcome, replace := b.compareClaims(claim.ClaimRow, known.ClaimRow)
	if !replace {
		return outcome, nil
	}
	if claim.Upheld {
		claim.UpheldAt = earliest(known.UpheldAt, claim.UpheldAt)
	}
	*known = claim
	if err := db.Update(ctx, b.tx, "rebate_claims", claim, "row_id", "claim_id", "network", "application"); err != nil {
		return "", fmt.Errorf("update claim %s: %w", claim.ClaimID, err)
	}
	return outcome, nil
}

// earliest returns the earlier of two times, of which the first may be unknown.
func earliest(known, other time.Time) time.Time {
	if known.IsZero() || other.Before(known) {
		return other
	}
	return known
}

// applyClaim brings the sub-order of a reported claim up to date with all its claims.
func (b *batch) applyClaim(ctx context.Context, row network.ClaimRow, claims []storedClaim, outcome Outcome) error {
	sub := b.findByRowID(row.RowID)
	if sub == nil {
		// A claim may come before its order. By the time of the audit, the order should be here.
		if b.source == Audit && row.Upheld {
			return b.reportUnmatchedClaim(ctx, row)
		}
		return nil
	}
	changed := b.updateClaimed(sub, claims)
	if changed && outcome != Duplicate {
		b.countMissing(sub)
	}
	return nil
}

// updateClaimed sets what claims take off a sub-order, and reports whether that has changed.
func (b *batch) updateClaimed(sub *workingOrder, claims []storedClaim) bool {
	total := claimedTotal(claims)
	if total == sub.Claimed {
		return false
	}
	sub.Claimed = total
	b.addStep(sub, Claimed, total, "")
	return true
}

// applyEarlyClaims applies the claims that came before we knew their sub-orders' row ids.
func (b *batch) applyEarlyClaims(ctx context.Context) error {
	newRowIDs := b.newRowIDs()
	if len(newRowIDs) == 0 {
		return nil
	}
	claims, err := b.loadClaims(ctx, newRowIDs)
	if err != nil {
		return err
	}
	for _, rowID := range newRowIDs {
		sub := b.findByRowID(rowID)
		changed := b.updateClaimed(sub, claims[rowID])
		if !changed {
			continue
		}
		if err := b.closeDiscrepancies(ctx, rowID, subOrderArrived.With(reason.Record(sub.Number)), discrepancy.ChannelOnly); err != nil {
			return err
		}
	}
	return nil
}

// reportUnreadableClaim asks an operator about a claim that we could not understand.
func (b *batch) reportUnreadableClaim(ctx context.Context, row network.ClaimRow) error {
	return b.report(ctx, discrepancy.Discrepancy{
		Kind: discrepancy.StatusMismatch, Record: row.ClaimID, Theirs: &discrepancy.Side{Status: string(network.Unknown), Number: row.RowID},
		Cause: causeClaimUnreadable.With(row.Unreadable),
	})
}

// reportUnmatchedClaim asks an operator about an upheld claim whose sub-order we do not have.
func (b *batch) reportUnmatchedClaim(ctx context.Context, row network.ClaimRow) error {
	return b.report(ctx, discrepancy.Discrepancy{
		Kind: discrepancy.ChannelOnly, Record: row.RowID, Theirs: &discrepancy.Side{Status: "claimed", Amount: row.Amount, Number: row.ClaimID},
		Cause: causeClaimUnmatched.With(),
	})
}
