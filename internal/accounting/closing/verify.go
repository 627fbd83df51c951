package closing

import (
	"context"
	"fmt"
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
	err := d.WholeSnapshot(ctx, func(tx *db.Tx) (err error) {
		breaches, err = findBreaches(ctx, tx)
		return err
	})
	finding := db.Finding{
		Invariant: "each closed day is as it was sealed, and the seals form a chain",
		Breaches:  breaches[:min(len(breaches), db.MaxBreaches)],
	}
	return finding, err
}

// findBreaches describes each day that is not as it was sealed. With an error, it returns those found so far.
func findBreaches(ctx context.Context, tx *db.Tx) ([]string, error) {
	seals, err := db.All[seal](ctx, tx, selectSeals+" ORDER BY starts_at")
	if err != nil {
		return nil, fmt.Errorf("load the closes: %w", err)
	}
	if len(seals) == 0 {
		return nil, nil
	}
	earliest, err := db.One[time.Time](ctx, tx, `SELECT COALESCE(MIN(created_at), $1) FROM transactions`, seals[0].StartsAt)
	if err != nil {
		return nil, fmt.Errorf("find the first transaction: %w", err)
	}
	var breaches []string
	if earliest.Before(seals[0].StartsAt) {
		breaches = append(breaches, "day "+clock.Date(earliest)+": it has transactions, but lies before the first close")
	}
	archivedUntil, err := ledger.ArchivedUntil(ctx, tx)
	if err != nil {
		return breaches, fmt.Errorf("find the end of the archive: %w", err)
	}
	var previous seal
	for batch := range slices.Chunk(seals, verifiedAtOnce) {
		until := batch[len(batch)-1].StartsAt.Add(day)
		scans, err := scanDays(ctx, tx, batch[0].StartsAt, until, time.Time{})
		if err != nil {
			return breaches, err
		}
		for _, s := range batch {
			scan, _ := scans.of(s.StartsAt)
			archived := s.StartsAt.Before(archivedUntil)
			breach, err := s.findBreach(ctx, tx, previous, scan, archived)
			if err != nil {
				return breaches, err
			}
			if breach != "" {
				breaches = append(breaches, "day "+s.Day+": "+breach)
			}
			previous = s
		}
	}
	return breaches, nil
}

// findBreach says what is wrong with a day, or returns "". An archived day has no entries,
// so only its seal and the roll-up of its transactions can be checked.
func (s seal) findBreach(ctx context.Context, tx *db.Tx, previous seal, scan *dayScan, archived bool) (string, error) {
	skipsADay := previous.Day != "" && !s.StartsAt.Equal(previous.StartsAt.Add(day))
	switch {
	case s.Previous != previous.Hash || skipsADay:
		return "the close before it was removed or replaced", nil
	case s.Hash != s.computeHash() || s.Day != clock.Date(s.StartsAt):
		return "its statement was altered", nil
	case !archived && s.Digest != scan.sum():
		return "an entry or a transaction was altered, removed or added after the close", nil
	}
	entries, err := db.All[entryTotal](ctx, tx, db.Select[entryTotal]("daily_entries")+" WHERE starts_at = $1", s.StartsAt)
	if err != nil {
		return "", fmt.Errorf("load the roll-up of entries of %s: %w", s.Day, err)
	}
	if !archived && !sameRows(entries, values(scan.entries)) {
		return "its roll-up does not agree with its entries", nil
	}
	transactions, err := db.All[transactionTotal](ctx, tx, db.Select[transactionTotal]("daily_transactions")+" WHERE starts_at = $1", s.StartsAt)
	if err != nil {
		return "", fmt.Errorf("load the roll-up of transactions of %s: %w", s.Day, err)
	}
	if !sameRows(transactions, values(scan.transactions)) {
		return "its roll-up does not agree with its transactions", nil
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
