package payment

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// Surplus (多收款) says why money that was paid went to suspense.
type Surplus string

// The reasons for a surplus. The service refunds the first three by itself. A wrong amount waits for a person.
const (
	Late          Surplus = "late"
	AlreadyPaid   Surplus = "already_paid"
	AccountClosed Surplus = "account_closed"
	WrongAmount   Surplus = "wrong_amount"
)

// surplusFor returns why the amount that the channel collected cannot count for this payment, or "" if it can.
// It finds the two reasons that the payment alone shows. The others depend on its purchase, order or wallet.
func (p *Payment) surplusFor(collected money.Fen) Surplus {
	switch {
	case collected != p.Amount:
		return WrongAmount
	case !p.open():
		return Late
	}
	return ""
}

// handleSurplus raises a discrepancy for a payment whose money went to suspense, so that
// people can see the money until it has gone back. It also starts the refund, unless the amount was wrong.
func (s *Service) handleSurplus(ctx context.Context, tx *db.Tx, p PaidPayment) error {
	if p.Surplus == "" {
		p.Surplus = AccountClosed // the only reason that does not show before the posting
	}
	p.Charge = ledger.Charge{} // the platform takes no fee from a surplus
	if err := releasePurchase(ctx, tx, p.Payment); err != nil {
		return err
	}
	// This takes locks out of the usual order, because only the posting shows that a wallet is closed.
	// If that causes a deadlock, the transaction is run again.
	if err := s.releaseOrderOrLimits(ctx, tx, p.Payment); err != nil {
		return err
	}
	why := surplusCauses[p.Surplus]
	theirs := channelSide(p.result.State, p.result.Amount, p.result.ChannelNumber)
	if err := s.raiseDiscrepancy(ctx, tx, payments.newDiscrepancy(p.before, why.kind, theirs, why.cause)); err != nil {
		return err
	}
	if p.Surplus == WrongAmount {
		return nil
	}
	return s.refundSurplus(ctx, tx, p.Payment, p.Actor)
}

// refundSurplus saves the refund of a payment that was not wanted. The next sweep sends it.
func (s *Service) refundSurplus(ctx context.Context, tx *db.Tx, p *Payment, actor string) error {
	identity, err := s.Directory.Derive(ctx, tx, idempotency.SystemRefunds, p.Number)
	if err != nil {
		return fmt.Errorf("number the refund of surplus payment %s: %w", p.Number, err)
	}
	refund := p.newRefund(identity, p.Reference, p.Paid, "订单已关闭或重复支付，原路退回", actor)
	refund.NextQueryAt = tx.Now()
	p.Refunding = p.Paid
	_, err = refunds.insert(ctx, tx, refund)
	return err
}

// eventType gives a surplus an event of its own, so that no subscriber mistakes it for a payment that counts.
func (p *Payment) eventType() event.Type {
	if p.Surplus != "" {
		return "surplus"
	}
	return p.Header.eventType()
}
