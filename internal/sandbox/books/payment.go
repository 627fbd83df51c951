package books

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// MaxPayment is the largest order that either channel takes: ¥100,000,000.
const MaxPayment money.Fen = 100_000_000_00

// Payment is an order as its channel knows it.
type Payment struct {
	Number         string        `json:"number"`
	Channel        channel.Name  `json:"channel"`
	Merchant       string        `json:"merchant"`
	SubMerchant    string        `json:"sub_merchant,omitempty"`
	ChannelNumber  string        `json:"channel_number"`
	CombinedNumber string        `json:"combined_number,omitempty" doc:"The combined order (合单) of which it is a sub-order."`
	AppID          string        `json:"app_id"`
	SubAppID       string        `json:"sub_app_id,omitempty"`
	ViaProvider    bool          `json:"via_provider,omitempty" doc:"Its sub-merchant belongs to an ordinary service provider, and not to a 收付通 platform."`
	Method         string        `json:"method" doc:"In the channel's words." example:"NATIVE"`
	Description    string        `json:"description"`
	Attach         string        `json:"attach,omitempty" doc:"WeChat's attach, Alipay's passback_params."`
	Payer          string        `json:"payer,omitempty"`
	NotifyURL      string        `json:"notify_url,omitempty"`
	NotifyKey      string        `json:"-"`
	Status         Status        `json:"status" enum:"waiting,succeeded,closed"`
	Amount         money.Fen     `json:"amount"`
	Coupon         money.Fen     `json:"coupon"`
	MerchantCoupon bool          `json:"merchant_coupon" doc:"The merchant bears the coupon."`
	FeeRate        money.Rate    `json:"fee_rate_bp"`
	Fee            money.Fen     `json:"fee" doc:"As charged, before any of it came back with a refund."`
	Refunded       money.Fen     `json:"refunded" doc:"The sum of the refunds that have not failed."`
	Shared         bool          `json:"shared" doc:"Marked for profit sharing."`
	Frozen         money.Fen     `json:"frozen" doc:"What is still held for profit sharing, less the shares and releases in progress."`
	Unsettled      bool          `json:"unsettled,omitempty" doc:"WeChat lets it be shared or released only once the buyer confirms receipt."`
	Subsidy        money.Fen     `json:"subsidy,omitempty" doc:"The subsidy (补差) that was declared with it."`
	SubsidyStatus  SubsidyStatus `json:"subsidy_status,omitempty" enum:"paid,cancelled" doc:"Absent while the subsidy is awaited."`
	Subsidized     money.Fen     `json:"subsidized,omitempty" doc:"The subsidy that was paid, less its returns."`
	CreatedAt      time.Time     `json:"created_at"`
	ExpiresAt      time.Time     `json:"expires_at"`
	OpenedAt       time.Time     `json:"opened_at,omitzero" doc:"When the buyer scanned or opened it. Alipay denies that a trade exists before then."`
	PaidAt         time.Time     `json:"paid_at,omitzero"`
	DueAt          time.Time     `json:"due_at,omitzero" doc:"When it closes or, once paid, when its frozen money is released."`
}

// Payee is the merchant whose account the money lands in.
func (p Payment) Payee() string { return cmp.Or(p.SubMerchant, p.Merchant) }

// ViaPlatform reports whether a 收付通 platform collects the payment.
func (p Payment) ViaPlatform() bool { return p.SubMerchant != "" && !p.ViaProvider }

// Settled is what the merchant gets before the fee.
func (p Payment) Settled() money.Fen { return p.Amount - p.MerchantFunded(p.Coupon) }

// MerchantFunded is the part of a coupon amount that comes out of the merchant's pocket.
func (p Payment) MerchantFunded(coupon money.Fen) money.Fen {
	if p.MerchantCoupon {
		return coupon
	}
	return 0
}

// Refundable reports whether a paid payment is still young enough to be refunded.
func (p Payment) Refundable(now time.Time) bool { return now.Before(p.PaidAt.Add(365 * Day)) }

// Held reports whether a payment that was marked for sharing has been paid and not yet released.
func (p Payment) Held() bool { return p.Status == Succeeded && !p.DueAt.IsZero() }

// feeAfterRefunds is the part of the fee that has not come back. Alipay gives none back.
func (p Payment) feeAfterRefunds() money.Fen {
	if p.Channel == channel.Alipay {
		return p.Fee
	}
	return p.Fee - money.Fraction(p.Fee, int64(p.Refunded), int64(p.Amount), money.HalfUp)
}

func (p Payment) freezePeriod() time.Duration {
	if p.ViaPlatform() {
		return 180 * Day
	}
	return 30 * Day
}

var selectPayment = db.Select[Payment]("sandbox_payments")

