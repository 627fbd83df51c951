package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// checkDue reports whether a commission is to be paid now.
// If a dispute or the like stands in its way, it notes that on the commission.
func checkDue(ctx context.Context, tx *db.Tx, f *orderFunds, c *lockedCommission) (bool, error) {
	funds := f.snapshot(tx.Now())
	if !funds.Payable(c.Role) {
		return false, nil
	}
	check, err := settlementCheckOf(ctx, tx, c)
	if err != nil {
		return false, err
	}
	if !funds.SettlementAllows(c.Role, check) {
		return false, nil
	}
	why, err := reasonToWithhold(ctx, tx, f, c.Role)
	if err != nil {
		return false, err
	}
	c.LineStatus = LineUnpaid
	c.RetryAt = time.Time{}
	c.waitFor(why)
	return why.none(), nil
}

func settlementCheckOf(ctx context.Context, tx *db.Tx, c *lockedCommission) (split.SettlementCheck, error) {
	if c.Status != Settled {
		return split.NotChecked, nil
	}
	settlement, err := db.Recall(tx, "sheets", c.SettlementID, func() (Settlement, error) {
		return db.One[Settlement](ctx, tx, selectSettlements+byKey, c.LeaderID, c.SettlementID)
	})
	switch {
	case err != nil:
		return split.NotChecked, fmt.Errorf("load the settlement of commission %s: %w", c.Number, err)
	case settlement.Checked:
		return split.CheckPassed, nil
	case settlement.Status == SettlementFailed:
		return split.CheckFailed, nil
	default:
		return split.NotChecked, nil
	}
}

// reasonToWithhold says why a party is not to be paid out of an order now, or gives the zero wait.
func reasonToWithhold(ctx context.Context, tx *db.Tx, f *orderFunds, role split.Role) (wait, error) {
	if f.Cancelling != "" {
		return wait{code: WaitsForCancellation, detail: reason.Text(f.Cancelling)}, nil
	}
	if f.Dispute != "" {
		return wait{code: WaitsForOrderDispute, detail: reason.Text(f.Dispute)}, nil
	}
	if f.awaitsSettlement() {
		return wait{code: WaitsForChannelSettlement}, nil
	}
	c := f.commission(role)
	if c == nil || c.finished() {
		return wait{}, nil
	}
	// If an outside payout awaits approval, the platform has probably paid by bank already.
	proposed, err := db.Recall(tx, "approvals", c.Number, func() (bool, error) {
		return db.One[bool](ctx, tx, `SELECT EXISTS (SELECT 1`+outsideProposals+` AND subject = $1)`, c.Number)
	})
	if err != nil {
		return wait{}, fmt.Errorf("look for an outside payout of %s: %w", c.Number, err)
	}
	if proposed {
		return wait{code: WaitsForOutsideApproval}, nil
	}
	return reasonAgainstLeader(ctx, tx, c.earner)
}

const outsideProposals = ` FROM approvals WHERE status IN ('proposed', 'posting') AND kind = 'outside_payout'`

// readOutsideProposals spares reasonToWithhold a query for each of some locked commissions.
func readOutsideProposals(ctx context.Context, tx *db.Tx, commissions []string) error {
	proposed, err := proposedOutside(ctx, tx, commissions)
	if err != nil {
		return err
	}
	for _, number := range commissions {
		db.Remember(tx, "approvals", number, proposed[number])
	}
	return nil
}

// proposedOutside finds which of some commissions have an outside payout that awaits approval.
func proposedOutside(ctx context.Context, q db.Querier, commissions []string) (map[string]bool, error) {
	proposed := map[string]bool{}
	if len(commissions) == 0 {
		return proposed, nil
	}
	err := db.Each(ctx, q, func(number string) error {
		proposed[number] = true
		return nil
	}, `SELECT subject`+outsideProposals+` AND subject = ANY($1)`, commissions)
	if err != nil {
		return nil, fmt.Errorf("look for outside payouts: %w", err)
	}
	return proposed, nil
}

// reasonAgainstLeader says why a leader is to be paid nothing now, or gives the zero wait.
func reasonAgainstLeader(ctx context.Context, tx *db.Tx, l leader.Leader) (wait, error) {
	if l.Dispute != "" {
		return wait{code: WaitsForLeaderDispute, detail: reason.Text(l.Dispute)}, nil
	}
	blocked, err := db.Recall(tx, "list_entries", l.Wallet, func() (map[string]risk.ListEntry, error) {
		return risk.BlockedAccounts(ctx, tx, tx.Now(), l.Wallet)
	})
	if err != nil {
		return wait{}, fmt.Errorf("look for leader %s on the block list: %w", l.Number, err)
	}
	if entry, listed := blocked[l.Wallet]; listed {
		return wait{code: WaitsForBlockList, detail: reason.Text(entry.Reason)}, nil
	}
	return wait{}, nil
}
