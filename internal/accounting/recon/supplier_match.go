package recon

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// subFundsMatch is the matching of one day's sub-merchants' bill.
type subFundsMatch struct {
	*supplierCheck
	lines    map[string]*supplierLines // by sub-merchant
	accounts map[string]bill.SubAccount
	others   otherBills
	records  map[string]Record // of the unpaired lines, by our number and by the channel's
	kept     map[listedLine]bool
}

// matchBill compares each sub-merchant that is in the bill, or should be.
func (c *supplierCheck) matchBill(ctx context.Context, movements map[string][]supplierMovement) ([]supplierResult, error) {
	m := &subFundsMatch{supplierCheck: c, lines: map[string]*supplierLines{}, records: map[string]Record{}, kept: map[listedLine]bool{}}
	for subMerchant, list := range movements {
		m.lines[subMerchant] = newSupplierLines(c.run.StartsAt, list)
	}
	for _, step := range []func(context.Context) error{m.pairLines, m.lookUpUnpaired, m.loadOtherBills} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	subMerchants := slices.Sorted(maps.Keys(m.lines))
	previous, err := c.loadPrevious(ctx, subMerchants)
	if err != nil {
		return nil, err
	}
	var results []supplierResult
	for _, subMerchant := range subMerchants {
		result := m.compare(subMerchant, previous[subMerchant])
		_, inBill := m.accounts[subMerchant]
		if inBill || result.day.Status == SupplierDiffers {
			results = append(results, result)
		}
	}
	return results, m.saveKept(ctx)
}

func (m *subFundsMatch) pairLines(ctx context.Context) error {
	return m.readKept(ctx, channel.SubFundsBill, func(source tabular.Source) error {
		funds, err := bill.ReadSubFunds(ctx, source, func(l bill.SubFlow) error {
			if m.lines[l.SubMerchant] == nil {
				m.lines[l.SubMerchant] = newSupplierLines(m.run.StartsAt, nil)
			}
			m.lines[l.SubMerchant].pair(l.Flow)
			return nil
		})
		m.accounts = funds.SubAccounts
		return err
	})
}

// lookUpUnpaired loads the records of lines that WeChat has posted on another day than we expected.
func (m *subFundsMatch) lookUpUnpaired(ctx context.Context) error {
	numbers := map[string]bool{}
	for _, lines := range m.lines {
		for _, l := range lines.unpaired {
			numbers[l.Number] = true
			numbers[l.ChannelNo] = true
		}
	}
	delete(numbers, "")
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(numbers)), lookupSize) {
		byNumber, err := findRecords(ctx, m.DB, batch)
		if err != nil {
			return err
		}
		byReceipt, err := shareOrders.find(ctx, m.DB, movesMoney+` AND r.receipt <> '' AND r.receipt = ANY($1)`, batch)
		if err != nil {
			return err
		}
		withdrawn, err := db.All[Record](ctx, m.DB, `
			SELECT 'supplier_withdrawal' AS type, number, channel_number AS receipt, status, amount, created_at AS moved_at FROM supplier_withdrawals
			WHERE id IN (SELECT id FROM directory WHERE number = ANY($1)
				UNION ALL SELECT id FROM supplier_withdrawals WHERE channel_number <> '' AND channel_number = ANY($1))`, batch)
		if err != nil {
			return fmt.Errorf("look up the sub-merchants' withdrawals: %w", err)
		}
		for _, r := range slices.Concat(byNumber, byReceipt, withdrawn) {
			m.records[r.Number] = r
			m.records[r.Receipt] = r
		}
	}
	delete(m.records, "")
	return nil
}

