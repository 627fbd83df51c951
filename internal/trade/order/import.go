package order

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// importedSKU is the one line of an imported order, which is refunded by amount.
const importedSKU = "imported"

// ImportedOrder is an order that was paid in another system. Its key has been claimed.
type ImportedOrder struct {
	ImportedPayout

	Buyer    string
	Category string
	Merchant payment.MerchantAccount // unless a wallet paid
}

// Import saves orders with their payments and commissions, under today's commission rules. It emits no event.
func (s *Service) Import(ctx context.Context, tx *db.Tx, caller idempotency.Caller, imported []ImportedOrder) (err error) {
	var payments []payment.Imported
	var carries []ledger.Carry
	orders, bases := make([]Order, len(imported)), map[string]Basis{}
	for i, o := range imported {
		if _, known := bases[o.Category]; !known {
			if bases[o.Category], err = BasisAt(ctx, tx, caller.Application, o.Category, tx.Now()); err != nil {
				return err
			}
		}
		if o.Caller, o.Basis = caller, bases[o.Category]; o.Settled && o.CompletedAt.IsZero() {
			o.CompletedAt = o.Funding.PaidAt
		}
		funding, brought, err := s.importPayout(ctx, tx, o.ImportedPayout)
		if err != nil {
			return err
		}
		if orders[i], carries = s.importedOrder(o), append(carries, brought...); funding.Payment != "" {
			payments = append(payments, payment.Imported{
				Number: funding.Payment, ChannelNumber: funding.ChannelNumber, Reference: funding.Payment, Merchant: o.Merchant, SubMerchant: funding.SubMerchant,
				Method: funding.Method, Order: o.Number, Escrow: funding.Escrow, Amount: o.Parts.Sum(), Refunded: o.Refunded.Sum(), PaidAt: funding.PaidAt,
			})
		}
	}
	if err := s.importPayments(ctx, tx, caller, payments); err != nil {
		return err
	}
	if err := db.Insert(ctx, tx, "orders", orders...); err != nil {
		return err
	}
	book, err := s.Ledger.BringForward(ctx, tx, caller, nil, carries)
	if err != nil {
		return err
	}
	return book.Save(ctx)
}

// importPayments also takes the payments' references, so that no later payment can have one of them.
func (s *Service) importPayments(ctx context.Context, tx *db.Tx, caller idempotency.Caller, payments []payment.Imported) error {
	keys := make([]idempotency.Key, len(payments))
	for i, p := range payments {
		keys[i].Number = s.Directory.Number(idempotency.Payments, caller.Application, p.Reference)
	}
	if _, err := idempotency.AcquireNew(ctx, tx, keys...); err != nil {
		return err
	}
	return s.Payments.Import(ctx, tx, caller, payments)
}

func (s *Service) importedOrder(o ImportedOrder) Order {
	total, paidAt := o.Parts.Sum(), o.Funding.PaidAt
	order := Order{
		Key: o.Order, Number: o.Number, Application: o.Caller.Application, Reference: o.Reference, Actor: o.Caller.Actor, Status: Completed,
		Leader: o.Supplier.Number, Helper: o.Helper.Number, Buyer: o.Buyer, Total: total, Parts: o.Parts, Basis: o.Basis,
		Lines:     []split.Line{{Item: split.Item{SKU: importedSKU, Quantity: 1}, Price: total, SupplyPrice: o.Parts.Supplier, Amount: total, Parts: o.Parts}},
		CreatedAt: paidAt, PaidAt: paidAt, CompletedAt: o.CompletedAt,
	}
	if o.CompletedAt.IsZero() {
		order.Status, order.DueAt = Paid, paidAt.Add(s.CompleteAfter)
	}
	return order
}
