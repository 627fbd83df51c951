package split

import (
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// SettlementCheck says whether a commission's settlement (结算单) has been found to agree with its lines.
type SettlementCheck int

// The results of that check.
const (
	NotChecked SettlementCheck = iota // also when the commission is on no settlement
	CheckPassed
	CheckFailed
)

// Payable reports whether a commission is unpaid, past its freeze, and not waiting for a retry.
func (f Funds) Payable(role Role) bool {
	e := f.earner(role)
	return !e.Finished && e.Matured && !e.RetryAt.After(f.Now)
}

// SettlementAllows reports whether a payable commission may be paid now, given the check of its settlement.
// Near the deadline it does not wait for a settlement, but one that failed its check stops it even then.
func (f Funds) SettlementAllows(role Role, check SettlementCheck) bool {
	if check != NotChecked {
		return check == CheckPassed
	}
	// The share order that paid a commission early may have left nothing held. The deadline
	// is then no longer near, but the commission must still be marked as paid.
	e := f.earner(role)
	paidEarly := f.Held == 0 && e.Paid > 0 && e.Owed == 0
	return f.NearDeadline() || paidEarly
}

// Action is what to do next about one party's money at the channel.
type Action int

// The actions.
const (
	Done       Action = iota // the party is owed nothing
	SendShare                // share Step.Amount with the party
	FailShare                // record a share of Step.Amount as failed, because the party has no account to receive it
	RecordDebt               // leave the money with the supplier, who then owes it; see [Funds.UnsharedDebt]
	AwaitRetry               // wait until Step.RetryAt, because the last share failed for Step.Reason
)

// Step is an action, with its details.
type Step struct {
	Action  Action
	Amount  money.Fen
	RetryAt time.Time
	Reason  reason.Reason
}

// EarnerStep says how to pay an earner, other than the supplier, whose commission is due.
func (f Funds) EarnerStep(role Role, canReceive bool) Step {
	owed := f.owed(role)
	switch {
	case owed <= 0:
		return Step{Action: Done}
	case !f.CanShare(role):
		return Step{Action: RecordDebt}
	case !canReceive:
		// It counts as a try, or the supplier would wait until the deadline.
		return Step{Action: FailShare, Amount: owed}
	default:
		return Step{Action: SendShare, Amount: min(owed, f.shareable())}
	}
}

// PlatformStep says how to pay the platform. Unless atOnce is set, a share that has failed waits for its retry.
func (f Funds) PlatformStep(atOnce bool) Step {
	switch {
	case f.PlatformDue <= 0:
		return Step{Action: Done}
	case f.OwnAccount && f.Held > 0:
		// The money stays in the platform's own account, so the channel's cap does not apply.
		return Step{Action: SendShare, Amount: min(f.PlatformDue, f.Held)}
	case !f.CanShare(Platform):
		return Step{Action: RecordDebt}
	}
	failures := f.failedShares(Platform)
	if len(failures) > 0 && !atOnce {
		last := failures[len(failures)-1]
		retryAt := f.RetryAt(Platform, last.UpdatedAt)
		if retryAt.After(f.Now) {
			return Step{Action: AwaitRetry, RetryAt: retryAt, Reason: last.Reason}
		}
	}
	return Step{Action: SendShare, Amount: min(f.PlatformDue, f.shareable())}
}

// SupplierWaits reports whether the supplier, and the platform with them, must wait for another earner.
// Paying the supplier releases all that is held, and nothing can be shared after that.
// An earner whose whole share is being sent holds up nobody: the platform's share can go in the same call.
func (f Funds) SupplierWaits() bool {
	return f.Held > 0 && slices.ContainsFunc(f.earnersByShare(), func(e Earner) bool {
		beingPaid := e.Owed > 0 && f.sending(e.Role) == e.Owed
		return !e.Finished && !beingPaid
	})
}

// HoldsLeftover reports whether the channel holds money that is to be paid out although the
// supplier's commission is finished, as when the platform has paid that from its bank account.
func (f Funds) HoldsLeftover() bool {
	return f.earner(Supplier).Finished && f.Held > 0 && !f.Disputed
}

// NextCallAt is when the channel will take the next share or release. Returns need not wait.
func (f Funds) NextCallAt() time.Time {
	ready := f.PaidAt.Add(f.Rules.FirstCallAfter)
	for _, o := range f.ShareOrders {
		if o.Kind == Return || o.Status == Cancelled {
			continue
		}
		afterGap := o.UpdatedAt.Add(f.Rules.CallGap)
		if afterGap.After(ready) {
			ready = afterGap
		}
	}
	return ready
}
