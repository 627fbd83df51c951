package commission

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
)

// OutsidePayout is an operator's word that the platform has paid a commission from its own bank account.
type OutsidePayout struct {
	Amount   money.Fen `json:"amount" minimum:"1" maximum:"9007199254740991" doc:"Must be all that is owed on it, so that a refund meanwhile is noticed." example:"1000"`
	Evidence string    `json:"evidence" minLength:"1" maxLength:"1024" example:"电子回单 2026010700018842"`
}

// PayOutside records a payout made outside. What a channel holds for the line goes to the platform instead.
// Recording the same one again changes nothing.
func (m *Paymaster) PayOutside(ctx context.Context, caller directory.Caller, number string, r OutsidePayout) (Commission, error) {
	c, err := m.Find(ctx, caller.Application, number)
	if err := cmp.Or(err, fault.CheckReason("evidence", r.Evidence)); err != nil {
		return c, err
	}
	if c.LineStatus == Paid && c.Receipt == r.Evidence {
		return c, nil
	}
	err = m.withPayableLine(ctx, c, caller.Actor, r.Amount, func(p *position, l *line) error {
		l.Paid += r.Amount
		if p.viaChannel() {
			p.credit(Platform, -r.Amount)
			p.NextStepAt = p.now()
		}
		l.markPaid(r.Evidence)
		p.post(l.Number, ledger.Payout, l.earner.Account, m.Ledger.Platform.Clearing, r.Amount)
		return audit.Write(ctx, p.tx, audit.Change{Actor: caller.Actor, Action: "commission.paid_outside", Subject: number, Reason: r.Evidence}, &l.stored, &l.Commission)
	})
	if err != nil {
		return c, err
	}
	return m.Find(ctx, caller.Application, number)
}

// CheckOutsidePayout refuses what [Paymaster.PayOutside] would refuse now. It changes nothing.
func (m *Paymaster) CheckOutsidePayout(ctx context.Context, application, number string, amount money.Fen) error {
	c, err := m.Find(ctx, application, number)
	if err != nil {
		return err
	}
	return m.withPayableLine(ctx, c, "", amount, func(*position, *line) error { return nil })
}

// withPayableLine is withLine, for a line that can be paid outside with that amount.
func (m *Paymaster) withPayableLine(ctx context.Context, c Commission, actor string, amount money.Fen, fn func(*position, *line) error) error {
	notNow := func(why string) error {
		return fault.Refuse("wrong_status", "%s cannot be paid outside: %s", c.Number, why).About(c.Number)
	}
	if c.Source == FromReversal {
		return notNow("it is a reversal")
	}
	return m.withLine(ctx, c, actor, func(p *position, l *line) error {
		switch {
		case l.finished() || !l.matured():
			return notNow("it is not due, or has been paid")
		case p.nextRefund() != nil || p.find(func(i Instruction) bool { return i.Status == Processing }) != nil:
			return notNow("a refund or an instruction of its order is open")
		case amount != l.owed():
			return fault.Refuse("amount_changed", "amount: %d is owed on %s", l.owed(), c.Number).On("amount").About(c.Number).Short(amount, l.owed())
		}
		return fn(p, l)
	})
}
