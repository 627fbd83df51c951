package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// refundToWallet pays the buyer at once, and takes back what earners have been paid too much.
func (s *Service) refundToWallet(ctx context.Context, tx *db.Tx, f *orderFunds, r *OrderRefund) error {
	legs, err := s.reverseCommissions(ctx, tx, f, r)
	if err != nil {
		return err
	}
	buyer := f.Funding.Account
	f.post(movement{
		cause:  r.Number,
		kind:   ledger.OrderRefund,
		from:   s.accountOf(f, split.Supplier),
		to:     buyer,
		amount: r.Amount,
		legs:   append(legs, ledger.PostingLeg{Account: buyer, Amount: r.Amount}),
	})
	book, err := s.lockForWalletRefund(ctx, tx, f)
	if err != nil {
		return err
	}
	return s.clawBackFromWallets(ctx, tx, f, r, book)
}

// lockForWalletRefund locks the accounts whose balances the clawback must read. Accounts are locked last,
// so it first locks the settlements, and the debts against which a new debt would be set off.
func (s *Service) lockForWalletRefund(ctx context.Context, tx *db.Tx, f *orderFunds) (*ledger.Book, error) {
	accounts := []string{f.Funding.Account, s.Ledger.Platform.CommissionIncome}
	for _, c := range f.inLockOrder() {
		accounts = append(accounts, c.earner.Account, c.earner.Wallet)
		if c.unpaid() >= 0 {
			continue
		}
		if err := debt.LockBetween(ctx, tx, platformID, c.LeaderID); err != nil {
			return nil, fmt.Errorf("lock the debts between the platform and leader %s: %w", c.Leader, err)
		}
	}
	if err := saveCommissions(ctx, tx, f); err != nil {
		return nil, err
	}
	book, err := s.Ledger.Lock(ctx, tx, accounts...)
	if err != nil {
		return nil, fmt.Errorf("lock the accounts of order %s: %w", f.OrderNumber, err)
	}
	return book, nil
}

// clawBackFromWallets takes overpayments out of the earners' wallets. What is not there, they owe the platform.
func (s *Service) clawBackFromWallets(ctx context.Context, tx *db.Tx, f *orderFunds, r *OrderRefund, book *ledger.Book) error {
	var overpaid []*lockedCommission
	var overpayments []split.Overpayment
	for _, c := range f.commissions {
		if c.unpaid() < 0 {
			overpaid = append(overpaid, c)
			overpayments = append(overpayments, split.Overpayment{
				Wallet:    c.earner.Wallet,
				Available: book.Account(c.earner.Wallet).Available,
				Amount:    -c.unpaid(),
			})
		}
	}

	for i, clawback := range split.ClawBack(overpayments) {
		c := overpaid[i]
		c.Paid -= clawback.FromWallet + clawback.Debt
		f.post(movement{
			cause:  r.Number + string(c.Role),
			source: r.Number,
			kind:   ledger.Clawback,
			from:   c.earner.Wallet,
			to:     c.earner.Account,
			amount: clawback.FromWallet,
		})
		if clawback.Debt == 0 {
			continue
		}
		_, err := s.Debts.Record(ctx, tx, debt.Draft{
			Application: f.Application,
			Debtor:      c.earner,
			Amount:      clawback.Debt,
			Source:      f.OrderNumber,
			Cause:       "the order was refunded after they had been paid, and their wallet had too little",
			Actor:       f.actor,
		})
		if err != nil {
			return fmt.Errorf("record what leader %s owes after refund %s: %w", c.Leader, r.Number, err)
		}
	}
	return nil
}
