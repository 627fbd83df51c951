package closing

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// daysAtOnce bounds the statements that one snapshot draws up.
const daysAtOnce = 100

// nextDayToClose returns the last seal, if there is one, and the first day that has none.
func nextDayToClose(ctx context.Context, q db.Querier) (last seal, startsAt time.Time, err error) {
	last, err = db.One[seal](ctx, q, selectSeals+" ORDER BY starts_at DESC LIMIT 1")
	if !errors.Is(err, db.ErrNoRows) {
		return last, last.StartsAt.Add(day), err
	}
	opened, err := db.One[time.Time](ctx, q, `SELECT MIN(created_at) FROM accounts WHERE application = ''`)
	return last, clock.StartOfDay(opened).UTC(), err
}

func (c *Closer) isOver(startsAt time.Time) bool {
	return c.DB.Clock().Now().Sub(startsAt) >= day+ledger.Settling
}

// Due reports whether Close has anything to do.
func (c *Closer) Due(ctx context.Context) (bool, error) {
	_, startsAt, err := nextDayToClose(ctx, c.DB)
	return err == nil && c.isOver(startsAt), err
}

// draft is a day that is ready to be saved.
type draft struct {
	seal
	*dayScan
}

// Close seals every day that is over, in order, and says how many there were.
func (c *Closer) Close(ctx context.Context) (count int, err error) {
	for {
		var drafts []draft
		if err := c.DB.WholeSnapshot(ctx, func(tx *db.Tx) (err error) {
			drafts, err = c.draftDays(ctx, tx)
			return err
		}); err != nil || len(drafts) == 0 {
			return count, err
		}
		for _, d := range drafts {
			if err := c.DB.Write(ctx, func(tx *db.Tx) error { return d.save(ctx, tx) }); err != nil {
				return count, err
			}
			count++
		}
	}
}

func (c *Closer) draftDays(ctx context.Context, tx *db.Tx) (drafts []draft, err error) {
	last, startsAt, err := nextDayToClose(ctx, tx)
	if err != nil || !c.isOver(startsAt) {
		return nil, err
	}
	var before Figures
	if last.Day != "" {
		err = json.Unmarshal([]byte(last.Figures), &before)
	}
	all, readErr := scanDays(ctx, tx, startsAt, time.UnixMicro(math.MaxInt64), startsAt)
	accounts, chartErr := loadPlatformAccounts(ctx, tx)
	records, recordsErr := loadSubledgers(ctx, tx)
	if err := cmp.Or(err, readErr, chartErr, recordsErr); err != nil {
		return nil, err
	}
	now := accounts.trialBalance(before.TrialBalance, slices.Collect(maps.Values(all))...)
	for ; c.isOver(startsAt) && len(drafts) < daysAtOnce; startsAt = startsAt.Add(day) {
		r, _ := all.of(startsAt)
		figures := Figures{TrialBalance: accounts.trialBalance(before.TrialBalance, r)}
		figures.Entries, figures.Transactions = r.counts()
		if err := figures.tie(ctx, tx, startsAt.Add(day), records, now); err != nil {
			return nil, err
		}
		text, err := json.Marshal(figures)
		if err != nil {
			return nil, err
		}
		last, before = seal{Day: clock.Date(startsAt), StartsAt: startsAt, Figures: string(text), Digest: r.sum(), Previous: last.Hash}, figures
		last.Hash = last.computeHash()
		drafts = append(drafts, draft{last, r})
	}
	return drafts, nil
}

func (c platformAccounts) trialBalance(before []TrialLine, days ...*dayScan) []TrialLine {
	t := openTrialBalance(before)
	for _, r := range days {
		for _, total := range r.entries {
			t.add(c.line(total.AccountID, total.Type), total.Debit, total.Credit)
		}
	}
	return t.lines()
}

func (r *dayScan) counts() (entries, transactions int64) {
	for _, total := range r.entries {
		entries += total.Entries
	}
	for _, total := range r.transactions {
		transactions += total.Transactions
	}
	return entries, transactions
}

func (d draft) save(ctx context.Context, tx *db.Tx) error {
	d.CreatedAt = tx.Now()
	if first, err := db.AllSet[string](ctx, tx, `INSERT INTO closes (day, starts_at, figures, digest, previous, hash, created_at)
		SELECT * FROM {set} WHERE true ON CONFLICT DO NOTHING RETURNING day`, []seal{d.seal}); err != nil || len(first) == 0 {
		return err
	}
	if err := db.Insert(ctx, tx, "daily_entries", values(d.entries)...); err != nil {
		return err
	}
	return db.Insert(ctx, tx, "daily_transactions", values(d.transactions)...)
}

func values[K comparable, V any](totals map[K]*V) []V {
	all := make([]V, 0, len(totals))
	for _, total := range totals {
		all = append(all, *total)
	}
	return all
}
