package order

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// HelperTerms are one helper's own terms in a campaign. Where they give none, the campaign's hold.
type HelperTerms struct {
	Markup *money.Fen  `json:"markup,omitempty" minimum:"0" maximum:"10000000000" doc:"Added to the price of each item." example:"200"`
	RateBP *money.Rate `json:"rate_bp,omitempty" minimum:"0" maximum:"10000" doc:"Of the price, instead of a markup."`
	SKUs   []SKUTerms  `json:"skus,omitempty" maxItems:"500" doc:"Other terms for some SKUs."`
}

// SKUTerms are a helper's terms for one SKU.
type SKUTerms struct {
	Code string `json:"code" maxLength:"64"`
	split.Terms
}

// of returns the terms for a SKU: the helper's for that SKU, or the helper's, or else the campaign's, which may be none.
func (h HelperTerms) of(code string, campaign *split.Terms) *split.Terms {
	if i := slices.IndexFunc(h.SKUs, func(t SKUTerms) bool { return t.Code == code }); i >= 0 {
		return &h.SKUs[i].Terms
	}
	if h.Markup == nil && h.RateBP == nil {
		return campaign
	}
	var own split.Terms
	if h.Markup != nil {
		own.Markup = *h.Markup
	}
	if h.RateBP != nil {
		own.RateBP = *h.RateBP
	}
	return &own
}

// CampaignHelper is a leader who resells a campaign on terms of their own.
type CampaignHelper struct {
	CampaignID int64       `json:"-"`
	Leader     string      `json:"leader" example:"LD6Q0C3X8KW1M5H9TA2VB7NR4E"`
	Terms      HelperTerms `json:"terms"`
}

var selectHelpers = db.Select[CampaignHelper]("helpers")

func findHelper(ctx context.Context, q db.Querier, campaignID int64, number string) (CampaignHelper, error) {
	return db.One[CampaignHelper](ctx, q, selectHelpers+" WHERE campaign_id = $1 AND leader = $2", campaignID, number)
}

// save inserts or replaces a helper's terms, under their campaign's lock. It returns those that there were, if any.
func (h CampaignHelper) save(ctx context.Context, tx *db.Tx) (*CampaignHelper, error) {
	switch before, err := findHelper(ctx, tx, h.CampaignID, h.Leader); {
	case errors.Is(err, db.ErrNoRows):
		return nil, db.Insert(ctx, tx, "helpers", h)
	case err != nil:
		return nil, err
	default:
		return &before, db.Update(ctx, tx, "helpers", h, "campaign_id", "leader")
	}
}

// FindHelper loads a helper's own terms.
func (s *Service) FindHelper(ctx context.Context, application, campaign, number string) (CampaignHelper, error) {
	c, err := findCampaign(ctx, s.DB, application, campaign, "")
	if err != nil {
		return CampaignHelper{}, err
	}
	h, err := findHelper(ctx, s.DB, c.ID, number)
	return h, db.OrMissing(err, fault.Missing("helper", number))
}

// SetHelper replaces a helper's own terms, for orders from now on.
func (s *Service) SetHelper(ctx context.Context, caller idempotency.Caller, campaign, number string, terms HelperTerms) (after CampaignHelper, err error) {
	_, err = s.editCampaign(ctx, caller, campaign, func(tx *db.Tx, c *Campaign) error {
		helper, err := leader.Find(ctx, tx, caller.Application, number)
		if err != nil {
			return err
		}
		if helper.ID == c.LeaderID {
			return ownCampaign()
		}
		for i, t := range terms.SKUs {
			known := slices.ContainsFunc(c.SKUs, func(sku SKU) bool { return sku.Code == t.Code })
			if !known || slices.ContainsFunc(terms.SKUs[:i], func(other SKUTerms) bool { return other.Code == t.Code }) {
				return fault.BadField(fmt.Sprintf("skus[%d].code", i), "must name one of the campaign's SKUs, once")
			}
		}
		floor, err := s.floor(ctx, tx, *c)
		if err != nil {
			return err
		}
		if err := checkHelper(*c, terms, floor); err != nil {
			return err
		}
		after = CampaignHelper{c.ID, number, terms}
		before, err := after.save(ctx, tx)
		if err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: "campaign.helper_set", Subject: campaign}, before, &after)
	})
	return after, err
}

func ownCampaign() error {
	return fault.Refuse("same_owner", "helper: a supplier cannot be their own helper").On("helper")
}

// floor is the least that the platform's part may be: its minimum, and the dearest channel that the supplier collects through.
func (s *Service) floor(ctx context.Context, tx *db.Tx, c Campaign) (money.Rate, error) {
	basis, err := BasisAt(ctx, tx, c.Application, c.Category, tx.Now())
	if err != nil {
		return 0, err
	}
	supplier, err := leader.ByID(ctx, tx, c.LeaderID)
	if err != nil {
		return 0, err
	}
	accounts, err := s.Payments.MerchantAccounts(ctx, tx)
	var fee money.Rate
	for _, account := range accounts {
		if _, collects := supplier.Collector(account.Name); collects {
			fee = max(fee, account.RateBP)
		}
	}
	return basis.MinPlatformBP + fee, err
}

// checkTerms refuses a campaign in which a sale, by the supplier or by any helper, would leave the platform too little.
func (s *Service) checkTerms(ctx context.Context, tx *db.Tx, c Campaign) error {
	floor, err := s.floor(ctx, tx, c)
	if err != nil {
		return err
	}
	for _, terms := range []HelperTerms{{Markup: new(money.Fen(0))}, {}} { // with no helper, and on the campaign's terms
		if err := checkHelper(c, terms, floor); err != nil {
			return err
		}
	}
	return db.Each(ctx, tx, func(h CampaignHelper) error { return checkHelper(c, h.Terms, floor) }, selectHelpers+" WHERE campaign_id = $1", c.ID)
}

func checkHelper(c Campaign, h HelperTerms, floor money.Rate) error {
	for _, sku := range c.SKUs {
		terms := h.of(sku.Code, c.HelperTerms)
		if terms == nil {
			continue
		}
		if err := terms.Check(); err != nil {
			return err
		}
		if !split.TermsLeaveEnough(sku.Price, sku.SupplyPrice, *terms, floor) {
			field := "supply_price"
			if terms.RateBP != 0 {
				field = "rate_bp"
			} else if terms.Markup != 0 {
				field = "markup"
			}
			return fault.Refuse("platform_share_too_low",
				"on SKU %q (price %d, supply price %d, markup %d, rate %d bp) the platform would keep less than the %d bp that its minimum and the channel's fee come to",
				sku.Code, sku.Price, sku.SupplyPrice, terms.Markup, terms.RateBP, floor).On(field)
		}
	}
	return nil
}
