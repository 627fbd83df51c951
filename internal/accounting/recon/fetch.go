package recon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// These are counted from the end of a bill's day.
const (
	firstFetchAfter    = 2 * time.Hour
	noBillTrustedAfter = 10 * time.Hour // before this, the channels also say "no bill" of one that is not ready
	// LateAfter is when a bill that is still missing raises an alert.
	LateAfter            = 12 * time.Hour
	notReadyTrustedAfter = 48 * time.Hour // Alipay can go on saying "not ready" of a day without business
	busyDayTrustedAfter  = 48 * time.Hour // until then, "no bill" means "not ready" on a day on which our records moved money
	billRetention        = 90 * day       // how long WeChat keeps a bill
)

// Reconcile fetches and checks every bill that is due, oldest first, and says how many
// it checked. An error with one account holds up no other.
func (r *Reconciler) Reconcile(ctx context.Context) (int, error) {
	var count int
	var errs []error
	for _, a := range r.Accounts() {
		err := r.withAccountLock(ctx, a, func() error {
			checked, err := r.catchUp(ctx, a)
			count += checked
			if err != nil {
				return err
			}
			checked, err = r.refetchEmptyBills(ctx, a)
			count += checked
			return err
		})
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", a.Name, err))
		}
	}
	// These come last, so that a slow one delays no account's own bills.
	for _, a := range r.Accounts() {
		checked, err := r.fetchOptional(ctx, a)
		count += checked
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", a.Name, err))
		}
	}
	for _, a := range r.Accounts() {
		if err := r.checkSuppliers(ctx, a); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", a.Name, err))
		}
	}
	return count, errors.Join(errs...)
}

// catchUp fetches the required bills that are waiting, for each day that is not done, and says how many it checked.
func (r *Reconciler) catchUp(ctx context.Context, a Account) (count int, err error) {
	done, err := db.All[string](ctx, r.DB, `SELECT day FROM reconciliations WHERE merchant_account = $1 AND status = 'done' ORDER BY day`, a.Name)
	if err != nil {
		return 0, fmt.Errorf("load the days that are done: %w", err)
	}
	first, err := clock.ParseDate(min(a.firstDay, cmp.Or(a.From, a.firstDay)))
	if err != nil {
		return 0, fmt.Errorf("parse the first day: %w", err)
	}
	round := fetchRound{Reconciler: r, account: a}
	for startsAt := first; r.DB.Clock().Now().Sub(startsAt) >= day+firstFetchAfter; startsAt = startsAt.Add(day) {
		if _, found := slices.BinarySearch(done, clock.Date(startsAt)); found {
			continue
		}
		run, err := r.ensureRun(ctx, a, startsAt)
		if err != nil {
			return round.checked, err
		}
		for _, b := range run.Bills {
			if b.Status != BillWaiting || b.Kind.Optional() {
				continue
			}
			if err := round.fetchOrWait(ctx, run, b); err != nil {
				return round.checked, err
			}
		}
	}
	return round.checked, nil
}

// fetchRound is one pass over an account's waiting bills. Once the channel is unreachable it is not called again,
// since waiting out a time-out for each of many days would starve the other accounts.
type fetchRound struct {
	*Reconciler
	account     Account
	checked     int
	unreachable error
}

// fetchOrWait fetches and checks a waiting bill, or notes why it is still waiting.
func (r *fetchRound) fetchOrWait(ctx context.Context, run Reconciliation, b Bill) (err error) {
	failure := r.unreachable
	if failure == nil {
		failure, err = r.fetch(ctx, r.account, run, b)
		if err != nil {
			return err
		}
	}
	if failure == nil {
		r.checked++
		return nil
	}
	if isUnreachable(failure) {
		r.unreachable = failure
	}
	return r.keepWaiting(ctx, r.account, run, b, failure)
}

// isUnreachable reports whether a call did not get through, so that the next one would wait out its time-out too.
func isUnreachable(failure error) bool {
	_, down := errors.AsType[net.Error](failure)
	return down
}

// refetchEmptyBills asks again for the bills that the channel said it did not have, since it also says so of one that is late.
// It does that for two days, and then for as long as a discrepancy is open that the bill could explain. It says how many came.
func (r *Reconciler) refetchEmptyBills(ctx context.Context, a Account) (count int, err error) {
	archived, err := firstUnarchivedDay(ctx, r.DB)
	if err != nil {
		return 0, err
	}
	now := r.DB.Clock().Now()
	oldest := max(clock.Date(now.Add(-billRetention)), archived)
	// A day's missing money shows in the balance of the next fund-flow bill that has lines.
	empty, err := db.All[Bill](ctx, r.DB, selectBills+`
		WHERE merchant_account = $1 AND status = 'empty' AND actor = $2 AND day >= $3 AND checked_at < $4
		AND (day >= $5 OR EXISTS (
			SELECT 1 FROM (SELECT DISTINCT bill_id, record_type FROM discrepancies WHERE `+discrepancy.Unresolved+` AND NOT `+aboutSupplier+`) d
			JOIN bills found ON found.id = d.bill_id
			WHERE found.reconciliation_id = bills.reconciliation_id
				OR d.record_type = 'balance' AND found.merchant_account = $1 AND found.day >= bills.day AND NOT EXISTS (
					SELECT 1 FROM bills other WHERE other.merchant_account = $1 AND other.kind = found.kind
						AND other.day > bills.day AND other.day < found.day AND other.status = 'checked')))
		ORDER BY day, id`, a.Name, jobActor, oldest, now.Add(-time.Minute), clock.Date(now.Add(-notReadyTrustedAfter)))
	if err != nil {
		return 0, fmt.Errorf("load the empty bills: %w", err)
	}
	for _, b := range empty {
		run, err := b.loadRun(ctx, r.DB)
		if err != nil {
			return count, err
		}
		failure, err := r.fetchFile(ctx, a, run, b)
		if err != nil {
			return count, err
		}
		if isUnreachable(failure) {
			break
		}
		if failure == nil {
			count++
		}
	}
	return count, nil
}

