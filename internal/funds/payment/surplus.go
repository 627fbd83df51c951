package payment

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// Surplus says why money that was paid went to suspense.
type Surplus string

// The reasons. The first three are refunded by themselves; a wrong amount waits for a person.
const (
	Late          Surplus = "late"
	AlreadyPaid   Surplus = "already_paid"
	AccountClosed Surplus = "account_closed"
	WrongAmount   Surplus = "wrong_amount"
)

// surplusOf says why a payment's money is not wanted, or "". If it is wanted, the payment takes its purchase.
func surplusOf(ctx context.Context, tx *db.Tx, p *Payment, result channel.PaymentResult) (Surplus, error) {
	switch {
	case result.Amount != p.Amount:
		return WrongAmount, nil
	case !p.open():
		return Late, nil
	case p.Purchase == "":
		return "", nil
	}
	won, err := tx.Exec(ctx, `INSERT INTO paid_purchases (application, purchase, payment) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, p.Application, p.Purchase, p.Number)
	if won == 0 {
		return AlreadyPaid, err
	}
	return "", err
}

// handleSurplus queues money that went to suspense, so that it stays in sight until it has gone back.
func (c *Service) handleSurplus(ctx context.Context, tx *db.Tx, a PaidPayment) error {
	a.Surplus, a.Charge = cmp.Or(a.Surplus, AccountClosed), ledger.Charge{}
	if _, err := tx.Exec(ctx, `DELETE FROM paid_purchases WHERE application = $1 AND purchase = $2 AND payment = $3`, a.Application, a.Purchase, a.Number); err != nil {
		return err
	}
	// Out of the usual order of locks, since only posting shows a closed wallet. A deadlock would be run again.
	if err := c.notCredited(ctx, tx, a.Payment); err != nil {
		return err
	}
	why, theirs := surplusCauses[a.Surplus], side(a.result.State, a.result.Amount, a.result.ChannelNumber)
	if err := c.Discrepancies.Raise(ctx, tx, payments.disagreement(a.before, why.kind, theirs, why.cause)); err != nil || a.Surplus == WrongAmount {
		return err
	}
	return c.refundSurplus(ctx, tx, a.Payment, a.Actor)
}

// refundSurplus saves the refund of a payment that was not wanted. The next sweep sends it.
func (c *Service) refundSurplus(ctx context.Context, tx *db.Tx, p *Payment, actor string) error {
	identity, err := c.Directory.Derive(ctx, tx, idempotency.SystemRefunds, p.Number)
	if err != nil {
		return err
	}
	refund := p.newRefund(identity, p.Reference, p.Paid, "订单已关闭或重复支付，原路退回", actor)
	refund.NextQueryAt, p.Refunding = tx.Now(), p.Paid
	_, err = refunds.insert(ctx, tx, refund)
	return err
}

// eventType keeps a surplus from being taken for a payment that did its job.
func (p *Payment) eventType() event.Type {
	if p.Surplus != "" {
		return "surplus"
	}
	return p.Header.eventType()
}
