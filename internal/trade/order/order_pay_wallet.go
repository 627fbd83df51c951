package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// PayFromWallet pays what is due on an unpaid order. Paying it again from the same wallet changes nothing.
func (s *Service) PayFromWallet(ctx context.Context, caller idempotency.Caller, number, account string) (Order, error) {
	return s.changeOrder(ctx, caller.Application, number, func(tx *db.Tx, o *Order) error {
		if account != "" && o.Funding.Account == account {
			return nil
		}
		if err := o.checkPayable(tx.Now()); err != nil {
			return err
		}
		list, err := loadEarners(ctx, tx, o)
		if err != nil {
			return err
		}
		if err := s.checkPaying(ctx, tx, o, newPurchase(o, list, account)); err != nil {
			return err
		}
		funding, err := s.collectFromWallet(ctx, tx, o, account, caller.Actor)
		if err != nil {
			return err
		}
		return changeStatus(ctx, tx, o, o.paid(funding, tx.Now(), s.CompleteAfter))
	})
}

// collectFromWallet takes what is due on a saved order out of the buyer's account.
func (s *Service) collectFromWallet(ctx context.Context, tx *db.Tx, o *Order, account, actor string) (Funding, error) {
	var funding Funding
	err := s.withBareFunds(ctx, tx, o.Key, actor, func(f *orderFunds) error {
		var err error
		f.postings, err = s.captureWalletPart(ctx, tx, f, o.Metadata)
		if err != nil {
			return err
		}
		spending := s.spendingOf(f, account, o.Metadata)
		if f.Wallet != "" {
			// Both wallets are locked at once, or two orders could wait for each other.
			spending.Legs = append(spending.Legs, ledger.PostingLeg{Account: f.Wallet})
		}
		spends, err := s.Wallets.NewSpendBatch(ctx, tx, spending)
		if err != nil {
			return fmt.Errorf("lock the wallet that pays order %s: %w", o.Number, err)
		}
		if err := s.spend(spends, f, account, o.Metadata, tx.Now()); err != nil {
			return err
		}
		if err := spends.Save(ctx); err != nil {
			return fmt.Errorf("post the payment of order %s: %w", o.Number, err)
		}
		funding = f.Funding
		return nil
	})
	return funding, err
}

// spendingOf is what paying an order from a wallet would post.
func (s *Service) spendingOf(f *orderFunds, account string, metadata ledger.Metadata) wallet.Spending {
	posting := s.paymentPosting(f, f.OrderNumber, account)
	posting.Metadata = metadata
	return wallet.Spending{Posting: posting, Seller: f.leaderOf(split.Supplier).Wallet}
}

// spend takes what is due on an order out of a wallet that the batch has locked. After a refusal the funds are as they were.
func (s *Service) spend(spends *wallet.SpendBatch, f *orderFunds, account string, metadata ledger.Metadata, now time.Time) error {
	spending := s.spendingOf(f, account, metadata)
	if err := spends.Spend(spending); err != nil {
		return err
	}
	f.markFunded(Funding{Account: account, Transaction: s.Ledger.PostingNumber(spending.Cause), PaidAt: now})
	return nil
}
