package recon

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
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

// The occasions of discrepancies that bills raise.
const (
	inBill     = "bill"
	unreturned = "unreturned"
)

// newDiscrepancy starts a discrepancy that a run's bill shows.
func newDiscrepancy(run Reconciliation, b Bill, kind discrepancy.Kind, clearing string) discrepancy.Discrepancy {
	return causes[kind].Explain(discrepancy.Discrepancy{
		Kind: kind, Channel: run.Channel, MerchantAccount: run.MerchantAccount, Reconciliation: run.Number, BillID: b.ID, Clearing: clearing, DedupKey: inBill,
	})
}

// withRecord makes d about one of our records.
func withRecord(d discrepancy.Discrepancy, r Record) discrepancy.Discrepancy {
	if d.RecordType, d.Record, d.Ours = r.Type, r.Number, r.side(); r.Holder == onClearing {
		d.Clearing = r.Clearing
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
	d.RecordType, d.Record, d.Theirs, d.Gap = l.kind, cmp.Or(l.number, l.order, l.channelNo), l.side(), gap
	if ours != nil {
		d = withRecord(d, *ours)
	}
	switch kind {
	case discrepancy.ChannelOnly:
		// A callback may have raised it already. Other lines' numbers need not be unique.
		if d.DedupKey = ""; l.number == "" || l.kind == discrepancy.Refund && l.number == l.order || c.bill.Kind != channel.TradeBill && l.status != debited {
			d.DedupKey = c.nextDedupKey(d)
		} else if c.nextDedupKey(d) != c.run.Day+" 1" {
			d = causes[discrepancy.Duplicate].Explain(d)
			d.Kind = discrepancy.Duplicate
			d.DedupKey = c.nextDedupKey(d)
		}
	case discrepancy.Duplicate:
		d.DedupKey = c.nextDedupKey(d)
	case discrepancy.FeeMismatch:
		d.Theirs.Fee, d.Ours.Fee = new(l.fee.Fen()), new(contractFee(l, ours).Fen())
	default:
	}
	c.addFinding(d)
}

// nextDedupKey names an occasion by how many like it the bill has had, which a copy in another order has too.
func (c *billCheck) nextDedupKey(d discrepancy.Discrepancy) string {
	key := string(d.Kind) + string(d.RecordType) + d.Record
	n := c.seen[key] + 1
	if len(c.seen) < 2*maxFindings {
		c.seen[key] = n
	}
	return fmt.Sprint(c.run.Day, " ", n)
}

// addFinding keeps a discrepancy to be raised or, beyond the limit for its kind, adds its gap to the one that stands for the rest.
func (c *billCheck) addFinding(d discrepancy.Discrepancy) {
	limit, list := maxFindings, c.findings[d.Kind]
	if d.Kind == discrepancy.FeeMismatch {
		limit = maxFeeFindings
	}
	if len(list) < limit {
		c.findings[d.Kind] = append(list, d)
		return
	}
	if len(list) == limit {
		rest := tooMany.Explain(newDiscrepancy(c.run, c.bill, d.Kind, c.clearing))
		rest.RecordType, rest.Record, rest.DedupKey = discrepancy.Other, c.run.Number, string(c.bill.Kind)
		list = append(list, rest)
		c.findings[d.Kind] = list
	}
	list[limit].Gap += d.Gap
}

// raiseFindings queues the findings, and closes what an earlier check of this bill found and this one has not.
func (c *billCheck) raiseFindings(ctx context.Context) error {
	standing := map[string]money.Fen{}
	for _, kind := range discrepancy.Kinds {
		for some := range slices.Chunk(c.findings[kind], raisedAtOnce) {
			if err := c.DB.Write(ctx, func(tx *db.Tx) error {
				for _, d := range some {
					number, err := c.Discrepancies.Ensure(ctx, tx, d)
					if standing[number] = d.Gap; err != nil {
						return err
					}
				}
				return nil
			}); err != nil {
				return err
			}
		}
	}
	// Those that wait for a line, or for a balance, end when that comes.
	const ofLines = `reconciliation <> '' AND reconciliation = $1 AND bill_id = $2 AND (kind <> 'local_only' OR record_type = 'other') AND occasion <> $3 AND record_type <> $4`
	args := []any{c.run.Number, c.bill.ID, unreturned, discrepancy.Balance}
	if err := c.DB.Write(ctx, func(tx *db.Tx) error { return c.revise(ctx, tx, standing, ofLines, args...) }); err != nil {
		return err
	}
	earlier, err := db.All[string](ctx, c.DB, `SELECT number FROM discrepancies WHERE `+discrepancy.Unresolved+` AND `+ofLines, args...)
	for i := 0; i < len(earlier) && err == nil; i++ {
		if _, stands := standing[earlier[i]]; !stands {
			err = c.markRepaired(ctx, earlier[i], "A later check of the bill no longer finds it.")
		}
	}
	return err
}

func (r *Reconciler) markRepaired(ctx context.Context, number, resolution string) error {
	_, err := r.Discrepancies.Change(ctx, number, func(tx *db.Tx, d *discrepancy.Discrepancy) error {
		if d.Resolved() {
			return nil
		}
		return d.MarkRepaired(ctx, tx, resolution, jobActor)
	})
	return err
}
