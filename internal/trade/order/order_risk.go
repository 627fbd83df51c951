package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// purchase is an attempt to place or to pay an order, as the risk rules see it.
type purchase struct {
	buyer     rule.Owner
	reference string
	account   string // the wallet that pays, if one does
	earners   earners
	metadata  ledger.Metadata
	listsOnly bool // the order was checked and counted when it was placed, so only the lists apply now
}

func newPurchase(o *Order, list earners, account string) purchase {
	return purchase{
		buyer:     rule.Owner{Application: o.Application, Owner: o.Buyer},
		reference: o.Reference,
		account:   account,
		earners:   list,
		metadata:  o.Metadata,
	}
}

func (p purchase) supplierWallet() string { return p.earners.of(split.Supplier).Wallet }

// purchaseChecker checks the purchases of one database transaction. It applies the
// risk rules (风控) of the kind order, and keeps bonus from paying its own owner.
type purchaseChecker struct {
	tx        *db.Tx
	risk      *risk.Checker
	buyers    map[rule.Owner]rule.Profile
	suppliers map[string]rule.Profile // by wallet
	ownBonus  map[payerAndEarner]bool
}

// newPurchaseChecker locks the buyers' limits. Call it after locking stock, and before locking wallets.
func (s *Service) newPurchaseChecker(ctx context.Context, tx *db.Tx, purchases ...purchase) (*purchaseChecker, error) {
	now := s.DB.Clock().Now()
	policies, err := s.loadPolicies(ctx, tx, purchases, now)
	if err != nil {
		return nil, err
	}
	c := &purchaseChecker{tx: tx}
	if err := c.loadProfiles(ctx, policies, purchases, now); err != nil {
		return nil, err
	}
	c.ownBonus, err = findOwnBonus(ctx, tx, purchases)
	if err != nil {
		return nil, err
	}
	intents := make([]risk.Intent, len(purchases))
	for i, p := range purchases {
		intents[i] = c.intent(p, 0)
	}
	c.risk, err = risk.NewChecker(ctx, tx, policies, intents, now)
	if err != nil {
		return nil, fmt.Errorf("lock the buyers' limits: %w", err)
	}
	return c, nil
}

// loadPolicies returns the risk rules of each application that has a purchase.
func (s *Service) loadPolicies(ctx context.Context, tx *db.Tx, purchases []purchase, now time.Time) (map[string]risk.Policy, error) {
	policies := map[string]risk.Policy{}
	for _, p := range purchases {
		application := p.buyer.Application
		if _, known := policies[application]; known {
			continue
		}
		if err := rule.LockShared(ctx, tx, application); err != nil {
			return nil, fmt.Errorf("lock the risk rules: %w", err)
		}
		policy, err := s.policies.Get(ctx, tx, application, now)
		if err != nil {
			return nil, fmt.Errorf("load the risk rules: %w", err)
		}
		policies[application] = policy
	}
	return policies, nil
}

// loadProfiles loads the buyers and the suppliers of those purchases that any rule covers.
func (c *purchaseChecker) loadProfiles(ctx context.Context, policies map[string]risk.Policy, purchases []purchase, now time.Time) error {
	var buyers []rule.Owner
	var wallets []string
	for _, p := range purchases {
		if policies[p.buyer.Application].Covers(ledger.Order) {
			buyers = append(buyers, p.buyer)
			wallets = append(wallets, p.supplierWallet())
		}
	}
	if len(buyers) == 0 {
		return nil
	}
	var err error
	c.buyers, err = rule.BuyerProfiles(ctx, c.tx, buyers, now)
	if err != nil {
		return fmt.Errorf("load the buyers' profiles: %w", err)
	}
	c.suppliers, err = rule.Profiles(ctx, c.tx, wallets)
	if err != nil {
		return fmt.Errorf("load the suppliers' wallets: %w", err)
	}
	return nil
}

func (c *purchaseChecker) intent(p purchase, total money.Fen) risk.Intent {
	buyer := c.buyers[p.buyer]
	buyer.Account = p.account
	return risk.Intent{
		Kind:      ledger.Order,
		Amount:    total,
		Reference: p.reference,
		Metadata:  p.metadata,
		Subject:   buyer,
		Other:     c.suppliers[p.supplierWallet()],
		ListsOnly: p.listsOnly,
	}
}

// admit refuses a purchase, or lets it pass. If a new order then goes ahead, the caller must count it.
func (c *purchaseChecker) admit(p purchase, parts split.Parts) error {
	for _, e := range p.earners {
		isOwnBonus := c.ownBonus[payerAndEarner{p.account, e.leader.Wallet}]
		if isOwnBonus && e.role.EarnsByShare() && parts.Get(e.role) > 0 {
			return refuseOwnBonus("account", p.account)
		}
	}
	_, err := c.risk.Check(c.intent(p, parts.Sum()), c.tx.Now())
	return err
}

// count adds a new order to its buyer's totals, against which the limits are checked.
func (c *purchaseChecker) count(p purchase, total money.Fen) {
	c.risk.Count(c.intent(p, total), c.tx.Now())
}

func (c *purchaseChecker) save(ctx context.Context) error {
	if err := c.risk.Save(ctx); err != nil {
		return fmt.Errorf("save the buyers' totals: %w", err)
	}
	return nil
}

// checkPaying refuses to take money for an order that has been placed, if any of the attempts breaks a rule.
func (s *Service) checkPaying(ctx context.Context, tx *db.Tx, o *Order, attempts ...purchase) error {
	for i := range attempts {
		attempts[i].listsOnly = true
	}
	checker, err := s.newPurchaseChecker(ctx, tx, attempts...)
	if err != nil {
		return err
	}
	for _, p := range attempts {
		if err := checker.admit(p, o.Parts); err != nil {
			return err
		}
	}
	return nil
}
