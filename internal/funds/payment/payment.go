package payment

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Money that has arrived is booked whatever we thought before, so success can follow every other status.
var paymentStates = db.Machine[Status]{
	Created:    {Processing, Succeeded, Failed, Closed},
	Processing: {Succeeded, Failed, Closed},
	Failed:     {Succeeded},
	Closed:     {Succeeded},
}

// Payer is who pays, and from where.
type Payer struct {
	OpenID    string `json:"openid,omitempty" maxLength:"128" doc:"Needed for jsapi."`
	IP        string `json:"ip,omitempty" maxLength:"45" doc:"Needed for h5 at WeChat."`
	ReturnURL string `json:"return_url,omitempty" maxLength:"256" format:"uri" doc:"Where the browser goes afterwards. Arriving there proves nothing."`
}

// Payment is one attempt to collect money through one merchant account.
type Payment struct {
	Header
	Account      string            `json:"account,omitempty" doc:"The wallet that it credits." example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	OrderNumber  string            `json:"order,omitempty" doc:"The order that it pays."`
	Purchase     string            `json:"purchase,omitempty"`
	Description  string            `json:"description" example:"余额充值"`
	Method       channel.Method    `json:"method" example:"qr"`
	SubMerchant  string            `json:"sub_merchant,omitempty"`
	Payer        Payer             `json:"payer,omitzero"`
	Checkout     *channel.Checkout `json:"checkout,omitempty" doc:"What the payer's device needs. If it is absent and the status is created, send the request again."`
	Routing      []Candidate       `json:"routing" doc:"Why this merchant account: the chosen one first."`
	RateBP       money.Rate        `json:"-"` // the chosen one's, for reconciliation
	Metadata     ledger.Metadata   `json:"metadata,omitempty"`
	Paid         money.Fen         `json:"paid" doc:"What the channel collected."`
	Refunded     money.Fen         `json:"refunded" db:"-"`
	Refunding    money.Fen         `json:"refunding" db:"-" doc:"In refunds that have not ended."`
	RefundingFee money.Fen         `json:"-" db:"-"`
	Surplus      Surplus           `json:"surplus,omitempty" enum:"late,already_paid,account_closed,wrong_amount" doc:"Set if the money was collected but not credited. It is in suspense, and unless the amount was wrong it is refunded by itself."`
	ExpiresAt    time.Time         `json:"expires_at"`
	Abandoned    bool              `json:"-"` // the caller has asked to close it

	Imported       bool      `json:"imported,omitempty" doc:"Another system collected it. It keeps that system's number, and has no transaction here."`
	RefundedBefore money.Fen `json:"refunded_before,omitempty" doc:"The part of refunded that the other system gave back."`
}

var payments = table[Payment, *Payment]{
	noun: "payment", collection: idempotency.Payments, states: paymentStates,
	query: "SELECT " + db.Columns[Payment]("r") + `,
		r.refunded_before + (SELECT COALESCE(SUM(amount), 0) FROM refunds WHERE payment_id = r.id AND status = 'succeeded') AS refunded,
		(SELECT COALESCE(SUM(amount), 0) FROM refunds WHERE payment_id = r.id AND status NOT IN ('succeeded', 'failed')) AS refunding,
		(SELECT COALESCE(SUM(fee), 0) FROM refunds WHERE payment_id = r.id AND status NOT IN ('succeeded', 'failed')) AS refunding_fee
		FROM payments r`,
}

func (p *Payment) open() bool { return p.Status == Created || p.Status == Processing }

func (p *Payment) forChannel() channel.Payment {
	return channel.Payment{
		Number: p.Number, SubMerchant: p.SubMerchant, Method: p.Method, Amount: p.Amount, Description: p.Description,
		ExpiresAt: p.ExpiresAt, OpenID: p.Payer.OpenID, ClientIP: p.Payer.IP, ReturnURL: p.Payer.ReturnURL, Shared: p.OrderNumber != "",
	}
}

func (p *Payment) incoming(actor string) wallet.External {
	e := p.external(actor)
	e.Account, e.Remark, e.Metadata = p.Account, p.Description, p.Metadata
	return e
}

// FindPayment loads one of an application's payments.
func (c *Service) FindPayment(ctx context.Context, application, number string) (Payment, error) {
	return payments.find(ctx, c.DB, application, number)
}

// CheckoutOf returns a payment's checkout, whoever's it is, or nil. It is for the sandbox, which plays the payer.
func (c *Service) CheckoutOf(ctx context.Context, number string) (*channel.Checkout, error) {
	p, err := payments.byNumber(ctx, c.DB, number)
	return p.Checkout, db.OrMissing(err, nil)
}

// PaymentFilter narrows a list of payments.
type PaymentFilter struct { //nolint:revive // Filter is what it shares with refunds and withdrawals
	Filter
	Account  string `query:"account"`
	Order    string `query:"order"`
	Purchase string `query:"purchase"`
}

// ListPayments lists an application's payments.
func (c *Service) ListPayments(ctx context.Context, application string, f PaymentFilter, paging db.Paging) (db.Page[Payment], error) {
	filter := db.Filter{}.If("r.account = ?", f.Account).If("r.purchase = ?", f.Purchase).If("r.order_number <> '' AND r.order_number = ?", f.Order)
	if f.Reference != "" { // an imported payment's number does not follow from its reference
		filter = filter.And("r.id IN (SELECT id FROM directory WHERE number = ? UNION ALL SELECT id FROM payments WHERE imported AND application = ? AND reference = ?)",
			c.Directory.Number(idempotency.Payments, application, f.Reference), application, f.Reference)
		f.Reference = ""
	}
	return payments.list(ctx, c, application, f.Filter, filter, paging)
}
