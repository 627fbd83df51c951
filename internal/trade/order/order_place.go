package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// placement is a request for an order, on its way to a commit.
type placement struct {
	OrderRequest
	caller idempotency.Caller
	key    idempotency.Key
}

// placementResult is what became of a placement: an order, or else a refusal.
type placementResult struct {
	written idempotency.Written[Order]
	refusal *fault.Error
}

// Place takes an order. In one transaction it checks the campaign, fixes the prices and
// the commissions, takes the stock and, if a wallet is named, the money.
func (s *Service) Place(ctx context.Context, caller idempotency.Caller, r OrderRequest) (idempotency.Written[Order], error) {
	if err := r.check(); err != nil {
		return idempotency.Written[Order]{}, err
	}
	key, err := s.Directory.Key(idempotency.Orders, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Order]{}, err
	}
	results, err := s.placements.Do(ctx, placement{OrderRequest: r, caller: caller, key: key})
	if err != nil {
		return idempotency.Written[Order]{}, fmt.Errorf("place order %s: %w", key.Number, err)
	}
	if results[0].refusal != nil {
		return idempotency.Written[Order]{}, results[0].refusal
	}
	written := results[0].written
	if written.Replay {
		written.Record, err = s.withPayable(ctx, written.Record)
	}
	return written, err
}

// placeAll is the write path of orders. Like that of transactions, it locks
// what they all need, decides each in memory, and saves them in the same few statements.
func (s *Service) placeAll(ctx context.Context, tx *db.Tx, placements []placement) ([]placementResult, error) {
	batch, err := s.newOrderBatch(ctx, tx, placements)
	if err != nil {
		return nil, err
	}
	results := make([]placementResult, len(placements))
	for i, p := range placements {
		written, err := batch.decide(p)
		if fault.Internal(err) != nil {
			return nil, fmt.Errorf("decide order %s: %w", p.key.Number, err)
		}
		results[i] = placementResult{written: written, refusal: fault.From(err)}
	}
	if err := batch.save(ctx); err != nil {
		return nil, err
	}
	return results, nil
}

// decide answers one placement: with a new order, with the order that it repeats, or with a refusal.
func (b *orderBatch) decide(p placement) (idempotency.Written[Order], error) {
	id, isNew, err := b.keys.Check(p.key)
	if err != nil {
		return idempotency.Written[Order]{}, err
	}
	if isNew {
		if err := b.place(p, id); err != nil {
			return idempotency.Written[Order]{}, err
		}
	}
	o := *b.orders[p.key.Number]
	o.Payable = b.ways[o.Number]
	return idempotency.Written[Order]{Record: o, Replay: !isNew}, nil
}

// place adds one order to the batch, or refuses it and changes nothing.
func (b *orderBatch) place(p placement, id int64) error {
	list, err := b.earnersOf(p)
	if err != nil {
		return err
	}
	if err := b.cancelled.admit(p); err != nil {
		return err
	}
	now := b.tx.Now()
	unpaid := p.newOrder(id, list)
	unpaid.CreatedAt = now
	unpaid.DueAt = now.Add(b.service.ExpireAfter)
	if err := b.price(&unpaid, p, list); err != nil {
		return err
	}
	if err := unpaid.setWalletPart(p.Account, p.AccountAmount); err != nil {
		return err
	}
	if unpaid.Inviter == "" {
		list = list.without(split.Inviter)
	}
	bought := newPurchase(&unpaid, list, p.Account)
	if err := b.checker.admit(bought, unpaid.Parts); err != nil {
		return err
	}
	ways, err := b.payable(p, &unpaid, list)
	if err != nil {
		return err
	}

	funds := newFunds(&unpaid, list)
	for _, c := range funds.commissions {
		c.Basis.Rates = ratesOf(c.Role, unpaid.Lines)
	}
	o := unpaid
	switch {
	case unpaid.AccountAmount > 0:
		if err := b.service.holdWalletPart(b.spends, funds, p.Metadata); err != nil {
			return err
		}
	case p.Account != "":
		if err := b.service.spend(b.spends, funds, p.Account, p.Metadata, now); err != nil {
			return err
		}
		o = unpaid.paid(funds.Funding, now, b.service.CompleteAfter)
	}

	// From here on nothing can refuse the order.
	b.checker.count(bought, o.Total)
	b.stock.take(&o)
	b.keys.Use(p.key)
	b.orders[o.Number] = &o
	b.ways[o.Number] = ways
	b.placed = append(b.placed, unpaid)
	b.funds = append(b.funds, funds)
	return nil
}

// newOrder returns the order that a placement asks for, as yet without its lines, prices and times.
func (p placement) newOrder(id int64, list earners) Order {
	supplier := list.of(split.Supplier)
	o := Order{
		Key:         Key{LeaderID: supplier.ID, ID: id},
		Number:      p.key.Number,
		Application: p.caller.Application,
		Reference:   p.Reference,
		Status:      Unpaid,
		Campaign:    p.Campaign,
		Group:       p.group(),
		Leader:      supplier.Number,
		Helper:      p.Helper,
		Buyer:       p.Buyer,
		Freight:     p.Freight,
		Metadata:    p.Metadata,
		Actor:       p.caller.Actor,
	}
	o.setDiscounts(p.discounts())
	return o
}

func (b *orderBatch) supplierOf(p placement) (leader.Leader, error) {
	if p.Priced != nil {
		return b.leaders.Require(p.caller.Application, "priced.leader", p.Priced.Leader)
	}
	campaign, exists := b.campaignOf(p)
	if !exists {
		return leader.Leader{}, fault.Refuse("unknown_campaign", unknownCampaign.With(reason.Quoted(p.Campaign))).On("campaign")
	}
	return b.leaders[campaign.Leader], nil
}

// earnersOf returns the leaders who may earn on an order, or a refusal.
func (b *orderBatch) earnersOf(p placement) (earners, error) {
	supplier, err := b.supplierOf(p)
	if err != nil {
		return nil, err
	}
	if p.Helper == "" {
		return newEarners(earner{split.Supplier, supplier}), nil
	}
	helper, err := b.leaders.Require(p.caller.Application, "helper", p.Helper)
	if err != nil {
		return nil, err
	}
	if helper.ID == supplier.ID {
		return nil, refuseOwnHelper()
	}
	list := newEarners(earner{split.Supplier, supplier}, earner{split.Helper, helper}, earner{split.Inviter, b.leaders[helper.Inviter]})
	if helper.Inviter == supplier.Number {
		return list.without(split.Inviter), nil // what they earn as the inviter is in their own part
	}
	return list, nil
}
