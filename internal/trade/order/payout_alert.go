package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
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
		Kind:    alert.DeadlineNear,
		Message: deadlineNear.With(reason.Time(f.Deadline)),
	})
}

func warnOfMissedDeadline(ctx context.Context, tx *db.Tx, f *orderFunds) error {
	return raiseDeadlineAlert(ctx, tx, f, alert.Alert{
		Kind:    alert.DeadlineMissed,
		Message: deadlineMissed.With(),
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
		Message:     heldDiffers.With(reason.Yuan(held), reason.Record(f.OrderNumber), reason.Yuan(f.Held)),
	})
	if err != nil {
		return fmt.Errorf("raise %s for order %s: %w", alert.HeldDiffers, f.OrderNumber, err)
	}
	return nil
}

// warnOfStuck raises one alert for the share order or refund of that number.
func warnOfStuck(ctx context.Context, tx *db.Tx, f *orderFunds, number string, message reason.Reason) error {
	return raiseAlert(ctx, tx, f, alert.Alert{Kind: alert.PayoutStuck, DedupKey: number, Message: message})
}

// warnOfShareOrder raises an alert for a share order that has met an error. Later tries at the same thing raise no more.
func warnOfShareOrder(ctx context.Context, tx *db.Tx, f *orderFunds, o ShareOrder, state reason.Entry) error {
	firstTry := first(f.shareOrders, func(other ShareOrder) bool {
		return other.Kind == o.Kind && other.Role == o.Role && other.Refund == o.Refund
	})
	message := state.With(reason.Term(o.Kind), reason.Record(o.Number), reason.Term(o.Role), reason.Text(o.MerchantAccount), o.Reason)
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
	return warnOfStuck(ctx, tx, f, d.number, noResultForADay.With(reason.Term(d.noun), reason.Record(d.number)))
}
