package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// MiniProgramID is the WeChat app whose payments stay frozen until their shipment has been reported and received.
// It is bound to every merchant number.
const MiniProgramID = books.MiniProgramID

// miniProgramSecret follows from a stored secret, so a sandbox of any age has one.
func (k keys) miniProgramSecret() string {
	sum := sha256.Sum256([]byte(MiniProgramID + k.WeChat.LinkSecret))
	return hex.EncodeToString(sum[:16])
}

// Complaint says whether a buyer is complaining (交易纠纷).
type Complaint struct {
	Open bool `json:"open"`
}

// Complain plays a buyer who opens or ends a complaint about a payment in the mini-program. An open one holds up its receipt and its settling.
func (s *Sandbox) Complain(ctx context.Context, number string, complaint Complaint) (Payment, error) {
	return s.changePaid(ctx, number, func(tx *books.Tx, p *books.Payment, shipment *books.Shipment) error {
		if shipment == nil {
			return fault.Refuse("not_managed", notManaged.With(reason.Text(p.Number)))
		}
		return tx.SetComplaint(ctx, shipment, complaint.Open)
	})
}

// SettlePayment plays a buyer who confirms receipt (确认收货). In the mini-program, the shipment must have been reported.
// A payment that was made there, or under the rule WechatSettlesOnReceipt, is then settled. Any other paid payment is left as it is.
func (s *Sandbox) SettlePayment(ctx context.Context, number string) (Payment, error) {
	return s.changePaid(ctx, number, func(tx *books.Tx, p *books.Payment, shipment *books.Shipment) error {
		switch {
		case shipment == nil:
			return tx.SettlePayment(ctx, p)
		case shipment.Stage == books.Unshipped:
			return fault.Refuse("not_shipped", notShipped.With(reason.Text(p.Number)))
		case shipment.Stage == books.GoodsShipped:
			return tx.Receive(ctx, shipment)
		default:
			return nil
		}
	})
}

// changePaid changes a paid payment, whose shipment is nil unless the shipping service knows it.
func (s *Sandbox) changePaid(ctx context.Context, number string, change func(*books.Tx, *books.Payment, *books.Shipment) error) (Payment, error) {
	err := s.books.Change(ctx, func(tx *books.Tx) error {
		p, err := books.NamedPayment(ctx, tx, number)
		if err != nil {
			return err
		}
		if p.Status != Succeeded {
			return fault.Refuse("not_paid", notPaid.With(reason.Text(p.Number)))
		}
		shipment, err := books.ShipmentOf(ctx, tx, p)
		if err != nil {
			return err
		}
		return change(tx, &p, shipment)
	})
	if err != nil {
		return Payment{}, err
	}
	return s.Payment(ctx, number)
}
