package recon

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// finalize books the bill and saves its figures. The balances from its day on must then be compared anew.
func (c *billCheck) finalize(ctx context.Context, before Bill) error {
	if c.bill.Kind == channel.TradeBill {
		if err := c.countFailed(ctx); err != nil {
			return err
		}
	}
	s := &c.bill.Summary.Day
	s.Total, s.Fee = s.Succeeded+s.Pending+s.Failed, c.fee.Fen()
	return c.DB.Write(ctx, func(tx *db.Tx) error {
		run, err := db.One[Reconciliation](ctx, tx, selectRuns+" WHERE id = $1 FOR UPDATE", c.run.ID)
		if err != nil {
			return err
		}
		// The repairs that followed this check may already have outdated it.
		if c.bill.Stale, err = db.One[int](ctx, tx, `SELECT stale - $2 FROM bills WHERE id = $1`, c.bill.ID, before.Stale); err != nil {
			return err
		}
		c.bill.CheckedAt = tx.Now()
		if err := cmp.Or(c.saveBill(ctx, tx, before), c.saveCarried(ctx, tx), c.markFundsBillsStale(ctx, tx, before), finishRun(ctx, tx, run)); err != nil || !c.isBooked() {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE reconciliations SET balances = '' WHERE merchant_account = $1 AND day >= $2 AND balances <> ''`, run.MerchantAccount, run.Day); err != nil {
			return err
		}
		return c.book(ctx, tx, c.account, run, c.bill, c.postings(), forFees, forCoupons, forBank)
	})
}

func (c *billCheck) saveBill(ctx context.Context, tx *db.Tx, before Bill) error {
	if err := db.Advance(ctx, tx, "bills", billStates, before.Status, c.bill); err != nil {
		return err
	}
	if err := c.keepReplaced(ctx, tx, before); err != nil {
		return err
	}
	if c.action == "" {
		return nil
	}
	after := c.bill
	before.Replaced, after.Replaced = nil, nil // the log has a line of its own for each
	return audit.Write(ctx, tx, audit.Change{Actor: after.Actor, Action: c.action, Subject: c.run.Number, Reason: c.reason}, &before, &after)
}

func finishRun(ctx context.Context, tx *db.Tx, run Reconciliation) error {
	waiting, err := db.One[bool](ctx, tx, `SELECT EXISTS (SELECT 1 FROM bills WHERE reconciliation_id = $1 AND status = 'waiting')`, run.ID)
	if err != nil {
		return err
	}
	from := run.Status
	if run.UpdatedAt = tx.Now(); !waiting {
		run.Status = Done
	}
	return db.Advance(ctx, tx, "reconciliations", states, from, run)
}

func (c *billCheck) postings() map[postingKey]money.Fen {
	wanted := map[postingKey]money.Fen{{c.clearing, forBank}: c.bill.Summary.Bank}
	for clearing, cost := range c.costs {
		wanted[postingKey{clearing, forFees}], wanted[postingKey{clearing, forCoupons}] = -cost.fee.Fen(), -cost.coupon
	}
	return wanted
}
