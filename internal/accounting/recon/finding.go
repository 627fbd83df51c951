package recon

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// A wrong contract rate, or a missing pattern, makes every line differ. Beyond these counts, one discrepancy stands for the rest of its kind.
const (
	maxFindings    = 10_000
	maxFeeFindings = 100
)

// raisedAtOnce bounds a transaction that queues findings, so that other writers get their turn.
const raisedAtOnce = 100

// The DedupKeys of the discrepancies that bills raise about our records.
const (
	inBill     = "bill"       // a line differs from its record, or is missing
	unreturned = "unreturned" // the record failed, and its money has not come back
)

var selectDiscrepancies = db.Select[discrepancy.Discrepancy]("discrepancies")

// currentGaps has the gap of each discrepancy that a check has just found, by its number.
type currentGaps map[string]money.Fen

// newDiscrepancy starts a discrepancy that a run's bill shows.
func newDiscrepancy(run Reconciliation, b Bill, kind discrepancy.Kind, clearing string) discrepancy.Discrepancy {
	return discrepancy.Discrepancy{
		Kind:            kind,
		Channel:         run.Channel,
		MerchantAccount: run.MerchantAccount,
		Reconciliation:  run.Number,
		BillID:          b.ID,
		Clearing:        clearing,
		DedupKey:        inBill,
		Cause:           causes[kind],
	}
}

// withRecord returns d as a discrepancy about one of our records.
func withRecord(d discrepancy.Discrepancy, r Record) discrepancy.Discrepancy {
	d.RecordType = r.Type
	d.Record = r.Number
	d.Ours = r.side()
	if r.Holder == onClearing {
		d.Clearing = cmp.Or(r.Clearing, d.Clearing)
	}
	return d
}

func (c *billCheck) localOnly(r Record, inflow bool) discrepancy.Discrepancy {
	d := withRecord(newDiscrepancy(c.run, c.bill, discrepancy.LocalOnly, c.clearing), r)
	d.Gap = -signed(r.Amount, inflow)
	return d
}

// report notes that a line differs from its record, which may be nil.
func (c *billCheck) report(kind discrepancy.Kind, l line, ours *Record, gap money.Fen) {
	d := newDiscrepancy(c.run, c.bill, kind, c.clearing)
	d.RecordType = l.kind
	d.Record = cmp.Or(l.number, l.order, l.channelNo)
	d.Theirs = l.side()
	d.Gap = gap
	if ours != nil {
		d = withRecord(d, *ours)
	}
	switch kind {
	case discrepancy.ChannelOnly:
		d = c.keyChannelOnly(d, l)
	case discrepancy.Duplicate:
		d.DedupKey = c.dedupKey(c.countOccurrence(d))
	case discrepancy.FeeMismatch:
		d.Theirs.Fee = new(l.fee.Fen())
		d.Ours.Fee = new(contractFee(l, ours).Fen())
	default:
	}
	c.addFinding(d)
}

// keyChannelOnly gives the discrepancy of an unknown line its DedupKey. If the line repeats a unique number, it becomes a duplicate.
func (c *billCheck) keyChannelOnly(d discrepancy.Discrepancy, l line) discrepancy.Discrepancy {
	occurrence := c.countOccurrence(d)
	switch {
	case !c.hasUniqueNumber(l):
		d.DedupKey = c.dedupKey(occurrence)
	case occurrence == 1:
		d.DedupKey = "" // a callback may have raised it already, under this key
	default:
		d.Cause = causes[discrepancy.Duplicate]
		d.Kind = discrepancy.Duplicate
		d.DedupKey = c.dedupKey(c.countOccurrence(d))
	}
	return d
}

// hasUniqueNumber reports whether no other line may rightly have this line's number.
func (c *billCheck) hasUniqueNumber(l line) bool {
	bearsPaymentNumber := l.kind == discrepancy.Refund && l.number == l.order
	if l.number == "" || bearsPaymentNumber {
		return false
	}
	return c.bill.Kind == channel.TradeBill || l.status == debited
}

// countOccurrence counts one more finding of d's kind about d's record, and returns how many the bill has had.
func (c *billCheck) countOccurrence(d discrepancy.Discrepancy) int {
	key := string(d.Kind) + string(d.RecordType) + d.Record
	n := c.seen[key] + 1
	if len(c.seen) < 2*maxFindings {
		c.seen[key] = n
	}
	return n
}

