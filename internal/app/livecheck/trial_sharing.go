package livecheck

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// shareAndUndo takes the steps after the payment. One that fails or is declined
// does not stop those after it, since they are what brings the money back.
func (t *Trial) shareAndUndo(ctx context.Context) {
	p := &t.progress
	switch {
	case t.finishing:
		t.findShare(ctx)
	case t.receiver != nil:
		t.say("%s takes no share for %s after a payment. Waiting.", t.title, t.rules.FirstCallAfter)
		t.sleep(ctx, t.rules.FirstCallAfter)
		t.observeBeforeShare(ctx)
		p.share = t.take(ctx, t.shareStep())
		t.observeAfterShare(ctx)
	}
	if p.share == done && !t.rules.ReturnsByItself {
		p.shareReturn = t.take(ctx, t.returnStep())
	}
	// A refund of the whole payment needs no release if nothing was shared.
	if p.share != notSent {
		t.sleep(ctx, t.rules.CallGap)
		p.release = t.take(ctx, t.releaseStep())
	}
	p.refund = t.take(ctx, t.refundStep())
	if p.share == done && p.refund == done && t.rules.ReturnsByItself {
		t.findReturnByRefund(ctx)
	}
}

// findShare learns what became of an earlier trial's share. It never sends one.
func (t *Trial) findShare(ctx context.Context) {
	s := t.shareStep()
	if t.receiver == nil {
		// The account may have no sharing at all, so a refusal of the query counts as no share. Silence does not.
		_, result := t.callStep(ctx, s, s.query)
		claim := channel.ClaimOf(result.err)
		if claim == channel.Unknown || claim == channel.Throttled { // errOtherShare is Unknown too
			t.say("The share could not be queried: %v", result.err)
			t.progress.share = uncertain
		}
		return
	}
	t.progress.share = t.lookUp(ctx, s)
	deadline := t.Clock.Now().Add(patience)
	for t.progress.share == pending && ctx.Err() == nil && t.Clock.Now().Before(deadline) {
		t.sleep(ctx, pollEvery)
		t.progress.share = t.lookUp(ctx, s)
	}
}

func (t *Trial) share() channel.Share {
	share := channel.Share{Number: t.stem + shareLetter, From: t.sharedPayment(), Description: description}
	if t.receiver != nil {
		share.Lines = []channel.ShareLine{{Receiver: *t.receiver, Amount: t.shareAmount()}}
	}
	return share
}

var errOtherShare = errors.New("the channel's record has another receiver or amount; give the --receiver of the first run")

func (t *Trial) shareStep() step {
	call := func(method func(context.Context, channel.Share) (channel.ShareReport, error)) stepCall {
		return func(ctx context.Context) (channel.State, string, error) {
			report, err := method(ctx, t.share())
			if err != nil {
				return "", "", err
			}
			if len(report.Results) == 0 || report.Results[0].State == channel.Absent {
				return "", "", errOtherShare
			}
			return report.Results[0].State, report.Results[0].Reason.String(), nil
		}
	}
	return step{
		name:     "share",
		question: fmt.Sprintf("Share %s to the receiver?", t.shareAmount().Display()),
		send:     call(t.client.Share),
		query:    call(t.client.QueryShare),
	}
}

// sharingCall adapts a client's method that sends or queries a return or a release.
func sharingCall[Request any](method func(context.Context, Request) (channel.ShareResult, error), request Request) stepCall {
	return func(ctx context.Context) (channel.State, string, error) {
		result, err := method(ctx, request)
		return result.State, result.Reason.String(), err
	}
}

func (t *Trial) returnStep() step {
	share := t.share()
	shareReturn := channel.ShareReturn{
		Number:      t.stem + returnLetter,
		From:        share.From,
		ShareNumber: share.Number,
		Line:        share.Lines[0],
		Amount:      share.Lines[0].Amount,
	}
	return step{
		name:             "return",
		question:         fmt.Sprintf("Take %s back from the receiver?", shareReturn.Amount.Display()),
		send:             sharingCall(t.client.ReturnShare, shareReturn),
		query:            sharingCall(t.client.QueryReturn, shareReturn),
		sendWhilePending: t.settings.Channel == channel.WeChat,
	}
}

func (t *Trial) releaseStep() step {
	release := channel.Release{Number: t.stem + releaseLetter, From: t.sharedPayment()}
	return step{
		name:     "release",
		question: "Release what is still held to the merchant?",
		send:     sharingCall(t.client.Release, release),
		query:    sharingCall(t.client.QueryRelease, release),
	}
}

func (t *Trial) refund() channel.Refund {
	return channel.Refund{
		Number:        t.stem + refundLetter,
		PaymentNumber: t.payment.Number,
		SubMerchant:   t.SubMerchant,
		Amount:        t.payment.Amount,
		PaymentAmount: t.payment.Amount,
		Reason:        description,
	}
}

func (t *Trial) refundStep() step {
	call := func(method func(context.Context, channel.Refund) (channel.RefundResult, error)) stepCall {
		return func(ctx context.Context) (channel.State, string, error) {
			result, err := method(ctx, t.refund())
			return result.State, result.Reason.String(), err
		}
	}
	s := step{
		name:     "refund",
		question: fmt.Sprintf("Refund %s to the payer?", t.payment.Amount.Display()),
		send:     call(t.client.Refund),
		query:    call(t.client.QueryRefund),
	}
	switch {
	case t.progress.share == done && t.rules.ReturnsByItself:
		s.question = "The refund also takes the share back. " + s.question
	case t.progress.shareMayBeOut():
		s.question = "The share has not come back, so the merchant's balance may pay for it, and a later return may be refused. " + s.question
	}
	return s
}

// findReturnByRefund asks whether the refund took the share back, as Alipay says that it does for a QR payment.
func (t *Trial) findReturnByRefund(ctx context.Context) {
	const queryAfter = 10 * time.Second // Alipay may not show a refund sooner
	t.sleep(ctx, queryAfter)
	refund := t.refund()
	refund.Method = t.payment.Method
	refund.PaymentChannelNumber = t.paid.ChannelNumber
	// Without ProRata the client reports only what Alipay lists, and infers nothing from its documents.
	refund.SharedWith = []channel.PaidShare{{Receiver: *t.receiver, Call: t.share().Number}}
	var result channel.RefundResult
	queried := t.complete(ctx, func(ctx context.Context) (err error) {
		result, err = t.client.QueryRefund(ctx, refund)
		return err
	})
	switch {
	case queried.err != nil:
		t.progress.shareReturn = uncertain
		t.say("The refund could not be queried: %v", queried.err)
	case len(result.Returned) == 1 && result.Returned[0].Amount == t.shareAmount():
		t.progress.shareReturn = done
		t.observe("The refund took the share back by itself, and a query shows that.")
	default:
		t.progress.shareReturn = presumed
		t.observe("No query shows that the refund took the whole share back.")
	}
}
