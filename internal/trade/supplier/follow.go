package supplier

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// QueryWithdrawal asks the channel about a withdrawal now, and sends it if that is due.
// If the channel does not answer, that is the error.
func (s *Service) QueryWithdrawal(ctx context.Context, caller idempotency.Caller, number string) (Withdrawal, error) {
	w, err := s.FindWithdrawal(ctx, caller.Application, number)
	if err != nil {
		return w, err
	}
	w, callErr, err := s.follow(ctx, w)
	if err != nil {
		return w, err
	}
	if callErr != nil {
		return w, callFault(callErr)
	}
	return w, nil
}

// follow queries a withdrawal, and does what the answer calls for. callErr is set if the query told us nothing.
func (s *Service) follow(ctx context.Context, w Withdrawal) (_ Withdrawal, callErr, err error) {
	ctx, cancel := payment.Detach(ctx)
	defer cancel()
	queried := s.query(ctx, w.account(), w.Number)
	var balance Balance
	if w.Automatic && w.AwaitsSend() && queried.unaccepted() && !w.expired(s.DB.Clock().Now()) {
		// What was spare when it was created may be needed by now.
		balance, callErr = s.queryBalance(ctx, w.account())
		if callErr != nil {
			queried = answer{callErr: callErr}
		}
	}
	if queried.unanswered() {
		callErr = queried.callErr
	}
	w, err = s.proceed(ctx, w, queried, balance)
	return w, callErr, err
}

// proceed saves the answer to a query, and then sends the withdrawal if that is safe and allowed.
// seen is the withdrawal as it was before the query. Only an automatic one needs the balance.
func (s *Service) proceed(ctx context.Context, seen Withdrawal, queried answer, balance Balance) (Withdrawal, error) {
	var maySend bool
	w, err := s.update(ctx, seen.Number, func(tx *db.Tx, w Withdrawal) (Withdrawal, error) {
		maySend = false // the transaction may be run more than once
		if w.Sends != seen.Sends {
			return w, nil // a later send has begun, and will bring its own answer
		}
		w, err := applyAnswer(ctx, tx, w.doubtingAcceptance(queried, tx.Now()), queried)
		if err != nil {
			return w, err
		}
		if !w.awaitsSendAfter(queried, tx.Now()) {
			return w, nil
		}
		w, err = beginSend(ctx, tx, w, balance)
		maySend = w.Sends > seen.Sends
		return w, err
	})
	if err != nil {
		return w, err
	}
	if !maySend {
		return w, nil
	}
	sent := s.send(ctx, w)
	if sent.callErr != nil {
		s.Log.Warn("channel call brought no result", "number", w.Number, "merchant_account", w.MerchantAccount,
			"outcome", channel.OutcomeOf(sent.callErr), "error", sent.callErr)
	}
	return s.update(ctx, w.Number, func(tx *db.Tx, latest Withdrawal) (Withdrawal, error) {
		if latest.Sends != w.Sends {
			return latest, nil
		}
		return applyAnswer(ctx, tx, latest, sent)
	})
}

// doubtingAcceptance takes back that a send was accepted, if a query that came well after it says otherwise.
// The answer to a send has no status, and the channel says that only a query decides.
func (w Withdrawal) doubtingAcceptance(queried answer, now time.Time) Withdrawal {
	onlyNoted := queried.callErr == nil && queried.result.State == channel.Unaccepted
	if onlyNoted && w.Open() && now.Sub(w.SentAt) >= payment.ResendGap {
		w.AcceptedAt = time.Time{}
	}
	return w
}

// awaitsSendAfter reports whether a query has proved that nothing has been paid, and that no send can change that.
func (w Withdrawal) awaitsSendAfter(queried answer, now time.Time) bool {
	if queried.callErr == nil && w.contradicts(queried.result) {
		return false
	}
	return w.AwaitsSend() && queried.unaccepted() && !w.sendMayBeUnderWay(now)
}

// beginSend counts a send that is about to be made. If none may be made, it closes the withdrawal or says why it waits.
func beginSend(ctx context.Context, tx *db.Tx, w Withdrawal, balance Balance) (Withdrawal, error) {
	now := tx.Now()
	if w.expired(now) {
		return w.givenUp(Expired, now), nil
	}
	paused, err := recovery.Paused(ctx, tx)
	if err != nil {
		return w, err
	}
	if paused {
		return w.because(PayoutsPaused, reason.Reason{}), nil
	}
	sharers, err := holdersOf(ctx, tx, w.SubMerchant)
	if err != nil {
		return w, err
	}
	stop, err := sharers.obstacle(ctx, tx, w.Application, now)
	if err != nil {
		return w, err
	}
	if stop.code != "" {
		return w.because(stop.code, reason.Reason{}), nil
	}
	if w.Automatic {
		code, err := recheckAutomatic(ctx, tx, w, sharers, balance)
		if err != nil {
			return w, err
		}
		if code != "" {
			return w.givenUp(code, now), nil
		}
	}
	w.Status = Processing
	w.Sends++
	w.SentAt = now
	return w, nil
}

// givenUp closes a withdrawal that the channel has not accepted.
func (w Withdrawal) givenUp(code ReasonCode, now time.Time) Withdrawal {
	w = w.ended(Closed, code, now)
	w.NextQueryAt = w.nextQuery(now, true)
	return w
}

func (s *Service) send(ctx context.Context, w Withdrawal) answer {
	client, err := s.client(w.MerchantAccount)
	if err != nil {
		return answer{callErr: err}
	}
	var sendErr error
	sent, callErr := payment.SendOnce(ctx,
		func(ctx context.Context) (a answer, _ error) {
			a.result, sendErr = client.Withdraw(ctx, w.forChannel())
			return a, sendErr
		},
		func(ctx context.Context) (answer, error) {
			queried := s.query(ctx, w.account(), w.Number)
			return queried, queried.callErr
		},
		func(reason.Reason) answer { return answer{callErr: sendErr, refused: true} },
	)
	if callErr != nil || sent.result.State == channel.Unaccepted {
		// The send's own error says best why it waits.
		return answer{callErr: sendErr}
	}
	return sent
}
