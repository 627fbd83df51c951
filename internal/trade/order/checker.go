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
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// purchase is who takes part in an order, as the risk rules see it.
type purchase struct {
	application    string
	reference      string
	buyer          string
	account        string // the wallet that pays, if one does
	supplierWallet string
	helperWallet   string
	labels         ledger.Metadata
	placed         bool // it was judged and counted then, so only the lists apply
}

func (p purchase) owner() rule.Owner { return rule.Owner{Application: p.application, Owner: p.buyer} }

// purchase describes an attempt to pay an order that has been placed.
func (o *Order) purchase(supplier, helper leader.Leader, account string, labels ledger.Metadata) purchase {
	return purchase{
		application: o.Application, reference: o.Reference, buyer: o.Buyer, account: account,
		supplierWallet: supplier.Wallet, helperWallet: helper.Wallet, labels: labels, placed: true,
	}
}

// checker applies the risk rules (风控) of the kind order, and keeps bonus from its owner, for the orders of one database transaction.
type checker struct {
	tx      *db.Tx
	buyers  map[rule.Owner]rule.Profile
	wallets map[string]rule.Profile // the suppliers'
	own     map[bonusPayee]bool     // those of the pairs that have one owner
	desk    *risk.Checker
}

// openChecker locks the buyers' limits. It comes after stock is locked, and before wallets are.
func (s *Service) openChecker(ctx context.Context, tx *db.Tx, purchases ...purchase) (*checker, error) {
	c, now := &checker{tx: tx}, s.DB.Clock().Now()
	policies, err := s.loadPolicies(ctx, tx, purchases, now)
	if err != nil {
		return nil, err
	}
	var buyers []rule.Owner
	var wallets []string
	for _, p := range purchases {
		if policies[p.application].Covers(ledger.Order) {
			buyers, wallets = append(buyers, p.owner()), append(wallets, p.supplierWallet)
		}
	}
	if len(buyers) > 0 {
		if c.buyers, err = rule.Buyers(ctx, tx, buyers, now); err != nil {
			return nil, err
		}
		if c.wallets, err = rule.Profiles(ctx, tx, wallets); err != nil {
			return nil, fmt.Errorf("load the suppliers' wallets: %w", err)
		}
	}
	if c.own, err = findOwnBonus(ctx, tx, purchases); err != nil {
		return nil, err
	}
	intents := make([]risk.Intent, len(purchases))
	for i, p := range purchases {
		intents[i] = c.intent(p, 0)
	}
	if c.desk, err = risk.NewChecker(ctx, tx, policies, intents, now); err != nil {
		return nil, fmt.Errorf("lock the buyers' limits: %w", err)
	}
	return c, nil
}

func (s *Service) loadPolicies(ctx context.Context, tx *db.Tx, purchases []purchase, now time.Time) (map[string]risk.Policy, error) {
	policies := map[string]risk.Policy{}
	for _, p := range purchases {
		if _, known := policies[p.application]; known {
			continue
		}
		if err := rule.Pin(ctx, tx, p.application); err != nil {
			return nil, fmt.Errorf("lock the risk rules: %w", err)
		}
		policy, err := s.policies.Get(ctx, tx, p.application, now)
		if err != nil {
			return nil, fmt.Errorf("load the risk rules: %w", err)
		}
		policies[p.application] = policy
	}
	return policies, nil
}

func (c *checker) intent(p purchase, total money.Fen) risk.Intent {
	buyer := c.buyers[p.owner()]
	buyer.Account = p.account
	return risk.Intent{
		Kind: ledger.Order, Amount: total, Reference: p.reference, Metadata: p.labels,
		Subject: buyer, Other: c.wallets[p.supplierWallet], ListsOnly: p.placed,
	}
}

// admit refuses an order, or lets it pass. If a new one then goes ahead, count it.
func (c *checker) admit(p purchase, o Order) error {
	if o.Parts.Helper > 0 && c.own[bonusPayee{p.account, p.helperWallet}] {
		return ownBonus("account", p.account)
	}
	_, err := c.desk.Judge(c.intent(p, o.Total), c.tx.Now())
	return err
}

func (c *checker) count(p purchase, o Order) { c.desk.Count(c.intent(p, o.Total), c.tx.Now()) }

func (c *checker) save(ctx context.Context) error { return c.desk.Save(ctx) }

// checkPaying refuses to take money for a placed order.
func (s *Service) checkPaying(ctx context.Context, tx *db.Tx, o Order, attempts ...purchase) error {
	c, err := s.openChecker(ctx, tx, attempts...)
	if err != nil {
		return err
	}
	for _, p := range attempts {
		if err := c.admit(p, o); err != nil {
			return err
		}
	}
	return nil
}
