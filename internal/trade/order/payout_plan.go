package order

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// decide does all that can be done for an order without its channel, and says what the channel must do next, if anything.
//
// The sequence is: wait for a share or release in flight; see refunds through;
// turn what cannot be moved into debts; pay the helper; pay the platform; release the rest to the supplier.
func (p *orderFunds) decide(ctx context.Context) (nextAction, error) {
	if i := p.find(func(i ShareOrder) bool { return i.Status == Processing && i.Kind != Return }); i != nil {
		if err := p.waitFor(ctx, *i); err != nil {
			return nextAction{}, err
		}
		return p.inTurnWithReturns(askAbout(*i), i.Number), p.warnOfDelay(ctx, string(i.Kind), i.Number, i.CreatedAt, true)
	}
	if refund := p.nextRefund(); refund != nil {
		p.wait("refund " + refund.Number + " is open")
		if err := p.explainQueuedRefunds(ctx, "an earlier refund is open: "+refund.Number, refund.Number); err != nil {
			return nextAction{}, err
		}
		// Once the channel has it, a refund to a card may rightly take days.
		if err := p.warnOfDelay(ctx, "refund", refund.Number, refund.CreatedAt, refund.Status == Created); err != nil {
			return nextAction{}, err
		}
		if next, err := p.lostBefore(ctx, refund); err != nil || next.any() {
			return next, err
		}
		return p.advanceRefund(ctx, refund)
	}
	p.wait("")
	if err := p.convertShortfallToDebt(ctx); err != nil {
		return nextAction{}, err
	}
	next, err := p.payLines(ctx)
	if err != nil || next.any() {
		return next, err
	}
	if next, err := p.rescuePlatformShare(ctx); err != nil || next.any() {
		return next, err
	}
	return p.followReturns(), p.warnOfDeadline(ctx)
}

// waitFor says that the lines, and the refunds that are queued, wait for an instruction.
func (p *orderFunds) waitFor(ctx context.Context, i ShareOrder) error {
	why := "the channel has yet to answer " + i.Number
	if i.Reason != "" {
		why += ": " + i.Reason
	}
	p.wait(why)
	return p.explainQueuedRefunds(ctx, why, "")
}

// wait says why the lines that are due are not being paid.
func (p *orderFunds) wait(why string) {
	for _, l := range p.lines() {
		if !l.finished() && l.LineStatus != LineFailed && l.matured() {
			l.Waiting = why
		}
	}
}

func (p *orderFunds) payLines(ctx context.Context) (nextAction, error) {
	if p.Held > 0 && !p.now().Before(p.Deadline) && !p.search.underWay() {
		// The channel has released it already, and the instruction finds that out.
		if err := p.alert(ctx, alert.DeadlineMissed, "The channel has released this order's money to the supplier. What others have not been paid becomes the supplier's debt."); err != nil {
			return nextAction{}, err
		}
		return p.release(ctx, "")
	}
	lines := p.lines()
	if !p.viaChannel() {
		lines = p.linesInLockOrder() // neither waits for the other, and each locks its earner's debts
	}
	for _, l := range lines {
		due, err := p.due(ctx, l)
		switch {
		case err != nil:
			return nextAction{}, err
		case !p.viaChannel() && due:
			err = p.payToWallet(ctx, l)
		case due && l.Role == split.Helper:
			// The supplier's turn is another transaction, so that none holds two leaders' debts.
			next, err := p.payHelper(ctx, l)
			return cmp.Or(next, nextAction{again: true}), err
		case l.Role == split.Supplier && (due || l.finished() && p.Held > 0 && p.Payout.Dispute == ""):
			return p.paySupplier(ctx, l)
		}
		if err != nil {
			return nextAction{}, err
		}
	}
	return nextAction{}, nil
}

// due reports whether a line is to be paid now. If something stands in its way, the line says what.
func (p *orderFunds) due(ctx context.Context, l *line) (bool, error) {
	if p.search.underWay() {
		return !l.finished(), nil
	}
	if l.finished() || !l.matured() || l.RetryAt.After(p.now()) {
		return false, nil
	}
	// The instruction that pays a line early may also be the one that leaves nothing held.
	hurry := p.nearDeadline() || p.Held == 0 && l.Paid > 0 && l.owed() == 0
	if l.Status == Settled {
		sheet, err := db.One[Settlement](ctx, p.tx, selectSheets+byKey, l.LeaderID, l.SettlementID)
		// A sheet that failed its check stays stopped, deadline or not.
		if err != nil || !sheet.Checked && (sheet.Status == SettlementFailed || !hurry) {
			return false, err
		}
	} else if !hurry {
		return false, nil
	}
	hold, err := p.holdOnLine(ctx, l)
	if err != nil {
		return false, err
	}
	l.LineStatus, l.RetryAt, l.Waiting = LineUnpaid, time.Time{}, hold
	return hold == "", nil
}

func (l *line) markPaid(receipt string) {
	l.LineStatus, l.Receipt, l.Waiting, l.RetryAt = LinePaid, cmp.Or(receipt, l.Receipt), "", time.Time{}
}

