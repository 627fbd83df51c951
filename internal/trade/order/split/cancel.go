package split

import (
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// turnLength is how long one share may keep another party's waiting, when the channel's deadline is near.
const turnLength = time.Hour

// HoldsUp reports whether all else on the order must wait for a share order's result.
// A refund waits only for one that changes how much the channel holds.
func (f Funds) HoldsUp(o ShareOrder, refundOpen bool) bool {
	switch {
	case o.Status != Processing, o.Kind == Return:
		return false
	case refundOpen && o.Kind.AboutSubsidy():
		return f.ChangesHeld(o)
	default:
		return true
	}
}

// ReasonToCancel says why a share order that the channel never accepted should not be sent again, if it should not.
// What is still owed goes under a new number when its turn comes.
func (f Funds) ReasonToCancel(o ShareOrder, refundOpen bool) reason.Reason {
	switch {
	case o.Kind == Return && f.tooLateForReturns():
		return DeadlinePassed.With(o.Reason)
	case o.Refund != "" && o.Kind != SubsidyReturn: // the refund needs this return or release
		return reason.Reason{}
	case refundOpen:
		return RefundGoesFirst.With(o.Reason)
	case (o.Kind == Share || o.Kind == Subsidy) && f.pastDeadline():
		return DeadlinePassed.With(o.Reason)
	case o.Kind != Share:
		return reason.Reason{}
	case f.OverLimit():
		return SendsLess.With(o.Reason)
	case f.mustGiveWay(o):
		return GivesWay.With(o.Reason)
	default:
		return reason.Reason{}
	}
}

// MustGoAhead reports whether a share order is sent even if its order or its earner is in dispute.
// A refund's is, because the buyer is waiting. So is the release after the deadline, because
// it only books the money that the channel has let go already.
func (f Funds) MustGoAhead(o ShareOrder) bool {
	return o.Refund != "" || f.pastDeadline()
}

// mustGiveWay reports whether a share has had its turn, and could make another miss the deadline.
func (f Funds) mustGiveWay(share ShareOrder) bool {
	hadItsTurn := f.Now.Sub(share.CreatedAt) >= turnLength
	switch {
	case !f.NearDeadline() || !hadItsTurn:
		return false
	case share.DebtID != 0:
		return true
	case share.Role == Platform:
		return !f.earnerSharesFinished()
	default:
		return slices.ContainsFunc(f.receivingRoles(), func(role Role) bool { return role != share.Role && f.owed(role) > 0 })
	}
}
