package recon

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// A refund that fails has left the channel's balance and come back. How a fund-flow bill's lines
// about it count depends on how the trade bill has it, which may be checked later, or be replaced.

// noteFailedRefund notes a refund that had failed when the trade bill was cut, on the morning after its day at the latest.
func (c *billCheck) noteFailedRefund(number string) {
	if number != "" && len(c.bill.FailedRefunds) < maxFindings {
		c.bill.FailedRefunds = append(c.bill.FailedRefunds, number)
	}
}

// noteUnsucceededRefund notes a refund in the trade bill that has not succeeded here.
func (c *billCheck) noteUnsucceededRefund(r Record) {
	until := r.UpdatedAt
	if !r.Final() {
		until = c.DB.Clock().Now()
	}
	if until.After(c.refundReturnsUntil) {
		c.refundReturnsUntil = until
	}
}

// failedRefunds returns the failed refunds whose money can have moved on the bill's day.
func (c *billCheck) failedRefunds(ctx context.Context) (map[string]bool, error) {
	failed := map[string]bool{}
	return failed, db.Each(ctx, c.DB, func(b Bill) error {
		for _, number := range b.FailedRefunds {
			failed[number] = true
		}
		return nil
	}, selectBills+` WHERE merchant_account = $1 AND kind = $2 AND day IN ($3, $4)`, c.account.Name, channel.TradeBill, c.run.Day, clock.Date(c.run.StartsAt.Add(-day)))
}

// markFundsBillsStale has those fund-flow bills checked again that came before this trade bill, and may tell of its refunds.
func (c *billCheck) markFundsBillsStale(ctx context.Context, tx *db.Tx, before Bill) error {
	until := c.refundReturnsUntil
	if len(c.bill.FailedRefunds)+len(before.FailedRefunds) > 0 && until.Before(c.run.endsAt()) {
		until = c.run.endsAt()
	}
	if until.IsZero() || c.bill.Hash == before.Hash {
		return nil
	}
	_, err := tx.Exec(ctx, `UPDATE bills SET stale = stale + 1 WHERE merchant_account = $1 AND kind = $2 AND status = 'checked' AND day BETWEEN $3 AND $4`,
		c.account.Name, channel.FundsBill, c.run.Day, clock.Date(until))
	return err
}
