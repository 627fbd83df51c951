package recon

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// followSharingLines deals with the shares that a sharing bill lacked, now that other days' bills may have come.
func (r *Reconciler) followSharingLines(ctx context.Context, a Account) error {
	if a.Channel != channel.WeChat {
		return nil
	}
	if err := r.repairListedShares(ctx, a); err != nil {
		return err
	}
	return r.clearCarriedShares(ctx, a)
}

// repairListedShares repairs the discrepancies of shares that a sharing bill lacked, and that one has since listed.
func (r *Reconciler) repairListedShares(ctx context.Context, a Account) error {
	listed, err := db.All[string](ctx, r.DB, `SELECT d.number FROM (
			SELECT id, number, record, bill_id FROM discrepancies WHERE `+discrepancy.Unresolved+` AND merchant_account = $1 AND kind = $2) d
		JOIN bills b ON b.id = d.bill_id JOIN directory n ON n.number = d.record JOIN sharing_lines l ON l.record_id = n.id
		WHERE b.kind = $3 ORDER BY d.id`, a.Name, discrepancy.LocalOnly, channel.SharingBill)
	if err != nil {
		return fmt.Errorf("look for shares that a bill has since listed: %w", err)
	}
	for _, number := range listed {
		if err := r.markRepaired(ctx, number, listedSince.With()); err != nil {
			return err
		}
	}
	return nil
}

// clearCarriedShares forgets the carried shares whose lines have come, and reports those that every possible bill lacks.
// A share that may be in a bill which was not granted or is unreadable stays carried, for as long as that bill can be had.
func (r *Reconciler) clearCarriedShares(ctx context.Context, a Account) error {
	waiting, err := db.All[waitingRecord](ctx, r.DB, selectWaitingRecords+` AND b.kind = $2 ORDER BY c.record_id`, a.Name, channel.SharingBill)
	if err != nil {
		return fmt.Errorf("load the carried shares: %w", err)
	}
	if len(waiting) == 0 {
		return nil
	}
	compared, err := db.All[string](ctx, r.DB, `SELECT day FROM bills
		WHERE merchant_account = $1 AND kind = $2 AND status IN ('empty', 'checked') AND stale = 0 ORDER BY day`, a.Name, channel.SharingBill)
	if err != nil {
		return fmt.Errorf("load the days whose sharing bills are checked: %w", err)
	}
	for batch := range slices.Chunk(waiting, lookupSize) {
		if err := r.resolveCarriedShares(ctx, a, batch, compared); err != nil {
			return fmt.Errorf("resolve carried shares: %w", err)
		}
	}
	return nil
}

// resolveCarriedShares takes the days whose sharing bills have been compared, in order.
func (r *Reconciler) resolveCarriedShares(ctx context.Context, a Account, batch []waitingRecord, compared []string) error {
	numbers := make([]string, len(batch))
	carriers := map[int64]waitingRecord{}
	for i, w := range batch {
		numbers[i] = w.Record
		carriers[w.RecordID] = w
	}
	records, err := loadShareRecords(ctx, r.DB, sharesByNumber, numbers)
	if err != nil {
		return err
	}
	isUnread := func(day string) bool {
		_, found := slices.BinarySearch(compared, day)
		return !found
	}
	oldest := clock.Date(r.DB.Clock().Now().Add(-billRetention))
	var ended []carriedRecord
	for _, record := range records {
		w := carriers[record.ID]
		switch {
		case record.BillID != 0, clock.Date(record.UpdatedAt) < oldest:
		case slices.ContainsFunc(record.possibleDays(), isUnread):
			continue
		default:
			run := Reconciliation{Number: w.Reconciliation, Channel: a.Channel, MerchantAccount: a.Name}
			err := r.DB.Write(ctx, func(tx *db.Tx) error {
				_, err := r.raise(ctx, tx, unlistedShare(run, Bill{ID: w.BillID}, record))
				return err
			})
			if err != nil {
				return err
			}
		}
		ended = append(ended, w.carriedRecord)
	}
	if len(ended) == 0 {
		return nil
	}
	return r.DB.Write(ctx, func(tx *db.Tx) error {
		return db.ExecSet(ctx, tx, `DELETE FROM carried_records WHERE (bill_id, record_id) IN (SELECT bill_id, record_id FROM {set})`, ended)
	})
}
