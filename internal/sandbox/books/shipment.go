package books

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// MiniProgramID is the one WeChat app that must report its shipments (发货信息管理). It is bound to every merchant number.
const MiniProgramID = "wx5a0d0b0c30000000"

// CourierLogistics is WeChat's logistics_type for goods that go by courier.
const CourierLogistics = 1

// ShippingStage is how far a payment's goods have come.
type ShippingStage string

// The stages.
const (
	Unshipped     ShippingStage = "unshipped"
	GoodsShipped  ShippingStage = "shipped"
	GoodsReceived ShippingStage = "received"
	MoneySettled  ShippingStage = "settled"
)

// ShippingRules choose how WeChat's shipping service behaves.
type ShippingRules struct {
	WechatSettlementDelaySeconds     int64 `json:"wechat_settlement_delay_seconds,omitempty" minimum:"0" maximum:"2592000" doc:"The wait from the receipt of a mini-program's goods to the settling of their money."`
	WechatShippingUnmanaged          bool  `json:"wechat_shipping_unmanaged,omitempty" doc:"The shipping service never learns of a payment made from now on, as with a foreign wallet, and does not freeze it."`
	WechatPartialRefundShowsRefunded bool  `json:"wechat_partial_refund_shows_refunded,omitempty" doc:"The shipping service shows a payment as refunded after any refund, although the rest is still shipped and settled."`
	WechatShippingNamesPartner       bool  `json:"wechat_shipping_names_partner,omitempty" doc:"A report by the merchant's numbers has the partner's mchid, and not its sub-merchant's."`
}

// Shipment is what WeChat's shipping service knows of a payment's goods.
type Shipment struct {
	ChannelNumber string        `json:"-"`
	Stage         ShippingStage `json:"stage" enum:"unshipped,shipped,received,settled"`
	Reports       int           `json:"reports" doc:"How many reports it has accepted. The second is the re-shipment."`
	Consignment
	UploadedAt   time.Time `json:"uploaded_at,omitzero" doc:"The last report's upload_time."`
	PresaleUntil time.Time `json:"presale_until,omitzero"`
	InComplaint  bool      `json:"in_complaint,omitempty"`
	DueAt        time.Time `json:"due_at,omitzero" doc:"When it counts as received, or is settled, by itself."`
}

// Consignment is what a report says.
type Consignment struct {
	LogisticsType int    `json:"logistics_type,omitempty" doc:"1 courier, 2 local delivery, 3 virtual goods, 4 pick-up."`
	Courier       string `json:"courier,omitempty"`
	TrackingNo    string `json:"tracking_no,omitempty"`
	Goods         string `json:"goods,omitempty"`
	Contact       string `json:"contact,omitempty"`
}

// receiptTimer is how long after a report the goods count as received.
func (c Consignment) receiptTimer() time.Duration {
	if c.LogisticsType == CourierLogistics {
		return 10 * Day
	}
	return 2 * Day
}

var selectShipment = db.Select[Shipment]("sandbox_shipments")

// ShipmentOf returns the shipping service's record of a payment, or nil if it has none.
func ShipmentOf(ctx context.Context, q db.Querier, p Payment) (*Shipment, error) {
	s, err := db.One[Shipment](ctx, q, selectShipment+` WHERE channel_number = $1`, p.ChannelNumber)
	if errors.Is(err, db.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("load the shipment of payment %s: %w", p.Number, err)
	}
	return &s, nil
}

// MiniProgramPayment returns the mini-program's payment that WeChat or the merchant gave a number, or [db.ErrNoRows].
func MiniProgramPayment(ctx context.Context, q db.Querier, number string) (Payment, error) {
	return db.One[Payment](ctx, q, selectPayment+` WHERE (channel_number = $1 OR number = $1) AND app_id = $2 LIMIT 1`, number, MiniProgramID)
}

// awaitShipment tells the shipping service of a payment that has just been made in the mini-program, and freezes its money.
func (tx *Tx) awaitShipment(ctx context.Context, p *Payment) error {
	if p.AppID != MiniProgramID || p.Method != "JSAPI" || tx.Rules.WechatShippingUnmanaged {
		return nil
	}
	p.Unsettled = p.Shared
	return db.Insert(ctx, tx.Tx, "sandbox_shipments", Shipment{ChannelNumber: p.ChannelNumber, Stage: Unshipped})
}

// Ship accepts a report, and starts the timer for the receipt afresh.
func (tx *Tx) Ship(ctx context.Context, s *Shipment, c Consignment, uploadedAt time.Time) error {
	s.Stage = GoodsShipped
	s.Reports++
	s.Consignment = c
	s.UploadedAt = uploadedAt
	s.DueAt = tx.At.Add(c.receiptTimer())
	return tx.SaveShipment(ctx, s)
}

// Receive records that the buyer has shipped goods. Their money is settled after the rules' delay.
func (tx *Tx) Receive(ctx context.Context, s *Shipment) error {
	delay := time.Duration(tx.Rules.WechatSettlementDelaySeconds) * time.Second
	s.Stage = GoodsReceived
	s.DueAt = tx.At.Add(delay)
	if delay == 0 {
		return tx.advanceShipment(ctx, s)
	}
	return tx.SaveShipment(ctx, s)
}

// SetComplaint opens or ends the buyer's complaint. What it has held up happens when it ends.
func (tx *Tx) SetComplaint(ctx context.Context, s *Shipment, open bool) error {
	s.InComplaint = open
	heldUp := s.DueAt.IsZero() && (s.Stage == GoodsShipped || s.Stage == GoodsReceived)
	if heldUp {
		return tx.advanceShipment(ctx, s)
	}
	return tx.SaveShipment(ctx, s)
}

// advanceShipment takes the step whose time has come, unless the buyer has a complaint.
func (tx *Tx) advanceShipment(ctx context.Context, s *Shipment) error {
	s.DueAt = time.Time{}
	if s.InComplaint {
		return tx.SaveShipment(ctx, s)
	}
	if s.Stage == GoodsShipped {
		return tx.Receive(ctx, s)
	}
	p, err := MiniProgramPayment(ctx, tx, s.ChannelNumber)
	if err != nil {
		return fmt.Errorf("load payment %s: %w", s.ChannelNumber, err)
	}
	if err := tx.SettlePayment(ctx, &p); err != nil {
		return err
	}
	s.Stage = MoneySettled
	return tx.SaveShipment(ctx, s)
}

// SaveShipment writes a shipment that has changed.
func (tx *Tx) SaveShipment(ctx context.Context, s *Shipment) error {
	if err := db.Update(ctx, tx.Tx, "sandbox_shipments", *s, "channel_number"); err != nil {
		return fmt.Errorf("save the shipment of payment %s: %w", s.ChannelNumber, err)
	}
	return nil
}
