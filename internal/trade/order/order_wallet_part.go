package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// WalletPart (余额抵扣) is the part of an order that a wallet pays beside another payment. It is held
// when the order is placed, captured when the rest is paid, and released if the order ends unpaid.
//
// It has ledger transactions of its own, with the supplier's account. So those of
// the channel's payment and refunds have the amounts that the channel's bill shows.
type WalletPart struct {
	Wallet         string    `json:"account,omitempty" doc:"The wallet that pays a part of the order."`
	WalletAmount   money.Fen `json:"account_amount,omitempty"`
	WalletRefunded money.Fen `json:"account_refunded,omitempty" doc:"How much of refunded has gone back to it."`
}

// setWalletPart notes how much of a priced order is held in a wallet, and what is then due.
// An amount of 0, or the whole total, is no part: that wallet pays the order at once.
func (o *Order) setWalletPart(account string, amount money.Fen) error {
	if amount > o.Total {
		refusal := fault.Refuse("amount_changed", walletPartTooLarge.With(reason.Yuan(o.Total)))
		return fault.Within("account_amount", refusal.Short(amount, o.Total))
	}
	if amount > 0 && amount < o.Total {
		o.Account = account
		o.AccountAmount = amount
	}
	o.Due = o.Total - o.AccountAmount
	return nil
}

// holdWalletPart freezes the part in a wallet that the batch has locked, or refuses the order.
func (s *Service) holdWalletPart(spends *wallet.SpendBatch, f *orderFunds, metadata ledger.Metadata) error {
	posting := f.posting(movement{cause: f.OrderNumber, from: f.Wallet, amount: f.WalletAmount})
	posting.Metadata = metadata
	return spends.Hold(wallet.Spending{Posting: posting, Seller: f.leaderOf(split.Supplier).Wallet})
}

// captureWalletPart ends the hold of an order's wallet part, if it has one. The caller must post what it returns.
func (s *Service) captureWalletPart(ctx context.Context, tx *db.Tx, f *orderFunds, metadata ledger.Metadata) ([]ledger.Posting, error) {
	if f.WalletAmount == 0 {
		return nil, nil
	}
	if err := s.Wallets.CaptureSpending(ctx, tx, f.OrderNumber, f.actor); err != nil {
		return nil, fmt.Errorf("capture the wallet's part of order %s: %w", f.OrderNumber, err)
	}
	supplier := s.accountOf(f, split.Supplier)
	posting := f.posting(movement{
		cause:  s.Wallets.ReserveNumber(f.OrderNumber),
		kind:   ledger.Order,
		from:   f.Wallet,
		to:     supplier,
		amount: f.WalletAmount,
		legs: []ledger.PostingLeg{
			{Account: f.Wallet, Amount: -f.WalletAmount, Frozen: true},
			{Account: supplier, Amount: f.WalletAmount},
		},
	})
	posting.Metadata = metadata
	return []ledger.Posting{posting}, nil
}

// releaseWalletPart gives back the wallet part of a locked order that will never be paid. It locks the wallet, so call it last.
func (s *Service) releaseWalletPart(ctx context.Context, tx *db.Tx, o *Order, actor string) error {
	if o.AccountAmount == 0 {
		return nil
	}
	if err := s.Wallets.ReleaseSpending(ctx, tx, o.Number, actor); err != nil {
		return fmt.Errorf("release the wallet's part of order %s: %w", o.Number, err)
	}
	return nil
}
