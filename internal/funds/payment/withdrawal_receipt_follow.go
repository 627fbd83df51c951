package payment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

const (
	// ReceiptGap is the least time that WeChat wants between two queries of a receipt.
	ReceiptGap = 2 * time.Minute
	// receiptPoll is the time between queries that WeChat's FAQ advises, and that the sweep keeps.
	receiptPoll = 10 * time.Minute
	// receiptLateAfter is twice the hour within which WeChat usually makes a receipt.
	receiptLateAfter = 2 * time.Hour
)

// receiptAnswer is what one round of calls has shown of a receipt.
type receiptAnswer struct {
	channel.ReceiptResult
	refusal reason.Reason // WeChat's words, if it has refused the request for good
	err     error
}

// followReceipt makes the calls that a receipt needs next, unless the last were too recent, and saves the answer.
func (s *Service) followReceipt(ctx context.Context, r WithdrawalReceipt) (WithdrawalReceipt, error) {
	if !r.underWay() {
		return r, nil
	}
	ctx, cancel := Detach(ctx)
	defer cancel()
	issuer, err := s.receiptIssuerOf(r.MerchantAccount)
	if err != nil {
		return r, err
	}
	var mayCall bool
	r, err = s.updateReceipt(ctx, r.ID, func(tx *db.Tx, r *WithdrawalReceipt) error {
		mayCall = r.takeTurn(tx.Now())
		return nil
	})
	if err != nil {
		return r, err
	}
	if !mayCall {
		return r, nil
	}
	answer := callAboutReceipt(ctx, issuer, r)
	s.logCallError(Header{Number: r.Withdrawal, MerchantAccount: r.MerchantAccount}, answer.err)
	r, err = s.updateReceipt(ctx, r.ID, func(tx *db.Tx, r *WithdrawalReceipt) error { return saveReceiptAnswer(ctx, tx, r, answer) })
	r.unanswered = isNetworkError(answer.err)
	return r, err
}

// takeTurn reports whether WeChat may be called about the receipt now. If so, it notes the call and sets the next.
func (r *WithdrawalReceipt) takeTurn(now time.Time) bool {
	if !r.underWay() || now.Sub(r.CalledAt) < ReceiptGap {
		return false
	}
	r.CalledAt = now
	r.NextQueryAt = nextQueryAfter(r.RequestedAt, now)
	if r.NextQueryAt.Sub(now) < receiptPoll {
		r.NextQueryAt = now.Add(receiptPoll)
	}
	return true
}

// callAboutReceipt makes at most one request and one query.
func callAboutReceipt(ctx context.Context, issuer channel.ReceiptIssuer, r WithdrawalReceipt) receiptAnswer {
	var requestErr error
	if r.Status == Created {
		var state channel.State
		state, requestErr = issuer.RequestReceipt(ctx, r.Withdrawal)
		// WeChat may refuse a request only because it has an earlier one, whose answer we lost. It may not sign that refusal.
		outcome := channel.ClaimOf(requestErr)
		worthQuery := state == channel.Succeeded || outcome == channel.Rejected || outcome == channel.Exists
		if !worthQuery {
			return receiptAnswer{ReceiptResult: channel.ReceiptResult{State: state}, err: requestErr}
		}
	}
	result, queryErr := issuer.FetchReceipt(ctx, r.Withdrawal)
	switch {
	case requestErr == nil || !hasNoRequest(queryErr):
		return receiptAnswer{ReceiptResult: result, err: queryErr}
	case channel.OutcomeOf(requestErr) == channel.Rejected:
		return receiptAnswer{refusal: reason.Of(requestErr)}
	default:
		return receiptAnswer{err: requestErr}
	}
}

// hasNoRequest reports whether a query's error may mean that WeChat has no request for the receipt. Its page gives no code for that.
func hasNoRequest(queryErr error) bool {
	outcome := channel.OutcomeOf(queryErr)
	return outcome == channel.NotFound || outcome == channel.Rejected
}

// apply moves a receipt that is under way by WeChat's answer.
func (r *WithdrawalReceipt) apply(answer receiptAnswer, now time.Time) {
	r.LastError = reason.Reason{}
	switch {
	case !answer.refusal.IsZero():
		r.Status = Failed
		r.Failure = ReceiptRefused
		r.Reason = answer.refusal
	case answer.err != nil:
		r.LastError = reason.Of(answer.err)
		if hasNoRequest(answer.err) {
			r.Status = Created
		}
	case answer.State == channel.Failed:
		r.Status = Failed
		r.Failure = ReceiptNotMade
	case answer.State == channel.Succeeded:
		r.Status = Succeeded
		r.HashType = answer.HashType
		r.Hash = answer.Hash
		r.Size = len(answer.PDF)
	default:
		r.Status = Processing
	}
	if !r.underWay() {
		r.EndedAt = now
		r.NextQueryAt = time.Time{}
	}
}

func saveReceiptAnswer(ctx context.Context, tx *db.Tx, r *WithdrawalReceipt, answer receiptAnswer) error {
	if !r.underWay() {
		return nil
	}
	r.apply(answer, tx.Now())
	var message reason.Reason
	switch {
	case r.Status == Succeeded:
		return db.Insert(ctx, tx, "withdrawal_receipt_files", receiptFile{ID: r.ID, Content: answer.PDF})
	case r.Status == Failed:
		message = receiptFailed.With(cmp.Or(r.Reason, noReasonGiven.With()))
	case tx.Now().Sub(r.RequestedAt) >= receiptLateAfter:
		message = receiptLate.With(reason.Text(r.MerchantAccount), cmp.Or(r.LastError, noError.With()))
	default:
		return nil
	}
	return alert.Raise(ctx, tx, alert.Alert{
		Application: r.Application,
		Kind:        alert.ReceiptProblem,
		Subject:     r.Withdrawal,
		DedupKey:    fmt.Sprint(r.RequestedAt.UnixMicro(), " ", r.Failure),
		Message:     message,
	})
}

// updateReceipt locks a receipt, lets change alter it, and saves it, with an event if its status is new.
func (s *Service) updateReceipt(ctx context.Context, id int64, change func(*db.Tx, *WithdrawalReceipt) error) (WithdrawalReceipt, error) {
	var after WithdrawalReceipt
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		before, err := db.One[WithdrawalReceipt](ctx, tx, selectReceipts+" WHERE r.id = $1 FOR UPDATE", id)
		if err != nil {
			return err
		}
		after = before
		if err := change(tx, &after); err != nil {
			return err
		}
		if after.Status != before.Status {
			if err := emitReceipt(ctx, tx, after); err != nil {
				return err
			}
		}
		return db.Amend(ctx, tx, "withdrawal_receipts", receiptStates, before, after)
	})
	if err != nil {
		return after, fmt.Errorf("update the receipt of the withdrawal with id %d: %w", id, err)
	}
	return after, nil
}
