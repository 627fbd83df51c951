package recon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// BalanceCheck (余额调节表) compares a clearing account with its channel's balance at the end of a day:
//
//	channel = books + orders + others + unmatched + fees due + difference
type BalanceCheck struct {
	Kind    channel.BillKind `json:"kind" enum:"funds,operation,fees" doc:"The bill that gives the channel's balance."`
	Account string           `json:"account" doc:"The clearing account."`
	Channel *money.Fen       `json:"channel,omitempty" doc:"Absent until a bill has shown a balance."`
	Books   money.Fen        `json:"books" doc:"The clearing account at the end of the day, with what was booked later from the bills up to it."`
	Parts
	FeesDue    money.Fen `json:"fees_due,omitempty" doc:"Fees that are booked, and that the channel has yet to take because the fee account is short."`
	Difference money.Fen `json:"difference" doc:"What nothing explains. It becomes a discrepancy, and from the next day counts as unmatched."`
}

// explained is the part of the channel's balance that the books and the parts account for.
func (c BalanceCheck) explained() money.Fen { return c.Books + c.sum() + c.FeesDue }

// withBooks completes the check with the clearing account's balance. Until a bill has shown a balance there is no difference.
func (c BalanceCheck) withBooks(books money.Fen) BalanceCheck {
	c.Books = books
	if c.Channel != nil {
		c.Difference = *c.Channel - c.explained()
	}
	return c
}

// dayChanges is what one day added to one of an account's balances.
type dayChanges struct {
	bill        Bill      // the fund-flow bill that shows the balance
	trades      Bill      // the day's trade bill, if its money is in this balance
	escrow      escrowDay // likewise
	fees        Parts     // for a fee account: from the lines of the day's other bills
	corrections correctionDay
}

// carryForward adds the day's changes to the check of the day before. The result still lacks Books and Difference.
func (d dayChanges) carryForward(previous BalanceCheck) BalanceCheck {
	parts := previous.plus(d.bill.Parts).plus(d.trades.Parts).plus(d.fees)
	parts.Orders += d.escrow.Imported
	parts.Others -= d.escrow.Imported - d.escrow.BeforeFirst
	// Yesterday's difference is now a discrepancy. Corrections move money from unmatched to the books.
	parts.Unmatched += previous.Difference
	parts.Unmatched -= d.corrections.Cleared - d.corrections.BeforeFirst
	return BalanceCheck{Kind: d.bill.Kind, Channel: cmp.Or(d.bill.Summary.Closing, previous.Channel), Parts: parts}
}

// beforeFirst is the money that the books took in on this day although the opening balance already has it.
func (d dayChanges) beforeFirst() money.Fen {
	return d.bill.BeforeFirst + d.trades.BeforeFirst + d.escrow.BeforeFirst + d.corrections.BeforeFirst
}

// errNothingToCompare ends compareBalances.
var errNothingToCompare = errors.New("no day is ready to be compared")

// compareBalances goes on from the last day that was compared, as far as the bills are there.
// Every account has a fund-flow bill, so each round gives one more run its balances, and the loop ends.
func (r *Reconciler) compareBalances(ctx context.Context, a Account) error {
	for {
		err := r.DB.Write(ctx, func(tx *db.Tx) error { return r.compareNextDay(ctx, tx, a) })
		if errors.Is(err, errNothingToCompare) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("compare balances: %w", err)
		}
	}
}

