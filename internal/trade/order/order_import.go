package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// importedSKU names the one line of an imported order, which is refunded by amount.
const importedSKU = "imported"

// ImportedOrder is an order that was paid in another system. The importer has acquired its idempotency key.
type ImportedOrder struct {
	ImportedPayout

	Buyer     string
	Category  string
	Group     string
	Freight   money.Fen               // in the supplier's part
	Discounts []split.Discount        // already taken off their funders' parts
	Merchant  payment.MerchantAccount // unless a wallet paid

	AppID     string // in which it was paid; empty for the merchant account's default
	Terms     DeliveryTerms
	ShippedAt time.Time // zero if it has not been shipped
}

// ImportedPayout is an imported order's money, as the other system left it.
type ImportedPayout struct {
	PlacedOrder

	Funding         Funding
	WalletPart      WalletPart
	Refunded        split.Parts
	FreightRefunded money.Fen // of that
	Settled         bool      // everybody has been paid; otherwise nobody has
	CompletedAt     time.Time // zero if it is not complete
}

// PlacedOrder is an imported order as it was placed: its numbers, its leaders, and each party's part.
type PlacedOrder struct {
	Order     Key
	Number    string
	Reference string
	Supplier  leader.Leader
	Helper    leader.Leader // the zero Leader if there is none
	Inviter   leader.Leader // likewise
	Parts     split.Parts
}

// Import saves orders with their payments and commissions, under today's commission rules. It emits no event.
func (s *Service) Import(ctx context.Context, tx *db.Tx, caller idempotency.Caller, imported []ImportedOrder) error {
	if err := lockImportedGroups(ctx, tx, caller.Application, imported); err != nil {
		return err
	}
	rules, err := loadCommissionRules(ctx, tx, caller.Application, tx.Now())
	if err != nil {
		return err
	}
	var orders []Order
	var payments []payment.Imported
	var balances []ledger.OpeningBalance
	for _, source := range imported {
		source.Funding.MiniProgram, err = s.importedMiniProgram(source)
		if err != nil {
			return err
		}
		o := s.orderFromImport(source, caller, rules.basis(source.Category, tx.Now()))
		f, err := s.importFunds(ctx, tx, &o, source.ImportedPayout)
		if err != nil {
			return fmt.Errorf("import order %s: %w", o.Number, err)
		}
		orders = append(orders, o)
		balances = append(balances, openingBalances(f)...)
		if f.viaChannel() {
			payments = append(payments, paymentFromImport(f, source.Merchant))
		}
	}

	if err := s.importPayments(ctx, tx, caller, payments); err != nil {
		return err
	}
	if err := db.Insert(ctx, tx, "orders", orders...); err != nil {
		return fmt.Errorf("insert the imported orders: %w", err)
	}
	book, err := s.Ledger.PostOpeningBalances(ctx, tx, caller, nil, balances)
	if err != nil {
		return fmt.Errorf("bring the imported orders' balances forward: %w", err)
	}
	if err := book.Save(ctx); err != nil {
		return fmt.Errorf("post the imported orders' balances: %w", err)
	}
	return nil
}

func (s *Service) orderFromImport(source ImportedOrder, caller idempotency.Caller, basis Basis) Order {
	paidAt := source.Funding.PaidAt
	o := Order{
		Key:         source.Order,
		Number:      source.Number,
		Application: caller.Application,
		Reference:   source.Reference,
		Status:      Completed,
		Leader:      source.Supplier.Number,
		Helper:      source.Helper.Number,
		Inviter:     source.Inviter.Number,
		Group:       source.Group,
		Buyer:       source.Buyer,
		Lines:       []split.Line{source.line()},
		Freight:     source.Freight,
		Total:       source.Parts.Sum(),
		Parts:       source.Parts,
		Basis:       basis,
		Actor:       caller.Actor,
		CreatedAt:   paidAt,
		PaidAt:      paidAt,
		CompletedAt: source.CompletedAt,

		Funding:       source.Funding,
		DeliveryTerms: source.Terms.withDefaults(),
		ShippedAt:     source.ShippedAt,
	}
	o.setDiscounts(source.Discounts)
	if o.CompletedAt.IsZero() && source.Settled {
		o.CompletedAt = paidAt
	}
	if o.CompletedAt.IsZero() {
		o.Status = Paid
	}
	return o.withImportedReport(s.DB.Clock().Now()).scheduled(s.CompleteAfter)
}

// line returns all of an order's goods as one item, with its prices as they were before any discount.
func (source ImportedOrder) line() split.Line {
	goods := source.Parts.Minus(split.Parts{Supplier: source.Freight})
	line := split.Line{
		Item:        split.Item{SKU: importedSKU, Quantity: 1},
		Price:       goods.Sum(),
		SupplyPrice: goods.Supplier + split.FundedBy(split.Supplier, source.Discounts),
		Amount:      goods.Sum(),
		Parts:       goods,
	}
	for _, d := range source.Discounts {
		line.Price += d.Amount
	}
	return line
}

func paymentFromImport(f *orderFunds, merchant payment.MerchantAccount) payment.Imported {
	return payment.Imported{
		Number:        f.Funding.Payment,
		ChannelNumber: f.Funding.ChannelNumber,
		Reference:     f.Funding.Payment,
		Merchant:      merchant,
		SubMerchant:   f.Funding.SubMerchant,
		Method:        f.Funding.Method,
		Order:         f.OrderNumber,
		Escrow:        f.Funding.Escrow,
		Amount:        f.Total - f.WalletAmount,
		Refunded:      f.Refunded - f.WalletRefunded,
		Subsidy:       f.Funding.Subsidy,
		PaidAt:        f.Funding.PaidAt,
	}
}

// importPayments also acquires the payments' references, so that no later payment can have one of them.
func (s *Service) importPayments(ctx context.Context, tx *db.Tx, caller idempotency.Caller, payments []payment.Imported) error {
	keys := make([]idempotency.Key, len(payments))
	for i, p := range payments {
		keys[i].Number = s.Directory.Number(idempotency.Payments, caller.Application, p.Reference)
	}
	if _, err := idempotency.AcquireNew(ctx, tx, keys...); err != nil {
		return fmt.Errorf("acquire the imported payments' references: %w", err)
	}
	if err := s.Payments.Import(ctx, tx, caller, payments); err != nil {
		return fmt.Errorf("import the orders' payments: %w", err)
	}
	return nil
}
