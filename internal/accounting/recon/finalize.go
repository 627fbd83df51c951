package recon

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// finalize is the last step of a check. In one transaction it saves the bill's figures and books the bill.
func (c *billCheck) finalize(ctx context.Context, before Bill) error {
	if c.bill.Kind == channel.TradeBill {
		if err := c.countFailed(ctx); err != nil {
			return err
		}
	}
	summary := &c.bill.Summary.Day
	summary.Total = summary.Succeeded + summary.Pending + summary.Failed
	summary.Fee = c.fee.Fen()
	return c.DB.Write(ctx, func(tx *db.Tx) error {
		run, err := db.One[Reconciliation](ctx, tx, selectRuns+" WHERE id = $1 FOR UPDATE", c.run.ID)
		if err != nil {
			return fmt.Errorf("lock run %s: %w", c.run.Number, err)
		}
		if err := c.saveBill(ctx, tx, before); err != nil {
			return err
		}
		if err := c.saveCarried(ctx, tx); err != nil {
			return err
		}
		if err := c.markFundsBillsStale(ctx, tx, before); err != nil {
			return err
		}
		if err := updateRunStatus(ctx, tx, run); err != nil {
			return err
		}
		if !c.isFromFirstDay() || c.bill.Kind.Optional() {
			return nil
		}
		// The balances from this day on must be compared anew.
		_, err = tx.Exec(ctx, `UPDATE reconciliations SET balances = '' WHERE merchant_account = $1 AND day >= $2 AND balances <> ''`,
			run.MerchantAccount, run.Day)
		if err != nil {
			return fmt.Errorf("clear the balances from %s on: %w", run.Day, err)
		}
		return c.book(ctx, tx, c.account, run, c.bill, c.postings(), forFees, forCoupons, forBank)
	})
}

// saveBill saves the bill as checked, and audits the check if a person caused it.
func (c *billCheck) saveBill(ctx context.Context, tx *db.Tx, before Bill) error {
	// The repairs that followed this check may already have made it stale again, so only the earlier count is taken off.
	stale, err := db.One[int](ctx, tx, `SELECT stale - $2 FROM bills WHERE id = $1`, c.bill.ID, before.Stale)
	if err != nil {
		return fmt.Errorf("load the bill's stale count: %w", err)
	}
	c.bill.Stale = stale
	c.bill.CheckedAt = tx.Now()
	if err := db.Advance(ctx, tx, "bills", billStates, before.Status, c.bill); err != nil {
		return fmt.Errorf("save the bill: %w", err)
	}
	if err := c.keepReplaced(ctx, tx, before); err != nil {
		return err
	}
	if c.action == "" {
		return nil
	}
	after := c.bill
	before.Replaced, after.Replaced = nil, nil // the log has a line of its own for each
	change := audit.Change{Actor: after.Actor, Action: c.action, Subject: c.run.Number, Reason: reason.Text(c.reason)}
	if err := audit.Write(ctx, tx, change, &before, &after); err != nil {
		return fmt.Errorf("audit %s: %w", c.action, err)
	}
	return nil
}

// updateRunStatus marks a locked run as done once none of its bills is waiting, other than optional ones.
func updateRunStatus(ctx context.Context, tx *db.Tx, run Reconciliation) error {
	waiting, err := db.One[bool](ctx, tx,
		`SELECT EXISTS (SELECT 1 FROM bills WHERE reconciliation_id = $1 AND status = 'waiting' AND NOT kind = ANY($2))`, run.ID, channel.OptionalBills)
	if err != nil {
		return fmt.Errorf("look for waiting bills of run %s: %w", run.Number, err)
	}
	from := run.Status
	run.UpdatedAt = tx.Now()
	if !waiting {
		run.Status = Done
	}
	if err := db.Advance(ctx, tx, "reconciliations", states, from, run); err != nil {
		return fmt.Errorf("save run %s: %w", run.Number, err)
	}
	return nil
}

// postings returns what the bill should add to each clearing account. Fees are added up first and rounded once.
func (c *billCheck) postings() map[postingKey]money.Fen {
	wanted := map[postingKey]money.Fen{{c.clearing, forBank}: c.bill.Summary.Bank}
	for clearing, cost := range c.costs {
		wanted[postingKey{clearing, forFees}] = -cost.fee.Fen()
		wanted[postingKey{clearing, forCoupons}] = -cost.coupon
	}
	return wanted
}
