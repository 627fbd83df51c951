package order

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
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

// forSKU returns the terms that hold for a SKU: the helper's for that SKU, or the helper's
// for the whole campaign, or else the campaign's terms for all helpers, which may be nil.
func (h HelperTerms) forSKU(code string, forAll *split.Terms) *split.Terms {
	if own := findSKUTerms(h.SKUs, code); own != nil {
		return &own.Terms
	}
	if h.Markup == nil && h.RateBP == nil {
		return forAll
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

func findSKUTerms(list []SKUTerms, code string) *SKUTerms {
	return first(list, func(t SKUTerms) bool { return t.Code == code })
}

// CampaignHelper is a helper (帮卖团长) who resells a campaign on terms of their own.
type CampaignHelper struct {
	CampaignID int64       `json:"-"`
	Leader     string      `json:"leader" example:"LD6Q0C3X8KW1M5H9TA2VB7NR4E"`
	Terms      HelperTerms `json:"terms"`
	Payable    []WayToPay  `json:"payable,omitempty" db:"-" doc:"Each way to pay, with its verdict on one item of every SKU that this helper can sell."`
}

var selectHelpers = db.Select[CampaignHelper]("helpers")

// findHelper returns nil if the leader has no terms of their own.
func findHelper(ctx context.Context, q db.Querier, campaignID int64, leaderNumber string) (*CampaignHelper, error) {
	h, err := db.One[CampaignHelper](ctx, q, selectHelpers+" WHERE campaign_id = $1 AND leader = $2", campaignID, leaderNumber)
	if errors.Is(err, db.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("load the terms of helper %s: %w", leaderNumber, err)
	}
	return &h, nil
}

// FindHelper loads a helper's own terms.
func (s *Service) FindHelper(ctx context.Context, application, campaignNumber, leaderNumber string) (CampaignHelper, error) {
	c, err := findCampaignWithSKUs(ctx, s.DB, application, campaignNumber, noLock)
	if err != nil {
		return CampaignHelper{}, err
	}
	h, err := findHelper(ctx, s.DB, c.ID, leaderNumber)
	if err != nil {
		return CampaignHelper{}, err
	}
	if h == nil {
		return CampaignHelper{}, fault.Missing("helper", leaderNumber)
	}
	return s.helperWithPayable(ctx, c, *h)
}

// SetHelper replaces a helper's own terms, for orders from now on.
func (s *Service) SetHelper(
	ctx context.Context, caller idempotency.Caller, campaignNumber, leaderNumber string, terms HelperTerms,
) (CampaignHelper, error) {
	var after CampaignHelper
	campaign, err := s.withCampaign(ctx, caller.Application, campaignNumber, func(tx *db.Tx, c *Campaign) error {
		after = CampaignHelper{CampaignID: c.ID, Leader: leaderNumber, Terms: terms}
		if err := s.checkHelper(ctx, tx, *c, after); err != nil {
			return err
		}
		before, err := findHelper(ctx, tx, c.ID, leaderNumber)
		if err != nil {
			return err
		}
		if before == nil {
			err = db.Insert(ctx, tx, "helpers", after)
		} else {
			err = db.Update(ctx, tx, "helpers", after, "campaign_id", "leader")
		}
		if err != nil {
			return fmt.Errorf("save the terms of helper %s: %w", leaderNumber, err)
		}
		return writeAudit(ctx, tx, audit.Change{Actor: caller.Actor, Action: "campaign.helper_set", Subject: campaignNumber}, before, &after)
	})
	if err != nil {
		return CampaignHelper{}, err
	}
	return s.helperWithPayable(ctx, campaign, after)
}

// checkHelper refuses a leader who cannot help with a campaign, or terms that do not fit it.
func (s *Service) checkHelper(ctx context.Context, tx *db.Tx, c Campaign, h CampaignHelper) error {
	helper, err := leader.Find(ctx, tx, c.Application, h.Leader)
	if err != nil {
		return err
	}
	if helper.ID == c.LeaderID {
		return refuseOwnHelper()
	}
	for i, t := range h.Terms.SKUs {
		unknown := findSKU(c.SKUs, t.Code) == nil
		repeated := findSKUTerms(h.Terms.SKUs[:i], t.Code) != nil
		if unknown || repeated {
			return fault.BadField(fmt.Sprintf("skus[%d].code", i), notOneSKU.With())
		}
	}
	floor, err := s.platformFloor(ctx, tx, c)
	if err != nil {
		return err
	}
	return h.Terms.check(c, floor)
}

func refuseOwnHelper() error {
	return fault.Within("helper", fault.Refuse("same_owner", ownHelper.With()))
}

// platformFloor is the least that the platform's part of a sale may be:
// its minimum, plus the fee of the dearest channel that the supplier collects through.
func (s *Service) platformFloor(ctx context.Context, tx *db.Tx, c Campaign) (salesFloor, error) {
	rules, err := loadCommissionRules(ctx, tx, c.Application, tx.Now())
	if err != nil {
		return salesFloor{}, err
	}
	supplier, err := leader.ByID(ctx, tx, c.LeaderID)
	if err != nil {
		return salesFloor{}, fmt.Errorf("load supplier %s: %w", c.Leader, err)
	}
	accounts, err := s.Payments.MerchantAccounts(ctx, tx)
	if err != nil {
		return salesFloor{}, fmt.Errorf("load the merchant accounts' fee rates: %w", err)
	}
	var fee money.Rate
	for _, account := range accounts {
		if _, collects := supplier.Collector(account.Name); collects {
			fee = max(fee, account.RateBP)
		}
	}
	basis := rules.basis(c.Category, tx.Now())
	return salesFloor{ofPrice: basis.MinPlatformBP + fee, inviter: basis.InviterBP}, nil
}

// salesFloor is what must come out of the platform's part of a sale.
type salesFloor struct {
	ofPrice money.Rate // its minimum and the channel's fee
	inviter money.Rate // of the helper's commission, since any helper may have an inviter
}

// checkTerms refuses a campaign in which a sale, by the supplier or by any helper, would leave the platform too little.
func (s *Service) checkTerms(ctx context.Context, tx *db.Tx, c Campaign) error {
	floor, err := s.platformFloor(ctx, tx, c)
	if err != nil {
		return err
	}
	withoutHelper := HelperTerms{Markup: new(money.Fen(0))}
	if err := withoutHelper.check(c, floor); err != nil {
		return err
	}
	var onCampaignsTerms HelperTerms
	if err := onCampaignsTerms.check(c, floor); err != nil {
		return err
	}
	err = db.Each(ctx, tx, func(h CampaignHelper) error { return h.Terms.check(c, floor) }, selectHelpers+" WHERE campaign_id = $1", c.ID)
	if fault.Internal(err) != nil {
		return fmt.Errorf("load the helpers of campaign %s: %w", c.Number, err)
	}
	return err
}

// check refuses terms that would leave the platform less than its floor on any of a campaign's SKUs.
func (h HelperTerms) check(c Campaign, floor salesFloor) error {
	for _, sku := range c.SKUs {
		terms := h.forSKU(sku.Code, c.HelperTerms)
		if terms == nil {
			continue
		}
		if err := terms.Check(); err != nil {
			return err
		}
		if !split.TermsLeaveEnough(sku.Price, sku.SupplyPrice, *terms, floor.inviter, floor.ofPrice) {
			return refuseTerms(sku, *terms, floor)
		}
	}
	return nil
}

func refuseTerms(sku SKU, terms split.Terms, floor salesFloor) error {
	field := "supply_price"
	if terms.RateBP != 0 {
		field = "rate_bp"
	} else if terms.Markup != 0 {
		field = "markup"
	}
	code := reason.Quoted(sku.Code)
	price, supplyPrice := reason.Yuan(sku.Price), reason.Yuan(sku.SupplyPrice)
	markup, rate := reason.Yuan(terms.Markup), reason.Percent(terms.RateBP)
	least := reason.Percent(floor.ofPrice)
	why := termsTooCostly.With(code, price, supplyPrice, markup, rate, least)
	if floor.inviter > 0 && terms != (split.Terms{}) {
		why = termsTooCostlyWithInviter.With(code, price, supplyPrice, markup, rate, reason.Percent(floor.inviter), least)
	}
	return fault.Refuse("platform_share_too_low", why).On(field)
}
