package recon

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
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
		return r.alertAbout(ctx, a, alert.FeeAccountSetting, "not set", fmt.Sprintf(
			"WeChat Pay has a fee account for %s, and the settings have none. If that account pays the fees of payments, the platform "+
				"now bears them twice: set fee_account_since to when it began to, and rerun the reconciliations since then.", a.Name))
	}
	switch theirs.State {
	case channel.FeeAccountOpen:
		return r.alertIfLow(ctx, a, theirs.Available, "now")
	case channel.FeeAccountNotOpened:
		if now.Before(a.FeeAccountSince) {
			return nil
		}
		return r.alertAbout(ctx, a, alert.FeeAccountSetting, clock.Date(now), fmt.Sprintf(
			"WeChat Pay has no fee account for %s, so it takes its fees from the payments, and holds less of each order than the books say. "+
				"Remove fee_account_since, and rerun the reconciliations since then.", a.Name))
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
	return r.alertIfLow(ctx, a, *last.Summary.Closing, "at the end of "+last.Day)
}

// alertIfLow raises an alert once a day, and once more on the day on which the channel stops settling.
func (r *Reconciler) alertIfLow(ctx context.Context, a Account, balance money.Fen, when string) error {
	if balance >= a.FeeAccountAlertBelow {
		return nil
	}
	key := clock.Date(r.DB.Clock().Now())
	consequence := "Top it up: under %s WeChat Pay stops settling payments, and no share can be paid."
	if balance < channel.FeeAccountFloor {
		key += " short"
		consequence = "Under %s WeChat Pay settles no payment. Shares wait until an hour after a top-up."
	}
	return r.alertAbout(ctx, a, alert.FeeAccountLow, key, fmt.Sprintf("The balance of the fee account of %s is %s %s. %s",
		a.Name, balance.Display(), when, fmt.Sprintf(consequence, channel.FeeAccountFloor.Display())))
}

func (r *Reconciler) alertAbout(ctx context.Context, a Account, kind alert.Kind, key, message string) error {
	return r.DB.Write(ctx, func(tx *db.Tx) error {
		return alert.Raise(ctx, tx, alert.Alert{Kind: kind, Subject: a.Name, DedupKey: key, Message: fault.English(message)})
	})
}
