package order

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// placing is a request on its way to a commit.
type placing struct {
	OrderRequest
	caller idempotency.Caller
	key    idempotency.Key
}

func (p placing) purchase(promise Promise) purchase {
	return purchase{
		application: p.caller.Application, reference: p.Reference, buyer: p.Buyer, account: p.Account,
		supplierWallet: promise.Supplier.Wallet, helperWallet: promise.Helper.Wallet, labels: p.Metadata,
	}
}

// placed is what became of one.
type placed struct {
	idempotency.Written[Order]
	refusal *fault.Error
}

// Place takes an order. In one transaction it checks the campaign, fixes the prices and
// the commissions, takes the stock and, if a wallet is named, the money.
func (s *Service) Place(ctx context.Context, caller idempotency.Caller, r OrderRequest) (none idempotency.Written[Order], err error) {
	if err := r.check(); err != nil {
		return none, err
	}
	key, err := s.Directory.Key(idempotency.Orders, caller, r.Reference, r)
	if err != nil {
		return none, err
	}
	results, err := s.placings.Do(ctx, placing{r, caller, key})
	if err != nil {
		return none, err
	}
	if results[0].refusal != nil {
		return none, results[0].refusal
	}
	return results[0].Written, nil
}

// placeAll is the write path of orders. Like that of transactions, it locks
// what they all need, decides each in memory, and saves them in the same few statements.
func (s *Service) placeAll(ctx context.Context, tx *db.Tx, placings []placing) ([]placed, error) {
	c, err := s.openCounter(ctx, tx, placings)
	if err != nil {
		return nil, err
	}
	results := make([]placed, len(placings))
	for i, p := range placings {
		if results[i].Written, err = c.decide(p); err != nil && !errors.As(err, &results[i].refusal) {
			return nil, err
		}
	}
	return results, c.save(ctx)
}

func (c *orderBatch) decide(p placing) (written idempotency.Written[Order], err error) {
	id, free, err := c.claims.Check(p.key)
	if err != nil {
		return written, err
	}
	if written.Replay = !free; free {
		if err := c.take(p, id); err != nil {
			return written, err
		}
	}
	written.Record = *c.known[p.key.Number]
	return written, nil
}

// take places one order, or refuses it and changes nothing.
func (c *orderBatch) take(p placing, id int64) error {
	promise, err := c.parties(p, id)
	if err != nil {
		return err
	}
	unpaid, err := c.price(p, &promise)
	if err != nil {
		return err
	}
	bought := p.purchase(promise)
	if err := c.checker.admit(bought, unpaid); err != nil {
		return err
	}
	o, draft := unpaid, c.Draft(c.tx, promise)
	if p.Account != "" {
		funding, err := draft.Pay(c.till, p.Account, p.Metadata)
		if err != nil {
			return err
		}
		o = c.paid(unpaid, funding, c.tx.Now())
	}
	c.checker.count(bought, unpaid)
	c.stock.move(&o, -1)
	c.claims.Use(p.key)
	c.known[o.Number], c.unpaid, c.drafts = &o, append(c.unpaid, unpaid), append(c.drafts, draft)
	return nil
}

// parties begins an order's promise.
func (c *orderBatch) parties(p placing, id int64) (promise Promise, err error) {
	promise = Promise{Number: p.key.Number, Reference: p.Reference, Caller: p.caller}
	switch campaign, exists := c.campaignOf(p); {
	case p.Priced != nil:
		promise.Supplier, err = c.leaders.Named(p.caller.Application, "priced.leader", p.Priced.Leader)
	case exists:
		promise.Supplier = c.leaders[campaign.Leader]
	default:
		err = fault.Refuse("unknown_campaign", "campaign %q does not exist", p.Campaign).On("campaign")
	}
	if promise.Order = (Key{LeaderID: promise.Supplier.ID, ID: id}); err != nil || p.Helper == "" {
		return promise, err
	}
	if promise.Helper, err = c.leaders.Named(p.caller.Application, "helper", p.Helper); err == nil && promise.Helper.ID == promise.Supplier.ID {
		err = ownCampaign()
	}
	return promise, err
}

// price draws up the order, and completes its promise.
func (c *orderBatch) price(p placing, promise *Promise) (o Order, err error) {
	now := c.tx.Now()
	o = Order{
		Key: promise.Order, Number: p.key.Number, Application: p.caller.Application, Reference: p.Reference, Status: Unpaid,
		Campaign: p.Campaign, Leader: promise.Supplier.Number, Helper: p.Helper, Buyer: p.Buyer, Freight: p.Freight, Discount: p.Discount,
		Metadata: p.Metadata, Actor: p.caller.Actor, CreatedAt: now, DueAt: now.Add(c.ExpireAfter),
	}
	category, err := c.fillLines(&o, p)
	if err != nil {
		return o, err
	}
	if o.Parts, err = split.Calculate(o.Lines, o.Freight, o.Discount); err != nil {
		return o, err
	}
	o.Total, o.Basis = o.Parts.Sum(), c.rules[o.Application].Basis(category, now)
	if o.Basis.Calculator = split.CalculatorVersion; o.Total == 0 {
		return o, fault.BadField("discount.amount", "leaves nothing to pay")
	}
	if !split.LeavesEnough(o.Parts, 0, o.Basis.MinPlatformBP) {
		return o, fault.Refuse("platform_share_too_low", "the platform would keep %d of %d, and its minimum is %d bp", o.Parts.Platform, o.Total, o.Basis.MinPlatformBP)
	}
	promise.Parts, promise.Basis, promise.Rates = o.Parts, o.Basis, map[split.Role][]Rate{}
	for _, l := range o.Lines {
		promise.Rates[split.Supplier] = append(promise.Rates[split.Supplier], Rate{SKU: l.SKU, Quantity: l.Quantity, Each: l.SupplyPrice})
		promise.Rates[split.Helper] = append(promise.Rates[split.Helper], Rate{SKU: l.SKU, Quantity: l.Quantity, Each: l.Markup, RateBP: l.RateBP})
	}
	return o, nil
}

// fillLines takes the snapshot of prices and terms. It returns the order's category.
func (c *orderBatch) fillLines(o *Order, p placing) (string, error) {
	if p.Priced != nil {
		for _, item := range p.Priced.Items {
			o.Lines = append(o.Lines, split.Line{Item: item.Item, Price: item.Price, SupplyPrice: item.SupplyPrice, Terms: item.Terms})
		}
		return p.Priced.Category, nil
	}
	campaign, _ := c.campaignOf(p)
	if o.CampaignID = campaign.ID; campaign.Status != Open || !o.CreatedAt.Before(campaign.EndsAt) {
		return "", fault.Refuse("campaign_not_open", "campaign %s is paused, closed or past its cut-off", campaign.Number).On("campaign").About(campaign.Number)
	}
	own := c.terms[helperKey{campaign.ID, p.Helper}]
	for i, item := range p.Items {
		line, err := c.stock.line(campaign.ID, item)
		if err != nil {
			return "", fault.Within(fmt.Sprintf("items[%d]", i), err)
		}
		if p.Helper != "" {
			terms := own.of(item.SKU, campaign.HelperTerms)
			if terms == nil {
				return "", fault.Refuse("no_terms", "helper: %s has no terms for SKU %q, and the campaign has none for all", p.Helper, item.SKU).On("helper")
			}
			line.Terms = *terms
		}
		o.Lines = append(o.Lines, line)
	}
	return campaign.Category, nil
}
