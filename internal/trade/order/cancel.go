package order

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// turnLength is how long one share may keep another party's waiting, when the channel's deadline is near.
const turnLength = time.Hour

// givingWay is the reason for cancelling a share that has had its turn.
const givingWay = "the deadline is near, and another share goes first"

// neverAccepted reports whether an open instruction is sure not to be at the channel, nor on
// its way there, given the error of a query that began at askedAt. Only then may it be cancelled.
func (i ShareOrder) neverAccepted(queryFailure error, askedAt time.Time, recovering bool) bool {
	missing := channel.OutcomeOf(queryFailure) == channel.NotFound
	switch {
	case queryFailure == nil || channel.IsMismatch(queryFailure):
		return false
	case i.Refused: // a restore may have lost a later send
		return missing || !recovering
	case i.Reason == "": // the last send was accepted, or its answer is still to come
		return false
	default:
		return missing && askedAt.Sub(i.SentAt) >= payment.ResendGap
	}
}

// reasonToCancel says why an instruction that the channel never accepted should not be sent again, or "".
// What is still owed is drawn up afresh, under a new number, when its turn comes.
func (p *orderFunds) reasonToCancel(ctx context.Context, i ShareOrder) (string, error) {
	expired := !p.now().Before(p.Deadline)
	switch {
	case i.Kind == Return && p.tooLateForReturns():
		return "the channel's deadline has passed", nil
	case i.Refund != "": // a return or a release that a refund needs
		return "", nil
	case p.nextRefund() != nil:
		return "a refund goes first", nil
	case expired && i.Kind == Share:
		return "the channel's deadline has passed", nil
	case expired: // the release is what books the money that the channel has let go
		return "", nil
	case p.mustGiveWay(i):
		return givingWay, nil
	}
	hold, err := p.holdOnLine(ctx, p.line(i.Role))
	if err != nil {
		return "", err
	}
	if hold != "" || i.Kind != Share {
		return hold, nil
	}
	return p.reasonAgainstReceiver(ctx, i)
}

// mustGiveWay reports whether a share has had its turn, and could make another miss the deadline.
func (p *orderFunds) mustGiveWay(i ShareOrder) bool {
	if i.Kind != Share || !p.nearDeadline() || p.now().Sub(i.CreatedAt) < turnLength {
		return false
	}
	switch {
	case i.DebtID != 0:
		return true
	case i.Role == split.Platform:
		return !p.helper.finished()
	default:
		return p.PlatformDue > 0
	}
}

// reasonAgainstReceiver says why a share's receiver should not have it any more, or "".
func (p *orderFunds) reasonAgainstReceiver(ctx context.Context, i ShareOrder) (string, error) {
	current := p.merchant.PlatformReceiver
	if l := p.line(i.Role); l != nil {
		current = l.earner.Receiver(p.Funding.Channel)
	}
	if i.DebtID != 0 {
		d, err := debt.Lock(ctx, p.tx, i.DebtID)
		if err != nil {
			return "", err
		}
		creditor, err := leader.ByID(ctx, p.tx, d.CreditorID)
		if err != nil {
			return "", err
		}
		hold, err := p.holdOn(ctx, creditor)
		if err != nil || hold != "" {
			return hold, err
		}
		current = creditor.Receiver(p.Funding.Channel)
	}
	if current == nil || *current != *i.Receiver {
		return "the receiver's account has been changed", nil
	}
	return "", nil
}

// cancel withdraws an instruction that the channel never accepted. It uses up none of a share's tries.
func (p *orderFunds) cancel(ctx context.Context, i *ShareOrder, why string) error {
	if i.Role == split.Helper && i.DebtID == 0 && why == givingWay {
		p.helper.RetryAt = p.now().Add(pollAfter) // or it would be next again
	}
	i.Status, i.Reason, i.UpdatedAt = ShareCancelled, why+" (last error: "+i.Reason+")", p.now()
	p.NextStepAt = p.now()
	if i.DebtID != 0 {
		if err := p.concludeNetting(ctx, i); err != nil {
			return err
		}
	}
	return p.saveInstruction(ctx, i)
}
