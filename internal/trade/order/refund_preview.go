package order

import (
	"context"
	"crypto/rand"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// RefundPreviewRequest is an [OrderRefundRequest] that needs no reference.
type RefundPreviewRequest struct {
	Order     string       `json:"-"`
	Reference string       `json:"reference,omitempty" maxLength:"64" doc:"Not used. It lets you send the refund's own body."`
	Amount    money.Fen    `json:"amount,omitempty" minimum:"1" maximum:"9007199254740991" example:"5000"`
	Items     []split.Item `json:"items,omitempty" maxItems:"100"`
	Freight   money.Fen    `json:"freight,omitempty" minimum:"1" maximum:"10000000000"`
	Remainder bool         `json:"remainder,omitempty"`
	BorneBy   split.Role   `json:"borne_by,omitempty" enum:"supplier,helper,inviter,platform"`
	Remark    string       `json:"remark,omitempty" maxLength:"256" doc:"Not used."`

	AdvanceReason string `json:"advance_reason,omitempty" maxLength:"256" doc:"With one, it is also refused if the platform could not advance the refund."`
}

// RefundPreview is what a refund would be, if it were asked for now.
type RefundPreview struct {
	Amount   money.Fen   `json:"amount" doc:"What the buyer would get back." example:"5000"`
	Parts    split.Parts `json:"parts" doc:"Who would bear it."`
	ToWallet money.Fen   `json:"account_amount,omitempty" doc:"How much of it would go to the wallet that paid a part of the order."`
	Left     split.Parts `json:"left" doc:"What each party would have left of the order. A negative part is what it would lack."`
}

// PreviewRefund makes a refund and rolls it back, so it refuses what [Service.Refund] would refuse. It calls no channel.
func (s *Service) PreviewRefund(ctx context.Context, application string, asked RefundPreviewRequest) (RefundPreview, error) {
	request := OrderRefundRequest(asked)
	request.Reference = "preview-" + rand.Text()
	if err := request.refund().Check(); err != nil {
		return RefundPreview{}, err
	}
	key, err := s.Directory.Key(idempotency.OrderRefunds, idempotency.Caller{Application: application}, request.Reference, request)
	if err != nil {
		return RefundPreview{}, err
	}
	o, err := s.FindOrder(ctx, application, request.Order)
	if err != nil {
		return RefundPreview{}, err
	}
	key.ShardKey = o.LeaderID

	// The reference is new, so there is never a record to load.
	written, err := idempotency.Once(ctx, s.DB, key, nil, func(tx *db.Tx, id int64) (preview RefundPreview, err error) {
		tx.Rehearse()
		err = s.withBareFunds(ctx, tx, o.Key, "", func(f *orderFunds) error {
			if err := s.loadRefunds(ctx, tx, f); err != nil {
				return err
			}
			left := o.refundable(f.refunds).Left
			r := request.newRefund(idempotency.Identity{ID: id, Number: key.Number}, "")
			if err := s.acceptRefund(ctx, tx, f, &r, request); err != nil {
				return err
			}
			preview = RefundPreview{Amount: r.Amount, Parts: r.Parts, ToWallet: r.ToWallet, Left: left.Minus(r.Parts)}
			return nil
		})
		return preview, err
	})
	return written.Record, err
}
