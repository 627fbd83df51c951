package payment

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// The channels take no shorter life than this, and WeChat closes an order after the longer.
const (
	shortestLife = time.Minute
	longestLife  = 7 * 24 * time.Hour
)

// PaymentRequest asks to collect money through a channel.
type PaymentRequest struct { //nolint:revive // beside RefundRequest and WithdrawalRequest, "Request" would be the odd one
	Reference       string          `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for this attempt, and the idempotency key." example:"top-up-20260105-0001"`
	Amount          money.Fen       `json:"amount" minimum:"1" maximum:"9007199254740991" example:"10000"`
	Description     string          `json:"description" minLength:"1" maxLength:"256" doc:"Shown to the payer." example:"余额充值"`
	Account         string          `json:"account,omitempty" maxLength:"32" doc:"The wallet to credit." example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Order           string          `json:"order,omitempty" maxLength:"32" doc:"Instead of a wallet: the order to pay. The amount must be its total."`
	Purchase        string          `json:"purchase,omitempty" maxLength:"64" doc:"Your id for what is being paid, if the payer may try several ways. The first payment of a purchase to succeed counts; the others are closed, or refunded."`
	Channel         channel.Name    `json:"channel,omitempty" enum:"wechat,alipay" doc:"Without it, routing chooses."`
	MerchantAccount string          `json:"merchant_account,omitempty" maxLength:"32" doc:"Without it, routing chooses."`
	SubMerchant     string          `json:"sub_merchant,omitempty" pattern:"^[0-9]{1,32}$" doc:"WeChat 收付通: the sub_mchid that collects."`
	Method          channel.Method  `json:"method,omitempty" enum:"qr,h5,app,jsapi,page" doc:"qr unless given. jsapi (also mini-programs) is WeChat's only, and page Alipay's."`
	Payer           Payer           `json:"payer,omitzero"`
	ExpiresAt       time.Time       `json:"expires_at,omitzero" doc:"From a minute to 7 days ahead. Without it, as configured: 30 minutes."`
	Metadata        ledger.Metadata `json:"metadata,omitempty" maxProperties:"20"`
}

func (r PaymentRequest) check() error {
	switch {
	case (r.Account == "") == (r.Order == ""):
		return fault.BadField("account", "or order must be given, and not both")
	case r.Order != "" && (r.Purchase != "" || r.SubMerchant != ""):
		return fault.BadField("order", "cannot be combined with purchase or sub_merchant: it is its own purchase, and its supplier collects")
	}
	if _, err := netip.ParseAddr(r.Payer.IP); r.Payer.IP != "" && err != nil {
		return fault.BadField("payer.ip", "is not an IP address")
	}
	if label, ok := r.Metadata[ledger.IPLabel]; ok && r.Payer.IP != "" && label != r.Payer.IP {
		return fault.BadField("payer.ip", "differs from the label ip in metadata")
	}
	if r.Method == channel.JSAPI && r.Payer.OpenID == "" {
		return fault.BadField("payer.openid", "is required for jsapi")
	}
	return cmp.Or(fault.CheckAmount("amount", r.Amount), r.Metadata.Check())
}

// labels returns the metadata with the payer's address in it, where risk rules look.
func (r PaymentRequest) labels() ledger.Metadata {
	if r.Payer.IP == "" {
		return r.Metadata
	}
	labels := ledger.Metadata{ledger.IPLabel: r.Payer.IP}
	maps.Copy(labels, r.Metadata)
	return labels
}

// Pay saves a payment and asks its channel for the checkout. If the channel
// does not answer the payment stays created, and the same request asks again.
// It does so too once the checkout is a few minutes old.
func (c *Service) Pay(ctx context.Context, caller idempotency.Caller, r PaymentRequest) (written idempotency.Written[Payment], err error) {
	if err := r.check(); err != nil {
		return written, err
	}
	key, err := c.Directory.Key(idempotency.Payments, caller, r.Reference, r)
	if err != nil {
		return written, err
	}
	written, err = idempotency.Once(ctx, c.DB, key, payments.byID, func(tx *db.Tx, id int64) (Payment, error) {
		p := Payment{
			Header:  Header{ID: id, Number: key.Number, Application: caller.Application, Actor: caller.Actor, Reference: r.Reference, Status: Created, Amount: r.Amount},
			Account: r.Account, OrderNumber: r.Order, Purchase: r.Purchase, Description: r.Description, Method: cmp.Or(r.Method, channel.QR),
			SubMerchant: r.SubMerchant, Payer: r.Payer, Metadata: r.labels(),
		}
		if err := discrepancy.RefuseIfBooked(ctx, tx, p.Number); err != nil {
			return p, err
		}
		if err := c.admit(ctx, tx, &p, r); err != nil {
			return p, err
		}
		return payments.insert(ctx, tx, p)
	})
	if p := written.Record; err == nil && p.needsCheckout(c.DB.Clock().Now()) {
		written.Record, err = c.startCheckout(ctx, p, caller.Actor)
	}
	return written, err
}

// checkoutLife is a little less than the 5 minutes of the shortest-lived checkout, WeChat's H5 URL.
const checkoutLife = 4 * time.Minute

func (p *Payment) needsCheckout(now time.Time) bool {
	return p.open() && !p.Abandoned && now.Before(p.ExpiresAt) && (p.Checkout == nil || now.Sub(p.SentAt) > checkoutLife)
}

// admit applies the rules to a new payment, and fixes its times and its route.
func (c *Service) admit(ctx context.Context, tx *db.Tx, p *Payment, r PaymentRequest) (err error) {
	now := tx.Now()
	p.ExpiresAt = cmp.Or(r.ExpiresAt, now.Add(c.ExpireAfter)).UTC()
	if life := p.ExpiresAt.Sub(now); life < shortestLife || life > longestLife {
		return fault.BadField("expires_at", "must be from a minute to 7 days ahead")
	}
	p.ExpiresAt = p.ExpiresAt.Truncate(time.Second) // as the channels keep it
	if winner, err := paidBy(ctx, tx, p); err != nil || winner != "" {
		return cmp.Or[error](err, fault.Refuse("already_paid", "purchase %q has been paid, by %s", p.Purchase, winner).On("purchase").About(winner))
	}
	if err := c.routePayment(ctx, tx, p, need{channel: r.Channel, merchantAccount: r.MerchantAccount, partner: r.SubMerchant != "", method: p.Method, amount: p.Amount}); err != nil {
		return err
	}
	p.NextQueryAt = earlier(now.Add(c.QueryAfter), p.ExpiresAt)
	if p.Channel == channel.WeChat && p.Method == channel.H5 && p.Payer.IP == "" {
		return fault.BadField("payer.ip", "is required for h5 at WeChat")
	}
	if p.Clearing, err = c.Ledger.ClearingAccount(ctx, tx, p.MerchantAccount, p.SubMerchant); err != nil || p.OrderNumber != "" {
		return err
	}
	admission, err := c.Wallets.AdmitIncoming(ctx, tx, p.incoming(p.Actor))
	p.Charge = admission.Charge
	return err
}

// routePayment chooses the merchant account. An order narrows the choice, and the payment ends when the order would.
func (c *Service) routePayment(ctx context.Context, tx *db.Tx, p *Payment, n need) error {
	subMerchants := map[string]string{}
	if p.OrderNumber != "" {
		offer, err := c.Orders.Offer(ctx, tx, p)
		if err != nil {
			return err
		}
		p.ExpiresAt = earlier(p.ExpiresAt, offer.Until).Truncate(time.Second)
		if p.ExpiresAt.Sub(tx.Now()) < shortestLife {
			p.ExpiresAt = tx.Now().Add(shortestLife + time.Second).Truncate(time.Second)
		}
		n.forOrder = func(a MerchantAccount, fee money.Fen) (exclusion Verdict) {
			m, _ := c.merchant(a.Name)
			subMerchants[a.Name], exclusion = offer.Collector(m, fee)
			return exclusion
		}
	}
	accounts, err := c.MerchantAccounts(ctx, tx)
	if err != nil {
		return err
	}
	if p.Routing, err = route(accounts, n, tx.Now()); err != nil {
		return err
	}
	p.MerchantAccount, p.Channel, p.RateBP = p.Routing[0].MerchantAccount, p.Routing[0].Channel, p.Routing[0].RateBP
	p.SubMerchant = cmp.Or(p.SubMerchant, subMerchants[p.MerchantAccount])
	return nil
}

func (c *Service) startCheckout(ctx context.Context, p Payment, actor string) (Payment, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	client, err := c.client(p.Header)
	if err != nil {
		return p, err
	}
	checkout, failure := client.CreatePayment(ctx, p.forChannel())
	outcome := channel.OutcomeOf(failure)
	if outcome == channel.Exists { // from before a backup was restored, perhaps
		return c.followPayment(ctx, p, actor)
	}
	c.logFailure(p.Header, failure)
	return payments.update(ctx, c.DB, p.Number, func(tx *db.Tx, p *Payment) error {
		switch {
		case !p.open():
		case failure == nil:
			p.Status, p.Checkout, p.SentAt, p.LastError = Processing, &checkout, tx.Now(), ""
		case p.Checkout == nil && (outcome == channel.Rejected || outcome == channel.Misconfigured):
			// Nobody has a checkout, so whatever an earlier call did, nobody can pay.
			return c.endUnpaid(ctx, tx, p, Failed, failure.Error())
		default:
			p.LastError = failure.Error()
		}
		return nil
	})
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
