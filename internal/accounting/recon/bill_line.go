package recon

import (
	"cmp"
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

// linesAtOnce bounds a transaction that saves a bill's lines, so that other writers get their turn.
const linesAtOnce = 10_000

type lineKey struct {
	RecordID int64
	Inflow   bool
}

// billLine says where in which bill a record's money moved.
type billLine struct {
	lineKey
	BillID int64
	Line   int
	Fee    bill.Fee
}

// saveLines replaces what the bill was last found to list.
func (m *matcher) saveLines(ctx context.Context) error {
	all := m.movementsByID()
	var first, last int64
	if len(all) > 0 {
		first, last = all[0].id, all[len(all)-1].id
	}
	paired := slices.DeleteFunc(all, func(l *movement) bool { return l.row == 0 })
	if err := m.deleteOldLines(ctx, paired); err != nil {
		return err
	}
	m.bill.FirstRecord, m.bill.LastRecord = first, last
	for legs := range slices.Chunk(paired, linesAtOnce) {
		lines := make([]billLine, len(legs))
		for i, l := range legs {
			lines[i] = billLine{lineKey{l.id, l.inflow}, m.bill.ID, int(l.row), l.fee}
		}
		if err := m.DB.Write(ctx, func(tx *db.Tx) error {
			if _, err := tx.Exec(ctx, `UPDATE bills SET first_record = $2, last_record = $3 WHERE id = $1`, m.bill.ID, m.bill.FirstRecord, m.bill.LastRecord); err != nil {
				return err
			}
			return db.InsertNew(ctx, tx, "bill_lines", lines...)
		}); err != nil {
			return err
		}
	}
	return nil
}

// deleteOldLines walks the stretch of ids that the bill's lines lie in, which spares the table a second index.
func (c *billCheck) deleteOldLines(ctx context.Context, paired []*movement) error {
	for from := c.bill.FirstRecord; from > 0 && from <= c.bill.LastRecord; {
		until, err := db.One[int64](ctx, c.DB, `SELECT COALESCE((SELECT record_id FROM bill_lines WHERE record_id >= $1 ORDER BY record_id LIMIT 1 OFFSET $2), $3)`,
			from, linesAtOnce, c.bill.LastRecord)
		if err != nil {
			return err
		}
		if err := c.DB.Write(ctx, func(tx *db.Tx) error {
			old, err := db.All[lineKey](ctx, tx, `DELETE FROM bill_lines WHERE record_id BETWEEN $1 AND $2 AND bill_id = $3 RETURNING record_id, inflow`, from, until, c.bill.ID)
			if err != nil {
				return err
			}
			return c.markDependentBillsStale(ctx, tx, old, paired)
		}); err != nil {
			return err
		}
		from = until + 1
	}
	return nil
}

// markDependentBillsStale has those bills checked again that may have relied on an old line which is no longer paired: for a record
// of their day, for the return of money that they saw leave, or as the first of a duplicate. It goes by their stretches
// of ids, since a share cannot be found by its id alone, and a needless check changes nothing.
func (c *billCheck) markDependentBillsStale(ctx context.Context, tx *db.Tx, old []lineKey, paired []*movement) error {
	var dropped []int64
	for _, k := range old {
		i, _ := slices.BinarySearchFunc(paired, k.RecordID, func(l *movement, id int64) int { return cmp.Compare(l.id, id) })
		bothWays := paired[i:min(i+2, len(paired))]
		if !slices.ContainsFunc(bothWays, func(l *movement) bool { return k == lineKey{l.id, l.inflow} }) {
			dropped = append(dropped, k.RecordID)
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `UPDATE bills SET stale = stale + 1 WHERE merchant_account = $1 AND id <> $2 AND status <> 'waiting' AND last_record >= $3 AND first_record <= $4`,
		c.account.Name, c.bill.ID, slices.Min(dropped), slices.Max(dropped))
	return err
}
