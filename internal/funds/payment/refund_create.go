package payment

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// PaymentRefundRequest asks to give back part or all of a payment.
type PaymentRefundRequest struct { //nolint:revive // the API also has the wallets' RefundRequest
	Payment           string    `json:"-" key:"payment"`
	Reference         string    `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for the refund, and the idempotency key. After a failure, use a new one." example:"refund-20260106-0001"`
	Amount            money.Fen `json:"amount" minimum:"1" maximum:"9007199254740991" example:"3000"`
	Remark            string    `json:"remark,omitempty" maxLength:"256" doc:"Why; shown to the payer." example:"用户申请退款"`
	ForgiveSpentGifts bool      `json:"forgive_spent_gifts,omitempty" doc:"If a gift for this payment has been spent: reclaim what is left and go ahead, rather than refuse."`
}

// Refund holds the money in the wallet, and then asks the channel to send it back to the payer.
func (s *Service) Refund(ctx context.Context, caller idempotency.Caller, r PaymentRefundRequest) (idempotency.Written[Refund], error) {
	if err := fault.CheckAmount("amount", r.Amount); err != nil {
		return idempotency.Written[Refund]{}, err
	}
	key, err := s.Directory.Key(idempotency.PaymentRefunds, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Refund]{}, err
	}
	written, err := idempotency.Once(ctx, s.DB, key, refunds.byID, func(tx *db.Tx, id int64) (Refund, error) {
		return s.createRefund(ctx, tx, idempotency.Identity{ID: id, Number: key.Number}, caller, r)
	})
	if err != nil {
		return written, fmt.Errorf("create refund %s: %w", key.Number, err)
	}
	if written.Record.Status != Created {
		return written, nil
	}
	written.Record, err = s.followRefund(ctx, written.Record, caller.Actor)
	return written, err
}

func (s *Service) createRefund(
	ctx context.Context, tx *db.Tx, identity idempotency.Identity, caller idempotency.Caller, r PaymentRefundRequest,
) (Refund, error) {
	if err := discrepancy.RefuseIfBooked(ctx, tx, identity.Number); err != nil {
		return Refund{}, fmt.Errorf("check for a booking by hand: %w", err)
	}
	// The lock makes a payment's refunds take turns, so that together they cannot exceed what was paid.
	p, err := payments.lock(ctx, tx, r.Payment)
	if fault.From(err) != nil {
		return Refund{}, refuseRefundOfCart(ctx, tx, caller.Application, r.Payment)
	}
	if err != nil {
		return Refund{}, err
	}
	if p.Application != caller.Application {
		return Refund{}, fault.Missing("payment", r.Payment)
	}
	if err := p.checkRefund(r.Amount); err != nil {
		return Refund{}, err
	}
	// No money is held for a refund that this instance could not send.
	if _, err := s.clientFor(p.Header); err != nil {
		return Refund{}, err
	}
	refund := p.newRefund(identity, r.Reference, r.Amount, r.Remark, caller.Actor)
	pending := wallet.PendingRefunds{Amount: p.Refunding, Fee: p.RefundingFee}
	refund.Fee, err = s.Wallets.ReserveRefund(ctx, tx, refund.outgoing(p.Account, caller.Actor), p.Posting, pending, r.ForgiveSpentGifts)
	if err != nil {
		return Refund{}, fmt.Errorf("hold the money of payment %s: %w", p.Number, err)
	}
	refund.NextQueryAt = tx.Now()
	return refunds.insert(ctx, tx, refund)
}

// Refundable is what was paid, less the refunds that have succeeded or are under way.
func (p Payment) Refundable() money.Fen { return max(p.Paid-p.Refunded-p.Refunding, 0) }

// checkRefund refuses a caller's refund of amount from the payment.
func (p *Payment) checkRefund(amount money.Fen) error {
	paidAnOrder := p.OrderNumber != "" && p.Surplus == ""
	switch {
	case p.Status != Succeeded:
		return p.wrongStatus()
	case paidAnOrder:
		return fault.Refuse("not_refundable", refundTheOrder.With(reason.Record(p.OrderNumber))).About(p.OrderNumber)
	case amount > p.Refundable():
		return wallet.ExceedsOriginal(p.Number, amount, p.Refundable())
	}
	return nil
}

// newRefund returns a refund that goes back through the payment's own merchant account.
func (p *Payment) newRefund(identity idempotency.Identity, reference string, amount money.Fen, remark, actor string) Refund {
	return Refund{
		Header: Header{
			ID:              identity.ID,
			Number:          identity.Number,
			Application:     p.Application,
			Reference:       reference,
			Status:          Created,
			Amount:          amount,
			Channel:         p.Channel,
			MerchantAccount: p.MerchantAccount,
			Clearing:        p.Clearing,
			Actor:           actor,
		},
		PaymentID: p.ID,
		Payment:   p.Number,
		Remark:    remark,
	}
}
