package order

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// prepareForCaller adds to stored commissions what is worked out when they are read.
// Each of its queries is for all the commissions, or for all those of one shard.
func (s *Service) prepareForCaller(ctx context.Context, q db.Querier, stored []Commission) error {
	if err := addCollectionTimes(ctx, q, stored); err != nil {
		return err
	}
	if err := applyReceivables(ctx, q, stored); err != nil {
		return err
	}
	orders, err := ordersOfCommissions(ctx, q, stored)
	if err != nil {
		return err
	}
	titles, err := campaignTitles(ctx, q, orders)
	if err != nil {
		return err
	}
	var unpaid []*Commission
	for i := range stored {
		c := &stored[i]
		if o, ok := orders[c.OrderNumber]; ok {
			c.describeOrder(o, titles[o.CampaignID])
		}
		if c.awaitsPayout() {
			unpaid = append(unpaid, c)
		}
	}
	return s.addOutlook(ctx, q, unpaid, orders)
}

// awaitsPayout reports whether the payout has yet to deal with the commission. A negative record is rolled back.
func (c *Commission) awaitsPayout() bool { return c.Status != RolledBack && c.LineStatus.Open() }

func (c *Commission) describeOrder(o *Order, campaignTitle string) {
	c.OrderReference = o.Reference
	c.CampaignTitle = campaignTitle
	for _, line := range o.Lines {
		c.Goods = append(c.Goods, line.Item)
	}
}

// ListGoods words items for a table, as "orange-5kg × 2; eggs × 1".
func ListGoods(items []split.Item) string {
	listed := make([]string, len(items))
	for i, item := range items {
		listed[i] = fmt.Sprintf("%s × %d", item.SKU, item.Quantity)
	}
	return strings.Join(listed, "; ")
}

// ordersOfCommissions loads the commissions' orders, by number.
func ordersOfCommissions(ctx context.Context, q db.Querier, commissions []Commission) (map[string]*Order, error) {
	keys := map[Key]bool{}
	var corrected []string // an adjustment has only the number of the order that it corrects
	for _, c := range commissions {
		switch {
		case c.OrderID != 0:
			keys[c.orderKey()] = true
		case c.OrderNumber != "":
			corrected = append(corrected, c.OrderNumber)
		}
	}
	if len(corrected) > 0 {
		located, err := idempotency.Locate(ctx, q, corrected...)
		if err != nil {
			return nil, fmt.Errorf("look up the adjustments' orders: %w", err)
		}
		for _, place := range located {
			keys[Key(place)] = true
		}
	}
	return ordersByKey(ctx, q, slices.Collect(maps.Keys(keys)))
}

// campaignTitles returns the titles of the orders' campaigns, by id.
func campaignTitles(ctx context.Context, q db.Querier, orders map[string]*Order) (map[int64]string, error) {
	titles := map[int64]string{}
	for _, o := range orders {
		if o.CampaignID != 0 {
			titles[o.CampaignID] = ""
		}
	}
	if len(titles) == 0 {
		return titles, nil
	}
	err := db.Each(ctx, q, func(c Campaign) error {
		titles[c.ID] = c.Title
		return nil
	}, `SELECT id, title FROM campaigns WHERE id = ANY($1)`, slices.Collect(maps.Keys(titles)))
	if err != nil {
		return nil, fmt.Errorf("load the campaigns' titles: %w", err)
	}
	return titles, nil
}
