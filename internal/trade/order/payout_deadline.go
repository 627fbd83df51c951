package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

const (
	// deadlineMargin is how long before the channel's deadline a matured commission stops waiting for its sheet.
	deadlineMargin = 72 * time.Hour
	// An instruction or a refund is slow when it has been open for slowAfter, and stuck after stuckAfter.
	slowAfter  = time.Hour
	stuckAfter = 24 * time.Hour
)

func (p *orderFunds) nearDeadline() bool {
	return p.Held > 0 && p.Deadline.Sub(p.now()) < deadlineMargin
}

// rescuePlatformShare pays the platform out of turn when a leader's trouble would make it miss the deadline. The helper's share must still fit.
func (p *orderFunds) rescuePlatformShare(ctx context.Context) (nextAction, error) {
	if !p.nearDeadline() || p.Payout.Dispute != "" || !p.supplier.matured() || p.shareable() < p.PlatformDue+p.owed(split.Helper) {
		return nextAction{}, nil
	}
	return p.payPlatform(ctx)
}

func (p *orderFunds) warnOfDeadline(ctx context.Context) error {
	if !p.nearDeadline() {
		return nil
	}
	return p.alert(ctx, alert.DeadlineNear, "The channel releases this order's money to the supplier on "+p.Deadline.Format(time.RFC3339)+
		", and its commissions cannot be paid yet: it is incomplete, frozen, in dispute, being refunded or failing.")
}

// warnOfInstruction raises an alert for an instruction that has met an error. Later tries at the same thing raise no more.
func (p *orderFunds) warnOfInstruction(ctx context.Context, i ShareOrder, state string) error {
	first := p.find(func(other ShareOrder) bool {
		return other.Kind == i.Kind && other.Role == i.Role && other.Refund == i.Refund
	})
	return p.warnOfStuck(ctx, first.Number, fmt.Sprintf("The %s %s of the %s's money %s. The last call to %s met: %s", i.Kind, i.Number, i.Role, state, i.MerchantAccount, i.Reason))
}

// warnOfStuck raises one alert for the instruction or refund of that number.
func (p *orderFunds) warnOfStuck(ctx context.Context, number, message string) error {
	return alert.Raise(ctx, p.tx, alert.Alert{Application: p.Application, Kind: alert.PayoutStuck, Subject: p.OrderNumber, DedupKey: number, Message: message})
}

// warnOfDelay raises the alerts about something open, which all else on the order waits for.
func (p *orderFunds) warnOfDelay(ctx context.Context, noun, number string, since time.Time, shouldBeQuick bool) error {
	age := p.now().Sub(since)
	if age < slowAfter {
		return nil
	}
	if err := p.warnOfDeadline(ctx); err != nil || age < stuckAfter || !shouldBeQuick {
		return err
	}
	return p.warnOfStuck(ctx, number,
		fmt.Sprintf("The %s %s has had no result for a day. Nobody is paid or refunded out of this order until it has; the order's payout says why.", noun, number))
}
