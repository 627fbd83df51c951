package recon

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// keepsUnreadable reports whether a file that its reader has refused is kept all the same. The download of an optional
// bill has passed its hash, so fetching it again would bring the same layout. A person's file is refused as any other.
func (c *billCheck) keepsUnreadable(before Bill, refusal *fault.Error) bool {
	if refusal == nil || !c.bill.Kind.Optional() || c.action != "" || before.Status == BillChecked {
		return false
	}
	return refusal.Code == tabular.CodeBadFile || refusal.Code == bill.CodeNotABill
}

// saveUnreadable keeps a file that cannot be read, and drops whatever its lines seemed to show.
func (c *billCheck) saveUnreadable(ctx context.Context, f *billFile, before Bill, refusal *fault.Error) error {
	if err := f.store(ctx, c.DB); err != nil {
		return err
	}
	c.bill.Status = BillUnreadable
	c.bill.LastError = refusal.Reason
	c.bill.Summary = BillSummary{}
	c.bill.Parts = Parts{}
	return c.DB.Write(ctx, func(tx *db.Tx) error {
		if err := c.saveBill(ctx, tx, before); err != nil {
			return err
		}
		return c.alertUnreadable(ctx, tx)
	})
}

// alertUnreadable raises an alert, unless another of the account's recent bills of this kind is unreadable and so has raised one.
func (c *billCheck) alertUnreadable(ctx context.Context, tx *db.Tx) error {
	known, err := db.One[bool](ctx, tx,
		`SELECT EXISTS (SELECT 1 FROM bills WHERE merchant_account = $1 AND kind = $2 AND day >= $3 AND day <> $4 AND status = $5)`,
		c.account.Name, c.bill.Kind, clock.Date(c.run.StartsAt.Add(-billRetention)), c.run.Day, BillUnreadable)
	if err != nil {
		return fmt.Errorf("look for other unreadable bills: %w", err)
	}
	if known {
		return nil
	}
	return alert.Raise(ctx, tx, alert.Alert{
		Kind:     alert.BillUnreadable,
		Subject:  c.account.Name,
		DedupKey: fmt.Sprint(c.bill.Kind, " ", c.run.Day),
		Message:  billUnreadable.With(BillTitle(c.bill.Kind), reason.Text(c.account.Name), reason.Text(c.run.Day), c.bill.LastError, reason.Record(c.run.Number)),
	})
}

// recheckUnreadable reads the kept file again. If that still fails, it asks the channel, which may have put the file right.
func (r *Reconciler) recheckUnreadable(ctx context.Context, a Account, run Reconciliation, b Bill) error {
	if err := r.recheckFile(ctx, a, run, b); err != nil {
		return err
	}
	after, err := db.One[Bill](ctx, r.DB, selectBills+` WHERE id = $1`, b.ID)
	if err != nil {
		return fmt.Errorf("load the %s bill of %s: %w", b.Kind, b.Day, err)
	}
	if after.Status != BillUnreadable {
		return nil
	}
	_, err = r.fetchFile(ctx, a, run, after) // if the channel gives nothing, the kept file stands
	return err
}
