package order

import (
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// price fixes a new order's lines, parts and total, and the commission rule that it is placed under.
func (b *orderBatch) price(o *Order, p placement, list earners) error {
	var category string
	if p.Priced != nil {
		category = p.Priced.Category
		o.Lines = p.Priced.lines()
		o.DeliveryTerms = p.Priced.forOrderAt(o.CreatedAt)
		if err := o.checkShipBy(o.CreatedAt); err != nil {
			return fault.Within("priced", err)
		}
	} else {
		campaign, _ := b.campaignOf(p) // earnersOf has refused a campaign that does not exist
		lines, err := b.campaignLines(campaign, p, o.CreatedAt)
		if err != nil {
			return err
		}
		category = campaign.Category
		o.CampaignID = campaign.ID
		o.Lines = lines
		o.DeliveryTerms = campaign.forOrderAt(o.CreatedAt)
	}

	o.Basis = b.rules[o.Application].basis(category, o.CreatedAt)
	o.Basis.Calculator = split.CalculatorVersion
	return o.divide(list, p.Discount != nil)
}

// divide works out the parts and the total of an order that has its lines and its rule.
// Its request may have given one discount in the short form.
func (o *Order) divide(list earners, shortForm bool) error {
	pricing := split.Pricing{Freight: o.Freight, Discounts: o.Discounts, MaxSubsidy: o.Basis.MaxSubsidy, ShortForm: shortForm}
	if list.of(split.Helper).Inviter != "" {
		pricing.InviterBP = o.Basis.InviterBP
		pricing.SupplierInvited = list.of(split.Helper).Inviter == o.Leader
	}
	parts, err := split.Calculate(o.Lines, pricing)
	if err != nil {
		return err
	}
	o.Parts = parts
	o.Total = parts.Sum()
	if parts.Inviter > 0 {
		o.Inviter = list.of(split.Inviter).Number
	}

	if o.Total == 0 {
		return fault.BadField(pricing.DiscountField(len(o.Discounts)-1), nothingToPay.With())
	}
	// No channel is known yet, so its fee is checked when the order is paid.
	if !o.sale().LeavesEnough(0) {
		why := platformKeepsTooLittle.With(reason.Yuan(parts.Platform), reason.Yuan(o.Total), reason.Percent(o.Basis.MinPlatformBP))
		return fault.Refuse("platform_share_too_low", why)
	}
	return nil
}

func (p PricedLines) lines() []split.Line {
	lines := make([]split.Line, len(p.Items))
	for i, item := range p.Items {
		lines[i] = split.Line{Item: item.Item, Price: item.Price, SupplyPrice: item.SupplyPrice, Terms: item.Terms}
	}
	return lines
}

// campaignLines copies a campaign's prices, and the helper's terms, as they are now.
func (b *orderBatch) campaignLines(campaign Campaign, p placement, now time.Time) ([]split.Line, error) {
	if campaign.Status != Open || !now.Before(campaign.EndsAt) {
		return nil, fault.Refuse("campaign_not_open", campaignNotOpen.With(reason.Record(campaign.Number))).
			On("campaign").About(campaign.Number)
	}
	ownTerms := b.terms[helperKey{campaign.ID, p.Helper}]
	lines := make([]split.Line, len(p.Items))
	for i, item := range p.Items {
		line, err := b.stock.priceItem(campaign.ID, item)
		if err != nil {
			return nil, fault.Within(fmt.Sprintf("items[%d]", i), err)
		}
		if p.Helper != "" {
			terms := ownTerms.forSKU(item.SKU, campaign.HelperTerms)
			if terms == nil {
				return nil, fault.Within("helper", fault.Refuse("no_terms", noTerms.With(reason.Record(p.Helper), reason.Quoted(item.SKU))))
			}
			line.Terms = *terms
		}
		lines[i] = line
	}
	return lines, nil
}

// ratesOf says what an earner gets on each line, for the basis of their commission.
func ratesOf(role split.Role, lines []split.Line) []Rate {
	rates := make([]Rate, len(lines))
	for i, line := range lines {
		rate := Rate{SKU: line.SKU, Quantity: line.Quantity}
		if role == split.Supplier {
			rate.Each = line.SupplyPrice
		}
		if role == split.Helper {
			rate.Each = line.Markup
			rate.RateBP = line.RateBP
		}
		rates[i] = rate
	}
	return rates
}
