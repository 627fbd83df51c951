package order

import (
	"context"
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// OrderRefundRequest gives back part or all of an order: an amount, some items and freight, or all that is left.
type OrderRefundRequest struct { //nolint:revive // the API's document has released this name
	Order     string       `json:"-" key:"order"`
	Reference string       `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for the refund, and the idempotency key. After a failure, use a new one." example:"after-sale-0001"`
	Amount    money.Fen    `json:"amount,omitempty" minimum:"1" maximum:"9007199254740991" example:"5000"`
	Items     []split.Item `json:"items,omitempty" maxItems:"100" doc:"Instead of an amount: what the buyer paid for these."`
	Freight   money.Fen    `json:"freight,omitempty" minimum:"1" maximum:"10000000000" doc:"Of the order's freight, alone or with items. The supplier bears it."`
	Remainder bool         `json:"remainder,omitempty" doc:"Instead of those: all that is left of the order."`
	BorneBy   split.Role   `json:"borne_by,omitempty" enum:"supplier,helper,inviter,platform" doc:"One party bears all of it, out of their part. Without it, each bears their share."`
	Remark    string       `json:"remark,omitempty" maxLength:"256" doc:"Why; shown to the buyer." example:"坏果赔付"`

	AdvanceReason string `json:"advance_reason,omitempty" maxLength:"256" doc:"Lets the platform pay the refund if the supplier cannot, and says why. It needs the scope finance."`
}

func (r OrderRefundRequest) refund() split.Refund {
	return split.Refund{Amount: r.Amount, Items: r.Items, Freight: r.Freight, Remainder: r.Remainder, BorneBy: r.BorneBy}
}

// Refund fixes who bears a refund, and takes it as far as it can go now.
func (s *Service) Refund(ctx context.Context, caller idempotency.Caller, request OrderRefundRequest) (idempotency.Written[OrderRefund], error) {
	if err := request.refund().Check(); err != nil {
		return idempotency.Written[OrderRefund]{}, err
	}
	key, err := s.Directory.Key(idempotency.OrderRefunds, caller, request.Reference, request)
	if err != nil {
		return idempotency.Written[OrderRefund]{}, err
	}
	o, err := s.FindOrder(ctx, caller.Application, request.Order)
	if err != nil {
		return idempotency.Written[OrderRefund]{}, err
	}
	key.ShardKey = o.LeaderID

	load := func(ctx context.Context, q db.Querier, _ int64) (OrderRefund, error) {
		return FindRefund(ctx, q, caller.Application, key.Number)
	}
	written, err := idempotency.Once(ctx, s.DB, key, load, func(tx *db.Tx, id int64) (OrderRefund, error) {
		r := request.newRefund(idempotency.Identity{ID: id, Number: key.Number}, caller.Actor)
		err := s.withBareFunds(ctx, tx, o.Key, caller.Actor, func(f *orderFunds) error {
			if err := s.loadRefunds(ctx, tx, f); err != nil {
				return err
			}
			return s.acceptRefund(ctx, tx, f, &r, request)
		})
		return r, err
	})
	if err != nil {
		return written, err
	}
	if written.Record.Status != Created {
		return written, nil
	}

	if err := s.AdvancePayout(ctx, o.Key, caller.Actor); err != nil {
		return written, fmt.Errorf("send refund %s: %w", key.Number, err)
	}
	written.Record, err = FindRefund(ctx, s.DB, caller.Application, key.Number)
	return written, err
}

func (r OrderRefundRequest) newRefund(identity idempotency.Identity, actor string) OrderRefund {
	return OrderRefund{
		ID:        identity.ID,
		Number:    identity.Number,
		Reference: r.Reference,
		Items:     r.Items,
		Freight:   r.Freight,
		Remark:    r.Remark,
		Actor:     actor,
	}
}

// acceptRefund does all that a caller's request does to a locked order, whose refunds have been loaded.
func (s *Service) acceptRefund(ctx context.Context, tx *db.Tx, f *orderFunds, r *OrderRefund, request OrderRefundRequest) error {
	if err := s.makeRefund(ctx, tx, f, r, request.refund()); err != nil {
		return err
	}
	if request.AdvanceReason != "" {
		if err := s.allowAdvance(ctx, tx, f, r, request.AdvanceReason); err != nil {
			return err
		}
	}
	return s.tellCancellations(ctx, tx, f)
}

// makeRefund fixes who bears a new refund of a locked order, whose refunds have been loaded, and saves it.
func (s *Service) makeRefund(ctx context.Context, tx *db.Tx, f *orderFunds, r *OrderRefund, asked split.Refund) error {
	division, err := divideRefund(ctx, tx, f, asked)
	if err != nil {
		return err
	}
	r.Parts = division.Parts
	r.ToWallet = division.ToWallet
	// This comes second, so that a refund which can never be made is refused, and not told to try again.
	if err := s.loadSharing(ctx, tx, f); err != nil {
		return err
	}
	return s.insertRefund(ctx, tx, f, r)
}

// divideRefund says who bears how much of a new refund of a locked order, and where it goes, or refuses it.
func divideRefund(ctx context.Context, tx *db.Tx, f *orderFunds, refund split.Refund) (split.Division, error) {
	o, err := orderByKey(ctx, tx, f.Key)
	if err != nil {
		return split.Division{}, err
	}
	if o.PaidAt.IsZero() {
		return split.Division{}, o.wrongStatus(cannotRefund)
	}
	division, err := o.refundable(f.refunds).Divide(refund)
	if over, ok := errors.AsType[*split.OverRefundError](err); ok {
		return split.Division{}, wallet.ExceedsOriginal(o.Number, over.Amount, over.Left)
	}
	if err != nil {
		return split.Division{}, err
	}
	return division, refuseClosedWallet(ctx, tx, f)
}

// refundable returns what an order's refunds, open ones included, leave of it.
func (o Order) refundable(refunds []OrderRefund) split.Refundable {
	left := split.Refundable{OrderNumber: o.Number, Lines: o.Lines, Left: o.Parts, Freight: o.Freight, WalletPart: o.AccountAmount}
	for _, r := range refunds {
		if r.Status != Failed {
			left = left.After(split.Refund{Items: r.Items, Freight: r.Freight}, split.Division{Parts: r.Parts, ToWallet: r.ToWallet})
		}
	}
	return left
}

// StartRefund saves a refund whose id, number and parts are fixed already, without sending it.
// Tests use it to let one refund overtake another; all other callers use [Service.Refund].
func (s *Service) StartRefund(ctx context.Context, tx *db.Tx, key Key, r OrderRefund) (OrderRefund, error) {
	err := s.withFunds(ctx, tx, key, r.Actor, func(f *orderFunds) error { return s.insertRefund(ctx, tx, f, &r) })
	return r, err
}

// insertRefund saves a new refund. One to a wallet is made at once, and one through a channel is queued.
func (s *Service) insertRefund(ctx context.Context, tx *db.Tx, f *orderFunds, r *OrderRefund) error {
	r.LeaderID = f.LeaderID
	r.OrderID = f.ID
	r.OrderNumber = f.OrderNumber
	r.Application = f.Application
	r.Status = Created
	r.Amount = r.Parts.Sum()
	r.CreatedAt = tx.Now()
	r.UpdatedAt = tx.Now()
	if err := db.Insert(ctx, tx, "order_refunds", *r); err != nil {
		return fmt.Errorf("insert refund %s: %w", r.Number, err)
	}
	if !f.viaChannel() {
		return s.refundToWallet(ctx, tx, f, r)
	}
	if err := s.Payments.AdmitOrderRefund(ctx, tx, r.Number); err != nil {
		return fmt.Errorf("admit refund %s: %w", r.Number, err)
	}
	// The caller takes the refund to the channel. The queue does so only if the caller fails to.
	f.Urgency = forRefund
	f.schedule(tx.Now(), tx.Now().Add(lease))
	return emitRefund(ctx, tx, *r)
}