// dedupKey names a finding by its day and its count, not by its row, so that a copy of the bill in another order gives the same keys.
func (c *billCheck) dedupKey(occurrence int) string { return fmt.Sprint(c.run.Day, " ", occurrence) }

// addFinding keeps a discrepancy to be raised or, beyond the limit for its kind, adds its gap to the one that stands for the rest.
func (c *billCheck) addFinding(d discrepancy.Discrepancy) {
	limit := maxFindings
	if d.Kind == discrepancy.FeeMismatch {
		limit = maxFeeFindings
	}
	list := c.findings[d.Kind]
	if len(list) < limit {
		c.findings[d.Kind] = append(list, d)
		return
	}
	if len(list) == limit {
		rest := withCause(newDiscrepancy(c.run, c.bill, d.Kind, c.clearing), tooMany)
		rest.RecordType = discrepancy.Other
		rest.Record = c.run.Number
		rest.DedupKey = string(c.bill.Kind)
		list = append(list, rest)
		c.findings[d.Kind] = list
	}
	list[limit].Gap += d.Gap
}

// raiseFindings queues the findings, and then updates what earlier checks of this bill raised.
func (c *billCheck) raiseFindings(ctx context.Context) error {
	if c.bill.Kind == channel.SubFundsBill { // checkSuppliers raises and repairs those of this bill
		return nil
	}
	gaps := currentGaps{}
	for _, kind := range discrepancy.Kinds {
		for batch := range slices.Chunk(c.findings[kind], raisedAtOnce) {
			err := c.DB.Write(ctx, func(tx *db.Tx) error {
				for _, d := range batch {
					number, err := c.raise(ctx, tx, d)
					if err != nil {
						return err
					}
					gaps[number] = d.Gap
				}
				return nil
			})
			if err != nil {
				return fmt.Errorf("raise %s discrepancies: %w", kind, err)
			}
		}
	}
	return c.updateEarlierFindings(ctx, gaps)
}

// raise queues a finding unless it is queued already, and returns the number of its discrepancy.
func (r *Reconciler) raise(ctx context.Context, tx *db.Tx, d discrepancy.Discrepancy) (string, error) {
	d, err := withParties(ctx, tx, d)
	if err != nil {
		return "", err
	}
	return r.Discrepancies.Ensure(ctx, tx, d)
}

// updateEarlierFindings revises the bill's closed discrepancies whose gap has changed, and repairs the open ones that are gone.
func (c *billCheck) updateEarlierFindings(ctx context.Context, gaps currentGaps) error {
	// This leaves out those that wait for a line, or for a balance. They end when that comes.
	const aboutLines = `reconciliation <> '' AND reconciliation = $1 AND bill_id = $2
		AND (kind <> 'local_only' OR record_type = 'other') AND occasion <> $3 AND record_type <> $4`
	args := []any{c.run.Number, c.bill.ID, unreturned, discrepancy.Balance}
	if err := c.DB.Write(ctx, func(tx *db.Tx) error { return c.revise(ctx, tx, gaps, aboutLines, args...) }); err != nil {
		return err
	}
	open, err := db.All[string](ctx, c.DB, `SELECT number FROM discrepancies WHERE `+discrepancy.Unresolved+` AND `+aboutLines, args...)
	if err != nil {
		return fmt.Errorf("load the bill's open discrepancies: %w", err)
	}
	for _, number := range open {
		if _, stillFound := gaps[number]; stillFound {
			continue
		}
		if err := c.markRepaired(ctx, number, goneFromBill.With()); err != nil {
			return err
		}
	}
	return nil
}

// markRepaired repairs a discrepancy in a transaction of its own, unless someone has closed it meanwhile.
func (r *Reconciler) markRepaired(ctx context.Context, number string, resolution reason.Reason) error {
	_, err := r.Discrepancies.Change(ctx, number, func(tx *db.Tx, d *discrepancy.Discrepancy) error {
		if d.Resolved() {
			return nil
		}
		return r.Discrepancies.MarkRepaired(ctx, tx, d, resolution, jobActor)
	})
	if err != nil {
		return fmt.Errorf("repair discrepancy %s: %w", number, err)
	}
	return nil
}
