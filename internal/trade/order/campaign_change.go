package order

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// CampaignChange changes what it names. Orders already placed keep what they had.
type CampaignChange struct {
	Title       string         `json:"title,omitempty" maxLength:"128"`
	Status      CampaignStatus `json:"status,omitempty" enum:"open,paused,closed" doc:"closed is final. It stops new orders only: to end and refund those already placed, cancel the campaign."`
	EndsAt      time.Time      `json:"ends_at,omitzero"`
	HelperTerms *split.Terms   `json:"helper_terms,omitempty"`
	DeliveryTerms
}

// ChangeCampaign changes a campaign's title, status, cut-off, delivery terms or helpers' terms.
func (s *Service) ChangeCampaign(ctx context.Context, caller idempotency.Caller, number string, change CampaignChange) (Campaign, error) {
	return s.editCampaign(ctx, caller.Application, number, func(tx *db.Tx, c *Campaign) error {
		before := c.withoutSKUs()
		c.Title = cmp.Or(change.Title, c.Title)
		c.Status = cmp.Or(change.Status, c.Status)
		c.EndsAt = cmp.Or(change.EndsAt, c.EndsAt).UTC()
		statusChanged := c.Status != before.Status
		if statusChanged && !campaignStates.Allows(before.Status, c.Status) {
			return fault.Refuse("wrong_status", campaignClosed.With(reason.Record(c.Number))).On("status").About(c.Number)
		}
		c.DeliveryTerms = c.changedBy(change.DeliveryTerms)
		if !c.ShipBy.Equal(before.ShipBy) {
			if err := c.checkShipBy(tx.Now()); err != nil {
				return err
			}
		}
		if change.HelperTerms != nil {
			c.HelperTerms = change.HelperTerms
			if err := s.checkTerms(ctx, tx, *c); err != nil {
				return err
			}
		}

		after := c.withoutSKUs()
		if err := db.Advance(ctx, tx, "campaigns", campaignStates, before.Status, after); err != nil {
			return fmt.Errorf("save campaign %s: %w", number, err)
		}
		if statusChanged {
			if err := emitCampaign(ctx, tx, after); err != nil {
				return err
			}
		}
		return writeAudit(ctx, tx, audit.Change{Actor: caller.Actor, Action: "campaign.changed", Subject: number}, &before, &after)
	})
}

// withoutSKUs is the campaign as the event and the audit entry of a change show it.
func (c Campaign) withoutSKUs() Campaign {
	c.SKUs = nil
	return c
}

// SKUChange changes what it names. A new SKU needs all three.
type SKUChange struct {
	Price       *money.Fen `json:"price,omitempty" minimum:"1" maximum:"10000000000"`
	SupplyPrice *money.Fen `json:"supply_price,omitempty" minimum:"0" maximum:"10000000000"`
	Stock       *int64     `json:"stock,omitempty" minimum:"0" maximum:"1000000000000" doc:"What is left to sell from now on."`
}

func (change SKUChange) applyTo(offer *Offer) {
	if change.Price != nil {
		offer.Price = *change.Price
	}
	if change.SupplyPrice != nil {
		offer.SupplyPrice = *change.SupplyPrice
	}
	if change.Stock != nil {
		offer.Stock = *change.Stock
	}
}

