package payment

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// ChannelAnswer is what a channel says about one number when it is queried.
type ChannelAnswer struct {
	State  channel.State // empty if the channel has no record of the number
	Amount money.Fen
	Err    error // set if the query brought no answer; the other fields then mean nothing
}

var (
	answerNoRecord = reason.Define("payment.answer_no_record", "The channel has no record of it.", "渠道查无此单。")
	answerState    = reason.Define("payment.answer_state", "The channel has it as {state}.", "渠道的状态是“{state}”。")
	answerAmount   = reason.Define("payment.answer_amount",
		"The channel has it as {state}, for {amount}.",
		"渠道的状态是“{state}”，金额 {amount}。")
)

// Finding is the answer as a sentence.
func (a ChannelAnswer) Finding() reason.Reason {
	switch {
	case a.State == "":
		return answerNoRecord.With()
	case a.Amount == 0:
		return answerState.With(reason.Term(a.State))
	default:
		return answerAmount.With(reason.Term(a.State), reason.Yuan(a.Amount))
	}
}

// answerOf turns a query's result into an Answer. "Not found" is an answer too, with an empty state.
func answerOf(state channel.State, amount money.Fen, callErr error) ChannelAnswer {
	if callErr != nil && channel.OutcomeOf(callErr) != channel.NotFound {
		return ChannelAnswer{Err: callErr}
	}
	return ChannelAnswer{State: state, Amount: amount}
}

// QueryChannel queries a payment, refund or withdrawal of any application and in any status, and
// applies the result as it would a callback's. Unlike a sweep, it sends nothing and closes nothing.
func (s *Service) QueryChannel(ctx context.Context, recordType discrepancy.RecordType, number, actor string) (ChannelAnswer, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	switch recordType {
	case discrepancy.Payment:
		return s.askAboutPayment(ctx, number, actor)
	case discrepancy.Refund:
		return s.askAboutRefund(ctx, number, actor)
	case discrepancy.Withdrawal:
		return s.askAboutWithdrawal(ctx, number, actor)
	default:
		return ChannelAnswer{}, fmt.Errorf("query %s: a %q is not a payment, refund or withdrawal", number, recordType)
	}
}

func (s *Service) askAboutPayment(ctx context.Context, number, actor string) (ChannelAnswer, error) {
	p, err := payments.byNumber(ctx, s.DB, number)
	if err != nil {
		return ChannelAnswer{}, err
	}
	if p.Cart != "" {
		return s.askAboutCartPayment(ctx, p, actor)
	}
	client, err := s.clientFor(p.Header)
	if err != nil {
		return ChannelAnswer{}, err
	}
	result, callErr := client.QueryPayment(ctx, p.forChannel())
	if callErr == nil {
		_, err := payments.update(ctx, s.DB, number, func(tx *db.Tx, p *Payment) error {
			return s.applyPaymentResult(ctx, tx, p, result, actor)
		})
		if err != nil {
			return ChannelAnswer{}, err
		}
	}
	return answerOf(result.State, result.Amount, callErr), nil
}

func (s *Service) askAboutRefund(ctx context.Context, number, actor string) (ChannelAnswer, error) {
	r, err := refunds.byNumber(ctx, s.DB, number)
	if err != nil {
		return ChannelAnswer{}, err
	}
	o, err := s.newRefundOutflow(ctx, r, actor)
	if err != nil {
		return ChannelAnswer{}, err
	}
	result, callErr := o.query(ctx)
	if callErr == nil {
		if _, err := o.saveAnswer(ctx, r.Header, result, nil); err != nil {
			return ChannelAnswer{}, err
		}
	}
	return answerOf(result.State, result.Amount, callErr), nil
}

func (s *Service) askAboutWithdrawal(ctx context.Context, number, actor string) (ChannelAnswer, error) {
	w, err := withdrawals.byNumber(ctx, s.DB, number)
	if err != nil {
		return ChannelAnswer{}, err
	}
	o, err := s.newWithdrawalOutflow(w, actor)
	if err != nil {
		return ChannelAnswer{}, err
	}
	result, callErr := o.query(ctx)
	if callErr == nil {
		if _, err := o.saveAnswer(ctx, w.Header, result, nil); err != nil {
			return ChannelAnswer{}, err
		}
	}
	return answerOf(result.State, result.Amount, callErr), nil
}

// QueryUnknownPayment queries a payment that we have no record of. It books nothing.
func (s *Service) QueryUnknownPayment(ctx context.Context, merchantAccount, number string) (ChannelAnswer, error) {
	m, err := s.Merchant(merchantAccount)
	if err != nil {
		return ChannelAnswer{}, err
	}
	result, callErr := m.Client.QueryPayment(ctx, channel.Payment{Number: number})
	return answerOf(result.State, result.Amount, callErr), nil
}
