package recon

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// billCheck is one reading of one bill, and all that it finds.
type billCheck struct {
	*Reconciler
	account  Account
	run      Reconciliation
	bill     Bill
	clearing string // the ledger account for the balance that the bill is about
	action   string // what a person has done to the bill, as the audit log calls it; empty if nothing
	reason   string // and why

	linesOutsideDay      int
	sample      sample
	fee         bill.Fee
	costs       map[string]costs // by clearing account
	orderFees   []orderFee
	feeChanged  map[string]bool // orders' payments whose fee an earlier check of this bill has changed
	carried     map[int64]carriedRecord
	findings    map[discrepancy.Kind][]discrepancy.Discrepancy
	seen        map[string]int
	refundReturnsUntil time.Time // the last time at which a refund in this trade bill may have had its money returned
}

// What a person can do to a bill.
const (
	billUploaded = "bill.uploaded"
	billWaived   = "bill.waived"
	billRestored = "bill.restored"
)

// orderFee is what a channel really charged for an order's payment.
type orderFee struct {
	payment string
	fee     money.Fen
}

func newCheck(r *Reconciler, a Account, run Reconciliation, b Bill) *billCheck {
	b.Summary, b.Parts, b.BeforeFirst, b.FailedRefunds = BillSummary{}, Parts{}, 0, nil
	return &billCheck{
		Reconciler: r, account: a, run: run, bill: b,
		costs: map[string]costs{}, carried: map[int64]carriedRecord{}, findings: map[discrepancy.Kind][]discrepancy.Discrepancy{}, seen: map[string]int{},
		feeChanged: map[string]bool{},
	}
}

// checkBill compares a bill with the books. With no file, the bill is empty.
func (r *Reconciler) checkBill(ctx context.Context, a Account, run Reconciliation, b Bill, f *billFile, actor string) error {
	return newCheck(r, a, run, b).execute(ctx, f, actor)
}

// execute saves nothing until the whole file has been read and matched.
func (c *billCheck) execute(ctx context.Context, f *billFile, actor string) (err error) {
	if err := c.DB.Write(ctx, func(tx *db.Tx) error {
		c.clearing, err = c.clearingAccount(ctx, tx, c.account, c.bill.Kind)
		return err
	}); err != nil {
		return err
	}
	m := newMatch(c)
	if err := m.load(ctx); err != nil {
		return err
	}
	if err := c.loadChangedFees(ctx); err != nil {
		return err
	}
	before := c.bill
	c.bill.Status, c.bill.LastError, c.bill.Actor = BillEmpty, "", actor
	if f != nil {
		c.bill.Status, c.bill.Hash, c.bill.Extension, c.bill.Size = BillChecked, f.hash(), f.extension(), f.size
		if err := c.read(ctx, f, func(l line) error { return m.matchLine(ctx, l) }); err != nil {
			return err
		}
	}
	if err := m.finish(ctx); err != nil {
		return err
	}
	return c.save(ctx, m, f, before)
}

// save stores what a check has found, in place of what an earlier one did. The bill is waiting or stale until the
// last transaction, so if this dies halfway, the next run checks the file that the bill had, or fetches one.
// For as long it has no CheckedAt, which keeps corrections from relying on it.
func (c *billCheck) save(ctx context.Context, m *matcher, f *billFile, before Bill) error {
	if before.Status != BillWaiting {
		if err := c.DB.Write(ctx, func(tx *db.Tx) error {
			_, err := tx.Exec(ctx, `UPDATE bills SET stale = stale + 1, checked_at = 0 WHERE id = $1`, before.ID)
			return err
		}); err != nil {
			return err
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
	// An order's lost callback must be repaired before its fee can be put right.
	if err := c.repair(ctx, c.account); err != nil {
		return err
	}
	if err := c.correctOrderFees(ctx); err != nil {
		return err
	}
	return c.finalize(ctx, before)
}

// isBooked reports whether the bill's day is one whose fees and transfers are booked. Earlier ones are in the opening balance.
func (c *billCheck) isBooked() bool { return c.run.Day >= c.account.firstDay }

// loadChangedFees lets a better file put an order's fee back to the contract's.
func (c *billCheck) loadChangedFees(ctx context.Context) error {
	return db.Each(ctx, c.DB, func(payment string) error {
		c.feeChanged[payment] = true
		return nil
	}, `SELECT p.number FROM bill_lines l JOIN payments p ON p.id = l.record_id WHERE l.record_id BETWEEN $1 AND $2 AND l.bill_id = $3 AND p.order_number <> ''
		AND EXISTS (SELECT 1 FROM transactions t WHERE t.source <> '' AND t.source = p.number AND t.kind = $4)`, c.bill.FirstRecord, c.bill.LastRecord, c.bill.ID, ledger.ChannelFlow)
}

func (c *billCheck) correctOrderFees(ctx context.Context) (err error) {
	for i := 0; i < len(c.orderFees) && c.isBooked() && err == nil; i++ {
		err = c.Orders.CorrectFee(ctx, c.orderFees[i].payment, c.orderFees[i].fee, jobActor)
	}
	return err
}
