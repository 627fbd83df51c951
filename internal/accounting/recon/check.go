package recon

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// billCheck is one comparison of one bill with the books. It collects its results in memory until it saves them.
type billCheck struct {
	*Reconciler
	account     Account
	run         Reconciliation
	bill        Bill
	clearing    string // the ledger account for the balance that the bill is about
	feeClearing string // the one for the fee account, if there is one
	action      string // what a person has done to the bill, as the audit log calls it; empty if nothing
	reason      string // why they did it

	linesOutsideDay    int
	sample             sample
	fee                bill.Fee                // the channel's fees on our own lines
	costs              map[string]costs        // by clearing account
	orderCosts         []order.BilledCosts     // the fees and coupons to put right on orders
	costsChanged       map[string]bool         // orders' payments whose costs an earlier check of this bill may have changed
	carried            map[int64]carriedRecord // by record id
	findings           map[discrepancy.Kind][]discrepancy.Discrepancy
	seen               map[string]int // how often each kind of finding has occurred for each record
	refundReturnsUntil time.Time      // the last time at which a refund in this trade bill may have had its money returned
}

// What a person can do to a bill.
const (
	billUploaded = "bill.uploaded"
	billWaived   = "bill.waived"
	billRestored = "bill.restored"
)

// newCheck starts a check of a bill, without the figures of any earlier one.
func newCheck(r *Reconciler, a Account, run Reconciliation, b Bill) *billCheck {
	b.Summary = BillSummary{}
	b.Parts = Parts{}
	b.BeforeFirst = 0
	b.FailedRefunds = nil
	return &billCheck{
		Reconciler:   r,
		account:      a,
		run:          run,
		bill:         b,
		costs:        map[string]costs{},
		costsChanged: map[string]bool{},
		carried:      map[int64]carriedRecord{},
		findings:     map[discrepancy.Kind][]discrepancy.Discrepancy{},
		seen:         map[string]int{},
	}
}

// checkBill compares a bill with the books. With no file, the bill is empty.
func (r *Reconciler) checkBill(ctx context.Context, a Account, run Reconciliation, b Bill, f *billFile, actor string) error {
	if err := newCheck(r, a, run, b).execute(ctx, f, actor); err != nil {
		return fmt.Errorf("check the %s bill of %s: %w", b.Kind, run.Day, err)
	}
	return nil
}

// comparison is the part of a check that depends on the kind of bill. It adds what it finds to its billCheck.
type comparison interface {
	// load reads the records that the bill should list.
	load(ctx context.Context) error
	// readFile streams and matches the lines, and writes nothing. An empty bill has no file to read.
	// A fault of package tabular, or bill.CodeNotABill, makes an optional bill unreadable.
	readFile(ctx context.Context, f *billFile) error
	// finish deals with the lines and records that are left.
	finish(ctx context.Context) error
	// saveLines stores which line each record was paired with, in place of what an earlier check stored.
	saveLines(ctx context.Context) error
}

func (c *billCheck) newComparison() comparison {
	if optional, ok := optionalKinds[c.bill.Kind]; ok {
		return optional.newComparison(c)
	}
	return newMatcher(c)
}

// execute reads and matches the whole file, and only then saves anything. With no file, the bill is empty.
func (c *billCheck) execute(ctx context.Context, f *billFile, actor string) error {
	err := c.DB.Write(ctx, func(tx *db.Tx) (err error) {
		c.clearing, err = c.clearingAccount(ctx, tx, c.account, c.bill.Kind)
		if err != nil {
			return err
		}
		if c.account.HasFeeAccount() {
			c.feeClearing, err = c.clearingAccount(ctx, tx, c.account, channel.FeesBill)
		}
		return err
	})
	if err != nil {
		return err
	}
	m := c.newComparison()
	if err := m.load(ctx); err != nil {
		return err
	}
	before := c.bill
	c.bill.Status = BillEmpty
	c.bill.LastError = reason.Reason{}
	c.bill.Actor = actor
	if f != nil {
		c.bill.Status = BillChecked
		c.bill.Hash = f.hash()
		c.bill.Extension = f.extension()
		c.bill.Size = f.size
		err := m.readFile(ctx, f)
		refusal := fault.From(err)
		if c.keepsUnreadable(before, refusal) {
			return c.saveUnreadable(ctx, f, before, refusal)
		}
		if err != nil {
			return err
		}
	}
	if err := m.finish(ctx); err != nil {
		return err
	}
	return c.save(ctx, m, f, before)
}

// save stores what a check has found, in place of what an earlier one did. It takes many transactions.
// The bill stays waiting or stale until the last one, so if the process dies halfway, the next job checks the
// file that the bill had, or fetches one. Until then the bill has no CheckedAt, which keeps corrections from relying on it.
func (c *billCheck) save(ctx context.Context, m comparison, f *billFile, before Bill) error {
	if before.Status != BillWaiting {
		err := c.DB.Write(ctx, func(tx *db.Tx) error {
			_, err := tx.Exec(ctx, `UPDATE bills SET stale = stale + 1, checked_at = 0 WHERE id = $1`, before.ID)
			return err
		})
		if err != nil {
			return fmt.Errorf("mark the bill as being checked: %w", err)
		}
		before.Stale++
	}
	var saving errgroup.Group
	if f != nil {
		saving.Go(func() error { return f.store(ctx, c.DB) })
	}
	saving.Go(func() error { return m.saveLines(ctx) })
	if err := saving.Wait(); err != nil {
		return err
	}
	if err := c.raiseFindings(ctx); err != nil {
		return err
	}
	// An order's lost callback must be repaired before its costs can be put right.
	if err := c.repair(ctx, c.account); err != nil {
		return err
	}
	if err := c.correctOrderCosts(ctx); err != nil {
		return err
	}
	return c.finalize(ctx, before)
}

// isFromFirstDay reports whether the bill's day is one whose fees and transfers are booked. Earlier ones are in the opening balance.
func (c *billCheck) isFromFirstDay() bool { return c.run.Day >= c.account.firstDay }
