package payment

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

var refundStates = db.Machine[Status]{
	Created:    {Processing, Succeeded, Failed, Abnormal},
	Processing: {Succeeded, Failed, Abnormal},
	Abnormal:   {Succeeded, Failed},
	Failed:     {Succeeded}, // only if the channel contradicts itself
}

// Refund is money on its way back to a payer.
type Refund struct {
	Header
	PaymentID  int64              `json:"-"`
	Payment    string             `json:"payment" db:"-" example:"PY8D3K6V1NW9Q4XA0H7MT2CB5R"`
	Source     string             `json:"source,omitempty" doc:"The order's refund that it carries out."`
	SharedWith []channel.Receiver `json:"-"`
	Remark     string             `json:"remark,omitempty"`
	ReceivedBy string             `json:"received_by,omitempty" doc:"Where the channel says the money went."`
}

var refunds = table[Refund, *Refund]{
	noun: "refund", collection: idempotency.PaymentRefunds, states: refundStates,
	query: "SELECT " + db.Columns[Refund]("r") + ", (SELECT number FROM payments WHERE id = r.payment_id) AS payment FROM refunds r",
}

// outgoing describes the refund to the wallets. The account is the one that its payment credited.
func (r *Refund) outgoing(account, actor string) wallet.External {
	e := r.external(actor)
	e.Account, e.Remark = account, r.Remark
	return e
}

// PaymentRefundRequest asks to give back part or all of a payment.
type PaymentRefundRequest struct { //nolint:revive // the API also has the wallets' RefundRequest
	Payment           string    `json:"-" key:"payment"`
	Reference         string    `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for the refund, and the idempotency key. After a failure, use a new one." example:"refund-20260106-0001"`
	Amount            money.Fen `json:"amount" minimum:"1" maximum:"9007199254740991" example:"3000"`
	Remark            string    `json:"remark,omitempty" maxLength:"256" doc:"Why; shown to the payer." example:"用户申请退款"`
	ForgiveSpentGifts bool      `json:"forgive_spent_gifts,omitempty" doc:"If a gift for this payment has been spent: reclaim what is left and go ahead, rather than refuse."`
}

// Refund holds the money in the wallet, and then asks the channel to send it back.
func (c *Service) Refund(ctx context.Context, caller idempotency.Caller, r PaymentRefundRequest) (written idempotency.Written[Refund], err error) {
	if err := fault.CheckAmount("amount", r.Amount); err != nil {
		return written, err
	}
	key, err := c.Directory.Key(idempotency.PaymentRefunds, caller, r.Reference, r)
	if err != nil {
		return written, err
	}
	written, err = idempotency.Once(ctx, c.DB, key, refunds.byID, func(tx *db.Tx, id int64) (Refund, error) {
		if err := discrepancy.RefuseIfBooked(ctx, tx, key.Number); err != nil {
			return Refund{}, err
		}
		p, err := c.lockRefundable(ctx, tx, caller.Application, r)
		if err != nil {
			return Refund{}, err
		}
		refund := p.newRefund(idempotency.Identity{ID: id, Number: key.Number}, r.Reference, r.Amount, r.Remark, caller.Actor)
		pending := wallet.Pending{Amount: p.Refunding, Fee: p.RefundingFee}
		if refund.Fee, err = c.Wallets.ReserveRefund(ctx, tx, refund.outgoing(p.Account, caller.Actor), p.Posting, pending, r.ForgiveSpentGifts); err != nil {
			return refund, err
		}
		refund.NextQueryAt = tx.Now()
		return refunds.insert(ctx, tx, refund)
	})
	if err == nil && written.Record.Status == Created {
		written.Record, err = c.followRefund(ctx, written.Record, caller.Actor)
	}
	return written, err
}

// Refundable is what has been paid, and is in no refund.
func (p Payment) Refundable() money.Fen { return max(p.Paid-p.Refunded-p.Refunding, 0) }

// lockRefundable locks a payment, which makes its refunds take turns at the cap.
func (c *Service) lockRefundable(ctx context.Context, tx *db.Tx, application string, r PaymentRefundRequest) (Payment, error) {
	p, err := payments.lock(ctx, tx, r.Payment)
	switch left := p.Refundable(); {
	case err != nil:
	case p.Application != application:
		err = fault.Missing("payment", r.Payment)
	case p.Status != Succeeded:
		err = wrongStatus(&p.Header, "refunded")
	case p.OrderNumber != "" && p.Surplus == "":
		err = fault.Refuse("not_refundable", "this payment paid order %s, and goes back only by refunding that", p.OrderNumber).About(p.OrderNumber)
	case r.Amount > left:
		err = wallet.ExceedsOriginal(p.Number, r.Amount, left)
	default:
		_, err = c.client(p.Header)
	}
	return p, err
}

func (p *Payment) newRefund(identity idempotency.Identity, reference string, amount money.Fen, remark, actor string) Refund {
	return Refund{PaymentID: p.ID, Payment: p.Number, Remark: remark, Header: Header{
		ID: identity.ID, Number: identity.Number, Application: p.Application, Reference: reference, Status: Created,
		Amount: amount, Channel: p.Channel, MerchantAccount: p.MerchantAccount, Clearing: p.Clearing, Actor: actor,
	}}
}

// FindRefund loads one of an application's refunds.
func (c *Service) FindRefund(ctx context.Context, application, number string) (Refund, error) {
	return refunds.find(ctx, c.DB, application, number)
}

// RefundFilter narrows a list of refunds.
type RefundFilter struct {
	Filter
	Payment string `query:"payment"`
}

// ListRefunds lists an application's refunds of payments.
func (c *Service) ListRefunds(ctx context.Context, application string, f RefundFilter, paging db.Paging) (db.Page[Refund], error) {
	return refunds.list(ctx, c, application, f.Filter, db.Filter{}.If("r.payment_id = (SELECT id FROM directory WHERE number = ?)", f.Payment), paging)
}
