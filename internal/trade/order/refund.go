package order

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// OrderRefundRequest gives back part or all of an order: an amount, or some items.
type OrderRefundRequest struct {
	Order     string       `json:"-" key:"order"`
	Reference string       `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for the refund, and the idempotency key. After a failure, use a new one." example:"after-sale-0001"`
	Amount    money.Fen    `json:"amount,omitempty" minimum:"1" maximum:"9007199254740991" example:"5000"`
	Items     []split.Item `json:"items,omitempty" maxItems:"100" doc:"Instead of an amount: what the buyer paid for these. Freight is refunded by amount."`
	BorneBy   split.Role   `json:"borne_by,omitempty" enum:"supplier,helper,platform" doc:"One party bears all of it, out of their part. Without it, each bears their share."`
	Remark    string       `json:"remark,omitempty" maxLength:"256" doc:"Why; shown to the buyer." example:"坏果赔付"`
}

// Refund fixes who bears a refund, and takes it as far as it can go now.
func (s *Service) Refund(ctx context.Context, caller idempotency.Caller, r OrderRefundRequest) (written idempotency.Written[OrderRefund], err error) {
	if (r.Amount == 0) == (len(r.Items) == 0) {
		return written, fault.BadField("amount", "or items must be given, and not both")
	}
	key, err := s.Directory.Key(idempotency.OrderRefunds, caller, r.Reference, r)
	if err != nil {
		return written, err
	}
	o, err := s.FindOrder(ctx, caller.Application, r.Order)
	if err != nil {
		return written, err
	}
	key.ShardKey = o.LeaderID
	load := func(ctx context.Context, q db.Querier, _ int64) (OrderRefund, error) {
		return FindRefund(ctx, q, caller.Application, key.Number)
	}
	written, err = idempotency.Once(ctx, s.DB, key, load, func(tx *db.Tx, id int64) (refund OrderRefund, err error) {
		if o, err = lockOrder(ctx, tx, caller.Application, r.Order); err != nil {
			return refund, err
		}
		if o.PaidAt.IsZero() {
			return refund, o.wrongStatus("refunded")
		}
		earlier, err := s.Refunds(ctx, tx, o.Key)
		if err != nil {
			return refund, err
		}
		refund = OrderRefund{ID: id, Number: key.Number, Reference: r.Reference, Items: r.Items, Remark: r.Remark, Actor: caller.Actor}
		if refund.Parts, err = r.divide(o, earlier); err != nil {
			return refund, err
		}
		return s.StartRefund(ctx, tx, o.Key, refund)
	})
	if err != nil || written.Record.Status != Created {
		return written, err
	}
	if err := s.Drive(ctx, o.Key, caller.Actor); err != nil {
		return written, err
	}
	written.Record, err = load(ctx, s.DB, 0)
	return written, err
}

// divide says who bears how much of a refund. No party ever bears more than it has left. It is pure.
func (r OrderRefundRequest) divide(o Order, earlier []OrderRefund) (parts split.Parts, err error) {
	left, returned := o.Parts, map[string]int64{}
	for _, refund := range earlier {
		if refund.Status != Failed {
			left = left.Minus(refund.Parts)
			for _, item := range refund.Items {
				returned[item.SKU] += item.Quantity
			}
		}
	}
	amount := r.Amount
	if len(r.Items) > 0 {
		if parts, err = partsOfItems(o, r.Items, returned); err != nil {
			return parts, err
		}
		amount = parts.Sum()
	}
	after := left.Minus(parts)
	switch {
	case amount == 0:
		return parts, fault.BadField("items", "cost the buyer nothing")
	case amount > left.Sum():
		return parts, wallet.ExceedsOriginal(o.Number, amount, left.Sum())
	case r.BorneBy != "":
		if amount > *left.Of(r.BorneBy) {
			return parts, split.ExceedsPart("borne_by", r.BorneBy, amount, *left.Of(r.BorneBy))
		}
		parts = split.Parts{}
		*parts.Of(r.BorneBy) = amount
	case len(r.Items) == 0 || min(after.Supplier, after.Helper, after.Platform) < 0: // earlier refunds may have used up a party's share of the items
		parts = split.DivideRefund(amount, left)
	}
	return parts, nil
}

func partsOfItems(o Order, items []split.Item, returned map[string]int64) (parts split.Parts, err error) {
	if err := checkItems(items); err != nil {
		return parts, err
	}
	for i, item := range items {
		field := fmt.Sprintf("items[%d]", i)
		at := slices.IndexFunc(o.Lines, func(l split.Line) bool { return l.SKU == item.SKU })
		if at < 0 {
			return parts, fault.Refuse("unknown_sku", "%s: the order has no SKU %q", field, item.SKU).On(field + ".sku")
		}
		if left := o.Lines[at].Quantity - returned[item.SKU]; item.Quantity > left {
			return parts, fault.Refuse("exceeds_original", "%s: only %d of SKU %q are left to refund", field, left, item.SKU).On(field + ".quantity").About(o.Number)
		}
		parts = parts.Plus(split.ItemParts(o.Lines[at], returned[item.SKU], item.Quantity))
	}
	return parts, nil
}

// markRefunded is told that nothing is left of a locked order.
func markRefunded(ctx context.Context, tx *db.Tx, key Key) error {
	o, err := orderByKey(ctx, tx, key)
	if err != nil {
		return err
	}
	o.Refunded = o.Total // the payout is saved after this
	return o.become(ctx, tx, o.ended(Refunded))
}
