package wechat

import (
	"context"
	"strconv"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

var _ channel.Shipper = (*Client)(nil)

const (
	shippingPath = "/wxa/sec/order/"
	maxGoods     = 120 // characters

	keyOfMerchant    = 1 // order_number_type
	keyOfTransaction = 2
	wholeDelivery    = 1 // delivery_mode
	presaleOrder     = 1 // a special order's type
)

var logisticsTypes = map[channel.ShippingMethod]int{channel.ByCourier: 1, channel.LocalDelivery: 2, channel.Virtual: 3, channel.Pickup: 4}

// shippingStages reads order_state. Only 4, 交易完成, is taken to mean that the money can be shared.
var shippingStages = map[int]channel.ShippingStage{
	1: channel.ToShip,
	2: channel.Shipped,
	3: channel.Received,
	4: channel.Settled,
	5: channel.ShownRefunded,
	6: channel.Received, // 资金待结算
}

// ShippingApp implements channel.Shipper.
func (c *Client) ShippingApp(method channel.Method, appID string) string {
	appID = c.appOf(channel.Payment{Method: method, AppID: appID})
	if method != channel.JSAPI || c.miniPrograms[appID] == nil {
		return ""
	}
	return appID
}

func (c *Client) callMiniProgram(ctx context.Context, appID string, call openCall, result any) error {
	app := c.miniPrograms[appID]
	if app == nil {
		return wire.Finding(channel.Misconfigured, "NO_SECRET", noSecret.With(reason.Text(appID)))
	}
	return app.call(ctx, call, result)
}

type shippingOrder struct {
	TransactionID string `json:"transaction_id"`
	OpenID        string `json:"openid"`
	OrderState    int    `json:"order_state"`
	InComplaint   bool   `json:"in_complaint"`
	Shipping      struct {
		LogisticsType       int            `json:"logistics_type"`
		FinishShipping      bool           `json:"finish_shipping"`
		FinishShippingCount int            `json:"finish_shipping_count"`
		ShippingList        []shippingItem `json:"shipping_list"`
	} `json:"shipping"`
}

// QueryShipping implements channel.Shipper.
func (c *Client) QueryShipping(ctx context.Context, payment channel.ShippedPayment) (channel.ShippingState, error) {
	request := struct {
		TransactionID string `json:"transaction_id"`
	}{payment.ChannelNumber}
	var reply struct {
		Order shippingOrder `json:"order"`
	}
	call := openCall{path: shippingPath + "get_order", body: request, codes: shipmentQueryCodes}
	if err := c.callMiniProgram(ctx, payment.AppID, call, &reply); err != nil {
		return channel.ShippingState{}, err
	}
	if err := wire.Expect("transaction_id", reply.Order.TransactionID, payment.ChannelNumber); err != nil {
		return channel.ShippingState{}, err
	}
	return reply.Order.state()
}

func (o shippingOrder) state() (channel.ShippingState, error) {
	stage, known := shippingStages[o.OrderState]
	if !known {
		return channel.ShippingState{}, wire.UnknownValue("order_state", strconv.Itoa(o.OrderState))
	}
	state := channel.ShippingState{Stage: stage, Reports: o.Shipping.FinishShippingCount, Payer: o.OpenID, InComplaint: o.InComplaint}
	// Any sign of a report counts as one, or the next would use up the re-shipment.
	if o.Shipping.FinishShipping || stage == channel.Shipped {
		state.Reports = max(state.Reports, 1)
	}
	for method, logisticsType := range logisticsTypes {
		if logisticsType == o.Shipping.LogisticsType {
			state.Parcel.Method = method
		}
	}
	if parcels := o.Shipping.ShippingList; len(parcels) > 0 {
		state.Parcel.Courier = parcels[len(parcels)-1].ExpressCompany
		state.Parcel.TrackingNo = parcels[len(parcels)-1].TrackingNo
	}
	return state, nil
}

type shippingKey struct {
	OrderNumberType int    `json:"order_number_type"`
	TransactionID   string `json:"transaction_id,omitempty"`
	MchID           string `json:"mchid,omitempty"`
	OutTradeNo      string `json:"out_trade_no,omitempty"`
}

type shippingItem struct {
	TrackingNo     string          `json:"tracking_no,omitempty"`
	ExpressCompany string          `json:"express_company,omitempty"`
	ItemDesc       string          `json:"item_desc"`
	Contact        shippingContact `json:"contact,omitzero"`
}

type shippingContact struct {
	ReceiverContact string `json:"receiver_contact"`
}

// shippingInfo is the report on one payment.
type shippingInfo struct {
	OrderKey      shippingKey    `json:"order_key"`
	LogisticsType int            `json:"logistics_type"`
	DeliveryMode  int            `json:"delivery_mode"`
	ShippingList  []shippingItem `json:"shipping_list"`
}

type shippingUpload struct {
	UploadTime string `json:"upload_time"`
	Payer      struct {
		OpenID string `json:"openid"`
	} `json:"payer"`
}

// ReportShipment implements channel.Shipper.
func (c *Client) ReportShipment(ctx context.Context, shipment channel.Shipment) error {
	info := shippingInfo{
		OrderKey:      shippingKey{OrderNumberType: keyOfTransaction, TransactionID: shipment.Payment.ChannelNumber},
		LogisticsType: logisticsTypes[shipment.Method],
		DeliveryMode:  wholeDelivery,
		ShippingList: []shippingItem{{
			TrackingNo:     shipment.TrackingNo,
			ExpressCompany: shipment.Courier,
			ItemDesc:       wire.FitCharacters(shipment.Goods, maxGoods),
			Contact:        shippingContact{ReceiverContact: shipment.Contact},
		}},
	}
	upload := shippingUpload{UploadTime: shipment.At.In(clock.Beijing).Format("2006-01-02T15:04:05.000Z07:00")}
	upload.Payer.OpenID = shipment.Payer
	if shipment.Payment.Cart != "" {
		return c.reportInCart(ctx, shipment.Payment, info, upload)
	}

	request := struct {
		shippingInfo
		shippingUpload
	}{info, upload}
	call := openCall{path: shippingPath + "upload_shipping_info", body: request, codes: shipmentCodes}
	return c.callMiniProgram(ctx, shipment.Payment.AppID, call, nil)
}

// reportInCart reports one payment of a combined payment (合单). That has no transaction_id, so both go by our numbers.
// WeChat's page does not say whose mchid a sub-merchant's payment has. A wrong one finds nothing and changes nothing, so both are tried.
func (c *Client) reportInCart(ctx context.Context, payment channel.ShippedPayment, info shippingInfo, upload shippingUpload) error {
	report := func(merchant string) error {
		info.OrderKey = shippingKey{OrderNumberType: keyOfMerchant, MchID: merchant, OutTradeNo: payment.Number}
		request := struct {
			OrderKey  shippingKey    `json:"order_key"`
			SubOrders []shippingInfo `json:"sub_orders"`
			shippingUpload
		}{shippingKey{OrderNumberType: keyOfMerchant, MchID: c.config.MerchantID, OutTradeNo: payment.Cart}, []shippingInfo{info}, upload}
		call := openCall{path: shippingPath + "upload_combined_shipping_info", body: request, codes: shipmentCodes}
		return c.callMiniProgram(ctx, payment.AppID, call, nil)
	}
	if payment.SubMerchant != "" {
		err := report(payment.SubMerchant)
		if channel.OutcomeOf(err) != channel.NotFound {
			return err
		}
	}
	return report(c.config.MerchantID)
}

// DeclarePresale implements channel.Shipper.
func (c *Client) DeclarePresale(ctx context.Context, payment channel.ShippedPayment, shipBy time.Time) error {
	request := struct {
		OrderID string `json:"order_id"`
		Type    int    `json:"type"`
		DelayTo int64  `json:"delay_to"`
	}{payment.ChannelNumber, presaleOrder, shipBy.Unix()}
	return c.callMiniProgram(ctx, payment.AppID, openCall{path: shippingPath + "opspecialorder", body: request, codes: presaleCodes}, nil)
}

// QueryShippingManaged asks whether a mini-program must report its shipments. An answer also shows that its secret is right.
func (c *Client) QueryShippingManaged(ctx context.Context, appID string) (bool, error) {
	request := struct {
		AppID string `json:"appid"`
	}{appID}
	var reply struct {
		IsTradeManaged bool `json:"is_trade_managed"`
	}
	err := c.callMiniProgram(ctx, appID, openCall{path: shippingPath + "is_trade_managed", body: request, codes: managedQueryCodes}, &reply)
	return reply.IsTradeManaged, err
}
