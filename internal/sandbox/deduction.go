package sandbox

import (
	"context"
	"errors"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// Deduction (扣款) is money that a channel takes from a merchant unasked.
type Deduction struct {
	Amount  money.Fen `json:"amount" minimum:"1" example:"100"`
	Payment string    `json:"payment,omitempty" doc:"Take it from what this payment holds for sharing, and not from the available balance."`
}

// Deduct takes money from a merchant's basic account, so that a test can play money that goes missing.
func (s *Sandbox) Deduct(ctx context.Context, merchant string, d Deduction) (account Account, err error) {
	if d.Amount <= 0 {
		return account, fault.NotPositive("amount")
	}
	err = s.books.Change(ctx, func(tx *books.Tx) error {
		var from *books.Payment
		if d.Payment != "" {
			p, err := books.NamedPayment(ctx, tx, d.Payment)
			if err != nil {
				return err
			}
			if p.Payee() != merchant {
				return fault.BadField("payment", paidToAnother.With(reason.Text(merchant)))
			}
			from = &p
		}
		if err := tx.Deduct(ctx, merchant, from, d.Amount); err != nil {
			return err
		}
		account, err = books.FindAccount(ctx, tx, merchant, BasicPurse)
		return err
	})
	if errors.Is(err, books.ErrInsufficientFunds) {
		return Account{}, fault.Refuse("insufficient_funds", tooLittleToTake.With(reason.Yuan(d.Amount)))
	}
	return account, err
}
