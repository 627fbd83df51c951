package recon

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// WatchFeeAccounts raises an alert for each fee account that is low, or that the channel and the settings disagree about.
// It says how many balances it looked at. An error with one account holds up no other.
func (r *Reconciler) WatchFeeAccounts(ctx context.Context) (int, error) {
	var count int
	var errs []error
	for _, a := range r.Accounts() {
		if a.HasFeeAccount() {
			count++
		}
		if err := r.watchFeeAccount(ctx, a); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", a.Name, err))
		}
	}
	return count, errors.Join(errs...)
}

func (r *Reconciler) watchFeeAccount(ctx context.Context, a Account) error {
	theirs, failure := a.Client.QueryFeeAccount(ctx)
	now := r.DB.Clock().Now()
	if !a.HasFeeAccount() {
		if theirs.State != channel.FeeAccountOpen {
			return nil // a failure too: we only asked in case the settings lack an account
		}
		// A platform may keep a fee account for other charges, so this is said only once.
		return r.alertAbout(ctx, a, alert.FeeAccountSetting, "not set", feeAccountUnknown.With(reason.Text(a.Name)))
	}
	switch theirs.State {
	case channel.FeeAccountOpen:
		return r.alertIfLow(ctx, a, theirs.Available, asOfNow.With())
	case channel.FeeAccountNotOpened:
		if now.Before(a.FeeAccountSince) {
			return nil
		}
		return r.alertAbout(ctx, a, alert.FeeAccountSetting, clock.Date(now), feeAccountAbsent.With(reason.Text(a.Name)))
	default:
		if channel.OutcomeOf(failure) == channel.Misconfigured {
			failure = nil // the platform may lack the right to ask, and the bill will do
		}
		return errors.Join(failure, r.alertIfLowByBill(ctx, a))
	}
}

// alertIfLowByBill goes by the last bill of the fee account that had lines.
func (r *Reconciler) alertIfLowByBill(ctx context.Context, a Account) error {
	last, err := db.One[Bill](ctx, r.DB, selectBills+` WHERE merchant_account = $1 AND kind = $2 AND status = 'checked' ORDER BY day DESC LIMIT 1`,
		a.Name, channel.FeesBill)
	if errors.Is(err, db.ErrNoRows) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("load the fee account's last bill: %w", err)
	}
	if last.Summary.Closing == nil {
		return nil
	}
	return r.alertIfLow(ctx, a, *last.Summary.Closing, asOfDayEnd.With(reason.Text(last.Day)))
}

// alertIfLow raises an alert once a day, and once more on the day on which the channel stops settling.
func (r *Reconciler) alertIfLow(ctx context.Context, a Account, balance money.Fen, when reason.Reason) error {
	if balance >= a.FeeAccountAlertBelow {
		return nil
	}
	key := clock.Date(r.DB.Clock().Now())
	consequence := topItUp.With(reason.Yuan(channel.FeeAccountFloor))
	if balance < channel.FeeAccountFloor {
		key += " short"
		consequence = settlementStopped.With(reason.Yuan(channel.FeeAccountFloor))
	}
	return r.alertAbout(ctx, a, alert.FeeAccountLow, key, feeAccountLow.With(reason.Text(a.Name), reason.Yuan(balance), when, consequence))
}

func (r *Reconciler) alertAbout(ctx context.Context, a Account, kind alert.Kind, key string, message reason.Reason) error {
	return r.DB.Write(ctx, func(tx *db.Tx) error {
		return alert.Raise(ctx, tx, alert.Alert{Kind: kind, Subject: a.Name, DedupKey: key, Message: message})
	})
}
