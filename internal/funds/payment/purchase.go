package payment

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// A purchase is the caller's id for something that several payments may try to pay.
// The table paid_purchases holds the one payment that counts for each purchase.

// purchasePaidBy returns the number of the payment that has paid p's purchase, or "" if none has.
func purchasePaidBy(ctx context.Context, q db.Querier, p *Payment) (string, error) {
	if p.Purchase == "" {
		return "", nil
	}
	number, err := db.One[string](ctx, q, `SELECT payment FROM paid_purchases WHERE application = $1 AND purchase = $2`, p.Application, p.Purchase)
	if errors.Is(err, db.ErrNoRows) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("find what paid the purchase of payment %s: %w", p.Number, err)
	}
	return number, nil
}

func refuseIfPurchasePaid(ctx context.Context, q db.Querier, p *Payment) error {
	paidBy, err := purchasePaidBy(ctx, q, p)
	if err != nil {
		return err
	}
	if paidBy != "" {
		return fault.Refuse("already_paid", purchasePaid.With(reason.Quoted(p.Purchase), reason.Record(paidBy))).On("purchase").About(paidBy)
	}
	return nil
}

// acquirePurchase makes p the payment that counts for its purchase. It returns false if another payment was first.
func acquirePurchase(ctx context.Context, tx *db.Tx, p *Payment) (bool, error) {
	inserted, err := tx.Exec(ctx, `INSERT INTO paid_purchases (application, purchase, payment) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		p.Application, p.Purchase, p.Number)
	if err != nil {
		return false, fmt.Errorf("mark the purchase of payment %s as paid: %w", p.Number, err)
	}
	return inserted > 0, nil
}

// releasePurchase undoes acquirePurchase, if p is the payment that counts.
func releasePurchase(ctx context.Context, tx *db.Tx, p *Payment) error {
	_, err := tx.Exec(ctx, `DELETE FROM paid_purchases WHERE application = $1 AND purchase = $2 AND payment = $3`,
		p.Application, p.Purchase, p.Number)
	if err != nil {
		return fmt.Errorf("mark the purchase of payment %s as unpaid: %w", p.Number, err)
	}
	return nil
}
