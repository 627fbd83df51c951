package closing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// daysAtOnce bounds the days that are drafted from one snapshot.
const daysAtOnce = 100

// nextDayToClose returns the last seal, if there is one, and the first day that has none.
func nextDayToClose(ctx context.Context, q db.Querier) (last seal, startsAt time.Time, err error) {
	last, err = db.One[seal](ctx, q, selectSeals+" ORDER BY starts_at DESC LIMIT 1")
	if err == nil {
		return last, last.StartsAt.Add(day), nil
	}
	if !errors.Is(err, db.ErrNoRows) {
		return seal{}, time.Time{}, fmt.Errorf("load the last close: %w", err)
	}
	opened, err := db.One[time.Time](ctx, q, `SELECT MIN(created_at) FROM accounts WHERE application = ''`)
	if err != nil {
		return seal{}, time.Time{}, fmt.Errorf("find the first day of the books: %w", err)
	}
	return seal{}, clock.StartOfDay(opened).UTC(), nil
}

// isOver reports whether a day has ended, and its last transactions have had time to commit.
func (c *Closer) isOver(startsAt time.Time) bool {
	return c.DB.Clock().Now().Sub(startsAt) >= day+ledger.DayEndDelay
}

// Due reports whether Close has anything to do.
func (c *Closer) Due(ctx context.Context) (bool, error) {
	_, startsAt, err := nextDayToClose(ctx, c.DB)
	if err != nil {
		return false, err
	}
	return c.isOver(startsAt), nil
}

// draft is a day that is ready to be saved.
type draft struct {
	seal
	*dayScan
}

// Close seals every day that is over, in order, and says how many there were.
func (c *Closer) Close(ctx context.Context) (int, error) {
	count := 0
	for {
		var drafts []draft
		err := c.DB.WholeSnapshot(ctx, func(tx *db.Tx) (err error) {
			drafts, err = c.draftDays(ctx, tx)
			return err
		})
		if err != nil {
			return count, fmt.Errorf("draft the daily closes: %w", err)
		}
		if len(drafts) == 0 {
			return count, nil
		}
		for _, d := range drafts {
			if err := c.DB.Write(ctx, func(tx *db.Tx) error { return d.save(ctx, tx) }); err != nil {
				return count, fmt.Errorf("close %s: %w", d.Day, err)
			}
			count++
		}
	}
}

// draftDays works out the seals of the next days that are over, from one snapshot.
func (c *Closer) draftDays(ctx context.Context, tx *db.Tx) ([]draft, error) {
	last, startsAt, err := nextDayToClose(ctx, tx)
	if err != nil {
		return nil, err
	}
	if !c.isOver(startsAt) {
		return nil, nil
	}
	var before []TrialLine
	if last.Day != "" {
		sealed, err := last.decode()
		if err != nil {
			return nil, err
		}
		before = sealed.TrialBalance
	}
	// The scan has no end, since the ties need the trial balance at the time of the snapshot.
	scans, err := scanDays(ctx, tx, startsAt, time.UnixMicro(math.MaxInt64), startsAt)
	if err != nil {
		return nil, err
	}
	accounts, err := loadPlatformAccounts(ctx, tx)
	if err != nil {
		return nil, err
	}
	records, err := loadSubledgers(ctx, tx)
	if err != nil {
		return nil, err
	}
	now := accounts.trialBalance(before, slices.Collect(maps.Values(scans))...)

	var drafts []draft
	for ; c.isOver(startsAt) && len(drafts) < daysAtOnce; startsAt = startsAt.Add(day) {
		dayEnd, err := loadDayEndTotals(ctx, tx, startsAt.Add(day))
		if err != nil {
			return nil, err
		}
		scan, _ := scans.of(startsAt)
		figures := Figures{TrialBalance: accounts.trialBalance(before, scan)}
		figures.Entries, figures.Transactions = scan.counts()
		figures.tieOut(records, now, dayEnd)
		last, err = newSeal(startsAt, figures, scan.sum(), last.Hash)
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, draft{seal: last, dayScan: scan})
		before = figures.TrialBalance
	}
	return drafts, nil
}

func newSeal(startsAt time.Time, figures Figures, digest, previousHash string) (seal, error) {
	s := seal{Day: clock.Date(startsAt), StartsAt: startsAt, Digest: digest, Previous: previousHash}
	text, err := json.Marshal(figures)
	if err != nil {
		return seal{}, fmt.Errorf("encode the figures of %s: %w", s.Day, err)
	}
	s.Figures = string(text)
	s.Hash = s.computeHash()
	return s, nil
}

// save stores the seal and the roll-ups, unless another instance has closed the day first.
func (d draft) save(ctx context.Context, tx *db.Tx) error {
	d.CreatedAt = tx.Now()
	inserted, err := db.AllSet[string](ctx, tx, `INSERT INTO closes (day, starts_at, figures, digest, previous, hash, created_at)
		SELECT * FROM {set} WHERE true ON CONFLICT DO NOTHING RETURNING day`, []seal{d.seal})
	if err != nil {
		return fmt.Errorf("save the seal: %w", err)
	}
	if len(inserted) == 0 {
		return nil
	}
	if err := db.Insert(ctx, tx, "daily_entries", values(d.entries)...); err != nil {
		return fmt.Errorf("save the roll-up of entries: %w", err)
	}
	if err := db.Insert(ctx, tx, "daily_transactions", values(d.transactions)...); err != nil {
		return fmt.Errorf("save the roll-up of transactions: %w", err)
	}
	return nil
}

// values copies a map's totals, in no fixed order.
func values[K comparable, V any](totals map[K]*V) []V {
	all := make([]V, 0, len(totals))
	for _, total := range totals {
		all = append(all, *total)
	}
	return all
}
