package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// A commission can be withdrawn, and bonus (赠送金) cannot. So a bonus account must not pay
// for an order on which its own owner earns. Package wallet already keeps any account from
// paying its own owner as the supplier. Other earners may buy with their own money, but not with bonus.

// payerAndEarner is an account that pays an order, and the wallet of one of the order's earners.
type payerAndEarner struct{ Account, Wallet string }

func refuseOwnBonus(field, account string) error {
	return fault.Within(field, fault.Refuse("same_owner", ownBonus.With(reason.Record(account))).About(account))
}

// findOwnBonus returns the pairs in which the paying account is a bonus account of the earner's.
func findOwnBonus(ctx context.Context, tx *db.Tx, purchases []purchase) (map[payerAndEarner]bool, error) {
	var pairs []payerAndEarner
	for _, p := range purchases {
		for _, e := range p.earners {
			if p.account != "" && e.role.EarnsByShare() {
				pairs = append(pairs, payerAndEarner{p.account, e.leader.Wallet})
			}
		}
	}
	own := map[payerAndEarner]bool{}
	if len(pairs) == 0 {
		return own, nil
	}
	found, err := db.AllSet[payerAndEarner](ctx, tx, `SELECT given.account, given.wallet
		FROM {set} JOIN accounts a ON a.number = given.account JOIN accounts w ON w.number = given.wallet
		WHERE a.type = 'bonus' AND a.application = w.application AND a.owner = w.owner`, pairs)
	if err != nil {
		return nil, fmt.Errorf("compare the buyers with the earners: %w", err)
	}
	for _, pair := range found {
		own[pair] = true
	}
	return own, nil
}

// CheckNewWallet refuses a leader's new wallet while they have yet to be paid for an order that its owner bought with bonus.
func CheckNewWallet(ctx context.Context, tx *db.Tx, l leader.Leader) error {
	type bonusAccount struct {
		ID     int64
		Number string
	}
	accounts, err := db.All[bonusAccount](ctx, tx, `SELECT a.id, a.number
		FROM accounts w JOIN accounts a ON a.application = w.application AND a.owner = w.owner WHERE w.number = $1 AND a.type = 'bonus'`, l.Wallet)
	if err != nil {
		return fmt.Errorf("find the bonus accounts beside %s: %w", l.Wallet, err)
	}
	for _, account := range accounts {
		bought, err := db.All[string](ctx, tx, `SELECT t.source FROM entries e JOIN transactions t ON t.id = e.transaction_id
			WHERE e.account_id = $1 AND e.kind = 'order'
			UNION ALL SELECT source FROM holds WHERE account_id = $1 AND source <> ''`, account.ID)
		if err != nil {
			return fmt.Errorf("find the orders that %s paid: %w", account.Number, err)
		}
		unpaid, err := db.One[bool](ctx, tx, `SELECT EXISTS (SELECT 1 FROM commissions
			WHERE leader_id = $1 AND order_number = ANY($2) AND net > paid)`, l.ID, bought)
		if err != nil {
			return fmt.Errorf("find the unpaid commissions of %s: %w", l.Number, err)
		}
		if unpaid {
			return refuseOwnBonus("wallet", account.Number)
		}
	}
	return nil
}