// FindPayment returns a merchant's payment by the channel's number or, without
// one, by the merchant's. It returns [db.ErrNoRows] if there is none.
func FindPayment(ctx context.Context, q db.Querier, merchant, number, channelNumber string) (Payment, error) {
	type name struct{ merchant, number, channelNumber string }
	p, err := db.Recall(q, "sandbox_payments", name{merchant, number, channelNumber}, func() (Payment, error) {
		return find[Payment](ctx, q, selectPayment, merchant, number, channelNumber)
	})
	if err != nil {
		return p, err
	}
	db.Remember(q, "sandbox_payments", name{merchant: merchant, number: p.Number}, p) // its shares name it so
	return p, nil
}

// NamedPayment returns the payment that a control names. A combined order's number names its first sub-order.
func NamedPayment(ctx context.Context, q db.Querier, name string) (Payment, error) {
	p, err := named[Payment](ctx, q, selectPayment, "payment", name)
	if fault.Code(err) != "not_found" {
		return p, err
	}
	p, subOrderErr := namedSubOrder(ctx, q, name)
	return p, db.OrMissing(subOrderErr, err)
}

// AddPayment records an order that waits for its buyer until p.DueAt.
func (tx *Tx) AddPayment(ctx context.Context, p *Payment) error {
	p.Status, p.CreatedAt = Waiting, tx.At
	if p.Channel == channel.WeChat {
		p.ChannelNumber = tx.channelNumber("4200000001", "")
	} else {
		p.ChannelNumber = tx.channelNumber("", "2200140001")
	}
	return db.Insert(ctx, tx.Tx, "sandbox_payments", *p)
}

// OpenPayment records that the buyer has scanned or opened the order.
func (tx *Tx) OpenPayment(ctx context.Context, p *Payment) error {
	p.OpenedAt = cmp.Or(p.OpenedAt, tx.At)
	return tx.savePayment(ctx, p)
}

// ClosePayment closes an unpaid order.
func (tx *Tx) ClosePayment(ctx context.Context, p *Payment) error {
	p.Status, p.DueAt = Closed, time.Time{}
	return tx.savePayment(ctx, p)
}

// Pay collects a payment, with the rest of its combined order if it has one, and raises the callback.
func (tx *Tx) Pay(ctx context.Context, p *Payment) (Callback, error) {
	if err := tx.collect(ctx, p); err != nil {
		return Callback{}, err
	}
	if p.CombinedNumber != "" {
		if err := tx.collectOthers(ctx, *p); err != nil {
			return Callback{}, err
		}
	}
	return tx.RaisePaymentCallback(ctx, *p, Succeeded)
}

// collect credits the merchant with p's amount, less coupon and fee.
func (tx *Tx) collect(ctx context.Context, p *Payment) error {
	p.Status = Succeeded
	p.OpenedAt = cmp.Or(p.OpenedAt, tx.At)
	p.PaidAt = tx.At
	p.DueAt = time.Time{}
	p.FeeRate = tx.Rules.FeeRateBP
	p.Fee = p.FeeRate.Of(p.Settled(), money.HalfUp)
	if p.Shared {
		p.Unsettled = p.Channel == channel.WeChat && tx.Rules.WechatSettlesOnReceipt
		p.DueAt = tx.At.Add(p.freezePeriod())
	}
	if err := tx.awaitShipment(ctx, p); err != nil {
		return err
	}
	if err := tx.creditPayee(ctx, p); err != nil {
		return err
	}
	return tx.savePayment(ctx, p)
}

// SettlePayment lets an unsettled payment be shared and released.
func (tx *Tx) SettlePayment(ctx context.Context, p *Payment) error {
	p.Unsettled = false
	return tx.savePayment(ctx, p)
}

// unfreeze releases what is left of the money held for sharing.
func (tx *Tx) unfreeze(ctx context.Context, p *Payment) error {
	if err := tx.post(ctx, p.Payee(), BasicPurse, -p.Frozen); err != nil {
		return err
	}
	p.Frozen, p.DueAt = 0, time.Time{}
	p.Unsettled = false
	return tx.savePayment(ctx, p)
}

func (p Payment) flow() Flow {
	return Flow{Number: p.Number, PaymentNumber: p.Number, ChannelNumber: p.ChannelNumber, Party: p.Payer, Description: p.Description}
}

func (tx *Tx) savePayment(ctx context.Context, p *Payment) error {
	err := tx.Send(ctx, `
		UPDATE sandbox_payments SET status = $2, amount = $3, coupon = $4, merchant_coupon = $5, fee_rate = $6, fee = $7,
			refunded = $8, frozen = $9, opened_at = $10, paid_at = $11, due_at = $12, unsettled = $13,
			subsidy_status = $14, subsidized = $15
		WHERE channel_number = $1`,
		p.ChannelNumber, p.Status, p.Amount, p.Coupon, p.MerchantCoupon, p.FeeRate, p.Fee, p.Refunded, p.Frozen, p.OpenedAt, p.PaidAt, p.DueAt,
		p.Unsettled, p.SubsidyStatus, p.Subsidized)
	if err != nil {
		return fmt.Errorf("save payment %s: %w", p.Number, err)
	}
	return nil
}
