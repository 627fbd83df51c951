package order

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// channelAnswer is what came of a call to a channel: a report, or else a failure.
type channelAnswer struct {
	report    channel.ShareReport
	failure   error
	refused   bool          // the failure is a refusal for good, and the channel has no record of the call
	refusal   split.Refusal // what the failure says about the size of the call's shares
	untouched bool          // the query was refused, and the channel still holds all that the books do
}

func failedResult(why reason.Reason) channel.ShareResult {
	return channel.ShareResult{State: channel.Failed, Reason: why}
}

func (a channelAnswer) pending() bool {
	return a.failure == nil && slices.ContainsFunc(a.report.Results, func(r channel.ShareResult) bool { return r.State == channel.Pending })
}

// callChannel sends a new call. It queries an older one, and sends that again under the same
// number if the channel does not have it. Errors and silence never fail a share order, however
// many there are: it stays open until it has a result or is cancelled.
func (p *payoutPass) callChannel(ctx context.Context, call shareCall, isNew bool) error {
	ctx, cancel := payment.Detach(ctx)
	defer cancel()
	if err := p.awaitRate(ctx); err != nil {
		return err
	}
	if !isNew {
		resend, err := p.queryCall(ctx, call)
		if err != nil {
			return err
		}
		if !resend {
			return nil
		}
		call.sends++
	}
	return p.sendCall(ctx, call)
}

func (p *payoutPass) sendCall(ctx context.Context, call shareCall) error {
	var held split.ChannelHeld
	if call.kind() == split.Share {
		if p.asksHeldBefore(call) {
			held = call.askHeld(ctx)
		}
		found, err := p.findRegrouped(ctx, call, held)
		if err != nil {
			return err
		}
		if found {
			return nil
		}
	}

	answer, sendFailure := p.sendOnce(ctx, call, held)
	p.tellBreaker(answer.failure)
	return p.bookAndPlan(ctx, call, func(tx *db.Tx, f *orderFunds) error {
		for _, o := range f.openInCall(call.number) {
			o.Refused = call.refusesEverySend(sendFailure)
		}
		// If nothing is held, the share fails and says so itself.
		if held.Amount > 0 && call.funds.Unexplained(held) != 0 {
			if err := warnOfHeld(ctx, tx, f, held.Amount); err != nil {
				return err
			}
		}
		return p.service.applyAnswer(ctx, tx, f, call, answer)
	})
}

// sendOnce sends a call. Queries may follow, so it also returns the error of the send itself.
func (p *payoutPass) sendOnce(ctx context.Context, call shareCall, held split.ChannelHeld) (answer channelAnswer, sendFailure error) {
	if call.kind().AboutSubsidy() {
		answer = call.sendSubsidyOnce(ctx)
		return answer, answer.failure
	}
	send := func(ctx context.Context) (report channel.ShareReport, _ error) {
		if call.kind() == split.Share {
			sendFailure = p.service.receivers.addAll(ctx, call)
		}
		if sendFailure == nil {
			report, sendFailure = call.send(ctx)
		}
		return report, sendFailure
	}
	answer.report, answer.failure = payment.SendOnce(ctx, send, call.query, func(reason.Reason) channel.ShareReport {
		answer.refused = true
		return channel.ShareReport{}
	})
	if answer.refused {
		answer.failure = sendFailure
	}
	claim := channel.ClaimOf(answer.failure)
	if claim == channel.Rejected || claim == channel.OverCap {
		answer.refusal = call.refusalOf(ctx, answer.failure, held)
	}
	if answer.pending() {
		// Asking again at once spares a database transaction. If this query fails, the next poll asks again.
		p.memory.asked[call.number]++
		if report, err := call.query(ctx); err == nil {
			answer.report = report
		}
	}
	return answer, sendFailure
}

// queryCall reports whether the caller has won the right to send the call again.
func (p *payoutPass) queryCall(ctx context.Context, call shareCall) (bool, error) {
	askedAt := p.service.DB.Clock().Now()
	var answer channelAnswer
	answer.report, answer.failure = call.query(ctx)
	p.tellBreaker(answer.failure)
	if call.kind() == split.Share && channel.ClaimOf(answer.failure) == channel.Misconfigured {
		// A penalised payee's shares cannot be queried. But the channel cannot have accepted one whose money it still holds.
		held := call.askHeld(ctx)
		answer.untouched = held.Known && held.Amount >= call.funds.Held
	}

	var resend bool
	err := p.changeFunds(ctx, func(tx *db.Tx, f *orderFunds) (err error) {
		resend = false // a try that was rolled back may have won the right, and lost it again
		if stillOpen(f, call) {
			resend, err = p.service.applyQueryAnswer(ctx, tx, f, call, answer, askedAt)
		}
		return err
	})
	return resend, err
}

// changeOpen changes the order, unless the call has ended or someone else has sent it again.
func (p *payoutPass) changeOpen(ctx context.Context, call shareCall, fn func(*db.Tx, *orderFunds) error) error {
	return p.changeFunds(ctx, func(tx *db.Tx, f *orderFunds) error {
		if !stillOpen(f, call) {
			return nil
		}
		return fn(tx, f)
	})
}

// stillOpen reports whether a call has the same lines as when it was read, and waits for the answer to the same send.
func stillOpen(f *orderFunds, call shareCall) bool {
	open := f.openInCall(call.number)
	sameLines := slices.EqualFunc(f.sentInCall(call.number), call.lines, func(a, b ShareOrder) bool { return a.ID == b.ID })
	return len(open) > 0 && open[0].Sends == call.sends && sameLines
}

// wasRefused reports whether a send's error shows that the channel did nothing.
func wasRefused(failure error) bool {
	switch channel.OutcomeOf(failure) {
	case channel.Throttled, channel.Misconfigured, channel.NeedsFunds, channel.ListFull, channel.Rejected, channel.OverCap:
		return true
	default:
		return false
	}
}
