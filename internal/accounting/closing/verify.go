package closing

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// verifiedAtOnce bounds the days whose roll-ups are in memory together.
const verifiedAtOnce = 31

// Verify hashes every closed day again, and follows the chain.
func Verify(ctx context.Context, d *db.DB) (db.Finding, error) {
	var breaches []string
	err := d.WholeSnapshot(ctx, func(tx *db.Tx) error {
		seals, err := db.All[seal](ctx, tx, selectSeals+" ORDER BY starts_at")
		if err != nil || len(seals) == 0 {
			return err
		}
		earliest, err := db.One[time.Time](ctx, tx, `SELECT COALESCE(MIN(created_at), $1) FROM transactions`, seals[0].StartsAt)
		if err != nil {
			return err
		}
		if earliest.Before(seals[0].StartsAt) {
			breaches = append(breaches, "day "+clock.Date(earliest)+": it has transactions, but lies before the first close")
		}
		archivedUntil, err := ledger.ArchivedUntil(ctx, tx)
		if err != nil {
			return err
		}
		var previous seal
		for some := range slices.Chunk(seals, verifiedAtOnce) {
			all, err := scanDays(ctx, tx, some[0].StartsAt, some[len(some)-1].StartsAt.Add(day), time.Time{})
			for i := 0; i < len(some) && err == nil; i++ {
				var breach string
				if breach, err = some[i].findBreach(ctx, tx, previous, all, some[i].StartsAt.Before(archivedUntil)); breach != "" {
					breaches = append(breaches, "day "+some[i].Day+": "+breach)
				}
				previous = some[i]
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return db.Finding{Invariant: "each closed day is as it was sealed, and the seals form a chain", Breaches: breaches[:min(len(breaches), db.MaxBreaches)]}, err
}

// findBreach checks a day. Of an archived one, the seal and the transactions' roll-up are left to check.
func (s seal) findBreach(ctx context.Context, tx *db.Tx, previous seal, all dayScans, archived bool) (string, error) {
	r, _ := all.of(s.StartsAt)
	switch {
	case s.Previous != previous.Hash || previous.Day != "" && !s.StartsAt.Equal(previous.StartsAt.Add(day)):
		return "the close before it was removed or replaced", nil
	case s.Hash != s.computeHash() || s.Day != clock.Date(s.StartsAt):
		return "its statement was altered", nil
	case !archived && s.Digest != r.sum():
		return "an entry or a transaction was altered, removed or added after the close", nil
	}
	stored, err := db.All[entryTotal](ctx, tx, db.Select[entryTotal]("daily_entries")+" WHERE starts_at = $1", s.StartsAt)
	if err != nil || !archived && !sameRows(stored, values(r.entries)) {
		return "its roll-up does not agree with its entries", err
	}
	totals, err := db.All[transactionTotal](ctx, tx, db.Select[transactionTotal]("daily_transactions")+" WHERE starts_at = $1", s.StartsAt)
	if err != nil || !sameRows(totals, values(r.transactions)) {
		return "its roll-up does not agree with its transactions", err
	}
	return "", nil
}

// sameRows compares two lists, neither of which repeats a row, in any order.
func sameRows[T comparable](a, b []T) bool {
	inA := make(map[T]bool, len(a))
	for _, row := range a {
		inA[row] = true
	}
	return len(a) == len(b) && !slices.ContainsFunc(b, func(row T) bool { return !inA[row] })
}