func (r *Reconciler) compareNextDay(ctx context.Context, tx *db.Tx, a Account) error {
	number, err := db.One[string](ctx, tx,
		`SELECT number FROM reconciliations WHERE merchant_account = $1 AND day >= $2 AND balances = '' ORDER BY day LIMIT 1 FOR UPDATE`,
		a.Name, a.firstDay)
	if err != nil {
		return fmt.Errorf("lock the next run: %w", db.OrMissing(err, errNothingToCompare))
	}
	run, err := Find(ctx, tx, number)
	if err != nil {
		return err
	}
	if run.Status != Done {
		return errNothingToCompare
	}
	var before Reconciliation
	if run.Day > a.firstDay {
		dayBefore := clock.Date(run.StartsAt.Add(-day))
		before, err = db.One[Reconciliation](ctx, tx, selectRuns+" WHERE merchant_account = $1 AND day = $2", a.Name, dayBefore)
		if err != nil {
			return fmt.Errorf("load the run of %s: %w", dayBefore, db.OrMissing(err, errNothingToCompare))
		}
	}
	return r.compareDay(ctx, tx, a, run, before.Balances)
}

func (r *Reconciler) compareDay(ctx context.Context, tx *db.Tx, a Account, run Reconciliation, before []BalanceCheck) error {
	for _, b := range run.Bills {
		if b.Kind == channel.TradeBill || b.Kind.Optional() {
			continue
		}
		var previous BalanceCheck
		if i := slices.IndexFunc(before, func(c BalanceCheck) bool { return c.Kind == b.Kind }); i >= 0 {
			previous = before[i]
		}
		check, err := r.compareBalance(ctx, tx, a, run, b, previous)
		if err != nil {
			return err
		}
		gaps := currentGaps{}
		if err := r.reportBalance(ctx, tx, a, run, b, check, gaps); err != nil {
			return err
		}
		if err := r.reviseBalance(ctx, tx, b, check.Account, gaps); err != nil {
			return err
		}
		run.Balances = append(run.Balances, check)
	}
	if err := db.Advance(ctx, tx, "reconciliations", states, Done, run); err != nil {
		return fmt.Errorf("save the balances of %s: %w", run.Day, err)
	}
	return nil
}

// compareBalance works out one bill's BalanceCheck from the day before's, and books the opening balance once a bill shows one.
func (r *Reconciler) compareBalance(
	ctx context.Context, tx *db.Tx, a Account, run Reconciliation, b Bill, previous BalanceCheck,
) (BalanceCheck, error) {
	changes := dayChanges{bill: b}
	// A 收付通 platform's trades are in its sub-merchants' balances, not in its own.
	if b.Kind == channel.FundsBill && !a.Partner {
		escrow, err := escrowOf(ctx, tx, a, run)
		if err != nil {
			return BalanceCheck{}, err
		}
		changes.escrow = escrow
		changes.trades, _ = run.Bill(channel.TradeBill) // without one, there are no trades to add
		if run.Day == a.firstDay {
			previous.Orders = escrow.Opening
		}
	}
	if b.Kind == channel.FeesBill {
		for _, other := range run.Bills {
			changes.fees = changes.fees.plus(Parts(other.Summary.FeeAccount))
		}
	}
	clearing, err := r.clearingAccount(ctx, tx, a, b.Kind)
	if err != nil {
		return BalanceCheck{}, err
	}
	changes.corrections, err = correctionsOf(ctx, tx, a, run, clearing)
	if err != nil {
		return BalanceCheck{}, err
	}
	check := changes.carryForward(previous)
	check.Account = clearing

	var opening money.Fen
	if check.Channel != nil {
		opening -= changes.beforeFirst()
	}
	isFirstBalance := previous.Channel == nil && b.Summary.Opening != nil
	if isFirstBalance && !b.opensEmptyFeeAccount() {
		books, err := booksAt(ctx, tx, clearing, run.StartsAt)
		if err != nil {
			return BalanceCheck{}, err
		}
		opening += *b.Summary.Opening - books - previous.sum()
	}
	wanted := map[postingKey]money.Fen{{clearing, forOpening}: opening}
	if err := r.book(ctx, tx, a, run, b, wanted, forOpening); err != nil {
		return BalanceCheck{}, err
	}

	books, err := booksAt(ctx, tx, clearing, run.endsAt())
	if err != nil {
		return BalanceCheck{}, err
	}
	return check.withBooks(books).withFeesDue(b), nil
}

