package order

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// OrderRefund is part or all of an order going back to its buyer.
type OrderRefund struct {
	LeaderID      int64        `json:"-"`
	ID            int64        `json:"-"`
	Number        string       `json:"number" example:"OR9C4K1X7WH2M8Q5TA0VB6NE3D"`
	Application   string       `json:"-"`
	Reference     string       `json:"reference" example:"after-sale-0001"`
	OrderID       int64        `json:"-"`
	OrderNumber   string       `json:"order" example:"OD3F9W1K6XC8M2Q7HA0TV5NB4R"`
	Status        Progress     `json:"status" enum:"created,processing,succeeded,failed" doc:"created: it waits for a share in flight, or for an earlier refund."`
	Amount        money.Fen    `json:"amount" example:"5000"`
	Parts         split.Parts  `json:"parts" doc:"Who bears it. Fixed when it is created."`
	Items         []split.Item `json:"items,omitempty"`
	Remark        string       `json:"remark,omitempty"`
	ChannelRefund string       `json:"channel_refund,omitempty" doc:"Its number under /v1/refunds, once it has gone to the channel."`
	Reason        string       `json:"reason,omitempty" doc:"Why it failed, or what it is waiting for."`
	Actor         string       `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt     time.Time    `json:"created_at"`
	UpdatedAt     time.Time    `json:"updated_at"`
}

// Owner implements idempotency.Owned.
func (r OrderRefund) Owner() string { return r.Application }

var selectRefunds = db.Select[OrderRefund]("order_refunds")

func refundsOf(ctx context.Context, q db.Querier, order Key) ([]OrderRefund, error) {
	return db.All[OrderRefund](ctx, q, selectRefunds+ofOrder+" ORDER BY id", order.LeaderID, order.ID)
}

// Refunds lists an order's refunds, oldest first.
func (m *Service) Refunds(ctx context.Context, q db.Querier, order Key) ([]OrderRefund, error) {
	return refundsOf(ctx, q, order)
}

// FindRefund loads one of an application's refunds of orders.
func FindRefund(ctx context.Context, q db.Querier, application, number string) (OrderRefund, error) {
	r, err := idempotency.FindSharded[OrderRefund](ctx, q, selectRefunds+byKey, application, number, idempotency.OrderRefunds)
	return r, db.OrMissing(err, fault.Missing("refund", number))
}

// StartRefund saves a refund whose parts are settled. From a wallet it is also made; through a channel, [Service.Drive] sees to that.
func (m *Service) StartRefund(ctx context.Context, tx *db.Tx, order Key, r OrderRefund) (OrderRefund, error) {
	err := m.with(ctx, tx, order, r.Actor, func(p *orderFunds) error {
		r.LeaderID, r.OrderID, r.OrderNumber, r.Application = p.LeaderID, p.ID, p.OrderNumber, p.Application
		r.Status, r.Amount, r.CreatedAt, r.UpdatedAt = Created, r.Parts.Sum(), p.now(), p.now()
		if err := db.Insert(ctx, tx, "order_refunds", r); err != nil {
			return err
		}
		if !p.viaChannel() {
			return p.refundToWallet(ctx, &r)
		}
		if err := p.Payments.AdmitOrderRefund(ctx, tx, r.Number); err != nil {
			return err
		}
		p.NextStepAt = p.now()
		return event.Emit(ctx, tx, r.Application, "order_refund.created", r)
	})
	return r, err
}

func (p *orderFunds) moveRefund(ctx context.Context, r *OrderRefund, to Progress) error {
	from := r.Status
	r.Status, r.UpdatedAt = to, p.now()
	if to != Failed {
		r.Reason = ""
	}
	if err := db.Advance(ctx, p.tx, "order_refunds", progress, from, *r); err != nil {
		return err
	}
	return event.Emit(ctx, p.tx, r.Application, "order_refund."+event.Type(to), r)
}

// nextRefund returns the refund that has begun, or else the oldest that waits, so that they go one at a time.
// The first need not be the oldest: a request gets its id before the order's lock, and another can pass it in between.
// A refund begins with its first instruction, since another would count what that brings back as its own.
func (p *orderFunds) nextRefund() *OrderRefund {
	return cmp.Or(
		p.findRefund(func(r OrderRefund) bool { return r.Status == Processing }),
		p.findRefund(func(r OrderRefund) bool {
			return r.Status == Created && p.find(func(i ShareOrder) bool { return i.Refund == r.Number }) != nil
		}),
		p.findRefund(func(r OrderRefund) bool { return r.Status == Created }))
}

func (p *orderFunds) findRefund(match func(OrderRefund) bool) *OrderRefund {
	if i := slices.IndexFunc(p.refunds, match); i >= 0 {
		return &p.refunds[i]
	}
	return nil
}

// advanceRefund takes a refund's next step. Shares are asked back first, because the
// refund comes out of the supplier's account, which may have too little without them.
// The buyer does not wait for a return that stalls.
func (p *orderFunds) advanceRefund(ctx context.Context, r *OrderRefund) (nextAction, error) {
	if r.Status == Processing {
		return p.inTurnWithReturns(nextAction{refund: r.ChannelRefund}, r.ChannelRefund), nil // the channel's answer comes through RefundEnded
	}
	for _, role := range []split.Role{split.Helper, split.Platform} {
		if back, ok := p.returnFor(r, role); ok {
			return p.instruct(ctx, back)
		}
	}
	var sharedWith []channel.Receiver
	for _, i := range p.Sent {
		if i.Kind == Share && i.Status == Succeeded && i.Receiver != nil {
			sharedWith = append(sharedWith, *i.Receiver)
		}
	}
	if p.rules.RefundsWithinHeld && len(sharedWith) > 0 && p.Held > 0 && r.Amount > p.Held {
		return p.release(ctx, r.Number)
	}
	var err error
	if r.ChannelRefund, err = p.Payments.StartOrderRefund(ctx, p.tx, payment.OrderRefund{
		Source: r.Number, Payment: p.Funding.Payment, Reference: r.Reference, Amount: r.Amount, Remark: r.Remark, Actor: r.Actor, SharedWith: sharedWith,
	}); err != nil {
		return nextAction{}, err
	}
	return nextAction{refund: r.ChannelRefund}, p.moveRefund(ctx, r, Processing)
}

// RefundEnded books the channel's final word on an order's refund.
func (m *Service) RefundEnded(ctx context.Context, tx *db.Tx, ended *payment.Refund, result channel.RefundResult, actor string) (booked payment.Booked, err error) {
	unlocked, err := FindRefund(ctx, tx, ended.Application, ended.Source)
	if err != nil {
		return booked, err
	}
	err = m.with(ctx, tx, Key{unlocked.LeaderID, unlocked.OrderID}, actor, func(p *orderFunds) (err error) {
		r := p.findRefund(func(r OrderRefund) bool { return r.Number == ended.Source && r.Status == Processing })
		if r == nil {
			return fmt.Errorf("refund %s has ended at the channel, and its order is not waiting for it", ended.Source)
		}
		if result.State == channel.Succeeded {
			booked.Clearing = p.Funding.Escrow
			booked.Posting, err = p.refundThroughChannel(ctx, r, result.Returned)
		} else {
			r.Reason = result.Reason
			err = p.moveRefund(ctx, r, Failed)
		}
		if p.NextStepAt = p.now(); err != nil || p.nextRefund() != nil {
			return err
		}
		p.wait("")
		return p.convertShortfallToDebt(ctx)
	})
	return booked, err
}
