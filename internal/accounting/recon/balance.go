package recon

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// BalanceCheck (余额调节表) compares a clearing account with its channel's balance at the end of a day:
//
//	channel = books + orders + others + unmatched + difference
type BalanceCheck struct {
	Kind    channel.BillKind `json:"kind" enum:"funds,operation" doc:"The bill that gives the channel's balance."`
	Account string           `json:"account" doc:"The clearing account."`
	Channel *money.Fen       `json:"channel,omitempty" doc:"Absent until a bill has shown a balance."`
	Books   money.Fen        `json:"books" doc:"The clearing account at the end of the day, with what was booked later from the bills up to it."`
	Parts
	Difference money.Fen `json:"difference" doc:"What nothing explains. It becomes a discrepancy, and from the next day counts as unmatched."`
}

// compareBalances goes on from the last day that was compared, as far as the bills are there.
// Every account has a fund-flow bill, so each round gives one more run its balances.
func (r *Reconciler) compareBalances(ctx context.Context, a Account) error {
	for {
		err := r.DB.Write(ctx, func(tx *db.Tx) error {
			number, err := db.One[string](ctx, tx, `SELECT number FROM reconciliations WHERE merchant_account = $1 AND day >= $2 AND balances = '' ORDER BY day LIMIT 1 FOR UPDATE`, a.Name, a.firstDay)
			if err != nil {
				return err
			}
			run, err := Find(ctx, tx, number)
			if err != nil || run.Status != Done {
				return cmp.Or(err, db.ErrNoRows)
			}
			var before Reconciliation
			if run.Day > a.firstDay {
				if before, err = db.One[Reconciliation](ctx, tx, selectRuns+" WHERE merchant_account = $1 AND day = $2", a.Name, clock.Date(run.StartsAt.Add(-day))); err != nil {
					return err
				}
			}
			return r.compareDay(ctx, tx, a, run, before.Balances)
		})
		if err != nil {
			return db.OrMissing(err, nil)
		}
	}
}

func (r *Reconciler) compareDay(ctx context.Context, tx *db.Tx, a Account, run Reconciliation, before []BalanceCheck) error {
	for _, b := range run.Bills {
		if b.Kind == channel.TradeBill {
			continue
		}
		var previous BalanceCheck
		if i := slices.IndexFunc(before, func(c BalanceCheck) bool { return c.Kind == b.Kind }); i >= 0 {
			previous = before[i]
		}
		check, err := r.compareBalance(ctx, tx, a, run, b, previous)
		standing := map[string]money.Fen{}
		if err == nil {
			err = r.reportBalance(ctx, tx, run, b, check, standing)
		}
		if err == nil {
			err = r.reviseBalance(ctx, tx, b, check.Account, standing)
		}
		if err != nil {
			return err
		}
		run.Balances = append(run.Balances, check)
	}
	return db.Advance(ctx, tx, "reconciliations", states, Done, run)
}

// compareBalance works out one bill's BalanceCheck from the day before's, and books the opening balance once a bill shows one.
func (r *Reconciler) compareBalance(ctx context.Context, tx *db.Tx, a Account, run Reconciliation, b Bill, previous BalanceCheck) (check BalanceCheck, err error) {
	check = BalanceCheck{Kind: b.Kind, Channel: cmp.Or(b.Summary.Closing, previous.Channel), Parts: b.Parts}
	beforeFirst := b.BeforeFirst // what the books have come to hold on this day of money that the opening balance has too
	// A 收付通 platform's trades are in its sub-merchants' balances.
	if trades, _ := run.Bill(channel.TradeBill); b.Kind == channel.FundsBill && !a.Partner {
		escrow, err := escrowOf(ctx, tx, a, run)
		if err != nil {
			return check, err
		}
		if run.Day == a.firstDay {
			previous.Orders = escrow.Opening
		}
		check.Parts = check.plus(trades.Parts).plus(Parts{Orders: escrow.Imported, Others: escrow.BeforeFirst - escrow.Imported})
		beforeFirst += trades.BeforeFirst + escrow.BeforeFirst
	}
	check.Parts = check.plus(previous.Parts)
	if check.Account, err = r.clearingAccount(ctx, tx, a, b.Kind); err != nil {
		return check, err
	}
	corrected, err := correctionsOf(ctx, tx, a, run, check.Account)
	if err != nil {
		return check, err
	}
	check.Unmatched += previous.Difference - (corrected.Cleared - corrected.BeforeFirst)

	wanted := map[postingKey]money.Fen{}
	if check.Channel != nil {
		wanted[postingKey{check.Account, forOpening}] = -beforeFirst - corrected.BeforeFirst
	}
	if previous.Channel == nil && b.Summary.Opening != nil {
		books, err := booksAt(ctx, tx, check.Account, run.StartsAt)
		if err != nil {
			return check, err
		}
		wanted[postingKey{check.Account, forOpening}] += *b.Summary.Opening - books - previous.sum()
	}
	if err := r.book(ctx, tx, a, run, b, wanted, forOpening); err != nil {
		return check, err
	}
	if check.Books, err = booksAt(ctx, tx, check.Account, run.endsAt()); check.Channel != nil {
		check.Difference = *check.Channel - check.Books - check.sum()
	}
	return check, err
}

