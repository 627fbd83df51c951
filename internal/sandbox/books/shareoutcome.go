package books

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/inject"
)

// returnRetryPeriod is how long WeChat keeps trying a return whose receiver is short of funds.
const returnRetryPeriod = 5 * Day

// shareFailures are the reasons of lines that are failed without one.
var shareFailures = map[channel.Name]string{channel.WeChat: "ACCOUNT_ABNORMAL", channel.Alipay: "ACQ.TRADE_SETTLE_ERROR"}

// PlanOutcomes decides how new lines will end. A fault on the call applies to them all, and one that names a receiver to that line alone.
func (tx *Tx) PlanOutcomes(ctx context.Context, p Payment, operation inject.Operation, lines Shares) error {
	call := inject.Call{Channel: p.Channel, Operation: operation, Number: lines[0].Number, PaymentNumber: p.Number}
	onCall, err := inject.TakeOutcome(ctx, tx.Tx, call)
	if err != nil {
		return err
	}
	for i := range lines {
		f := onCall
		if f.ID == 0 {
			call.Number = lines[i].Receiver
			f, err = inject.TakeOutcome(ctx, tx.Tx, call)
			if err != nil {
				return err
			}
		}
		switch f.Effect {
		case inject.Hold:
		case inject.Fail:
			lines[i].Outcome, lines[i].Reason = Failed, f.Code
		default:
			lines[i].Outcome = Succeeded
		}
	}
	return nil
}

// ApplyOutcomes settles the lines that are not held. It returns [ErrInsufficientFunds] at a return whose receiver cannot pay.
func (tx *Tx) ApplyOutcomes(ctx context.Context, lines Shares) error {
	for i := range lines {
		if s := &lines[i]; s.Outcome != "" {
			if err := tx.settleShare(ctx, s, s.Outcome, s.Reason); err != nil {
				return err
			}
		}
	}
	return nil
}

// TryShare settles a line that is not held. A return whose receiver is short of funds stays live for five days.
func (tx *Tx) TryShare(ctx context.Context, s *Share) error {
	if s.Outcome == "" {
		return nil
	}
	if err := tx.settleShare(ctx, s, s.Outcome, s.Reason); !errors.Is(err, ErrInsufficientFunds) {
		return err
	}
	s.DueAt = s.CreatedAt.Add(returnRetryPeriod)
	if s.DueAt.After(tx.At) {
		return tx.saveShare(ctx, s)
	}
	return tx.settleShare(ctx, s, Failed, "BALANCE_NOT_ENOUGH")
}

// settleShare ends a processing line as Succeeded or Failed. After [ErrInsufficientFunds], which only a return meets, nothing has changed.
func (tx *Tx) settleShare(ctx context.Context, s *Share, to Status, reason string) error {
	p, err := FindPayment(ctx, tx, s.Merchant, s.PaymentNumber, "")
	if err != nil {
		return fmt.Errorf("load the payment of share %s: %w", s.Number, err)
	}
	if s.Kind == Releasing { // it may have grown since it was read
		s.Amount, err = db.One[money.Fen](ctx, tx, `SELECT amount FROM sandbox_shares WHERE channel_number = $1`, s.ChannelNumber)
		if err != nil {
			return fmt.Errorf("read the amount of release %s: %w", s.Number, err)
		}
	}
	if to == Succeeded {
		reason = ""
		err = tx.moveShare(ctx, p, *s)
	} else {
		reason = cmp.Or(reason, shareFailures[p.Channel])
		err = tx.restoreShare(ctx, &p, *s)
	}
	if err != nil {
		return err
	}
	s.Status = to
	s.Reason = reason
	s.Outcome = ""
	s.FinishedAt = tx.At
	s.DueAt = time.Time{}
	return tx.saveShare(ctx, s)
}

