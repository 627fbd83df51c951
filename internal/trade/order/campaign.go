package order

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

const (
	maxSKUs       = 500
	maxCodeLength = 64 // characters of a SKU's code
)

// CampaignStatus is where a campaign stands. Only an open one takes orders, and only until its cut-off.
type CampaignStatus string

// The statuses of a campaign.
const (
	Open   CampaignStatus = "open"
	Paused CampaignStatus = "paused"
	Closed CampaignStatus = "closed"
)

var campaignStates = db.Machine[CampaignStatus]{
	Open:   {Paused, Closed},
	Paused: {Open, Closed},
}

// Offer is a SKU's prices and stock.
type Offer struct {
	Price       money.Fen `json:"price" minimum:"1" maximum:"10000000000" doc:"What a buyer pays, before any helper's markup." example:"5000"`
	SupplyPrice money.Fen `json:"supply_price" minimum:"0" maximum:"10000000000" doc:"What the supplier gets." example:"4000"`
	Stock       int64     `json:"stock" minimum:"0" maximum:"1000000000000" doc:"What is left to sell." example:"100"`
}

// SKU is one thing that a campaign sells.
type SKU struct {
	CampaignID int64  `json:"-"`
	Code       string `json:"code" minLength:"1" maxLength:"64" example:"orange-5kg"`
	Offer
	Cancellation string `json:"cancellation,omitempty" readOnly:"true" doc:"The cancellation of this SKU alone. It can no longer be ordered or changed."`
}

// Campaign (团购) is one supplier's sale.
type Campaign struct {
	ID           int64          `json:"-"`
	Number       string         `json:"number" example:"CP8H3X6K1WM9C4Q0TA7VB5NR2E"`
	Application  string         `json:"-"`
	Reference    string         `json:"reference" example:"oranges-2026-01"`
	LeaderID     int64          `json:"-"`
	Leader       string         `json:"leader" example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Title        string         `json:"title" example:"赣南脐橙产地直发"`
	Category     string         `json:"category,omitempty" example:"生鲜"`
	Status       CampaignStatus `json:"status" enum:"open,paused,closed"`
	Cancellation string         `json:"cancellation,omitempty" doc:"The cancellation of the whole campaign, which is then closed."`
	HelperTerms  *split.Terms   `json:"helper_terms,omitempty" doc:"For helpers who have none of their own."`
	EndsAt       time.Time      `json:"ends_at"`
	Actor        string         `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt    time.Time      `json:"created_at"`
	SKUs         []SKU          `json:"skus,omitempty" db:"-" doc:"Given when one campaign is read."`
	Payable      []WayToPay     `json:"payable,omitempty" db:"-" doc:"Each way to pay, with its verdict on one item of every SKU, sold by the supplier or on helper_terms. Not in lists or events."`
	DeliveryTerms
}