func (p *orderFunds) payHelper(ctx context.Context, l *line) (nextAction, error) {
	if next, err := p.netDebts(ctx, l); err != nil || next.any() {
		return next, err
	}
	receiver := l.earner.Receiver(p.Funding.Channel)
	switch {
	case l.owed() <= 0:
	case !p.canShare(split.Helper):
		return nextAction{}, p.shareBecomesDebt(ctx, split.Helper)
	case receiver == nil:
		// It counts as an attempt, or the supplier would wait until the deadline.
		i, err := p.addInstruction(ctx, ShareOrder{Kind: Share, Role: split.Helper, Amount: l.owed()})
		if err != nil {
			return nextAction{}, err
		}
		return nextAction{}, p.conclude(ctx, i, failed(fmt.Sprintf("the leader has no account to receive at %s", p.Funding.Channel)))
	default:
		return p.instruct(ctx, ShareOrder{Kind: Share, Role: split.Helper, Amount: min(l.owed(), p.shareable()), Receiver: receiver})
	}
	l.markPaid("")
	return nextAction{}, nil
}

// paySupplier pays the platform and then releases the rest, which ends the sharing. So the helper must have been dealt with.
func (p *orderFunds) paySupplier(ctx context.Context, l *line) (nextAction, error) {
	if p.Held > 0 && !p.helper.finished() {
		if !l.finished() {
			l.Waiting = "the helper's share comes first"
		}
		return nextAction{}, nil
	}
	if !l.finished() {
		if next, err := p.netDebts(ctx, l); err != nil || next.any() {
			return next, err
		}
	}
	if next, err := p.payPlatform(ctx); err != nil || next.any() {
		return next, err
	}
	switch {
	case p.Held > 0 && l.finished():
		return p.release(ctx, "")
	case p.Held > 0: // the line's RetryAt spaces the tries, and an operator can cut that short
		return p.instruct(ctx, ShareOrder{Kind: Release, Role: split.Supplier, Amount: p.Held})
	case !l.finished():
		l.markPaid("")
	}
	return nextAction{}, nil
}

func (p *orderFunds) payPlatform(ctx context.Context) (nextAction, error) {
	if err := p.netPlatformDebts(ctx); err != nil || p.PlatformDue <= 0 {
		return nextAction{}, err
	}
	if p.merchant.PlatformReceiver == nil && p.Held > 0 { // the merchant account is the platform's own
		return p.instruct(ctx, ShareOrder{Kind: Share, Role: split.Platform, Amount: min(p.PlatformDue, p.Held)})
	}
	if !p.canShare(split.Platform) {
		return nextAction{}, p.shareBecomesDebt(ctx, split.Platform)
	}
	if failures := p.failuresOf(split.Platform); len(failures) > 0 && !p.search.underWay() {
		last := failures[len(failures)-1]
		if retryAt := p.retryAt(split.Platform, last.UpdatedAt); retryAt.After(p.now()) {
			return p.awaitPlatformRetry(ctx, last, retryAt)
		}
	}
	return p.instruct(ctx, ShareOrder{Kind: Share, Role: split.Platform, Amount: min(p.PlatformDue, p.shareable()), Receiver: p.merchant.PlatformReceiver})
}

// awaitPlatformRetry keeps the supplier waiting, since nothing can be shared after the release.
func (p *orderFunds) awaitPlatformRetry(ctx context.Context, failed ShareOrder, retryAt time.Time) (nextAction, error) {
	if !p.supplier.finished() {
		p.supplier.Waiting = "the platform's share comes first, and has failed: " + failed.Reason
	}
	return cmp.Or(p.followReturns(), nextAction{after: retryAt}), p.warnOfDeadline(ctx)
}

// release is for a release that no line is waiting on. After a failure it waits an hour.
func (p *orderFunds) release(ctx context.Context, refund string) (nextAction, error) {
	if last := p.find(func(i ShareOrder) bool {
		return i.Kind == Release && i.Status == Failed && p.now().Sub(i.UpdatedAt) < time.Hour
	}); last != nil {
		return nextAction{after: last.UpdatedAt.Add(time.Hour)}, nil
	}
	return p.instruct(ctx, ShareOrder{Kind: Release, Role: split.Supplier, Amount: p.Held, Refund: refund})
}

// shareable is how much more the channel would share. Returns do not raise its cap again.
func (p *orderFunds) shareable() money.Fen {
	left := p.rules.Cap.Of(p.Total, money.Down)
	for _, i := range p.Sent {
		if i.Kind == Share && i.stands() && i.Receiver != nil {
			left -= i.Amount
		}
	}
	return max(min(left, p.Held), 0)
}

func (p *orderFunds) alert(ctx context.Context, kind alert.Kind, message string) error {
	return alert.Raise(ctx, p.tx, alert.Alert{Application: p.Application, Kind: kind, Subject: p.OrderNumber, Message: message})
}
