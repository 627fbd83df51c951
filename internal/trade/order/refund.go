package order

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// OrderRefund (订单退款) is part or all of an order going back to its buyer.
type OrderRefund struct { //nolint:revive // the API's document has released this name
	LeaderID      int64               `json:"-"`
	ID            int64               `json:"-"`
	Number        string              `json:"number" example:"OR9C4K1X7WH2M8Q5TA0VB6NE3D"`
	Application   string              `json:"-"`
	Reference     string              `json:"reference" example:"after-sale-0001"`
	OrderID       int64               `json:"-"`
	OrderNumber   string              `json:"order" example:"OD3F9W1K6XC8M2Q7HA0TV5NB4R"`
	Status        Progress            `json:"status" enum:"created,processing,succeeded,failed" doc:"created: it waits for a share in flight, or for an earlier refund."`
	Amount        money.Fen           `json:"amount" example:"5000"`
	Parts         split.Parts         `json:"parts" doc:"Who bears it. Fixed when it is created. A negative part comes back to that party, as the platform's subsidy does."`
	ToWallet      money.Fen           `json:"account_amount,omitempty" doc:"How much of it goes to the wallet that paid a part of the order."`
	Undelivered   money.Fen           `json:"undelivered,omitempty" doc:"How much of it did not reach the buyer, although it has succeeded: it went to the merchant's bank account, or their wallet was closed. A discrepancy says whether they have since been paid."`
	Items         []split.Item        `json:"items,omitempty"`
	Freight       money.Fen           `json:"freight,omitempty"`
	Remark        string              `json:"remark,omitempty"`
	Cancellation  string              `json:"cancellation,omitempty" doc:"The cancellation that made it."`
	ChannelRefund string              `json:"channel_refund,omitempty" doc:"Its number under /v1/refunds, once it has gone to the channel."`
	CostsBack     channel.RefundCosts `json:"costs_back,omitzero" doc:"What it gives back of the payment's costs, as the channel's answer or bill says. Until then its proportion is booked."`
	Advance       string              `json:"advance,omitempty" doc:"The advance by which the platform may pay it for the supplier."`
	Advanced      money.Fen           `json:"advanced,omitempty" doc:"How much the platform has paid of it."`
	Receipt       string              `json:"-"` // the channel's number for it, once it has succeeded
	Reason        reason.Reason       `json:"reason,omitzero" doc:"Why it failed, or what it is waiting for."`
	Actor         string              `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt     time.Time           `json:"created_at"`
	UpdatedAt     time.Time           `json:"updated_at"`

	walletClosed bool // found as it succeeds, so ToWallet goes to suspense; this is not stored
}

// Owner implements idempotency.Owned.
func (r OrderRefund) Owner() string { return r.Application }

// atChannel is who bears the part of the refund that the channel makes.
func (r OrderRefund) atChannel() split.Parts { return r.Parts.AtChannel(r.ToWallet) }

var selectRefunds = db.Select[OrderRefund]("order_refunds")

// ListRefunds lists an order's refunds, oldest first.
func (s *Service) ListRefunds(ctx context.Context, q db.Querier, key Key) ([]OrderRefund, error) {
	refunds, err := db.All[OrderRefund](ctx, q, selectRefunds+ofOrder+" ORDER BY id", key.LeaderID, key.ID)
	if err != nil {
		return nil, fmt.Errorf("load the refunds of order %d: %w", key.ID, err)
	}
	return refunds, nil
}

// FindRefund loads one of an application's refunds of orders.
func FindRefund(ctx context.Context, q db.Querier, application, number string) (OrderRefund, error) {
	r, err := idempotency.FindSharded[OrderRefund](ctx, q, selectRefunds+byKey, application, number, idempotency.OrderRefunds)
	if errors.Is(err, db.ErrNoRows) {
		return OrderRefund{}, fault.Missing("refund", number)
	}
	if err != nil {
		return OrderRefund{}, fmt.Errorf("load refund %s: %w", number, err)
	}
	return r, nil
}

// setRefundStatus saves a refund with a new status, and emits its event. Only a failed refund keeps its reason.
func setRefundStatus(ctx context.Context, tx *db.Tx, r *OrderRefund, to Progress) error {
	from := r.Status
	r.Status = to
	r.UpdatedAt = tx.Now()
	if to != Failed {
		r.Reason = reason.Reason{}
	}
	if err := db.Advance(ctx, tx, "order_refunds", progressStates, from, *r); err != nil {
		return fmt.Errorf("save refund %s as %s: %w", r.Number, to, err)
	}
	return emitRefund(ctx, tx, *r)
}

func emitRefund(ctx context.Context, tx *db.Tx, r OrderRefund) error {
	if err := event.Emit(ctx, tx, r.Application, "order_refund."+event.Type(r.Status), r); err != nil {
		return fmt.Errorf("emit the event of refund %s: %w", r.Number, err)
	}
	return nil
}

// nextRefund returns the refund that has begun, or else the oldest that waits, or nil. Refunds go one at a time.
//
// The one that has begun need not be the oldest: a request gets its id before it gets the order's lock,
// and another can pass it in between. A refund begins with its first share order, since another
// refund would count the money that this brings back as its own.
func nextRefund(refunds []OrderRefund, shareOrders []ShareOrder) *OrderRefund {
	atChannel := first(refunds, func(r OrderRefund) bool { return r.Status == Processing })
	begun := first(refunds, func(r OrderRefund) bool {
		hasShareOrder := slices.ContainsFunc(shareOrders, func(o ShareOrder) bool { return o.Refund == r.Number })
		return r.Status == Created && hasShareOrder
	})
	oldest := first(refunds, func(r OrderRefund) bool { return r.Status == Created })
	return cmp.Or(atChannel, begun, oldest)
}

// refundAtChannel returns the order's refund of that number if it is waiting for the channel, or else nil.
func refundAtChannel(f *orderFunds, number string) *OrderRefund {
	return first(f.refunds, func(r OrderRefund) bool { return r.Number == number && r.Status == Processing })
}
