package miniprogram

import (
	"cmp"
	"context"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// The values of delivery_mode and of order_number_type.
const (
	unifiedDelivery = 1
	splitDelivery   = 2

	byMerchantNumber = 1
	byTransactionID  = 2
)

var maskedContact = regexp.MustCompile(`\*.*\d{4}$`)

func badParam(why string) status { return status{10060014, "参数错误: " + why} }

type orderKey struct {
	Type          int    `json:"order_number_type"`
	TransactionID string `json:"transaction_id"`
	MchID         string `json:"mchid"`
	OutTradeNo    string `json:"out_trade_no"`
}

func (k orderKey) number() string {
	if k.Type == byTransactionID {
		return k.TransactionID
	}
	return k.OutTradeNo
}

func (k orderKey) check() error {
	switch {
	case k.Type != byMerchantNumber && k.Type != byTransactionID:
		return status{268485194, "订单单号类型非法"}
	case k.Type == byTransactionID && k.TransactionID == "":
		return status{268485195, "微信支付单号形式下 transaction_id 字段不能为空"}
	case k.Type == byMerchantNumber && k.MchID == "":
		return status{268485196, "商户侧单号形式下 mchid 字段不能为空"}
	case k.Type == byMerchantNumber && k.OutTradeNo == "":
		return status{268485197, "商户侧单号形式下 out_trade_no 字段不能为空"}
	default:
		return nil
	}
}

// names reports whether the key is a payment's. WeChat's page leaves open whose mchid a sub-merchant's payment has.
func (k orderKey) names(p books.Payment, rules books.Rules) bool {
	switch {
	case k.Type == byTransactionID:
		return k.TransactionID == p.ChannelNumber
	case rules.WechatShippingNamesPartner:
		return k.OutTradeNo == p.Number && k.MchID == p.Merchant
	default:
		return k.OutTradeNo == p.Number && k.MchID == p.Payee()
	}
}

// delivery is the report on one payment.
type delivery struct {
	OrderKey      orderKey `json:"order_key"`
	LogisticsType int      `json:"logistics_type"`
	DeliveryMode  int      `json:"delivery_mode"`
	ShippingList  []struct {
		TrackingNo     string `json:"tracking_no"`
		ExpressCompany string `json:"express_company"`
		ItemDesc       string `json:"item_desc"`
		Contact        struct {
			Consignor string `json:"consignor_contact"`
			Receiver  string `json:"receiver_contact"`
		} `json:"contact"`
	} `json:"shipping_list"`
}

func (d delivery) consignment() (books.Consignment, error) {
	switch {
	case d.LogisticsType < 1 || d.LogisticsType > 4:
		return books.Consignment{}, status{10060005, "物流类型有误"}
	case d.DeliveryMode == splitDelivery:
		return books.Consignment{}, badParam("the sandbox does not simulate split deliveries")
	case d.DeliveryMode != unifiedDelivery:
		return books.Consignment{}, status{268485224, "发货模式非法"}
	case len(d.ShippingList) != 1:
		return books.Consignment{}, status{268485228, "统一发货模式下，物流信息列表长度必须为 1"}
	}
	parcel := d.ShippingList[0]
	c := books.Consignment{
		LogisticsType: d.LogisticsType,
		Courier:       parcel.ExpressCompany,
		TrackingNo:    parcel.TrackingNo,
		Goods:         parcel.ItemDesc,
		Contact:       cmp.Or(parcel.Contact.Receiver, parcel.Contact.Consignor),
	}
	return c, checkConsignment(c)
}

func checkConsignment(c books.Consignment) error {
	byCourier := c.LogisticsType == books.CourierLogistics
	switch {
	case c.Goods == "":
		return status{10060008, "商品描述 item_desc 字段不能为空"}
	case utf8.RuneCountInString(c.Goods) > 120:
		return status{10060009, "商品描述 item_desc 字段太长"}
	case len(c.Courier) > 128:
		return status{10060025, "物流公司编码太长"}
	case len(c.TrackingNo) > 128:
		return status{10060026, "物流单号太长"}
	case byCourier && c.TrackingNo == "":
		return status{268485226, "物流单号不能为空"}
	case byCourier && c.Courier == "":
		return status{268485227, "物流公司编码不能为空"}
	case byCourier && c.Courier == "SF" && c.Contact == "":
		return badParam("顺丰 needs a contact")
	case c.Contact != "" && !maskedContact.MatchString(c.Contact):
		return badParam("a contact must be masked, except for its last four digits")
	default:
		return nil
	}
}

// envelope is what a report has besides its deliveries.
type envelope struct {
	UploadTime string `json:"upload_time"`
	Payer      struct {
		OpenID string `json:"openid"`
	} `json:"payer"`
}

type uploadRequest struct {
	delivery
	envelope
}

func (in uploadRequest) paymentName() string { return in.OrderKey.number() }

func (s *Server) upload(ctx context.Context, in uploadRequest) (status, error) {
	return ok, s.books.Change(ctx, func(tx *books.Tx) error {
		o, err := in.findOrder(ctx, tx)
		if err != nil {
			return err
		}
		if o.payment.CombinedNumber != "" {
			return badParam("a sub-order of a combined payment needs upload_combined_shipping_info")
		}
		return o.ship(ctx, tx, in.delivery, in.envelope)
	})
}

type combinedRequest struct {
	OrderKey  orderKey   `json:"order_key"`
	SubOrders []delivery `json:"sub_orders"`
	envelope
}

func (in combinedRequest) paymentName() string {
	if len(in.SubOrders) == 0 {
		return ""
	}
	return in.SubOrders[0].OrderKey.number()
}

// uploadCombined takes the reports on some sub-orders of a combined payment (合单): all of them, or none.
// A combined payment has no transaction_id of its own, so only the merchant's numbers find it.
func (s *Server) uploadCombined(ctx context.Context, in combinedRequest) (status, error) {
	if err := in.OrderKey.check(); err != nil {
		return status{}, err
	}
	if len(in.SubOrders) == 0 {
		return status{}, badParam("sub_orders is empty")
	}
	return ok, s.books.Change(ctx, func(tx *books.Tx) error {
		for _, d := range in.SubOrders {
			if d.OrderKey.Type != in.OrderKey.Type {
				return status{268485194, "订单单号类型非法: a sub-order's must be that of its combined payment"}
			}
			o, err := d.findOrder(ctx, tx)
			if err != nil {
				return err
			}
			combined := orderKey{Type: byMerchantNumber, MchID: o.payment.Merchant, OutTradeNo: o.payment.CombinedNumber}
			if in.OrderKey != combined {
				return errNoPayment
			}
			if err := o.ship(ctx, tx, d, in.envelope); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d delivery) findOrder(ctx context.Context, tx *books.Tx) (order, error) {
	if err := d.OrderKey.check(); err != nil {
		return order{}, err
	}
	o, err := findOrder(ctx, tx, d.OrderKey.number(), tx.At)
	if err != nil {
		return order{}, err
	}
	if !d.OrderKey.names(o.payment, tx.Rules) {
		return order{}, errNoPayment
	}
	return o, nil
}

// ship takes a report. One on a payment that has been shipped is its re-shipment.
func (o order) ship(ctx context.Context, tx *books.Tx, d delivery, e envelope) error {
	c, err := d.consignment()
	if err != nil {
		return err
	}
	uploadedAt, err := time.Parse(time.RFC3339, e.UploadTime)
	if err != nil {
		return status{268485216, "上传时间非法，请按照 RFC 3339 格式填写"}
	}
	known := o.shipment
	switch {
	case e.Payer.OpenID != o.payment.Payer:
		return status{10060031, "该笔支付单不属于 openid 所指定的用户"}
	case o.refundedInFull():
		return status{10060004, "支付单处于不可发货的状态"}
	case known.Stage == books.GoodsReceived, known.Stage == books.MoneySettled:
		return status{10060002, "支付单已完成发货，无法继续发货"}
	case known.Reports > 1:
		return status{10060003, "支付单已使用重新发货机会"}
	case known.Reports > 0 && !uploadedAt.After(known.UploadedAt):
		return status{10060023, "发货信息未更新"}
	}
	// WeChat does not say whether the same details, sent later, are a re-shipment. Here they are, which is the worse case.
	return tx.Ship(ctx, known, c, uploadedAt)
}
