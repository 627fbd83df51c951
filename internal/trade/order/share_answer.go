package order

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

var errStrangeLine = &channel.Error{
	Outcome: channel.Unknown,
	Code:    channel.Mismatch,
	Finding: strangeLine.With(),
}

// applyQueryAnswer acts on the answer to a query, and reports whether the caller is to send the call again.
func (s *Service) applyQueryAnswer(
	ctx context.Context, tx *db.Tx, f *orderFunds, call shareCall, answer channelAnswer, askedAt time.Time,
) (bool, error) {
	paused, err := outflowsPaused(ctx, tx)
	if err != nil {
		return false, err
	}
	open := f.openInCall(call.number)
	if open[0].neverAccepted(answer.asEvidence(), askedAt, paused) {
		why, err := reasonToCancelCall(ctx, tx, f, open)
		if err != nil {
			return false, err
		}
		if !why.IsZero() {
			return false, cancelCall(ctx, tx, f, open, why)
		}
	}

	missing := channel.OutcomeOf(answer.failure) == channel.NotFound || errors.Is(answer.failure, errSendAgain)
	// A WeChat return that waits for funds moves on only when it is sent again.
	stalled := call.kind() == split.Return && answer.pending()
	if !missing && !stalled {
		return false, s.applyAnswer(ctx, tx, f, call, answer)
	}
	if paused || tx.Now().Sub(open[0].SentAt) < payment.ResendGap {
		return false, nil
	}
	for _, o := range open {
		o.Sends++
		o.SentAt = tx.Now()
		o.Refused = false
		if err := updateShareOrder(ctx, tx, o); err != nil {
			return false, err
		}
	}
	return true, nil
}

// asEvidence is the query's failure, or "not found" if the money that is still held shows as much.
func (a channelAnswer) asEvidence() error {
	if a.untouched {
		return &channel.Error{Outcome: channel.NotFound}
	}
	return a.failure
}

// applyAnswer applies a channel's report on a call, or notes why there was none.
func (s *Service) applyAnswer(ctx context.Context, tx *db.Tx, f *orderFunds, call shareCall, answer channelAnswer) error {
	// Even an unsigned refusal may lower the limit. Its shares are cancelled once they are sure not to be at the channel.
	limit, tooLarge := f.snapshot(tx.Now()).LimitAfter(answer.refusal)
	if tooLarge && call.kind() == split.Share {
		f.ShareLimit = limit
	}
	switch {
	case answer.refused:
		return s.applyRefusal(ctx, tx, f, call, answer.failure)
	case answer.failure != nil:
		return noteError(ctx, tx, f, call, answer.failure)
	default:
		return s.applyReport(ctx, tx, f, call, answer.report)
	}
}

// noteError keeps a call open, with the error that it has met as its reason.
func noteError(ctx context.Context, tx *db.Tx, f *orderFunds, call shareCall, failure error) error {
	open := f.openInCall(call.number)
	for _, o := range open {
		o.Reason = reason.Of(failure)
		if err := updateShareOrder(ctx, tx, o); err != nil {
			return err
		}
	}
	if tx.Now().Sub(open[0].CreatedAt) < payment.AlertAfter {
		return nil
	}
	return warnOfShareOrder(ctx, tx, f, *open[0], shareOrderWaits)
}

// applyRefusal ends a call that the channel has refused. A share fails only when it was alone and not too large.
// Otherwise it is cancelled, which uses up none of its tries, and what is owed goes in another form.
func (s *Service) applyRefusal(ctx context.Context, tx *db.Tx, f *orderFunds, call shareCall, refusal error) error {
	open := f.openInCall(call.number)
	for _, o := range open {
		o.Reason = reason.Of(refusal)
	}
	if call.kind() == split.Share && f.snapshot(tx.Now()).OverLimit() {
		return cancelCall(ctx, tx, f, open, split.SendsLess.With(open[0].Reason))
	}
	if len(open) == 1 {
		return s.endShareOrder(ctx, tx, f, open[0], failedResult(open[0].Reason))
	}
	return partShares(ctx, tx, f, open)
}

// partShares cancels shares that failed as one, so that each is tried in a call of its own.
func partShares(ctx context.Context, tx *db.Tx, f *orderFunds, open []*ShareOrder) error {
	for _, share := range open {
		if err := forgetReceiver(ctx, tx, f, *share); err != nil {
			return err
		}
	}
	return cancelCall(ctx, tx, f, open, split.GoesAlone.With(open[0].Reason))
}

// applyReport books the results that a channel has for a call's share orders.
func (s *Service) applyReport(ctx context.Context, tx *db.Tx, f *orderFunds, call shareCall, report channel.ShareReport) error {
	roles, known := f.snapshot(tx.Now()).WhoseLines(report.Others, f.receiverOf)
	if !known {
		return noteError(ctx, tx, f, call, errStrangeLine)
	}
	open := f.openInCall(call.number)
	if len(open) > 1 && f.sharingRules.FailsTogether && failedAsOne(report) {
		for _, o := range open {
			o.Reason = report.Results[0].Reason
		}
		return partShares(ctx, tx, f, open)
	}
	var absentCall string
	for _, o := range open {
		line := slices.IndexFunc(call.lines, func(line ShareOrder) bool { return line.ID == o.ID })
		if report.Results[line].State == channel.Absent {
			// Before a restore they may have gone without the others, under the number of the first. They are looked for there next.
			absentCall = cmp.Or(absentCall, o.Number)
			o.CallNumber = absentCall
		}
		if err := s.applyResult(ctx, tx, f, o, report.Results[line]); err != nil {
			return err
		}
	}
	for i, line := range report.Others {
		if err := s.adoptLine(ctx, tx, f, call, roles[i], line); err != nil {
			return err
		}
	}
	return nil
}

// failedAsOne reports whether all of a call's lines have failed, for a cause that may concern only one of them.
func failedAsOne(report channel.ShareReport) bool {
	return !slices.ContainsFunc(report.Results, func(r channel.ShareResult) bool { return r.State != channel.Failed || r.Permanent })
}

func (s *Service) applyResult(ctx context.Context, tx *db.Tx, f *orderFunds, o *ShareOrder, result channel.ShareResult) error {
	if result.State == channel.Succeeded || result.State == channel.Failed {
		return s.endShareOrder(ctx, tx, f, o, result)
	}
	o.Reason = reason.Reason{}
	o.Refused = false
	return updateShareOrder(ctx, tx, o)
}