func (m *subFundsMatch) loadOtherBills(ctx context.Context) error {
	var numbers []string
	for _, r := range m.records {
		numbers = append(numbers, r.Number)
	}
	for _, lines := range m.lines {
		for i := range lines.movements {
			if mv := &lines.movements[i]; mv.mayConcernOtherDays(m.run.StartsAt) {
				numbers = append(numbers, mv.number, cmp.Or(mv.receipt, mv.number))
			}
		}
	}
	m.others.listed = map[listedLine]bool{}
	for batch := range slices.Chunk(numbers, lookupSize) {
		err := db.Each(ctx, m.DB, func(l listedLine) error {
			m.others.listed[l] = true
			return nil
		}, `SELECT record, inflow FROM supplier_lines WHERE record = ANY($1) AND reconciliation_id <> $2`, batch, m.run.ID)
		if err != nil {
			return fmt.Errorf("load the lines of other days: %w", err)
		}
	}

	matched, err := db.All[string](ctx, m.DB, `SELECT day FROM supplier_checks WHERE merchant_account = $1 AND day < $2 AND source = $3 ORDER BY day DESC`,
		m.account.Name, m.run.Day, FromBill)
	if err != nil {
		return fmt.Errorf("load the days whose bills were matched: %w", err)
	}
	m.others.readSince = m.run.StartsAt
	for _, date := range matched {
		dayBefore := m.others.readSince.Add(-day)
		if date != clock.Date(dayBefore) {
			break
		}
		m.others.readSince = dayBefore
	}
	return m.noteListedOnOwnDay(ctx)
}

// noteListedOnOwnDay counts as listed the records that succeeded on a day whose bill was matched, and was not found to lack them.
// Those leave no row, and another line of theirs is a repeat.
func (m *subFundsMatch) noteListedOnOwnDay(ctx context.Context) error {
	earlier := map[string]Record{}
	for _, r := range m.records {
		beganAfter := r.MovedAt.After(m.others.readSince.Add(nearMidnight))
		endedBefore := r.UpdatedAt.Before(m.run.StartsAt.Add(-nearMidnight))
		if r.Status == succeeded && r.Type != discrepancy.SupplierWithdrawal && beganAfter && endedBefore {
			earlier[r.Number] = r
		}
	}
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(earlier)), lookupSize) {
		missed, err := db.All[string](ctx, m.DB, `SELECT record FROM discrepancies WHERE record = ANY($1) AND kind = 'local_only'`, batch)
		if err != nil {
			return fmt.Errorf("look for records that a bill has lacked: %w", err)
		}
		for _, number := range missed {
			delete(earlier, number)
		}
	}
	for number, r := range earlier {
		m.others.listed[listedLine{number, entersSupplier(r.Type)}] = true
	}
	return nil
}

func (m *subFundsMatch) compare(subMerchant string, previous SupplierDay) supplierResult {
	d := SupplierDay{Source: FromBill, KnownShort: previous.KnownShort}
	lines := m.lines[subMerchant]
	var findings []supplierFinding
	var unknown []bill.Flow
	for _, l := range lines.unpaired {
		r, known := m.recordOf(l)
		if !known {
			unknown = append(unknown, l)
			continue
		}
		if finding, differs := m.countUntimely(&d, l, r); differs {
			findings = append(findings, finding)
		}
	}
	lines.unpaired = unknown
	findings = append(findings, lines.compare(&d, m.others)...)
	m.keep(lines)

	// A day without a bill may have moved the balance unseen.
	if previous.StartsAt.Add(day).Before(m.others.readSince) {
		previous = SupplierDay{}
	}
	account, inBill := m.accounts[subMerchant]
	if !inBill {
		account = bill.SubAccount{Opening: previous.Closing, Closing: previous.Closing}
	}
	if finding, differs := checkClosing(&d, account, previous); differs {
		findings = append(findings, finding)
	}
	return m.newResult(subMerchant, d, findings)
}

// recordOf returns the record that an unpaired line names, unless the line is on a share's receiving side.
func (m *subFundsMatch) recordOf(l bill.Flow) (r Record, known bool) {
	r, known = m.records[l.ChannelNo]
	if !known {
		r, known = m.records[l.Number]
	}
	receives := r.isShare() && r.Status == succeeded && bringsIn(l) != entersSupplier(r.Type)
	fits := slices.Contains(linePurposes[r.Type], l.Purpose) && !isRecovery(l)
	return r, known && fits && !receives
}

// entersSupplier reports whether a type of record brings money to the supplier whose record it is.
func entersSupplier(t discrepancy.RecordType) bool {
	return t == discrepancy.Payment || t == discrepancy.Return || t == discrepancy.Subsidy
}