// CampaignRequest asks for a new campaign, which is open at once.
type CampaignRequest struct {
	Reference   string       `json:"reference" minLength:"1" maxLength:"64" doc:"Your own id for the campaign, and the idempotency key." example:"oranges-2026-01"`
	Leader      string       `json:"leader" maxLength:"32" doc:"The supplier." example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Title       string       `json:"title" minLength:"1" maxLength:"128" example:"赣南脐橙产地直发"`
	Category    string       `json:"category,omitempty" maxLength:"32" doc:"Chooses the commission rule, and so the freeze." example:"生鲜"`
	EndsAt      time.Time    `json:"ends_at" doc:"The cut-off: from then on it takes no order."`
	HelperTerms *split.Terms `json:"helper_terms,omitempty" doc:"Lets any leader help on these terms. Without it, only those given their own can."`
	SKUs        []SKU        `json:"skus" minItems:"1" maxItems:"500"`
	DeliveryTerms
}

// AddCampaign saves a campaign, unless its prices would leave the platform too little.
func (s *Service) AddCampaign(ctx context.Context, caller idempotency.Caller, r CampaignRequest) (idempotency.Written[Campaign], error) {
	key, err := s.Directory.Key(idempotency.Campaigns, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Campaign]{}, err
	}
	load := func(ctx context.Context, q db.Querier, _ int64) (Campaign, error) {
		return findCampaignWithSKUs(ctx, q, caller.Application, key.Number, noLock)
	}
	written, err := idempotency.Once(ctx, s.DB, key, load, func(tx *db.Tx, id int64) (Campaign, error) {
		supplier, err := leader.Require(ctx, tx, caller.Application, "leader", r.Leader)
		if err != nil {
			return Campaign{}, err
		}
		c := Campaign{
			ID:          id,
			Number:      key.Number,
			Application: caller.Application,
			Reference:   r.Reference,
			LeaderID:    supplier.ID,
			Leader:      supplier.Number,
			Title:       r.Title,
			Category:    r.Category,
			Status:      Open,
			HelperTerms: r.HelperTerms,
			EndsAt:      r.EndsAt,
			Actor:       caller.Actor,
			CreatedAt:   tx.Now(),
			SKUs:        slices.Clone(r.SKUs),

			DeliveryTerms: r.withDefaults(),
		}
		for i := range c.SKUs {
			c.SKUs[i].CampaignID = id
			c.SKUs[i].Cancellation = "" // a caller may send a copy of another campaign's SKU
		}
		if err := c.checkNew(tx.Now()); err != nil {
			return Campaign{}, err
		}
		if err := s.checkTerms(ctx, tx, c); err != nil {
			return Campaign{}, err
		}
		return insertCampaign(ctx, tx, c)
	})
	if err != nil {
		return written, err
	}
	written.Record, err = s.campaignWithPayable(ctx, written.Record)
	return written, err
}

func (c Campaign) checkNew(now time.Time) error {
	if !c.EndsAt.After(now) {
		return fault.NotFuture("ends_at")
	}
	if err := c.checkShipBy(now); err != nil {
		return err
	}
	for i, sku := range c.SKUs {
		field := fmt.Sprintf("skus[%d].code", i)
		if findSKU(c.SKUs[:i], sku.Code) != nil {
			return fault.BadField(field, repeatedSKU.With())
		}
		if err := fault.CheckName(field, sku.Code, maxCodeLength); err != nil {
			return err
		}
	}
	return nil
}

func findSKU(skus []SKU, code string) *SKU {
	return first(skus, func(sku SKU) bool { return sku.Code == code })
}

// insertCampaign saves a new campaign, and returns it as any later read will.
func insertCampaign(ctx context.Context, tx *db.Tx, c Campaign) (Campaign, error) {
	if err := db.Insert(ctx, tx, "campaigns", c); err != nil {
		return Campaign{}, fmt.Errorf("insert campaign %s: %w", c.Number, err)
	}
	if err := db.Insert(ctx, tx, "skus", c.SKUs...); err != nil {
		return Campaign{}, fmt.Errorf("insert the SKUs of campaign %s: %w", c.Number, err)
	}
	stored, err := findCampaignWithSKUs(ctx, tx, c.Application, c.Number, noLock)
	if err != nil {
		return Campaign{}, err
	}
	return stored, emitCampaign(ctx, tx, stored)
}

func emitCampaign(ctx context.Context, tx *db.Tx, c Campaign) error {
	if err := event.Emit(ctx, tx, c.Application, "campaign."+event.Type(c.Status), c); err != nil {
		return fmt.Errorf("emit the event of campaign %s: %w", c.Number, err)
	}
	return nil
}

var (
	selectCampaigns = db.Select[Campaign]("campaigns")
	selectSKUs      = db.Select[SKU]("skus")
)

// lockClause ends a query, and says whether it locks its rows.
type lockClause string

const (
	noLock    lockClause = ""
	forUpdate lockClause = " FOR UPDATE"
)

func findCampaign(ctx context.Context, q db.Querier, application, number string, lock lockClause) (Campaign, error) {
	c, err := db.One[Campaign](ctx, q, selectCampaigns+idempotency.ByNumber("campaigns")+" AND application = $2"+string(lock), number, application)
	if errors.Is(err, db.ErrNoRows) {
		return Campaign{}, fault.Missing("campaign", number)
	}
	if err != nil {
		return Campaign{}, fmt.Errorf("load campaign %s: %w", number, err)
	}
	return c, nil
}

func findCampaignWithSKUs(ctx context.Context, q db.Querier, application, number string, lock lockClause) (Campaign, error) {
	c, err := findCampaign(ctx, q, application, number, lock)
	if err != nil {
		return Campaign{}, err
	}
	c.SKUs, err = db.All[SKU](ctx, q, selectSKUs+" WHERE campaign_id = $1 ORDER BY code", c.ID)
	if err != nil {
		return Campaign{}, fmt.Errorf("load the SKUs of campaign %s: %w", number, err)
	}
	return c, nil
}

// FindCampaign loads one of an application's campaigns, with its SKUs and its ways to pay.
func (s *Service) FindCampaign(ctx context.Context, application, number string) (Campaign, error) {
	c, err := findCampaignWithSKUs(ctx, s.DB, application, number, noLock)
	if err != nil {
		return Campaign{}, err
	}
	return s.campaignWithPayable(ctx, c)
}

// CampaignFilter narrows a list of campaigns.
type CampaignFilter struct {
	Reference string         `query:"reference"`
	Name      string         `query:"name" maxLength:"128" doc:"Only those whose title holds these words."`
	Leader    string         `query:"leader"`
	Status    CampaignStatus `query:"status" enum:"open,paused,closed"`
	EndsAfter time.Time      // leaves out those whose cut-off has come by then
}

var campaignListing = db.Listing[Campaign]{
	Select:   selectCampaigns,
	Time:     "created_at",
	ID:       "id",
	Position: func(c Campaign) (time.Time, int64) { return c.CreatedAt, c.ID },
}

// ListCampaigns lists an application's campaigns.
func (s *Service) ListCampaigns(ctx context.Context, application string, f CampaignFilter, paging db.Paging) (db.Page[Campaign], error) {
	filter := db.Filter{}.And("application = ?", application).
		Containing(s.DB, "title", f.Name).
		If("leader = ?", f.Leader).
		If("status = ?", f.Status)
	if !f.EndsAfter.IsZero() {
		filter = filter.And("ends_at > ?", f.EndsAfter)
	}
	if f.Reference != "" {
		filter = idempotency.WithNumbers(filter, "campaigns", s.Directory.Number(idempotency.Campaigns, application, f.Reference))
	}
	page, err := campaignListing.Page(ctx, s.DB, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list campaigns: %w", err)
	}
	return page, nil
}
