package order

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// orderBatch is the orders that share one commit, with all that is needed to decide them without a query.
type orderBatch struct {
	service *Service
	tx      *db.Tx

	campaigns map[string]Campaign // by number
	leaders   leader.Set
	keys      *idempotency.Acquired
	terms     map[helperKey]HelperTerms
	rules     map[string]commissionRules // by application
	cancelled cancelledGroups
	forecast  payment.Forecast
	stock     stock
	checker   *purchaseChecker
	spends    *wallet.SpendBatch

	orders map[string]*Order     // replayed or just placed, by number
	placed []Order               // the new ones, as they were before any wallet paid
	funds  []*orderFunds         // of the new ones
	ways   map[string][]WayToPay // to pay the new ones, by number; apart from them, so that no event has them
}

type helperKey struct {
	campaignID int64
	leader     string
}

// newOrderBatch loads and locks what the placements need, and sets the shard of each one's key.
func (s *Service) newOrderBatch(ctx context.Context, tx *db.Tx, placements []placement) (*orderBatch, error) {
	b := &orderBatch{
		service:   s,
		tx:        tx,
		campaigns: map[string]Campaign{},
		terms:     map[helperKey]HelperTerms{},
		rules:     map[string]commissionRules{},
		ways:      map[string][]WayToPay{},
	}
	if err := b.loadCampaignsAndLeaders(ctx, placements); err != nil {
		return nil, err
	}
	fresh, err := b.acquireKeys(ctx, placements)
	if err != nil {
		return nil, err
	}
	if err := b.loadForecast(ctx, fresh); err != nil {
		return nil, err
	}
	if err := b.lockForNew(ctx, fresh); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *orderBatch) campaignOf(p placement) (Campaign, bool) {
	campaign, exists := b.campaigns[p.Campaign]
	return campaign, exists && campaign.Application == p.caller.Application
}

// loadCampaignsAndLeaders also takes a shared lock on the campaigns, which keeps them and their terms from changing.
func (b *orderBatch) loadCampaignsAndLeaders(ctx context.Context, placements []placement) error {
	var campaigns, leaders []string
	for _, p := range placements {
		campaigns = append(campaigns, p.Campaign)
		leaders = append(leaders, p.Helper)
		if p.Priced != nil {
			leaders = append(leaders, p.Priced.Leader)
		}
	}
	err := db.Each(ctx, b.tx, func(c Campaign) error {
		b.campaigns[c.Number] = c
		leaders = append(leaders, c.Leader)
		return nil
	}, selectCampaigns+idempotency.ByNumbers("campaigns")+" ORDER BY id FOR SHARE", distinct(campaigns))
	if err != nil {
		return fmt.Errorf("lock the campaigns: %w", err)
	}
	b.leaders, err = leader.ByNumbers(ctx, b.tx, distinct(leaders)...)
	if err != nil {
		return fmt.Errorf("load the suppliers and helpers: %w", err)
	}
	return b.loadInviters(ctx, placements)
}

// loadInviters adds the helpers' inviters to the batch's leaders. Whoever invited those earns nothing.
func (b *orderBatch) loadInviters(ctx context.Context, placements []placement) error {
	var numbers []string
	for _, p := range placements {
		if inviter := b.leaders[p.Helper].Inviter; inviter != "" {
			numbers = append(numbers, inviter)
		}
	}
	if len(numbers) == 0 {
		return nil
	}
	inviters, err := leader.ByNumbers(ctx, b.tx, distinct(numbers)...)
	if err != nil {
		return fmt.Errorf("load the helpers' inviters: %w", err)
	}
	maps.Copy(b.leaders, inviters)
	return nil
}

func distinct(numbers []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(numbers)))
}

// acquireKeys acquires the idempotency keys, loads the orders that are replayed, and returns the placements that are new.
func (b *orderBatch) acquireKeys(ctx context.Context, placements []placement) ([]placement, error) {
	keys := make([]idempotency.Key, len(placements))
	for i := range placements {
		// A placement with no supplier is refused later, since it may turn out to be a replay or a conflict.
		supplier, _ := b.supplierOf(placements[i])
		placements[i].key.ShardKey = supplier.ID
		keys[i] = placements[i].key
	}
	var err error
	b.keys, err = idempotency.Acquire(ctx, b.tx, keys...)
	if err != nil {
		return nil, fmt.Errorf("acquire the orders' keys: %w", err)
	}

	var fresh []placement
	var replayed []Key
	for _, p := range placements {
		id, isNew, conflict := b.keys.Check(p.key)
		switch {
		case conflict != nil: // decide refuses it
		case isNew:
			fresh = append(fresh, p)
		default:
			replayed = append(replayed, Key{LeaderID: p.key.ShardKey, ID: id})
		}
	}
	b.orders, err = ordersByKey(ctx, b.tx, replayed)
	if err != nil {
		return nil, err
	}
	return fresh, nil
}

