package order

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// CampaignChange changes what it names. Orders already placed keep what they had.
type CampaignChange struct {
	Title       string         `json:"title,omitempty" maxLength:"128"`
	Status      CampaignStatus `json:"status,omitempty" enum:"open,paused,closed" doc:"closed is final."`
	EndsAt      time.Time      `json:"ends_at,omitzero"`
	HelperTerms *split.Terms   `json:"helper_terms,omitempty"`
}

// ChangeCampaign changes a campaign.
func (s *Service) ChangeCampaign(ctx context.Context, caller idempotency.Caller, number string, change CampaignChange) (Campaign, error) {
	return s.editCampaign(ctx, caller, number, func(tx *db.Tx, c *Campaign) error {
		before := *c
		c.Title, c.Status, c.EndsAt = cmp.Or(change.Title, c.Title), cmp.Or(change.Status, c.Status), cmp.Or(change.EndsAt, c.EndsAt).UTC()
		if c.Status != before.Status && !campaignStates.Allows(before.Status, c.Status) {
			return fault.Refuse("wrong_status", "campaign %s is closed for good", c.Number).On("status").About(c.Number)
		}
		if change.HelperTerms != nil {
			c.HelperTerms = change.HelperTerms
			if err := s.checkTerms(ctx, tx, *c); err != nil {
				return err
			}
		}
		if err := db.Advance(ctx, tx, "campaigns", campaignStates, before.Status, *c); err != nil {
			return err
		}
		after := *c
		before.SKUs, after.SKUs = nil, nil
		if c.Status != before.Status {
			if err := event.Emit(ctx, tx, c.Application, "campaign."+event.Type(c.Status), after); err != nil {
				return err
			}
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "campaign.changed", Subject: number}, &before, &after)
	})
}

// SKUChange changes what it names. A new SKU needs all three.
type SKUChange struct {
	Price       *money.Fen `json:"price,omitempty" minimum:"1" maximum:"10000000000"`
	SupplyPrice *money.Fen `json:"supply_price,omitempty" minimum:"0" maximum:"10000000000"`
	Stock       *int64     `json:"stock,omitempty" minimum:"0" maximum:"1000000000000" doc:"What is left to sell from now on."`
}

// SetSKU changes a SKU, or adds one.
func (s *Service) SetSKU(ctx context.Context, caller idempotency.Caller, number, code string, change SKUChange) (Campaign, error) {
	return s.editCampaign(ctx, caller, number, func(tx *db.Tx, c *Campaign) error {
		var before *SKU
		i := slices.IndexFunc(c.SKUs, func(sku SKU) bool { return sku.Code == code })
		switch {
		case i >= 0:
			before = new(c.SKUs[i])
		case change.Price == nil || change.SupplyPrice == nil || change.Stock == nil:
			return fault.BadField("price", "supply_price and stock are all required for a new SKU")
		case len(c.SKUs) >= maxSKUs:
			return fault.Refuse("too_many_skus", "a campaign can have %d SKUs", maxSKUs)
		default:
			if err := fault.CheckName("code", code, maxCode); err != nil {
				return err
			}
			i, c.SKUs = len(c.SKUs), append(c.SKUs, SKU{CampaignID: c.ID, Code: code})
			if err := db.Insert(ctx, tx, "skus", c.SKUs[i]); err != nil {
				return err
			}
		}
		sku := &c.SKUs[i]
		sku.Price, sku.SupplyPrice = *cmp.Or(change.Price, &sku.Price), *cmp.Or(change.SupplyPrice, &sku.SupplyPrice)
		sku.Stock = *cmp.Or(change.Stock, &sku.Stock)
		if err := s.checkTerms(ctx, tx, *c); err != nil {
			return err
		}
		// An order that expires gives stock back without the campaign's lock, so it is written only if it was given.
		if _, err := tx.Exec(ctx, `UPDATE skus SET price = $3, supply_price = $4, stock = CASE WHEN $5 THEN $6 ELSE stock END WHERE campaign_id = $1 AND code = $2`,
			c.ID, code, sku.Price, sku.SupplyPrice, change.Stock != nil, sku.Stock); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "campaign.sku_set", Subject: number}, before, sku)
	})
}

// editCampaign runs fn on a campaign whose orders, and other edits, wait meanwhile.
func (s *Service) editCampaign(ctx context.Context, caller idempotency.Caller, number string, fn func(*db.Tx, *Campaign) error) (c Campaign, err error) {
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		if c, err = campaignWithSKUs(ctx, tx, caller.Application, number, " FOR UPDATE"); err != nil {
			return err
		}
		return fn(tx, &c)
	})
	return c, err
}
