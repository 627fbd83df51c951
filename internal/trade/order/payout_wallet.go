package order

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// payToWallets pays the due commissions whose money the platform has: those of
// an order that a wallet paid, or an adjustment. No earner waits for another.
func (s *Service) payToWallets(ctx context.Context, tx *db.Tx, f *orderFunds) error {
	for _, c := range f.inLockOrder() { // paying one locks its earner's debts
		due, err := checkDue(ctx, tx, f, c)
		if err != nil {
			return err
		}
		if !due {
			continue
		}
		if err := s.payToWallet(ctx, tx, f, c); err != nil {
			return err
		}
	}
	return nil
}

// payToWallet pays the earner's creditors first, and then the earner.
func (s *Service) payToWallet(ctx context.Context, tx *db.Tx, f *orderFunds, c *lockedCommission) error {
	paused, err := outflowsPaused(ctx, tx)
	if err != nil {
		return err
	}
	if paused {
		// It may have been paid outside, in the time that the restore has lost.
		c.waitFor(wait{code: WaitsForRecovery})
		return nil
	}
	status, err := walletStatus(ctx, tx, c.earner)
	if err != nil {
		return err
	}
	if status != ledger.Active {
		f.markFailed(c, wait{code: WaitsForWallet, detail: reason.Text(status)}, tx.Now())
		return nil
	}
	if err := netToWallets(ctx, tx, f, c); err != nil {
		return err
	}

	amount := c.unpaid()
	if amount == 0 {
		c.markPaid("")
		return nil
	}
	c.Paid += amount
	c.markPaid(s.Ledger.PostingNumber(c.Number))
	f.post(movement{cause: c.Number, kind: ledger.Payout, from: c.earner.Account, to: c.earner.Wallet, amount: amount})
	return nil
}

// netToWallets pays an earner's debts, oldest first, into their creditors' wallets.
func netToWallets(ctx context.Context, tx *db.Tx, f *orderFunds, c *lockedCommission) error {
	creditors, err := reachableCreditors(ctx, tx, c.earner, func(creditor leader.Leader) (bool, error) {
		return reachableByWallet(ctx, tx, creditor)
	})
	if err != nil {
		return err
	}
	for d, err := range debt.LockEach(ctx, tx, c.LeaderID, slices.Collect(maps.Keys(creditors))...) {
		if err != nil {
			return fmt.Errorf("net the debts of leader %s: %w", c.Leader, err)
		}
		if c.unpaid() <= 0 {
			break
		}
		amount := min(d.Collectable(), c.unpaid())
		if amount == 0 {
			continue
		}
		// If the platform is the creditor, it simply keeps the money.
		if d.CreditorID != platformID {
			creditor := creditors[d.CreditorID]
			f.post(movement{
				cause:  c.Number + d.Number,
				source: d.Number,
				kind:   ledger.Payout,
				from:   creditor.Account,
				to:     creditor.Wallet,
				amount: amount,
			})
		}
		if err := bookNetting(ctx, tx, f, c, d, amount); err != nil {
			return err
		}
	}
	return nil
}

func reachableByWallet(ctx context.Context, tx *db.Tx, creditor leader.Leader) (bool, error) {
	if creditor.ID == platformID {
		return true, nil
	}
	why, err := reasonAgainstLeader(ctx, tx, creditor)
	if err != nil {
		return false, err
	}
	status, err := walletStatus(ctx, tx, creditor)
	if err != nil {
		return false, err
	}
	return why.none() && status == ledger.Active, nil
}

func walletStatus(ctx context.Context, q db.Querier, l leader.Leader) (ledger.Status, error) {
	account, err := ledger.FindAccount(ctx, q, l.Application, l.Wallet)
	if err != nil {
		return "", fmt.Errorf("load the wallet of leader %s: %w", l.Number, err)
	}
	return account.Status, nil
}
