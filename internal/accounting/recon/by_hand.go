package recon

import (
	"context"
	"io"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// UploadRequest says which bill a file is.
type UploadRequest struct {
	MerchantAccount string           `query:"merchant_account" required:"true" example:"wechat"`
	Day             string           `query:"day" required:"true" doc:"The bill's day, which must be over." example:"2026-01-05"`
	Kind            channel.BillKind `query:"kind" enum:"trade,funds,operation" default:"trade" doc:"funds is WeChat's 资金账单 of the basic account, or Alipay's 账务明细; operation is WeChat's of the account that pays transfers."`
}

// Upload checks a bill that a person has brought. It takes the place of any other of
// that day and kind, which can be put back. The same file again changes nothing.
func (r *Reconciler) Upload(ctx context.Context, actor string, request UploadRequest, content io.Reader) (written idempotency.Written[Reconciliation], err error) {
	a, err := r.findAccount(request.MerchantAccount)
	if err != nil {
		return written, err
	}
	startsAt, err := clock.ParseDate(request.Day)
	switch {
	case err != nil || startsAt.Year() < 2003:
		return written, fault.BadField("day", "must be a day such as 2026-01-05")
	case r.DB.Clock().Now().Sub(startsAt) < day+ledger.Settling:
		return written, fault.BadField("day", "must be a day that is over")
	case !slices.Contains(a.Bills, request.Kind):
		return written, fault.BadField("kind", "must be one of %s's: %s", a.Name, a.Bills)
	}
	f, err := newFile()
	if err != nil {
		return written, err
	}
	defer f.discard()
	if _, err := io.Copy(f, content); err != nil {
		return written, err
	}
	// A wrong file must not leave a run behind, which for a day before the first nothing would ever finish.
	if err := ledger.RefuseArchived(ctx, r.DB, startsAt); err != nil {
		return written, err
	}
	trial := newCheck(r, a, Reconciliation{Day: request.Day, StartsAt: startsAt}, Bill{Kind: request.Kind})
	trial.action = billUploaded
	if !trial.isBooked() {
		if err := trial.validate(ctx, f); err != nil {
			return written, err
		}
	}
	run, err := r.ensureRun(ctx, a, startsAt)
	if err != nil {
		return written, err
	}
	written.Record, err = r.withRun(ctx, run.Number, func(a Account, run Reconciliation) error {
		b, err := run.Bill(request.Kind)
		if written.Replay = b.Hash == f.hash(); err != nil || written.Replay {
			return err
		}
		c := newCheck(r, a, run, b)
		c.action = billUploaded
		return c.execute(ctx, f, actor)
	})
	return written, err
}

// Rerun checks a run's bills again, as after a change to the patterns for other systems' orders. Those without a file are asked for again.
func (r *Reconciler) Rerun(ctx context.Context, number string) (Reconciliation, error) {
	return r.withRun(ctx, number, func(a Account, run Reconciliation) (err error) {
		for i := 0; i < len(run.Bills) && err == nil; i++ {
			err = r.recheck(ctx, a, run, run.Bills[i])
		}
		return err
	})
}

// Waive takes a bill that cannot be had for an empty one, so that later days' balances can be compared. What it should have listed becomes discrepancies.
func (r *Reconciler) Waive(ctx context.Context, actor, number string, kind channel.BillKind, reason string) (Reconciliation, error) {
	if err := fault.CheckReason("reason", reason); err != nil {
		return Reconciliation{}, err
	}
	return r.withRun(ctx, number, func(a Account, run Reconciliation) error {
		switch b, err := run.Bill(kind); {
		case err != nil || b.Status == BillEmpty:
			return err
		case b.Status == BillChecked:
			return fault.Refuse("wrong_status", "the %s bill has been checked; upload another to replace it", kind).About(run.Number)
		default:
			c := newCheck(r, a, run, b)
			c.action, c.reason = billWaived, reason
			return c.execute(ctx, nil, actor)
		}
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
	if err := r.withAccountLock(ctx, a, func() error {
		if run, err = Find(ctx, r.DB, number); err != nil {
			return err
		}
		return fn(a, run)
	}); err != nil {
		return run, err
	}
	return Find(ctx, r.DB, number)
}
