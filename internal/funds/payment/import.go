package payment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Imported is a payment that another system collected.
type Imported struct {
	Number        string // the out_trade_no that the channel knows
	ChannelNumber string
	Reference     string
	Merchant      MerchantAccount
	SubMerchant   string
	Method        channel.Method
	Account       string // the wallet that was credited; either this or Order is set
	Order         string
	Escrow        string // for an order, the ledger account of the money that the channel holds for sharing
	Description   string
	Amount        money.Fen
	Refunded      money.Fen
	Subsidy       money.Fen // what was declared with an order's payment
	PaidAt        time.Time
}

// Import saves payments under the numbers that their channels know, so that refunds, callbacks and bills find them
// like any other. It posts nothing, because the opening balances of both the payee and the clearing account include the money.
func (s *Service) Import(ctx context.Context, tx *db.Tx, caller idempotency.Caller, imported []Imported) error {
	keys := make([]idempotency.Key, len(imported))
	for i, p := range imported {
		keys[i].Number = p.Number
	}
	ids, err := idempotency.AcquireNew(ctx, tx, keys...)
	if err != nil {
		return fmt.Errorf("acquire the numbers of imported payments: %w", err)
	}
	type collector struct{ merchantAccount, subMerchant string }
	clearingAccounts := map[collector]string{}
	rows := make([]Payment, len(imported))
	for i, p := range imported {
		c := collector{merchantAccount: p.Merchant.Name, subMerchant: p.SubMerchant}
		if p.Escrow == "" && clearingAccounts[c] == "" {
			clearingAccounts[c], err = s.Ledger.ClearingAccount(ctx, tx, c.merchantAccount, c.subMerchant)
			if err != nil {
				return fmt.Errorf("find the clearing account of %s: %w", c.merchantAccount, err)
			}
		}
		rows[i] = p.payment(ids[i], caller, cmp.Or(p.Escrow, clearingAccounts[c]))
	}
	if err := db.Insert(ctx, tx, "payments", rows...); err != nil {
		return fmt.Errorf("insert imported payments: %w", err)
	}
	return nil
}

// payment returns the row that stands for an imported payment.
func (p Imported) payment(id int64, caller idempotency.Caller, clearing string) Payment {
	return Payment{
		Header: Header{
			ID:              id,
			Number:          p.Number,
			Application:     caller.Application,
			Actor:           caller.Actor,
			Reference:       p.Reference,
			Status:          Succeeded,
			Amount:          p.Amount,
			Channel:         p.Merchant.Channel,
			MerchantAccount: p.Merchant.Name,
			ChannelNumber:   p.ChannelNumber,
			Clearing:        clearing,
			CreatedAt:       p.PaidAt,
			SucceededAt:     p.PaidAt,
			UpdatedAt:       p.PaidAt, // reconciliation expects a payment in the bill of this day
		},
		Account:        p.Account,
		OrderNumber:    p.Order,
		Description:    p.Description,
		Method:         p.Method,
		SubMerchant:    p.SubMerchant,
		Subsidy:        p.Subsidy,
		Paid:           p.Amount,
		ExpiresAt:      p.PaidAt,
		Imported:       true,
		RefundedBefore: p.Refunded,
		RateBP:         p.Merchant.RateBP,
		Routing: []Candidate{{
			MerchantAccount: p.Merchant.Name,
			Channel:         p.Merchant.Channel,
			RateBP:          p.Merchant.RateBP,
			Fee:             p.Merchant.channelFee(p.Amount),
			Verdict:         Chosen,
		}},
	}
}
