package daily

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
)

// From the end of a bill's day.
const (
	firstTry   = 2 * time.Hour
	believed   = 10 * time.Hour // before this, the channels also say "no bill" of one that is not ready
	Late       = 12 * time.Hour
	neverComes = 48 * time.Hour // Alipay can go on saying "not ready" of a day without business
)

// Reconcile fetches and checks every bill that is due, oldest first, and says how many
// it checked. Trouble with one account holds up no other.
func (r *Reconciler) Reconcile(ctx context.Context) (count int, err error) {
	for _, a := range r.Accounts {
		if failure := r.exclusively(ctx, a, func() error {
			checked, err := r.catchUp(ctx, a)
			count += checked
			return err
		}); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", a.Name, failure))
		}
	}
	return count, err
}

// catchUp fetches the bills that are waiting, for each day that is not done, and says how many it checked.
func (r *Reconciler) catchUp(ctx context.Context, a Account) (count int, err error) {
	done, err := db.All[string](ctx, r.DB, `SELECT day FROM reconciliations WHERE merchant_account = $1 AND status = 'done' ORDER BY day`, a.Name)
	if err != nil {
		return 0, err
	}
	first, err := clock.ParseDate(min(a.firstDay, cmp.Or(a.From, a.firstDay)))
	if err != nil {
		return 0, err
	}
	var unreachable error
	for startsAt := first; r.DB.Clock().Now().Sub(startsAt) >= day+firstTry; startsAt = startsAt.Add(day) {
		if _, found := slices.BinarySearch(done, clock.Date(startsAt)); found {
			continue
		}
		run, err := r.start(ctx, a, startsAt)
		if err != nil {
			return count, err
		}
		for _, b := range run.Bills {
			if b.Status != BillWaiting {
				continue
			}
			// Waiting out a time-out for each of many days would starve the other accounts.
			failure := unreachable
			if failure == nil {
				if failure, err = r.fetch(ctx, a, run, b); err != nil {
					return count, err
				}
			}
			if failure == nil {
				count++
				continue
			}
			if _, down := errors.AsType[net.Error](failure); down {
				unreachable = failure
			}
			if err := r.keepWaiting(ctx, run, b, failure); err != nil {
				return count, err
			}
		}
	}
	return count, nil
}

// fetch downloads and checks a bill. A failure is the channel's or the file's, and leaves the bill as it was.
func (r *Reconciler) fetch(ctx context.Context, a Account, run Reconciliation, b Bill) (failure, err error) {
	f, err := newFile()
	if err != nil {
		return nil, err
	}
	defer f.discard()

	failure = a.Client.DownloadBill(ctx, b.Kind, run.StartsAt, f)
	outcome, waited := channel.OutcomeOf(failure), r.DB.Clock().Now().Sub(run.endsAt())
	switch {
	case failure == nil:
		err = r.checkBill(ctx, a, run, b, f, jobActor)
		if refusal := fault.From(err); refusal != nil {
			return refusal, nil
		}
		return nil, err
	case outcome == channel.NoBill && waited >= believed:
		return nil, r.checkBill(ctx, a, run, b, nil, jobActor)
	case outcome == channel.BillNotReady && waited >= neverComes && a.Channel == channel.Alipay:
		if idle, err := r.idle(ctx, a, run); err != nil || !idle {
			return failure, err
		}
		return nil, r.checkBill(ctx, a, run, b, nil, jobActor)
	}
	return failure, nil
}

// idle reports whether nothing was booked for an account on a run's day.
func (r *Reconciler) idle(ctx context.Context, a Account, run Reconciliation) (bool, error) {
	for _, source := range allSources {
		if busy, err := db.One[bool](ctx, r.DB, "SELECT EXISTS ("+source.booked()+")", a.Name, run.StartsAt, run.endsAt()); busy || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (r *Reconciler) keepWaiting(ctx context.Context, run Reconciliation, b Bill, failure error) error {
	return r.DB.Write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE bills SET last_error = $2 WHERE id = $1 AND status = 'waiting'`, b.ID, failure.Error()); err != nil || tx.Now().Sub(run.endsAt()) < Late {
			return err
		}
		return alert.Raise(ctx, tx, alert.Alert{Kind: alert.BillLate, Subject: run.Number,
			Message: fmt.Sprintf("The %s bill of %s for %s is late: %v", b.Kind, run.MerchantAccount, run.Day, failure)})
	})
}