// SetSKU changes a SKU, or adds one.
func (s *Service) SetSKU(ctx context.Context, caller idempotency.Caller, number, code string, change SKUChange) (Campaign, error) {
	return s.editCampaign(ctx, caller.Application, number, func(tx *db.Tx, c *Campaign) error {
		var before *SKU
		if existing := findSKU(c.SKUs, code); existing != nil {
			before = new(*existing)
		}
		if before == nil {
			if err := addBlankSKU(ctx, tx, c, code, change); err != nil {
				return err
			}
		}
		sku := findSKU(c.SKUs, code)
		if sku.Cancellation != "" {
			return sku.refuseCancelled().On("code")
		}
		change.applyTo(&sku.Offer)
		if err := s.checkTerms(ctx, tx, *c); err != nil {
			return err
		}

		// An order that expires gives its stock back without the campaign's lock.
		// So the stock that we read may be out of date, and it is written only if the caller gave one.
		_, err := tx.Exec(ctx, `UPDATE skus SET price = $3, supply_price = $4, stock = CASE WHEN $5 THEN $6 ELSE stock END
			WHERE campaign_id = $1 AND code = $2`,
			c.ID, code, sku.Price, sku.SupplyPrice, change.Stock != nil, sku.Stock)
		if err != nil {
			return fmt.Errorf("save SKU %q of campaign %s: %w", code, number, err)
		}
		return writeAudit(ctx, tx, audit.Change{Actor: caller.Actor, Action: "campaign.sku_set", Subject: number}, before, sku)
	})
}

// addBlankSKU adds a SKU with no prices or stock, which the change must then give.
func addBlankSKU(ctx context.Context, tx *db.Tx, c *Campaign, code string, change SKUChange) error {
	if change.Price == nil || change.SupplyPrice == nil || change.Stock == nil {
		return fault.BadField("price", incompleteSKU.With())
	}
	if len(c.SKUs) >= maxSKUs {
		return fault.Refuse("too_many_skus", tooManySKUs.With(reason.Count(maxSKUs)))
	}
	if err := fault.CheckName("code", code, maxCodeLength); err != nil {
		return err
	}
	sku := SKU{CampaignID: c.ID, Code: code}
	if err := db.Insert(ctx, tx, "skus", sku); err != nil {
		return fmt.Errorf("insert SKU %q of campaign %s: %w", code, c.Number, err)
	}
	c.SKUs = append(c.SKUs, sku)
	return nil
}

// editCampaign is withCampaign for a change that answers with the campaign and its ways to pay.
func (s *Service) editCampaign(ctx context.Context, application, number string, fn func(*db.Tx, *Campaign) error) (Campaign, error) {
	c, err := s.withCampaign(ctx, application, number, fn)
	if err != nil {
		return Campaign{}, err
	}
	return s.campaignWithPayable(ctx, c)
}

// withCampaign runs fn on a locked campaign, and returns the campaign as fn left it. New orders and other changes wait meanwhile.
func (s *Service) withCampaign(ctx context.Context, application, number string, fn func(*db.Tx, *Campaign) error) (Campaign, error) {
	var c Campaign
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		var err error
		c, err = findCampaignWithSKUs(ctx, tx, application, number, forUpdate)
		if err != nil {
			return err
		}
		return fn(tx, &c)
	})
	return c, err
}

// markCampaignCancelled closes a locked campaign, which keeps the number of its first cancellation.
func markCampaignCancelled(ctx context.Context, tx *db.Tx, before Campaign, c Cancellation) error {
	after := before
	after.Status = Closed
	after.Cancellation = cmp.Or(before.Cancellation, c.Number)
	if err := db.Amend(ctx, tx, "campaigns", campaignStates, before, after); err != nil {
		return fmt.Errorf("close campaign %s: %w", before.Number, err)
	}
	if before.Status == Closed {
		return nil
	}
	return emitCampaign(ctx, tx, after)
}

// markSKUCancelled takes a SKU of a locked campaign off sale, for good.
func markSKUCancelled(ctx context.Context, tx *db.Tx, campaign Campaign, c Cancellation) error {
	if err := campaign.checkHasSKU(c.SKU); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE skus SET cancellation = $3 WHERE campaign_id = $1 AND code = $2 AND cancellation = ''`, campaign.ID, c.SKU, c.Number)
	if err != nil {
		return fmt.Errorf("cancel SKU %q of campaign %s: %w", c.SKU, campaign.Number, err)
	}
	return nil
}

func (c Campaign) checkHasSKU(code string) error {
	if findSKU(c.SKUs, code) == nil {
		return refuseUnknownSKU(code)
	}
	return nil
}