// booksAt is what a clearing account says the channel had at a midnight. A bill is booked after its day, and counts for that day.
func booksAt(ctx context.Context, tx *db.Tx, clearing string, midnight time.Time) (money.Fen, error) {
	account, err := ledger.FindAccount(ctx, tx, "", clearing)
	if err != nil {
		return 0, fmt.Errorf("load clearing account %s: %w", clearing, err)
	}
	total, err := ledger.TotalAt(ctx, tx, account, midnight.Add(-time.Microsecond))
	if err != nil {
		return 0, fmt.Errorf("load the past balance of %s: %w", clearing, err)
	}
	later, err := db.One[money.Fen](ctx, tx, `SELECT COALESCE(SUM(p.amount), 0) FROM bill_postings p JOIN bills b ON b.id = p.bill_id
		WHERE p.clearing = $1 AND p.created_at >= $2 AND b.day < $3`, clearing, midnight, clock.Date(midnight))
	if err != nil {
		return 0, fmt.Errorf("add up the later postings to %s: %w", clearing, err)
	}
	// A clearing account has a debit balance, which the ledger keeps as a negative number.
	return later - total, nil
}

// reportBalance raises a discrepancy for a difference, and adds it to gaps. If the difference cancels an earlier day's, the bills
// only disagreed on which day a line belongs to, and the earlier discrepancy is repaired. So is this day's, if its difference is gone.
func (r *Reconciler) reportBalance(
	ctx context.Context, tx *db.Tx, a Account, run Reconciliation, b Bill, check BalanceCheck, gaps currentGaps,
) error {
	explained, err := db.All[discrepancy.Discrepancy](ctx, tx,
		selectDiscrepancies+` WHERE record = $1 AND record_type = $2 AND `+discrepancy.Unresolved+`
		AND gap + cleared <> 0 AND (occasion = $3 AND $4 OR occasion < $3 AND gap + cleared + $5 = 0) ORDER BY id LIMIT 1 FOR UPDATE`,
		check.Account, discrepancy.Balance, run.Day, check.Difference == 0, check.Difference)
	if err != nil {
		return fmt.Errorf("lock the balance discrepancies that %s explains: %w", run.Day, err)
	}
	if len(explained) > 0 {
		return r.Discrepancies.MarkRepaired(ctx, tx, &explained[0], explainedByDay.With(reason.Text(run.Day)), jobActor)
	}
	if check.Difference == 0 {
		return nil
	}
	cause, err := explainDifference(ctx, tx, a, run, check)
	if err != nil {
		return err
	}
	d := withCause(newDiscrepancy(run, b, discrepancy.AmountMismatch, check.Account), cause)
	d.RecordType = discrepancy.Balance
	d.Record = check.Account
	d.DedupKey = run.Day
	d.Gap = check.Difference
	d.Ours = &discrepancy.Side{Status: "closing", Amount: check.explained()}
	d.Theirs = &discrepancy.Side{Status: "closing", Amount: *check.Channel}
	number, err := r.Discrepancies.Ensure(ctx, tx, d)
	if err != nil {
		return fmt.Errorf("raise the balance difference of %s: %w", run.Day, err)
	}
	gaps[number] = d.Gap
	return nil
}

// FirstUnfinished names the first run before an instant whose balances have yet to be compared, or returns "".
func FirstUnfinished(ctx context.Context, q db.Querier, before time.Time) (string, error) {
	// The days before an account's first are never compared.
	name, err := db.One[string](ctx, q, `SELECT merchant_account || ' of ' || day FROM reconciliations r
		WHERE starts_at < $1 AND balances = '' AND (status = 'waiting'
			OR EXISTS (SELECT 1 FROM reconciliations e WHERE e.merchant_account = r.merchant_account AND e.day < r.day AND e.balances <> ''))
		ORDER BY day LIMIT 1`, before)
	if errors.Is(err, db.ErrNoRows) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("look for an unfinished reconciliation: %w", err)
	}
	return name, nil
}