// countUntimely counts the line of a record that should have had none on this day.
func (m *subFundsMatch) countUntimely(d *SupplierDay, l bill.Flow, r Record) (finding supplierFinding, differs bool) {
	if l.Purpose == bill.ForFee {
		d.Recorded += l.Amount
		return finding, false
	}
	listed := listedLine{r.Number, bringsIn(l)}
	finding, differs = judgeUntimely(l, r, m.others.listed[listed] || m.kept[listed], m.others.listed[listedLine{r.Number, !listed.Inflow}])
	m.kept[listed] = true
	if differs {
		d.countDiffering(l.Amount)
	} else {
		d.Recorded += l.Amount
	}
	return finding, differs
}

// judgeUntimely reports whether such a line differs from its record. It does not if it is only early or late.
func judgeUntimely(l bill.Flow, r Record, listedBefore, undoneElsewhere bool) (d supplierFinding, differs bool) {
	inflow := bringsIn(l)
	undoes := inflow != entersSupplier(r.Type)
	d = supplierFinding{
		Kind: discrepancy.StatusMismatch, RecordType: r.Type, Record: r.Number, DedupKey: aboutFlow(inflow),
		Ours: r.side(), Theirs: flowSide(l, r.Type), Gap: l.Amount,
	}
	switch {
	case listedBefore:
		d.Kind = discrepancy.Duplicate
		return withCause(d, supplierLineRepeated), true
	case undoes && r.Status == succeeded && r.Type == discrepancy.SupplierWithdrawal:
		d.Theirs.Status = returned
		return withCause(d, withdrawalCameBack), true
	case undoes && r.Status == succeeded:
		d.Kind = discrepancy.DirectionMismatch
		return withCause(d, supplierAmountDiffers), true
	case !undoes && r.Final() && r.Status != succeeded && !undoneElsewhere && r.Type != discrepancy.Payment:
		d.DedupKey = aboutFlow(!inflow) // the line that would repair it
		return withCause(d, supplierNotUndone), true
	default:
		return d, false
	}
}

// keep notes the lines that another day's check may look for. A line that has no record may get one after a restore.
func (m *subFundsMatch) keep(lines *supplierLines) {
	for i := range lines.movements {
		if mv := &lines.movements[i]; mv.lines > 0 && mv.mayConcernOtherDays(m.run.StartsAt) {
			m.kept[listedLine{mv.number, mv.inflow}] = true
		}
	}
	for _, l := range lines.unpaired {
		mayBeLost := l.Purpose != bill.ForTrade && l.Purpose != bill.ForFee && !isRecovery(l)
		if mayBeLost && l.Number != "" {
			m.kept[listedLine{l.Number, l.Amount > 0}] = true
		}
	}
}

// saveKept stores the lines in place of an earlier check's, and repairs other days' discrepancies that have waited for them.
func (m *subFundsMatch) saveKept(ctx context.Context) error {
	type row struct {
		listedLine
		ReconciliationID int64
	}
	err := m.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM supplier_lines WHERE reconciliation_id = $1`, m.run.ID)
		return err
	})
	if err != nil {
		return fmt.Errorf("delete the lines of an earlier check: %w", err)
	}
	var rows []row
	for l := range m.kept {
		rows = append(rows, row{l, m.run.ID})
	}
	for batch := range slices.Chunk(rows, lookupSize) {
		if err := m.DB.Write(ctx, func(tx *db.Tx) error { return db.InsertNew(ctx, tx, "supplier_lines", batch...) }); err != nil {
			return fmt.Errorf("save the lines of %s: %w", m.run.Day, err)
		}
	}

	waiting, err := db.All[discrepancy.Discrepancy](ctx, m.DB, selectDiscrepancies+` WHERE `+discrepancy.Unresolved+`
		AND `+aboutSupplier+` AND merchant_account = $1 AND reconciliation <> $2 AND kind IN ('local_only', 'status_mismatch')`, m.account.Name, m.run.Number)
	if err != nil {
		return fmt.Errorf("load the discrepancies that wait for a line: %w", err)
	}
	for _, d := range waiting {
		if isReturnedWithdrawal(d) || !m.kept[listedLine{d.Record, d.DedupKey == aboutInflow}] {
			continue
		}
		if err := m.markRepaired(ctx, d.Number, listedOnDay.With(reason.Text(m.run.Day))); err != nil {
			return err
		}
	}
	return nil
}