func (tx *Tx) moveShare(ctx context.Context, p Payment, s Share) error {
	switch {
	case s.Kind == Returning:
		if err := tx.post(ctx, s.Receiver, BasicPurse, 0, s.flow(ReturnPaidFlow, p.Payee(), -s.Amount)); err != nil {
			return err
		}
		return tx.post(ctx, p.Payee(), BasicPurse, 0, s.flow(ReturnFlow, s.Receiver, s.Amount))
	case s.Receiver == p.Payee(): // a release, or a share to oneself
		return tx.post(ctx, p.Payee(), BasicPurse, -s.Amount)
	default:
		if err := tx.post(ctx, p.Payee(), BasicPurse, -s.Amount, s.flow(ShareFlow, s.Receiver, -s.Amount)); err != nil {
			return err
		}
		return tx.post(ctx, s.Receiver, BasicPurse, 0, s.flow(ShareReceivedFlow, p.Payee(), s.Amount))
	}
}

// restoreShare lets a failed line's money be shared again, unless the payment
// has been released meanwhile, or the rules give that money to the payee.
func (tx *Tx) restoreShare(ctx context.Context, p *Payment, s Share) error {
	switch {
	case s.Kind == Returning:
		return nil
	case s.Kind == Releasing:
		p.DueAt = p.PaidAt.Add(p.freezePeriod())
	case tx.Rules.UnfreezeFailedShare:
		return tx.post(ctx, p.Payee(), BasicPurse, -s.Amount)
	case !p.Held():
		return tx.releaseLate(ctx, *p, s.Amount)
	}
	p.Frozen += s.Amount
	return tx.savePayment(ctx, p)
}

// releaseLate adds money to a release that is in progress, which may yet fail, or else unfreezes it.
func (tx *Tx) releaseLate(ctx context.Context, p Payment, amount money.Fen) error {
	joined, err := tx.Exec(ctx, `
		UPDATE sandbox_shares SET amount = amount + $3
		WHERE payment_number = $1 AND merchant = $2 AND kind = 'release' AND status = 'processing'`, p.Number, p.Merchant, amount)
	if err != nil {
		return err
	}
	if joined > 0 {
		return nil
	}
	return tx.post(ctx, p.Payee(), BasicPurse, -amount)
}

// undoReturns gives receivers back what they paid towards a refund that has failed.
func (tx *Tx) undoReturns(ctx context.Context, p Payment, r Refund) error {
	if r.Returned == 0 {
		return nil
	}
	all, err := SharesOf(ctx, tx, p)
	if err != nil {
		return fmt.Errorf("list the shares of %s: %w", p.Number, err)
	}
	for _, s := range all.Of(Returning).Numbered(r.Number) {
		if err := tx.post(ctx, p.Payee(), BasicPurse, 0, s.flow(ReturnFlow, s.Receiver, -s.Amount)); err != nil {
			return err
		}
		if err := tx.post(ctx, s.Receiver, BasicPurse, 0, s.flow(ReturnPaidFlow, p.Payee(), s.Amount)); err != nil {
			return err
		}
		if err := tx.settleShare(ctx, &s, Failed, r.Reason); err != nil {
			return err
		}
	}
	return nil
}

func (s Share) flow(kind FlowKind, party string, amount money.Fen) Flow {
	return Flow{
		Kind: kind, Number: s.Number, PaymentNumber: s.PaymentNumber, ChannelNumber: s.ChannelNumber,
		Party: party, Description: s.Description, Amount: amount,
	}
}

func (tx *Tx) saveShare(ctx context.Context, s *Share) error {
	err := tx.Send(ctx, `
		UPDATE sandbox_shares SET status = $2, fate = $3, reason = $4, finished_at = $5, due_at = $6 WHERE channel_number = $1`,
		s.ChannelNumber, s.Status, s.Outcome, s.Reason, s.FinishedAt, s.DueAt)
	if err != nil {
		return fmt.Errorf("save share %s: %w", s.Number, err)
	}
	return nil
}
