package payment

import (
	"cmp"
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Imported is a payment that another system collected.
type Imported struct {
	Number         string // out_trade_no
	ChannelNumber  string
	Reference      string
	Merchant       MerchantAccount
	SubMerchant    string
	Method         channel.Method
	Account, Order string // one of them
	Escrow         string // an order's
	Description    string
	Amount         money.Fen
	Refunded       money.Fen
	PaidAt         time.Time
}

// Import saves payments under the numbers that their channels know, so that refunds, callbacks and
// bills find them like any other. Nothing is posted: the money is in the opening balances at both ends.
func (c *Service) Import(ctx context.Context, tx *db.Tx, caller idempotency.Caller, imported []Imported) error {
	keys := make([]idempotency.Key, len(imported))
	for i, p := range imported {
		keys[i].Number = p.Number
	}
	ids, err := idempotency.AcquireNew(ctx, tx, keys...)
	if err != nil {
		return err
	}
	rows, clearing := make([]Payment, len(imported)), map[[2]string]string{}
	for i, p := range imported {
		purse := [2]string{p.Merchant.Name, p.SubMerchant}
		if p.Escrow == "" && clearing[purse] == "" {
			if clearing[purse], err = c.Ledger.ClearingAccount(ctx, tx, p.Merchant.Name, p.SubMerchant); err != nil {
				return err
			}
		}
		rows[i] = Payment{
			Header: Header{
				ID: ids[i], Number: p.Number, Application: caller.Application, Actor: caller.Actor, Reference: p.Reference, Status: Succeeded, Amount: p.Amount,
				Channel: p.Merchant.Channel, MerchantAccount: p.Merchant.Name, ChannelNumber: p.ChannelNumber, Clearing: cmp.Or(p.Escrow, clearing[purse]),
				CreatedAt: p.PaidAt, SucceededAt: p.PaidAt,
				UpdatedAt: p.PaidAt, // reconciliation expects a payment in the bill of this day
			},
			Account: p.Account, OrderNumber: p.Order, Description: p.Description, Method: p.Method, SubMerchant: p.SubMerchant,
			Paid: p.Amount, ExpiresAt: p.PaidAt, Imported: true, RefundedBefore: p.Refunded, RateBP: p.Merchant.RateBP,
			Routing: []Candidate{{
				MerchantAccount: p.Merchant.Name, Channel: p.Merchant.Channel, RateBP: p.Merchant.RateBP, Fee: p.Merchant.RateBP.Of(p.Amount, money.HalfUp), Verdict: Chosen,
			}},
		}
	}
	return db.Insert(ctx, tx, "payments", rows...)
}
