package order

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// WeChat has no query for a subsidy or its return. The money that it holds can show that a call was not carried out.
// Otherwise only the same call, sent again, brings the result. That is safe, since an order takes one subsidy, and a refund one return.

var (
	errSendAgain = &channel.Error{Outcome: channel.Throttled, Code: "NO_QUERY", Finding: noQuery.With()}
	errUntouched = &channel.Error{Outcome: channel.NotFound, Code: "UNTOUCHED", Finding: heldUntouched.With()}
)

// sendSubsidy sends a subsidy, its cancellation or a return.
func (c shareCall) sendSubsidy(ctx context.Context) (channel.ShareResult, error) {
	o := c.lines[0]
	switch {
	case o.Kind == split.SubsidyReturn:
		return c.client.ReturnSubsidy(ctx, channel.SubsidyReturn{
			Number:         c.number,
			From:           c.payment,
			SubsidyReceipt: c.takenBack.Receipt,
			RefundReceipt:  c.refundReceipt,
			Amount:         o.Amount,
			FromHeld:       c.funds.Held > 0,
		})
	case o.Amount == 0:
		return c.client.CancelSubsidy(ctx, c.payment)
	default:
		return c.client.Subsidize(ctx, channel.Subsidy{Number: c.number, From: c.payment, Amount: o.Amount})
	}
}

// querySubsidy never has a result. Its error says whether the call is sure not to have been carried out.
func (c shareCall) querySubsidy(ctx context.Context) error {
	untouched, _ := c.leftHeldAlone(ctx, c.funds.Held) // without an answer, sending it again is the way to learn
	if untouched {
		return errUntouched
	}
	return errSendAgain
}

// leftHeldAlone reports whether the channel holds one of the amounts that it would hold without the call.
func (c shareCall) leftHeldAlone(ctx context.Context, without ...money.Fen) (bool, error) {
	if !c.funds.ChangesHeld(c.lines[0].snapshot()) {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, sideQueryTimeout)
	defer cancel()
	held, err := c.client.QueryHeld(ctx, c.payment)
	if channel.OutcomeOf(err) == channel.NotFound {
		return c.kind() == split.Subsidy, nil // the payment is not settled, so it has taken no subsidy
	}
	if err != nil {
		return false, err
	}
	return slices.Contains(without, held), nil
}

// sendSubsidyOnce is sendOnce for a subsidy or a return. The channel answers a repeat
// of a call that it has carried out with that call's result, so a refusal needs no query.
func (c shareCall) sendSubsidyOnce(ctx context.Context) channelAnswer {
	var answer channelAnswer
	answer.report, answer.failure = c.send(ctx)
	outcome := channel.OutcomeOf(answer.failure)
	// A subsidy waits until the platform has topped its account up. What a supplier cannot give back becomes their debt.
	supplierIsShort := outcome == channel.NeedsFunds && c.kind() == split.SubsidyReturn
	answer.refused = outcome == channel.Rejected || supplierIsShort
	return answer
}

// refusesEverySend reports whether a send's error shows that no send of the call has been carried out.
// Other calls are sent again only after a query has found nothing, so their last send decides.
func (c shareCall) refusesEverySend(failure error) bool {
	if !c.kind().AboutSubsidy() || c.sends == 1 || c.lines[0].Refused {
		return wasRefused(failure)
	}
	// A rate limit, say, is no answer to the earlier send that met silence.
	return channel.OutcomeOf(failure) == channel.NeedsFunds
}

// lookFor is query, for a call that a restore may have lost. If the money that is held has changed by more than the waiting
// refunds explain, a subsidy or a return is sent although outflows are paused: nothing else can find it, and what came after it.
func (c shareCall) lookFor(ctx context.Context) (channel.ShareReport, error) {
	if !c.kind().AboutSubsidy() {
		return c.query(ctx)
	}
	untouched, err := c.leftHeldAlone(ctx, c.funds.HeldAfterRefunds(c.queuedRefunds)...)
	if err != nil {
		return channel.ShareReport{}, err
	}
	if untouched {
		return channel.ShareReport{}, errUntouched
	}
	report, failure := c.send(ctx)
	if outcome := channel.OutcomeOf(failure); outcome == channel.Rejected || outcome == channel.NeedsFunds {
		return report, errUntouched
	}
	return report, failure
}
