package recon

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// maxSupplierFindings bounds a day's discrepancies about suppliers' money. Beyond it, one stands for the rest.
const maxSupplierFindings = 100

// The DedupKeys of the discrepancies about a supplier's money. Those about a balance are followed by the day.
const (
	aboutInflow  = "supplier inflow"  // a line into the balance is missing or differs
	aboutOutflow = "supplier outflow" // likewise, out of it
	aboutHeld    = "supplier held "
	aboutTotal   = "supplier total "
	aboutBill    = "supplier lines "
)

// aboutSupplier is the SQL condition for those discrepancies.
const aboutSupplier = `occasion LIKE 'supplier %'`

func aboutFlow(inflow bool) string {
	if inflow {
		return aboutInflow
	}
	return aboutOutflow
}

// supplierFinding is a discrepancy that still lacks its run and its leader. One about a balance also lacks its record.
type supplierFinding = discrepancy.Discrepancy

func balanceFinding(about string, cause reason.Reason, ours, theirs money.Fen) supplierFinding {
	return supplierFinding{
		Kind:       discrepancy.AmountMismatch,
		RecordType: discrepancy.Balance,
		DedupKey:   about,
		Ours:       &discrepancy.Side{Status: "closing", Amount: ours},
		Theirs:     &discrepancy.Side{Status: "closing", Amount: theirs},
		Gap:        theirs - ours,
		Cause:      cause,
	}
}

// supplierResult is what a check has found of one sub-merchant.
type supplierResult struct {
	day      SupplierDay
	findings []discrepancy.Discrepancy
}

// identify returns figures as those of a sub-merchant on the run's day.
func (c *supplierCheck) identify(d SupplierDay, subMerchant string) SupplierDay {
	d.Reconciliation = c.run.Number
	d.MerchantAccount = c.account.Name
	d.Day = c.run.Day
	d.StartsAt = c.run.StartsAt
	d.Leader = c.suppliers[subMerchant].Leader
	d.SubMerchant = subMerchant
	return d
}

// newResult completes a sub-merchant's findings. It drops those that another bill has reported, and all if the sub-merchant is no supplier's.
func (c *supplierCheck) newResult(subMerchant string, figures SupplierDay, findings []supplierFinding) supplierResult {
	result := supplierResult{day: c.identify(figures, subMerchant)}
	result.day.Status = SupplierMatched
	if result.day.Leader == "" {
		return result
	}
	for _, d := range findings {
		result.day.Status = SupplierDiffers
		if c.reported[d.Record] {
			continue
		}
		if d.RecordType == discrepancy.Balance {
			d.Record = subMerchant
			d.DedupKey += c.run.Day
		}
		d.Channel = c.run.Channel
		d.MerchantAccount = c.account.Name
		d.Reconciliation = c.run.Number
		d.BillID = c.billID
		d.Leader = result.day.Leader
		result.findings = append(result.findings, d)
	}
	return result
}

