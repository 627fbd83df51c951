package app

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/advance"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/enrolment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

const (
	verifyJob  = "verify"
	verifyHour = 4 * time.Hour // into the Beijing day, when trade is at its lowest
)

// Verify checks every package's invariants.
func Verify(ctx context.Context, d *db.DB) ([]db.Finding, error) {
	invariants := slices.Concat(
		ledger.Invariants, wallet.Invariants, payment.Invariants,
		order.Invariants, debt.Invariants, supplier.Invariants, advance.Invariants, enrolment.Invariants, rebate.Invariants,
		recon.Invariants, correction.Invariants, approval.Invariants,
	)
	findings, err := d.Verify(ctx, invariants)
	if err != nil {
		return findings, err
	}
	seals, err := closing.Verify(ctx, d)
	if err != nil {
		return findings, fmt.Errorf("check the closes' seals: %w", err)
	}
	return append(findings, seals), nil
}

// verifyDue goes by the last run and not by an interval, so a restart neither repeats the check nor puts it off.
func (a *App) verifyDue(ctx context.Context) (bool, error) {
	state, err := a.Jobs.State(ctx, verifyJob)
	if err != nil {
		return false, fmt.Errorf("read the last run of %s: %w", verifyJob, err)
	}
	lastDueAt := clock.StartOfDay(time.Now().Add(-verifyHour)).Add(verifyHour)
	return state.FinishedAt.Before(lastDueAt), nil
}

// verify fails, and raises an alert, if the books are not whole or cannot be checked. It says how many invariants it checked.
func (a *App) verify(ctx context.Context) (int, error) {
	findings, err := Verify(ctx, a.DB)
	if errors.Is(ctx.Err(), context.Canceled) { // a shutdown
		return 0, ctx.Err()
	}
	var broken []string
	var examples []reason.Reason
	for _, f := range findings {
		if len(f.Breaches) > 0 {
			broken = append(broken, f.Invariant)
			examples = append(examples, invariantBroken.With(reason.Text(f.Invariant), reason.Text(f.Breaches[0])))
		}
	}
	if err != nil {
		examples = append(examples, verifyUnfinished.With())
	}
	if len(examples) == 0 {
		return len(findings), nil
	}
	message := verifyFailed.With(reason.Lines(examples...))
	// The check may have used up the run's time.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), api.Timeout)
	defer cancel()
	raiseErr := a.DB.Write(ctx, func(tx *db.Tx) error {
		// Once a day, and again if something else breaks.
		dedupKey := fmt.Sprint(clock.Date(tx.Now()), " ", crc32.ChecksumIEEE(fmt.Append(nil, broken)))
		return alert.Raise(ctx, tx, alert.Alert{Kind: alert.VerifyFailed, Subject: "books", DedupKey: dedupKey, Message: message})
	})
	return len(findings), errors.Join(message.Err(), err, raiseErr)
}
