package books

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Trade is a line of a trade bill: a payment, or one refund of it.
type Trade struct {
	Payment Payment
	Refund  *Refund
}

// BillScope is what a bill covers: one merchant's business day.
type BillScope struct {
	Merchant    string
	SubMerchant string    // narrows a platform's trades to one sub-merchant
	Day         time.Time // its first instant
}

const billPage = ` LIMIT 1000`

// Payments calls fn with each payment that succeeded on the day.
func (b *Books) Payments(ctx context.Context, s BillScope, fn func(Trade) error) error {
	query := selectPayment + `
		WHERE merchant = $1 AND paid_at > 0 AND paid_at < $2 AND (paid_at, channel_number) > ($3, $4) AND $5 IN ('', sub_merchant)
		ORDER BY paid_at, channel_number` + billPage
	return eachPage(Payment{PaidAt: s.Day}, func(last Payment) ([]Payment, error) {
		return db.All[Payment](ctx, b, query, s.Merchant, s.Day.Add(Day), last.PaidAt, last.ChannelNumber, s.SubMerchant)
	}, func(p Payment) error { return fn(Trade{Payment: p}) })
}

// Refunds calls fn with each refund that was asked for on the day.
func (b *Books) Refunds(ctx context.Context, s BillScope, fn func(Trade) error) error {
	query := selectRefund + `
		WHERE merchant = $1 AND created_at < $2 AND (created_at, channel_number) > ($3, $4)
		ORDER BY created_at, channel_number` + billPage
	return eachPage(Refund{CreatedAt: s.Day}, func(last Refund) ([]Refund, error) {
		return db.All[Refund](ctx, b, query, s.Merchant, s.Day.Add(Day), last.CreatedAt, last.ChannelNumber)
	}, func(r Refund) error {
		p, err := FindPayment(ctx, b, r.Merchant, r.PaymentNumber, "")
		if err != nil {
			return fmt.Errorf("load the payment of refund %s: %w", r.Number, err)
		}
		if s.SubMerchant != "" && s.SubMerchant != p.SubMerchant {
			return nil
		}
		return fn(Trade{p, &r})
	})
}

// Flows calls fn with each line of an account's journal for the day.
func (b *Books) Flows(ctx context.Context, s BillScope, purse Purse, fn func(Flow) error) error {
	query := db.Select[Flow]("sandbox_flows") + `
		WHERE merchant = $1 AND purse = $2 AND moved_at < $3 AND (moved_at, id) > ($4, $5)
		ORDER BY moved_at, id` + billPage
	return eachPage(Flow{MovedAt: s.Day}, func(last Flow) ([]Flow, error) {
		return db.All[Flow](ctx, b, query, s.Merchant, purse, s.Day.Add(Day), last.MovedAt, last.ID)
	}, fn)
}

// eachPage reads a day that is over page by page, so a slow download holds no connection.
func eachPage[T any](last T, after func(T) ([]T, error), fn func(T) error) error {
	for {
		page, err := after(last)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			return nil
		}
		for _, last = range page {
			if err := fn(last); err != nil {
				return err
			}
		}
	}
}
