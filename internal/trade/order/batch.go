package order

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// orderBatch is everything that is needed to decide some orders without a query, and the orders taken so far.
type orderBatch struct {
	*Service
	tx        *db.Tx
	campaigns map[string]Campaign
	leaders   leader.Known
	claims    *idempotency.Acquired
	terms     map[helperKey]HelperTerms
	rules     map[string]Rules // by application
	stock     stock
	checker   *checker
	till      *wallet.SpendBatch

	known  map[string]*Order // replayed or just taken, by number
	unpaid []Order           // those taken, as they were before a wallet paid
	drafts []Draft
}

type helperKey struct {
	campaignID int64
	leader     string
}

func (c *orderBatch) campaignOf(p placing) (Campaign, bool) {
	campaign, exists := c.campaigns[p.Campaign]
	return campaign, exists && campaign.Application == p.caller.Application
}

func (s *Service) openCounter(ctx context.Context, tx *db.Tx, placings []placing) (c *orderBatch, err error) {
	c = &orderBatch{Service: s, tx: tx, campaigns: map[string]Campaign{}, terms: map[helperKey]HelperTerms{}, rules: map[string]Rules{}}
	if err := c.loadParties(ctx, placings); err != nil {
		return nil, err
	}
	// The key carries the supplier. If there is none, that is said after looking for a replay.
	keys := make([]idempotency.Key, len(placings))
	for i := range placings {
		promise, _ := c.parties(placings[i], 0)
		placings[i].key.ShardKey = promise.Supplier.ID
		keys[i] = placings[i].key
	}
	if c.claims, err = idempotency.Acquire(ctx, tx, keys...); err != nil {
		return nil, err
	}
	var fresh []placing
	var replayed []Key
	for _, p := range placings {
		switch id, free, conflict := c.claims.Check(p.key); {
		case conflict != nil:
		case free:
			fresh = append(fresh, p)
		default:
			replayed = append(replayed, Key{LeaderID: p.key.ShardKey, ID: id})
		}
	}
	if c.known, err = ordersByKey(ctx, tx, replayed); err != nil {
		return nil, err
	}
	return c, c.lockFor(ctx, fresh)
}

// loadParties also keeps the campaigns, and so their terms, from changing.
func (c *orderBatch) loadParties(ctx context.Context, placings []placing) (err error) {
	var campaigns, leaders []string
	for _, p := range placings {
		if campaigns, leaders = append(campaigns, p.Campaign), append(leaders, p.Helper); p.Priced != nil {
			leaders = append(leaders, p.Priced.Leader)
		}
	}
	if err := db.Each(ctx, c.tx, func(campaign Campaign) error {
		c.campaigns[campaign.Number], leaders = campaign, append(leaders, campaign.Leader)
		return nil
	}, selectCampaigns+idempotency.ByNumbers("campaigns")+" ORDER BY id FOR SHARE", distinct(campaigns)); err != nil {
		return err
	}
	c.leaders, err = leader.ByNumbers(ctx, c.tx, distinct(leaders)...)
	return err
}

func distinct(numbers []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(numbers)))
}

// lockFor loads the terms and rules of new orders, and locks their stock, their buyers' limits and their wallets.
func (c *orderBatch) lockFor(ctx context.Context, placings []placing) (err error) {
	var skus []skuKey
	var purchases []purchase
	var spendings []wallet.Spending
	helpers := map[int64][]string{}
	for _, p := range placings {
		promise, refusal := c.parties(p, 0)
		if refusal != nil {
			continue
		}
		if _, known := c.rules[p.caller.Application]; !known {
			if c.rules[p.caller.Application], err = RulesAt(ctx, c.tx, p.caller.Application, c.DB.Clock().Now()); err != nil {
				return err
			}
		}
		campaign, exists := c.campaignOf(p)
		if exists && p.Helper != "" {
			helpers[campaign.ID] = append(helpers[campaign.ID], p.Helper)
		}
		for _, item := range p.Items {
			skus = append(skus, skuKey{campaign.ID, item.SKU})
		}
		purchases = append(purchases, p.purchase(promise))
		if p.Account != "" {
			spendings = append(spendings, c.Draft(c.tx, promise).Spending(p.Account, p.Metadata))
		}
	}
	if err := db.EachSharded(ctx, c.tx, func(h CampaignHelper) error {
		c.terms[helperKey{h.CampaignID, h.Leader}] = h.Terms
		return nil
	}, selectHelpers+" WHERE campaign_id = $1 AND leader = ANY($2)", helpers); err != nil {
		return err
	}
	if c.stock, err = lockStock(ctx, c.tx, skus); err != nil {
		return err
	}
	if c.checker, err = c.openChecker(ctx, c.tx, purchases...); err != nil {
		return err
	}
	c.till, err = c.Wallets.NewSpendBatch(ctx, c.tx, spendings...)
	return err
}

// save writes the orders, with the events that placing and then paying each would have had.
func (c *orderBatch) save(ctx context.Context) error {
	orders := make([]Order, len(c.unpaid))
	for i, o := range c.unpaid {
		orders[i] = *c.known[o.Number]
	}
	if err := c.claims.Save(ctx, c.tx); err != nil {
		return err
	}
	if err := emitOrders(ctx, c.tx, c.unpaid...); err != nil {
		return err
	}
	if err := c.Record(ctx, c.tx, c.drafts...); err != nil {
		return err
	}
	if err := db.Insert(ctx, c.tx, "orders", orders...); err != nil {
		return err
	}
	if err := c.stock.save(ctx, c.tx); err != nil {
		return err
	}
	if err := c.checker.save(ctx); err != nil {
		return err
	}
	if err := c.till.Save(ctx); err != nil {
		return err
	}
	return emitOrders(ctx, c.tx, slices.DeleteFunc(orders, func(o Order) bool { return o.Status == Unpaid })...)
}
