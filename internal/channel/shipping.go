package channel

import (
	"context"
	"time"
)

// Shipper is a [Client] that can report shipments to its channel (小程序发货信息管理).
// The channel settles such a payment only after the buyer has the goods.
type Shipper interface {
	// ShippingApp returns the mini-program of a payment, if the client can report to it, and otherwise "".
	// The appID is empty for the account's default app.
	ShippingApp(method Method, appID string) string
	// QueryShipping asks how far a payment's goods have come. Its outcome is NotFound
	// for about a minute after the payment, and for good if the channel does not manage it.
	QueryShipping(ctx context.Context, payment ShippedPayment) (ShippingState, error)
	// ReportShipment is not safe to repeat: a second report counts as the one re-shipment that is allowed. Query first.
	ReportShipment(ctx context.Context, shipment Shipment) error
	// DeclarePresale says when the goods of a pre-sale (预售) will be sent, which must be more than [PresaleAfter] after the payment.
	DeclarePresale(ctx context.Context, payment ShippedPayment, shipBy time.Time) error
}

// WeChat's limits on shipping.
const (
	PresaleAfter   = 15 * 24 * time.Hour  // goods that are sent later than this after their payment are a pre-sale
	LongestPresale = 330 * 24 * time.Hour // no pre-sale may take longer
	MostReports    = 2                    // of one payment: its shipment, and one re-shipment
)

// SFExpress is the code of the courier (顺丰) whose parcels can be traced only with a telephone number.
const SFExpress = "SF"

// ShippingMethod (发货方式) is how goods reach the buyer.
type ShippingMethod string

// The ways to ship.
const (
	ByCourier     ShippingMethod = "courier" // 快递
	LocalDelivery ShippingMethod = "local"   // 同城配送
	Pickup        ShippingMethod = "pickup"  // 用户自提
	Virtual       ShippingMethod = "virtual" // 虚拟商品
)

// ShippedPayment names a payment to the mini-program in which it was made.
type ShippedPayment struct {
	AppID         string
	Number        string
	ChannelNumber string
	SubMerchant   string
	Cart          string // the number of the combined payment (合单) that it is part of, if any
}

// Parcel is what a channel keeps of a shipment.
type Parcel struct {
	Method     ShippingMethod
	Courier    string
	TrackingNo string
}

// Shipment is the report that all the goods of a payment have been sent.
type Shipment struct {
	Parcel
	Payment ShippedPayment
	Payer   string // their openid
	Goods   string // shown to the payer
	Contact string // the receiver's telephone number, masked
	At      time.Time
}

// ShippingStage is how far a payment's goods have come, as its channel sees it.
type ShippingStage string

// The stages.
const (
	ToShip        ShippingStage = "to_ship"
	Shipped       ShippingStage = "shipped"
	Received      ShippingStage = "received" // by the buyer's word or by the channel's timer; the money is still frozen
	Settled       ShippingStage = "settled"  // the money can be shared
	ShownRefunded ShippingStage = "refunded"
)

// ShippingState is a channel's record of a payment's goods.
type ShippingState struct {
	Stage       ShippingStage
	Reports     int    // how often all its goods have been reported as sent
	Parcel      Parcel // of the last report
	Payer       string
	InComplaint bool
}
