package recon

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// UploadRequest says which bill a file is.
type UploadRequest struct {
	MerchantAccount string           `query:"merchant_account" required:"true" example:"wechat"`
	Day             string           `query:"day" required:"true" doc:"The bill's day, which must be over." example:"2026-01-05"`
	Kind            channel.BillKind `query:"kind" enum:"trade,funds,operation,fees,sharing,sub_funds" default:"trade" doc:"funds is WeChat's 资金账单 of the basic account, or Alipay's 账务明细; operation is WeChat's of the account that pays transfers, and fees of its fee account. sharing is WeChat's 分账账单, and sub_funds its sub-merchants' 资金账单, decrypted."`
}

// Upload checks a bill that a person has brought. It takes the place of any other of
// that day and kind, which can be put back. The same file again changes nothing.
func (r *Reconciler) Upload(
	ctx context.Context, actor string, request UploadRequest, content io.Reader,
) (written idempotency.Written[Reconciliation], err error) {
	a, err := r.findAccount(request.MerchantAccount)
	if err != nil {
		return written, err
	}
	startsAt, err := request.validate(ctx, r.DB, a, r.DB.Clock().Now())
	if err != nil {
		return written, err
	}
	f, err := newFile()
	if err != nil {
		return written, err
	}
	defer f.discard()
	if _, err := io.Copy(f, content); err != nil {
		return written, fmt.Errorf("receive the bill: %w", err)
	}
	if err := ledger.RefuseArchived(ctx, r.DB, startsAt); err != nil {
		return written, err
	}
	// A wrong file must not leave a run behind for a day before the first, since no job would ever finish that run.
	// Nor must it leave an optional bill behind in a run that had none.
	trial := newCheck(r, a, Reconciliation{Day: request.Day, StartsAt: startsAt}, Bill{Kind: request.Kind})
	trial.action = billUploaded
	if !trial.isFromFirstDay() || request.Kind.Optional() {
		if err := trial.validate(ctx, f); err != nil {
			return written, err
		}
	}
	run, err := r.ensureRun(ctx, a, startsAt)
	if err != nil {
		return written, err
	}
	if request.Kind.Optional() {
		if err := r.DB.Write(ctx, func(tx *db.Tx) error { return insertBill(ctx, tx, run, request.Kind) }); err != nil {
			return written, err
		}
	}
	written.Record, err = r.withRun(ctx, run.Number, func(a Account, run Reconciliation) error {
		b, err := run.Bill(request.Kind)
		if err != nil {
			return err
		}
		written.Replay = b.Hash == f.hash()
		if written.Replay {
			return nil
		}
		c := newCheck(r, a, run, b)
		c.action = billUploaded
		return c.execute(ctx, f, actor)
	})
	return written, err
}

// earliestYear is before any channel's first bill.
const earliestYear = 2003

// validate refuses a day that is not over, or a kind of bill that the account does not have. It returns the start of the day.
func (u UploadRequest) validate(ctx context.Context, q db.Querier, a Account, now time.Time) (time.Time, error) {
	startsAt, err := clock.ParseDate(u.Day)
	wellFormed := err == nil
	switch {
	case !wellFormed, startsAt.Year() < earliestYear:
		return time.Time{}, fault.BadField("day", notADay.With())
	case now.Sub(startsAt) < day+ledger.DayEndDelay:
		return time.Time{}, fault.BadField("day", dayNotOver.With())
	}
	kinds, err := a.allBillsOn(ctx, q, startsAt)
	if err != nil {
		return time.Time{}, err
	}
	if !slices.Contains(kinds, u.Kind) {
		return time.Time{}, fault.BadField("kind", notAccountsKind.With(reason.Text(a.Name), reason.Each(BillTitle, kinds)))
	}
	return startsAt, nil
}

// Rerun checks a run's bills again, as after a change to the patterns for other systems' orders.
// The channel is asked again for those that have no file.
func (r *Reconciler) Rerun(ctx context.Context, number string) (Reconciliation, error) {
	return r.withRun(ctx, number, func(a Account, run Reconciliation) error {
		for _, b := range run.Bills {
			if err := r.recheck(ctx, a, run, b); err != nil {
				return err
			}
		}
		return nil
	})
}

// Waive treats a bill that cannot be had as an empty one, so that later days' balances can be compared.
// The records that it should have listed become discrepancies.
func (r *Reconciler) Waive(ctx context.Context, actor, number string, kind channel.BillKind, why string) (Reconciliation, error) {
	if err := fault.CheckReason("reason", why); err != nil {
		return Reconciliation{}, err
	}
	return r.withRun(ctx, number, func(a Account, run Reconciliation) error {
		b, err := run.Bill(kind)
		if err != nil {
			return err
		}
		if kind.Optional() {
			return fault.Refuse("optional_bill", needNotWaive.With(BillTitle(kind))).About(run.Number)
		}
		if b.Status == BillEmpty {
			return nil
		}
		if b.Status == BillChecked {
			return fault.Refuse("wrong_status", alreadyChecked.With(BillTitle(kind))).About(run.Number)
		}
		c := newCheck(r, a, run, b)
		c.action = billWaived
		c.reason = why
		return c.execute(ctx, nil, actor)
	})
}

// withRun runs fn on a run under its account's lock, and returns the run as it then stands.
func (r *Reconciler) withRun(ctx context.Context, number string, fn func(Account, Reconciliation) error) (Reconciliation, error) {
	run, err := Find(ctx, r.DB, number)
	if err != nil {
		return run, err
	}
	a, err := r.findAccount(run.MerchantAccount)
	if err != nil {
		return run, err
	}
	if err := ledger.RefuseArchived(ctx, r.DB, run.StartsAt); err != nil {
		return run, err
	}
	err = r.withAccountLock(ctx, a, func() error {
		// Another check may have changed the run while we waited for the lock.
		run, err = Find(ctx, r.DB, number)
		if err != nil {
			return err
		}
		return fn(a, run)
	})
	if err != nil {
		return run, err
	}
	if err := r.checkSuppliers(ctx, a); err != nil {
		return run, err
	}
	return Find(ctx, r.DB, number)
}