// booksAt is what a clearing account says the channel had at a midnight. A bill is booked after its day, and counts for that day.
func booksAt(ctx context.Context, tx *db.Tx, clearing string, midnight time.Time) (money.Fen, error) {
	account, err := ledger.FindAccount(ctx, tx, "", clearing)
	if err != nil {
		return 0, err
	}
	total, err := ledger.TotalAt(ctx, tx, account, midnight.Add(-time.Microsecond))
	if err != nil {
		return 0, err
	}
	later, err := db.One[money.Fen](ctx, tx, `SELECT COALESCE(SUM(p.amount), 0) FROM bill_postings p JOIN bills b ON b.id = p.bill_id
		WHERE p.clearing = $1 AND p.created_at >= $2 AND b.day < $3`, clearing, midnight, clock.Date(midnight))
	return later - total, err
}

// reportBalance raises a difference, unless it undoes an earlier day's: the two bills then only disagreed on which day a line was of.
func (r *Reconciler) reportBalance(ctx context.Context, tx *db.Tx, run Reconciliation, b Bill, check BalanceCheck, standing map[string]money.Fen) error {
	settled, err := db.All[discrepancy.Discrepancy](ctx, tx, db.Select[discrepancy.Discrepancy]("discrepancies")+` WHERE record = $1 AND record_type = $2 AND `+discrepancy.Unresolved+`
		AND gap + cleared <> 0 AND (occasion = $3 AND $4 OR occasion < $3 AND gap + cleared + $5 = 0) ORDER BY id LIMIT 1 FOR UPDATE`, check.Account, discrepancy.Balance, run.Day, check.Difference == 0, check.Difference)
	switch {
	case err != nil:
		return err
	case len(settled) > 0:
		return settled[0].MarkRepaired(ctx, tx, "The bills of "+run.Day+" explain it.", jobActor)
	case check.Difference == 0:
		return nil
	}
	d := balanceDiffers.Explain(newDiscrepancy(run, b, discrepancy.AmountMismatch, check.Account))
	d.RecordType, d.Record, d.DedupKey, d.Gap = discrepancy.Balance, check.Account, run.Day, check.Difference
	d.Ours, d.Theirs = &discrepancy.Side{Status: "closing", Amount: *check.Channel - check.Difference}, &discrepancy.Side{Status: "closing", Amount: *check.Channel}
	number, err := r.Discrepancies.Ensure(ctx, tx, d)
	standing[number] = d.Gap
	return err
}

// FirstUnfinished names a day before an instant whose balances have yet to be compared, or is empty.
func FirstUnfinished(ctx context.Context, q db.Querier, before time.Time) (string, error) {
	// The days before an account's first are never compared.
	day, err := db.One[string](ctx, q, `SELECT merchant_account || ' of ' || day FROM reconciliations r WHERE starts_at < $1 AND balances = '' AND (status = 'waiting'
		OR EXISTS (SELECT 1 FROM reconciliations e WHERE e.merchant_account = r.merchant_account AND e.day < r.day AND e.balances <> '')) ORDER BY day LIMIT 1`, before)
	return day, db.OrMissing(err, nil)
}
