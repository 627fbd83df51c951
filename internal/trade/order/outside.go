package order

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

// OutsidePayout is an operator's word that the platform has paid a commission from its own bank account.
type OutsidePayout struct {
	Amount   money.Fen `json:"amount" minimum:"1" maximum:"9007199254740991" doc:"Must be all that is owed on it, so that a refund meanwhile is noticed." example:"1000"`
	Evidence string    `json:"evidence" minLength:"1" maxLength:"1024" example:"电子回单 2026010700018842"`
}

// overpaidOutside is the cause of a debt.
const overpaidOutside = "a refund came after the commission was paid outside"

// PayOutside records a payout made outside. What a channel holds for the line goes to the platform instead.
// Recording the same one again changes nothing.
func (m *Service) PayOutside(ctx context.Context, caller idempotency.Caller, number string, r OutsidePayout) (Commission, error) {
	return m.recordOutside(ctx, caller, number, r, func(p *orderFunds, l *line) error {
		if err := p.checkOutsidePayout(l, r.Amount); err != nil {
			return err
		}
		p.payOutside(l, r.Evidence)
		return nil
	})
}

// PayOutsideAsChecked is [Service.PayOutside] for a payout that passed [Service.CheckOutsidePayout] some time ago.
// The leader has that money, so what refunds have taken off the line since becomes their debt to the platform.
func (m *Service) PayOutsideAsChecked(ctx context.Context, caller idempotency.Caller, number string, r OutsidePayout) (Commission, error) {
	return m.recordOutside(ctx, caller, number, r, func(p *orderFunds, l *line) error {
		excess := max(r.Amount-l.owed(), 0)
		refundedInFull := l.Status == RolledBack && l.Paid == 0
		if !refundedInFull {
			if err := p.checkOutsidePayout(l, r.Amount-excess); err != nil {
				return err
			}
			p.payOutside(l, r.Evidence)
		}
		if excess == 0 {
			return nil
		}
		overpaid, err := m.Debts.Record(ctx, p.tx, debt.Draft{
			Application: l.Application, Debtor: l.earner, Amount: excess, Source: l.Number, Cause: overpaidOutside, Actor: caller.Actor,
		})
		if err != nil {
			return fmt.Errorf("record what %s was overpaid: %w", l.Number, err)
		}
		p.post(overpaid.Number, ledger.Payout, l.earner.Account, m.Ledger.Platform.Clearing, excess)
		return nil
	})
}

// CheckOutsidePayout refuses what [Service.PayOutside] would refuse now. It changes nothing.
func (m *Service) CheckOutsidePayout(ctx context.Context, application, number string, amount money.Fen) error {
	c, err := m.findPayable(ctx, application, number)
	if err != nil {
		return err
	}
	return m.withLine(ctx, c, "", func(p *orderFunds, l *line) error { return p.checkOutsidePayout(l, amount) })
}

// recordOutside runs record on a locked line and audits it, unless that evidence has been recorded on the line before.
func (m *Service) recordOutside(ctx context.Context, caller idempotency.Caller, number string, r OutsidePayout, record func(*orderFunds, *line) error) (Commission, error) {
	c, err := m.findPayable(ctx, caller.Application, number)
	if err := cmp.Or(err, fault.CheckReason("evidence", r.Evidence)); err != nil {
		return c, err
	}
	err = m.withLine(ctx, c, caller.Actor, func(p *orderFunds, l *line) error {
		if l.LineStatus == LinePaid && l.Receipt == r.Evidence {
			return nil
		}
		// A line that was refunded in full has no receipt, only the debt.
		recorded, err := db.One[bool](ctx, p.tx, `SELECT EXISTS (SELECT 1 FROM debts WHERE source = $1 AND cause = $2)`, number, overpaidOutside)
		if err != nil {
			return fmt.Errorf("look for an overpayment of %s: %w", number, err)
		}
		if recorded && l.Status == RolledBack {
			return nil
		}
		if err := record(p, l); err != nil {
			return err
		}
		return audit.Write(ctx, p.tx, audit.Change{Actor: caller.Actor, Action: "commission.paid_outside", Subject: number, Reason: r.Evidence}, &l.stored, &l.Commission)
	})
	if err != nil {
		return c, err
	}
	return m.FindCommission(ctx, caller.Application, number)
}

func (m *Service) findPayable(ctx context.Context, application, number string) (Commission, error) {
	c, err := m.FindCommission(ctx, application, number)
	if err != nil {
		return c, err
	}
	if c.Source == FromReversal {
		return c, notPayableOutside(number, "it is a reversal")
	}
	return c, nil
}

func (p *orderFunds) checkOutsidePayout(l *line, amount money.Fen) error {
	switch {
	case l.finished() || !l.matured():
		return notPayableOutside(l.Number, "it is not due, or has been paid")
	case p.nextRefund() != nil || p.find(func(i ShareOrder) bool { return i.Status == Processing }) != nil:
		return notPayableOutside(l.Number, "a refund or an instruction of its order is open")
	case amount != l.owed():
		return fault.Refuse("amount_changed", "amount: %d is owed on %s", l.owed(), l.Number).On("amount").About(l.Number).Short(amount, l.owed())
	}
	return nil
}

func notPayableOutside(number, why string) error {
	return fault.Refuse("wrong_status", "%s cannot be paid outside: %s", number, why).About(number)
}

// payOutside books all that is owed on a line as paid from the platform's bank account.
func (p *orderFunds) payOutside(l *line, evidence string) {
	amount := l.owed()
	l.Paid += amount
	if p.viaChannel() {
		p.credit(split.Platform, -amount)
		p.NextStepAt = p.now()
	}
	l.markPaid(evidence)
	p.post(l.Number, ledger.Payout, l.earner.Account, p.Ledger.Platform.Clearing, amount)
}
