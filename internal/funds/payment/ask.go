package payment

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Answer is what a channel says of a number when it is asked.
type Answer struct {
	State   channel.State // "" if it has no such record
	Amount  money.Fen
	Failure error // it did not say
}

func (a Answer) String() string {
	switch {
	case a.State == "":
		return "The channel has no record of it."
	case a.Amount == 0:
		return fmt.Sprintf("The channel has it as %s.", a.State)
	default:
		return fmt.Sprintf("The channel has it as %s, for %s.", a.State, a.Amount.Display())
	}
}

func answerOf(state channel.State, amount money.Fen, failure error) Answer {
	if failure != nil && channel.OutcomeOf(failure) != channel.NotFound {
		return Answer{Failure: failure}
	}
	return Answer{State: state, Amount: amount}
}

// Ask queries a payment, refund or withdrawal, whoever's it is and whatever its status, and
// applies the answer as a callback would be. Unlike a sweep, it sends and closes nothing.
func (c *Service) Ask(ctx context.Context, kind discrepancy.RecordType, number, actor string) (Answer, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	switch kind {
	case discrepancy.Payment:
		return c.askPayment(ctx, number, actor)
	case discrepancy.Refund:
		r, err := refunds.byNumber(ctx, c.DB, number)
		if err != nil {
			return Answer{}, err
		}
		o, err := c.refundOutflow(ctx, r, actor)
		if err != nil {
			return Answer{}, err
		}
		result, failure := o.query(ctx)
		return answerOf(result.State, result.Amount, failure), o.applyChannelResult(ctx, r.Header, result, failure)
	case discrepancy.Withdrawal:
		w, err := withdrawals.byNumber(ctx, c.DB, number)
		if err != nil {
			return Answer{}, err
		}
		o, err := c.transferOutflow(w, actor)
		if err != nil {
			return Answer{}, err
		}
		result, failure := o.query(ctx)
		return answerOf(result.State, result.Amount, failure), o.applyChannelResult(ctx, w.Header, result, failure)
	default:
		return Answer{}, fmt.Errorf("the cashier has no record of the type %q", kind)
	}
}

// applyChannelResult applies an answer, if there was one.
func (o outflow[T, P, R]) applyChannelResult(ctx context.Context, seen Header, result R, failure error) (err error) {
	if failure == nil {
		_, err = o.save(ctx, seen, result, nil)
	}
	return err
}

func (c *Service) askPayment(ctx context.Context, number, actor string) (Answer, error) {
	p, err := payments.byNumber(ctx, c.DB, number)
	if err != nil {
		return Answer{}, err
	}
	client, err := c.client(p.Header)
	if err != nil {
		return Answer{}, err
	}
	result, failure := client.QueryPayment(ctx, p.forChannel())
	if failure == nil {
		_, err = payments.update(ctx, c.DB, number, func(tx *db.Tx, p *Payment) error { return c.applyPayment(ctx, tx, p, result, actor) })
	}
	return answerOf(result.State, result.Amount, failure), err
}

// QueryUnknownPayment queries a payment that we have no record of. Nothing is booked.
func (c *Service) QueryUnknownPayment(ctx context.Context, merchantAccount, number string) (Answer, error) {
	m, err := c.Merchant(merchantAccount)
	if err != nil {
		return Answer{}, err
	}
	result, failure := m.Client.QueryPayment(ctx, channel.Payment{Number: number})
	return answerOf(result.State, result.Amount, failure), nil
}