// fetchFile downloads and checks a bill. If the channel gives no file, or the file is refused, it returns that as failure
// and leaves the bill as it was. People read a failure in the bill's last_error, so it is not wrapped. Our own errors come as err.
func (r *Reconciler) fetchFile(ctx context.Context, a Account, run Reconciliation, b Bill) (failure, err error) {
	f, err := newFile()
	if err != nil {
		return nil, err
	}
	defer f.discard()
	if failure := a.Client.DownloadBill(ctx, b.Kind, run.StartsAt, f); failure != nil {
		return failure, nil
	}
	err = r.checkBill(ctx, a, run, b, f, jobActor)
	if refusal := fault.From(err); refusal != nil {
		return refusal, nil
	}
	return nil, err
}

// fetch is fetchFile, but checks the bill as an empty one once we can trust that the channel has none.
func (r *Reconciler) fetch(ctx context.Context, a Account, run Reconciliation, b Bill) (failure, err error) {
	failure, err = r.fetchFile(ctx, a, run, b)
	if failure == nil {
		return nil, err
	}
	outcome := channel.OutcomeOf(failure)
	waited := r.DB.Clock().Now().Sub(run.endsAt())
	var empty bool
	switch {
	case outcome == channel.BillNotGranted && b.Status != BillEmpty:
		return nil, r.noteNotGranted(ctx, b, failure)
	case outcome == channel.NoBill && waited >= busyDayTrustedAfter && !b.Kind.Optional():
		empty = true
	case outcome == channel.NoBill && waited >= noBillTrustedAfter,
		outcome == channel.BillNotReady && b.Kind.Optional() && waited >= notReadyTrustedAfter:
		expected, err := r.isBillExpected(ctx, a, run, b)
		if err != nil {
			return failure, err
		}
		empty = !expected
	case outcome == channel.BillNotReady && a.Channel == channel.Alipay && waited >= notReadyTrustedAfter:
		empty, err = r.isIdleDay(ctx, a, run)
		if err != nil {
			return failure, err
		}
	}
	if !empty {
		return failure, nil
	}
	return nil, r.checkBill(ctx, a, run, b, nil, jobActor)
}

// isBillExpected reports whether a bill should exist, because one of our records belongs in it. A record from near midnight does not count.
func (r *Reconciler) isBillExpected(ctx context.Context, a Account, run Reconciliation, b Bill) (bool, error) {
	if optional, ok := optionalKinds[b.Kind]; ok {
		return optional.isExpected(ctx, r.DB, a, run)
	}
	if b.Kind == channel.FeesBill {
		// A short fee account pays nothing on a busy day. So this bill is expected only until the day's trade bill has come.
		waiting, err := db.One[bool](ctx, r.DB,
			`SELECT EXISTS (SELECT 1 FROM bills WHERE reconciliation_id = $1 AND kind = $2 AND status = 'waiting')`, run.ID, channel.TradeBill)
		if err != nil {
			return false, fmt.Errorf("look for the trade bill of %s: %w", run.Day, err)
		}
		return waiting, nil
	}
	sources, _ := newCheck(r, a, run, b).expectedRecords()
	if b.Kind == channel.FundsBill && !a.Partner {
		sources = append(sources, payments, refunds) // the trade bill matches them, but their money moves here
	}
	for _, source := range sources {
		found, err := db.One[bool](ctx, r.DB, "SELECT EXISTS (SELECT 1 FROM ("+source.bookedQuery()+") b WHERE moved_at > $4 AND moved_at < $5)",
			a.Name, run.StartsAt, run.endsAt(), run.StartsAt.Add(nearMidnight), run.endsAt().Add(-nearMidnight))
		if err != nil {
			return false, fmt.Errorf("look for records of %s: %w", run.Day, err)
		}
		if found {
			return true, nil
		}
	}
	return false, nil
}

// isIdleDay reports whether nothing was booked for an account on a run's day.
func (r *Reconciler) isIdleDay(ctx context.Context, a Account, run Reconciliation) (bool, error) {
	for _, source := range allSources {
		busy, err := db.One[bool](ctx, r.DB, "SELECT EXISTS ("+source.bookedQuery()+")", a.Name, run.StartsAt, run.endsAt())
		if err != nil {
			return false, fmt.Errorf("look for records of %s: %w", run.Day, err)
		}
		if busy {
			return false, nil
		}
	}
	return true, nil
}

// keepWaiting stores why a bill is still waiting, and raises an alert if it is late. An optional bill is late only if it is expected.
func (r *Reconciler) keepWaiting(ctx context.Context, a Account, run Reconciliation, b Bill, failure error) (err error) {
	late := r.DB.Clock().Now().Sub(run.endsAt()) >= LateAfter
	if late && b.Kind.Optional() {
		late, err = r.isBillExpected(ctx, a, run, b)
		if err != nil {
			return err
		}
	}
	err = r.DB.Write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE bills SET last_error = $2 WHERE id = $1 AND status = 'waiting'`, b.ID, reason.Of(failure)); err != nil {
			return err
		}
		if !late {
			return nil
		}
		return alert.Raise(ctx, tx, alert.Alert{
			Kind:    alert.BillLate,
			Subject: run.Number,
			Message: billLate.With(BillTitle(b.Kind), reason.Text(run.MerchantAccount), reason.Text(run.Day), reason.Of(failure)),
		})
	})
	if err != nil {
		return fmt.Errorf("note why the %s bill of %s is waiting: %w", b.Kind, run.Day, err)
	}
	return nil
}