// batchNeeds is what the new orders of a batch need loaded and locked.
type batchNeeds struct {
	applications []string
	helpers      map[int64][]string // their numbers, by campaign
	skus         []skuKey
	purchases    []purchase
	spendings    []wallet.Spending
}

func (b *orderBatch) needsOf(fresh []placement) batchNeeds {
	needs := batchNeeds{helpers: map[int64][]string{}}
	for _, p := range fresh {
		list, refusal := b.earnersOf(p)
		if refusal != nil {
			continue // decide refuses it
		}
		needs.applications = append(needs.applications, p.caller.Application)
		campaign, exists := b.campaignOf(p)
		if exists && p.Helper != "" {
			needs.helpers[campaign.ID] = append(needs.helpers[campaign.ID], p.Helper)
		}
		for _, item := range p.Items {
			needs.skus = append(needs.skus, skuKey{campaign.ID, item.SKU})
		}
		// The order has no prices yet, but locking needs only to know its parties.
		o := p.newOrder(0, list)
		needs.purchases = append(needs.purchases, newPurchase(&o, list, p.Account))
		if p.Account != "" {
			spending := b.service.spendingOf(newFunds(&o, list), p.Account, p.Metadata)
			if split.FundedBy(split.Platform, o.Discounts) > 0 {
				// The discounts may turn out to pass the platform's part.
				spending.Legs = append(spending.Legs, ledger.PostingLeg{Account: b.service.Ledger.Platform.Marketing})
			}
			needs.spendings = append(needs.spendings, spending)
		}
	}
	return needs
}

// lockForNew loads the rules and terms of new orders. Then it locks their groups, their stock, their buyers' limits and their wallets, in that sequence.
func (b *orderBatch) lockForNew(ctx context.Context, fresh []placement) error {
	needs := b.needsOf(fresh)
	for _, application := range distinct(needs.applications) {
		rules, err := loadCommissionRules(ctx, b.tx, application, b.service.DB.Clock().Now())
		if err != nil {
			return err
		}
		b.rules[application] = rules
	}
	err := db.EachSharded(ctx, b.tx, func(h CampaignHelper) error {
		b.terms[helperKey{h.CampaignID, h.Leader}] = h.Terms
		return nil
	}, selectHelpers+" WHERE campaign_id = $1 AND leader = ANY($2)", needs.helpers)
	if err != nil {
		return fmt.Errorf("load the helpers' terms: %w", err)
	}

	b.cancelled, err = lockGroups(ctx, b.tx, fresh)
	if err != nil {
		return err
	}
	b.stock, err = lockStock(ctx, b.tx, needs.skus)
	if err != nil {
		return err
	}
	b.checker, err = b.service.newPurchaseChecker(ctx, b.tx, needs.purchases...)
	if err != nil {
		return err
	}
	b.spends, err = b.service.Wallets.NewSpendBatch(ctx, b.tx, needs.spendings...)
	if err != nil {
		return fmt.Errorf("lock the buyers' wallets: %w", err)
	}
	return nil
}

// save writes the new orders, with the events that placing and then paying each would have had.
func (b *orderBatch) save(ctx context.Context) error {
	orders := make([]Order, len(b.placed))
	for i, o := range b.placed {
		orders[i] = *b.orders[o.Number]
	}
	if err := b.keys.Save(ctx, b.tx); err != nil {
		return fmt.Errorf("save the orders' keys: %w", err)
	}
	if err := emitOrders(ctx, b.tx, b.placed...); err != nil {
		return err
	}
	if err := b.service.insertFunds(ctx, b.tx, b.funds); err != nil {
		return err
	}
	if err := db.Insert(ctx, b.tx, "orders", orders...); err != nil {
		return fmt.Errorf("insert the orders: %w", err)
	}
	if err := b.stock.save(ctx, b.tx); err != nil {
		return err
	}
	if err := b.checker.save(ctx); err != nil {
		return err
	}
	if err := b.spends.Save(ctx); err != nil {
		return fmt.Errorf("post the orders that wallets paid: %w", err)
	}
	paid := slices.DeleteFunc(orders, func(o Order) bool { return o.Status == Unpaid })
	return emitOrders(ctx, b.tx, paid...)
}
