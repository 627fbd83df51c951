package order

import (
	"context"
	"fmt"
	"slices"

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
	s.postRefund(f, r, r.Number, f.Funding.Account, legs)
	if !slices.ContainsFunc(f.commissions, func(c *lockedCommission) bool { return c.unpaid() < 0 || c.regained() }) {
		return nil // there is nothing to take back
	}
	book, err := s.lockForWalletRefund(ctx, tx, f)
	if err != nil {
		return err
	}
	if err := s.clawBackFromWallets(ctx, tx, f, r, book); err != nil {
		return err
	}
	return s.oweWhatIsRegained(ctx, tx, f)
}

// regained reports whether a refund has raised a commission on which nothing more will be paid.
// That happens when earlier refunds had taken it below zero.
func (c *Commission) regained() bool { return c.finished() && c.unpaid() > 0 }

// oweWhatIsRegained records the platform's debt for each such commission, which cancels what its earner came to owe.
func (s *Service) oweWhatIsRegained(ctx context.Context, tx *db.Tx, f *orderFunds) error {
	for _, c := range f.commissions {
		if !c.regained() {
			continue
		}
		_, err := s.Debts.Record(ctx, tx, debt.Draft{
			Application: f.Application,
			Creditor:    c.earner,
			Amount:      c.unpaid(),
			Source:      f.OrderNumber,
			Cause:       overdraftGivenBack.With(),
			Actor:       f.actor,
		})
		if err != nil {
			return fmt.Errorf("record what leader %s has regained on order %s: %w", c.Leader, f.OrderNumber, err)
		}
		c.Paid = c.Net
	}
	return nil
}

// lockForWalletRefund locks the accounts whose balances the clawback must read. Accounts are locked last,
// so it first locks the settlements, and the debts against which a new debt would be set off.
func (s *Service) lockForWalletRefund(ctx context.Context, tx *db.Tx, f *orderFunds) (*ledger.Book, error) {
	accounts := ledger.AccountsIn(f.postings...)
	for _, c := range f.inLockOrder() {
		accounts = append(accounts, c.earner.Account, c.earner.Wallet)
		if c.unpaid() >= 0 && !c.regained() {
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
				Received:  c.Paid,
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
		cause := walletTooShort.With()
		if c.Net < 0 {
			cause = split.Overdrawn.With()
		}
		_, err := s.Debts.Record(ctx, tx, debt.Draft{
			Application: f.Application,
			Debtor:      c.earner,
			Amount:      clawback.Debt,
			Source:      f.OrderNumber,
			Cause:       cause,
			Actor:       f.actor,
		})
		if err != nil {
			return fmt.Errorf("record what leader %s owes after refund %s: %w", c.Leader, r.Number, err)
		}
	}
	return nil
}
