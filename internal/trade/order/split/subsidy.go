package split

import (
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// The rules of a subsidy (补差). It is declared with the payment, and the channel then shares nothing until it has come.
// It is sent only when someone is to be paid, so the platform's money is not tied up, and most refunds need no return.

// quickSubsidyRetries is how many failed subsidies are tried again within the hour. Later ones wait as long as a share.
const quickSubsidyRetries = 3

// paidSubsidy returns the share order that has settled the subsidy, if one has.
func (f Funds) paidSubsidy() (ShareOrder, bool) {
	i := slices.IndexFunc(f.ShareOrders, func(o ShareOrder) bool { return o.Kind == Subsidy && o.Status == Succeeded })
	if i < 0 {
		return ShareOrder{}, false
	}
	return f.ShareOrders[i], true
}

// subsidyKept is how much of the subsidy has been paid, and has not been asked back.
func (f Funds) subsidyKept() money.Fen {
	subsidy, paid := f.paidSubsidy()
	if !paid {
		return 0
	}
	return f.returnable(subsidy)
}

// AwaitsSubsidy reports whether the channel expects a subsidy, and would still take it.
func (f Funds) AwaitsSubsidy() bool {
	_, paid := f.paidSubsidy()
	return f.Subsidy > 0 && !paid && f.Held > 0 && !f.pastDeadline()
}

// SubsidyStep says how to settle the subsidy. An amount of 0 tells the channel that none is coming.
// The channel takes less than was declared only after a refund.
func (f Funds) SubsidyStep() Step {
	if !f.AwaitsSubsidy() {
		return Step{Action: Done}
	}
	retryAt, why := f.subsidyRetry()
	if retryAt.After(f.Now) {
		return Step{Action: AwaitRetry, RetryAt: retryAt, Reason: why}
	}
	amount := f.Subsidy
	if f.Refunded > 0 {
		amount = min(amount, max(-f.PlatformDue, 0))
	}
	return Step{Action: SendShare, Amount: amount}
}

// subsidyRetry says when a subsidy that has failed is tried again, and why it failed.
// Nothing can be shared without it, so the tries end only with the channel's deadline.
func (f Funds) subsidyRetry() (at time.Time, why reason.Reason) {
	failures := 0
	for _, o := range f.ShareOrders {
		if o.Kind != Subsidy || o.Status != Failed {
			continue
		}
		failures++
		at = o.UpdatedAt.Add(releaseRetryAfter)
		if failures > quickSubsidyRetries {
			at = o.UpdatedAt.Add(retryDelay(0, f.Deadline.Sub(o.UpdatedAt)))
		}
		why = o.Reason
	}
	return at, why
}

// NextSubsidyReturn returns the return that takes back what refunds have made needless of a subsidy.
// The channel allows one for each refund. It comes out of what is held, or once nothing is, out of the supplier's own money.
// What it does not bring back is the platform's share, or the supplier's debt.
func (f Funds) NextSubsidyReturn() (ShareOrder, bool) {
	subsidy, paid := f.paidSubsidy()
	if !paid || f.LastRefund == "" || f.askedSubsidyBack(f.LastRefund) {
		return ShareOrder{}, false
	}
	amount := min(f.PlatformDue, f.returnable(subsidy))
	if f.Held > 0 {
		amount = min(amount, f.unpromised())
	}
	if amount <= 0 {
		return ShareOrder{}, false
	}
	return ShareOrder{Kind: SubsidyReturn, Role: Platform, Amount: amount, Share: subsidy.Number, Refund: f.LastRefund}, true
}

func (f Funds) askedSubsidyBack(refundNumber string) bool {
	return slices.ContainsFunc(f.ShareOrders, func(o ShareOrder) bool {
		return o.Kind == SubsidyReturn && o.Refund == refundNumber && o.Status != Cancelled
	})
}

// subsidyWillMove reports whether a subsidy or its return is still to change what the platform is due.
func (f Funds) subsidyWillMove() bool {
	_, returnDue := f.NextSubsidyReturn()
	open := slices.ContainsFunc(f.ShareOrders, func(o ShareOrder) bool { return o.Kind.AboutSubsidy() && o.Status == Processing })
	return f.AwaitsSubsidy() || returnDue || open
}

// ChangesHeld reports whether a subsidy or its return changes how much the channel holds.
func (f Funds) ChangesHeld(o ShareOrder) bool { return o.Amount > 0 && f.Held > 0 }

// HeldAfterRefunds lists what the channel holds now, and what it would hold after each of some refunds in turn.
// It stops before 0, since a payment that has been subsidised, shared and released holds nothing either.
func (f Funds) HeldAfterRefunds(refunds []money.Fen) []money.Fen {
	amounts := []money.Fen{f.Held}
	var refunded money.Fen
	for _, refund := range refunds {
		refunded += refund
		held := f.Held - refunded + f.inPayment(f.expectedBack(refunded))
		if held <= 0 {
			break
		}
		amounts = append(amounts, held)
	}
	return amounts
}
