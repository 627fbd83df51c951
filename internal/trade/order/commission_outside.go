package order

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

// OutsidePayout (线下支付) is an operator's word that the platform has paid a commission from its own bank account.
type OutsidePayout struct {
	Amount   money.Fen `json:"amount" minimum:"1" maximum:"9007199254740991" doc:"Must be all that is owed on it, so that a refund meanwhile is noticed." example:"1000"`
	Evidence string    `json:"evidence" minLength:"1" maxLength:"1024" example:"电子回单 2026010700018842"`
}

// PayOutside records a payout made outside. What a channel holds for the commission goes to the platform instead.
// Recording the same one again changes nothing.
func (s *Service) PayOutside(ctx context.Context, caller idempotency.Caller, number string, r OutsidePayout) (Commission, error) {
	return s.recordOutside(ctx, caller, number, r.Evidence, func(tx *db.Tx, f *orderFunds, c *lockedCommission) error {
		return s.bookOutside(f, c, r, tx.Now())
	})
}

// PayOutsideAsChecked is [Service.PayOutside] for a payout that passed [Service.CheckOutsidePayout] some time ago.
// The leader has that money, so what refunds have taken off the commission since then becomes their debt to the platform.
func (s *Service) PayOutsideAsChecked(ctx context.Context, caller idempotency.Caller, number string, r OutsidePayout) (Commission, error) {
	return s.recordOutside(ctx, caller, number, r.Evidence, func(tx *db.Tx, f *orderFunds, c *lockedCommission) error {
		excess := max(r.Amount-c.unpaid(), 0)
		refundedInFull := c.Status == RolledBack && c.Paid == 0
		if !refundedInFull {
			stillOwed := OutsidePayout{Amount: r.Amount - excess, Evidence: r.Evidence}
			if err := s.bookOutside(f, c, stillOwed, tx.Now()); err != nil {
				return err
			}
		}
		if excess == 0 {
			return nil
		}
		d, err := s.Debts.Record(ctx, tx, debt.Draft{
			Application: c.Application,
			Debtor:      c.earner,
			Amount:      excess,
			Source:      c.Number,
			Cause:       overpaidOutside.With(),
			Actor:       caller.Actor,
		})
		if err != nil {
			return fmt.Errorf("record what %s was overpaid: %w", c.Number, err)
		}
		f.post(movement{cause: d.Number, kind: ledger.Payout, from: c.earner.Account, to: s.Ledger.Platform.Clearing, amount: excess})
		return nil
	})
}

// CheckOutsidePayout refuses what [Service.PayOutside] would refuse now. It changes nothing.
func (s *Service) CheckOutsidePayout(ctx context.Context, application, number string, amount money.Fen) error {
	found, err := s.findPayableOutside(ctx, application, number)
	if err != nil {
		return err
	}
	return s.withCommission(ctx, found, "", func(_ *db.Tx, f *orderFunds, c *lockedCommission) error {
		return checkOutside(f, c, amount)
	})
}

// recordOutside runs book on a locked commission and audits it, unless that payout has been recorded before.
func (s *Service) recordOutside(ctx context.Context, caller idempotency.Caller, number, evidence string, book commissionChange) (Commission, error) {
	found, err := s.findPayableOutside(ctx, caller.Application, number)
	if err != nil {
		return Commission{}, err
	}
	if err := fault.CheckReason("evidence", evidence); err != nil {
		return Commission{}, err
	}
	err = s.withCommission(ctx, found, caller.Actor, func(tx *db.Tx, f *orderFunds, c *lockedCommission) error {
		recorded, err := recordedOutside(ctx, tx, c, evidence)
		if err != nil {
			return err
		}
		if recorded {
			return nil
		}
		if err := book(tx, f, c); err != nil {
			return err
		}
		change := audit.Change{Actor: caller.Actor, Action: "commission.paid_outside", Subject: number, Reason: reason.Text(evidence)}
		return writeAudit(ctx, tx, change, &c.stored, &c.Commission)
	})
	if err != nil {
		return Commission{}, err
	}
	return s.FindCommission(ctx, caller.Application, number)
}

func recordedOutside(ctx context.Context, tx *db.Tx, c *lockedCommission, evidence string) (bool, error) {
	if c.LineStatus == LinePaid && c.Receipt == evidence {
		return true, nil
	}
	// A commission that was refunded in full has no receipt, only the debt. A negative adjustment has a debt of its own.
	hasDebt, err := db.One[bool](ctx, tx, `SELECT EXISTS (SELECT 1 FROM debts WHERE source = $1)`, c.Number)
	if err != nil {
		return false, fmt.Errorf("look for an overpayment of %s: %w", c.Number, err)
	}
	return hasDebt && c.Status == RolledBack && c.Amount > 0, nil
}

func (s *Service) findPayableOutside(ctx context.Context, application, number string) (Commission, error) {
	c, err := s.FindCommission(ctx, application, number)
	if err != nil {
		return Commission{}, err
	}
	if c.Source == FromReversal {
		return Commission{}, notPayableOutside(number, outsideReversal)
	}
	return c, nil
}

func checkOutside(f *orderFunds, c *lockedCommission, amount money.Fen) error {
	refundOpen := nextRefund(f.refunds, f.shareOrders) != nil
	shareOrderOpen := slices.ContainsFunc(f.shareOrders, func(o ShareOrder) bool { return o.Status == Processing })
	switch {
	case c.finished() || !c.matured():
		return notPayableOutside(c.Number, outsideNotDue)
	case refundOpen || shareOrderOpen:
		return notPayableOutside(c.Number, outsideInFlight)
	case f.Cancelling != "":
		return notPayableOutside(c.Number, outsideCancelling)
	case amount != c.unpaid():
		refusal := fault.Refuse("amount_changed", otherAmountOwed.With(reason.Yuan(c.unpaid()), reason.Record(c.Number)))
		return fault.Within("amount", refusal.About(c.Number).Short(amount, c.unpaid()))
	default:
		return nil
	}
}

func notPayableOutside(number string, why reason.Entry) error {
	return fault.Refuse("wrong_status", why.With(reason.Record(number))).About(number)
}

// bookOutside books a commission as paid from the platform's bank account, if the amount is all that is owed on it.
func (s *Service) bookOutside(f *orderFunds, c *lockedCommission, r OutsidePayout, now time.Time) error {
	if err := checkOutside(f, c, r.Amount); err != nil {
		return err
	}
	c.Paid += r.Amount
	c.markPaid(r.Evidence)
	if f.viaChannel() {
		f.PlatformDue += r.Amount
		f.schedule(now, now)
	}
	f.post(movement{cause: c.Number, kind: ledger.Payout, from: c.earner.Account, to: s.Ledger.Platform.Clearing, amount: r.Amount})
	return nil
}
