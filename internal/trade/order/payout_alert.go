package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// A share order or a refund is slow when it has been open for slowAfter, and stuck after stuckAfter.
const (
	slowAfter  = time.Hour
	stuckAfter = 24 * time.Hour
)

// raiseAlert raises an alert about an order.
func raiseAlert(ctx context.Context, tx *db.Tx, f *orderFunds, a alert.Alert) error {
	a.Application = f.Application
	a.Subject = f.OrderNumber
	if err := alert.Raise(ctx, tx, a); err != nil {
		return fmt.Errorf("raise %s for order %s: %w", a.Kind, f.OrderNumber, err)
	}
	return nil
}

// warnOfDeadline raises an alert if the channel's deadline is near.
func warnOfDeadline(ctx context.Context, tx *db.Tx, f *orderFunds) error {
	if !f.snapshot(tx.Now()).NearDeadline() {
		return nil
	}
	return raiseDeadlineAlert(ctx, tx, f, alert.Alert{
		Kind: alert.DeadlineNear,
		Message: fault.English("The channel releases this order's money to the supplier on " + f.Deadline.Format(time.RFC3339) +
			", and its commissions cannot be paid yet: it is incomplete, frozen, unsettled, in dispute, being refunded or failing."),
	})
}

func warnOfMissedDeadline(ctx context.Context, tx *db.Tx, f *orderFunds) error {
	return raiseDeadlineAlert(ctx, tx, f, alert.Alert{
		Kind:    alert.DeadlineMissed,
		Message: fault.English("The channel has released this order's money to the supplier. What others have not been paid becomes the supplier's debt."),
	})
}

// warnOfHeld raises an alert when a channel holds another amount of an order than the books say.
// The cause is usually a setting, which affects every order, so a merchant account gets one such alert a day.
func warnOfHeld(ctx context.Context, tx *db.Tx, f *orderFunds, held money.Fen) error {
	err := alert.Raise(ctx, tx, alert.Alert{
		Application: alert.Installation,
		Kind:        alert.HeldDiffers,
		Subject:     f.Funding.MerchantAccount,
		DedupKey:    clock.Date(tx.Now()),
		Message: fault.English(fmt.Sprintf("The channel holds %s of order %s, and the books say %s. The supplier gets or bears the difference. "+
			"Check the account's fee rate and who pays its fee, and look for a coupon, or a refund or share that was made elsewhere.",
			held.Display(), f.OrderNumber, f.Held.Display())),
	})
	if err != nil {
		return fmt.Errorf("raise %s for order %s: %w", alert.HeldDiffers, f.OrderNumber, err)
	}
	return nil
}

// warnOfStuck raises one alert for the share order or refund of that number.
func warnOfStuck(ctx context.Context, tx *db.Tx, f *orderFunds, number, message string) error {
	return raiseAlert(ctx, tx, f, alert.Alert{Kind: alert.PayoutStuck, DedupKey: number, Message: fault.English(message)})
}

// warnOfShareOrder raises an alert for a share order that has met an error. Later tries at the same thing raise no more.
func warnOfShareOrder(ctx context.Context, tx *db.Tx, f *orderFunds, o ShareOrder, state string) error {
	firstTry := first(f.shareOrders, func(other ShareOrder) bool {
		return other.Kind == o.Kind && other.Role == o.Role && other.Refund == o.Refund
	})
	message := fmt.Sprintf("The %s %s of the %s's money %s. The last call to %s met: %s",
		o.Kind, o.Number, o.Role, state, o.MerchantAccount, o.Reason)
	return warnOfStuck(ctx, tx, f, firstTry.Number, message)
}

// delay is an open share order or refund, for which everything else on its order waits.
type delay struct {
	noun        string
	number      string
	since       time.Time
	mayTakeDays bool // so a day without a result does not make it stuck
}

// warnOfDelay warns of the deadline once a delay is slow, and of the delay itself once it is stuck.
func warnOfDelay(ctx context.Context, tx *db.Tx, f *orderFunds, d delay) error {
	age := tx.Now().Sub(d.since)
	if age < slowAfter {
		return nil
	}
	if err := warnOfDeadline(ctx, tx, f); err != nil {
		return err
	}
	if age < stuckAfter || d.mayTakeDays {
		return nil
	}
	message := fmt.Sprintf("The %s %s has had no result for a day. "+
		"Nobody is paid or refunded out of this order until it has; the order's payout says why.", d.noun, d.number)
	return warnOfStuck(ctx, tx, f, d.number, message)
}