// save stores the results in place of an earlier check's. The check is finished only by its last transaction, so one that dies is repeated.
func (c *supplierCheck) save(ctx context.Context, results []supplierResult) error {
	if err := c.repairRestoredBalances(ctx, results); err != nil {
		return err
	}
	if err := c.saveDays(ctx, results); err != nil {
		return err
	}
	return c.DB.Write(ctx, func(tx *db.Tx) error {
		if err := c.raiseSupplierFindings(ctx, tx, capFindings(results)); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE supplier_checks SET finished = TRUE WHERE reconciliation_id = $1`, c.run.ID); err != nil {
			return fmt.Errorf("note that the check has finished: %w", err)
		}
		return nil
	})
}

func (c *supplierCheck) saveDays(ctx context.Context, results []supplierResult) error {
	stale, err := db.All[string](ctx, c.DB, `SELECT sub_merchant FROM supplier_days WHERE reconciliation = $1`, c.run.Number)
	if err != nil {
		return fmt.Errorf("load the suppliers of an earlier check: %w", err)
	}
	saved := map[string]bool{}
	for batch := range slices.Chunk(results, lookupSize) {
		if err := c.DB.Write(ctx, func(tx *db.Tx) error { return c.replaceDays(ctx, tx, batch) }); err != nil {
			return fmt.Errorf("save the suppliers' days: %w", err)
		}
		for _, result := range batch {
			saved[result.day.SubMerchant] = true
		}
	}
	stale = slices.DeleteFunc(stale, func(subMerchant string) bool { return saved[subMerchant] })
	for batch := range slices.Chunk(stale, lookupSize) {
		err := c.DB.Write(ctx, func(tx *db.Tx) error {
			_, err := c.deleteDays(ctx, tx, batch)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// replaceDays emits an event for each day that differs, unless it did before.
func (c *supplierCheck) replaceDays(ctx context.Context, tx *db.Tx, results []supplierResult) error {
	days := make([]SupplierDay, len(results))
	subMerchants := make([]string, len(results))
	for i, result := range results {
		days[i] = result.day
		subMerchants[i] = result.day.SubMerchant
	}
	before, err := c.deleteDays(ctx, tx, subMerchants)
	if err != nil {
		return err
	}
	if err := db.Insert(ctx, tx, "supplier_days", days...); err != nil {
		return err
	}
	for _, d := range days {
		if d.Status != SupplierDiffers || before[d.SubMerchant] == SupplierDiffers {
			continue
		}
		if err := event.Emit(ctx, tx, c.suppliers[d.SubMerchant].Application, "supplier_day.differs", d); err != nil {
			return fmt.Errorf("emit the event of sub-merchant %s: %w", d.SubMerchant, err)
		}
	}
	return nil
}

// deleteDays returns the status that each sub-merchant's day had.
func (c *supplierCheck) deleteDays(ctx context.Context, tx *db.Tx, subMerchants []string) (map[string]SupplierStatus, error) {
	statuses := map[string]SupplierStatus{}
	err := db.Each(ctx, tx, func(d SupplierDay) error {
		statuses[d.SubMerchant] = d.Status
		return nil
	}, `DELETE FROM supplier_days WHERE merchant_account = $1 AND sub_merchant = ANY($2) AND day = $3 RETURNING sub_merchant, status`,
		c.account.Name, subMerchants, c.run.Day)
	if err != nil {
		return nil, fmt.Errorf("delete the days of an earlier check: %w", err)
	}
	return statuses, nil
}

// capFindings returns the day's findings. The one that stands for the rest names the first leader of those.
func capFindings(results []supplierResult) []discrepancy.Discrepancy {
	var all []discrepancy.Discrepancy
	for _, result := range results {
		all = append(all, result.findings...)
	}
	if len(all) <= maxSupplierFindings+1 {
		return all
	}
	first := all[maxSupplierFindings]
	rest := discrepancy.Discrepancy{
		Kind: discrepancy.AmountMismatch, Channel: first.Channel, MerchantAccount: first.MerchantAccount, Reconciliation: first.Reconciliation,
		BillID: first.BillID, Leader: first.Leader, RecordType: discrepancy.Other, Record: first.Reconciliation, DedupKey: aboutBill,
		Cause: manySuppliersDiffer,
	}
	for _, d := range all[maxSupplierFindings:] {
		rest.Gap += d.Gap
	}
	return append(all[:maxSupplierFindings], rest)
}

// raiseSupplierFindings queues the findings, and repairs those of an earlier check of the day that are gone.
func (c *supplierCheck) raiseSupplierFindings(ctx context.Context, tx *db.Tx, findings []discrepancy.Discrepancy) error {
	found := map[string]bool{}
	for _, d := range findings {
		number, err := c.Discrepancies.Ensure(ctx, tx, d)
		if err != nil {
			return err
		}
		found[number] = true
	}
	open, err := db.All[discrepancy.Discrepancy](ctx, tx, selectDiscrepancies+
		` WHERE reconciliation <> '' AND reconciliation = $1 AND `+aboutSupplier+` AND `+discrepancy.Unresolved+` ORDER BY id FOR UPDATE`, c.run.Number)
	if err != nil {
		return fmt.Errorf("lock the day's discrepancies about suppliers: %w", err)
	}
	for _, d := range open {
		// A bill shows no freezing, so it cannot tell that held money is back.
		unseen := c.Source == FromBill && strings.HasPrefix(d.DedupKey, aboutHeld)
		if found[d.Number] || unseen {
			continue
		}
		if err := c.Discrepancies.MarkRepaired(ctx, tx, &d, goneFromDay.With(), jobActor); err != nil {
			return err
		}
	}
	return nil
}

// repairRestoredBalances repairs an earlier day's discrepancy about a balance if exactly that money has come back on this day. Then the
// sides only disagreed on the day, as when a record that a restore had lost is made again.
func (c *supplierCheck) repairRestoredBalances(ctx context.Context, results []supplierResult) error {
	open, err := db.All[discrepancy.Discrepancy](ctx, c.DB, selectDiscrepancies+` WHERE `+discrepancy.Unresolved+`
		AND `+aboutSupplier+` AND merchant_account = $1 AND record_type = $2
		AND EXISTS (SELECT 1 FROM directory n JOIN reconciliations r ON r.id = n.id WHERE n.number = reconciliation AND r.day < $3)`,
		c.account.Name, discrepancy.Balance, c.run.Day)
	if err != nil {
		return fmt.Errorf("load the open discrepancies about suppliers' balances: %w", err)
	}
	for _, d := range open {
		cancels := slices.ContainsFunc(results, func(r supplierResult) bool {
			return r.day.SubMerchant == d.Record && r.day.Source == FromBalance && r.day.Own == -d.Gap
		})
		if !cancels {
			continue
		}
		if err := c.markRepaired(ctx, d.Number, backInBalance.With(reason.Text(c.run.Day))); err != nil {
			return err
		}
	}
	return nil
}
