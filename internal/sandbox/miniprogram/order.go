package miniprogram

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// unknownFor is how long after a payment the shipping service denies that it exists.
const unknownFor = time.Minute

var errNoPayment = status{10060001, "支付单不存在"}

// order is a payment that the shipping service knows.
type order struct {
	payment  books.Payment
	shipment *books.Shipment
}

// findOrder looks a payment up by either of its numbers.
func findOrder(ctx context.Context, q db.Querier, number string, now time.Time) (order, error) {
	p, err := books.MiniProgramPayment(ctx, q, number)
	if errors.Is(err, db.ErrNoRows) {
		return order{}, errNoPayment
	}
	if err != nil {
		return order{}, err
	}
	shipment, err := books.ShipmentOf(ctx, q, p)
	if err != nil {
		return order{}, err
	}
	if shipment == nil || now.Sub(p.PaidAt) < unknownFor {
		return order{}, errNoPayment
	}
	return order{payment: p, shipment: shipment}, nil
}

func (o order) refundedInFull() bool { return o.payment.Refunded >= o.payment.Amount }

// state is WeChat's order_state.
func (o order) state(rules books.Rules) int {
	const toShip, shipped, received, complete, refunded, awaitsSettlement = 1, 2, 3, 4, 5, 6
	switch {
	case o.refundedInFull(), o.payment.Refunded > 0 && rules.WechatPartialRefundShowsRefunded:
		return refunded
	case o.shipment.Stage == books.Unshipped:
		return toShip
	case o.shipment.Stage == books.GoodsShipped:
		return shipped
	case o.shipment.Stage == books.MoneySettled:
		return complete
	case o.shipment.InComplaint:
		return received
	default:
		return awaitsSettlement
	}
}

type orderRequest struct {
	TransactionID   string `json:"transaction_id"`
	MerchantID      string `json:"merchant_id"`
	SubMerchantID   string `json:"sub_merchant_id"`
	MerchantTradeNo string `json:"merchant_trade_no"`
}

func (in orderRequest) paymentName() string { return cmp.Or(in.TransactionID, in.MerchantTradeNo) }

func (in orderRequest) names(p books.Payment) bool {
	if in.TransactionID != "" {
		return in.TransactionID == p.ChannelNumber
	}
	return in.MerchantTradeNo == p.Number && in.MerchantID == p.Merchant && in.SubMerchantID == p.SubMerchant
}

type orderReply struct {
	status
	Order shownOrder `json:"order"`
}

type shownOrder struct {
	orderRequest
	Description     string        `json:"description"`
	PaidAmount      money.Fen     `json:"paid_amount"`
	OpenID          string        `json:"openid"`
	TradeCreateTime int64         `json:"trade_create_time"`
	PayTime         int64         `json:"pay_time"`
	OrderState      int           `json:"order_state"`
	InComplaint     bool          `json:"in_complaint"`
	Shipping        shownShipping `json:"shipping"`
}

type shownShipping struct {
	DeliveryMode        int           `json:"delivery_mode,omitempty"`
	LogisticsType       int           `json:"logistics_type,omitempty"`
	FinishShipping      bool          `json:"finish_shipping"`
	FinishShippingCount int           `json:"finish_shipping_count"`
	ShippingList        []shownParcel `json:"shipping_list"`
}

type shownParcel struct {
	TrackingNo     string `json:"tracking_no,omitempty"`
	ExpressCompany string `json:"express_company,omitempty"`
	GoodsDesc      string `json:"goods_desc"`
	UploadTime     int64  `json:"upload_time"`
}

func (s *Server) getOrder(ctx context.Context, in orderRequest) (orderReply, error) {
	o, err := findOrder(ctx, s.books, in.paymentName(), s.books.Now())
	if err != nil {
		return orderReply{}, err
	}
	p := o.payment
	if !in.names(p) {
		return orderReply{}, errNoPayment
	}
	rules, err := s.books.Rules(ctx)
	if err != nil {
		return orderReply{}, err
	}
	return orderReply{status: ok, Order: shownOrder{
		orderRequest:    orderRequest{TransactionID: p.ChannelNumber, MerchantID: p.Merchant, SubMerchantID: p.SubMerchant, MerchantTradeNo: p.Number},
		Description:     p.Description,
		PaidAmount:      p.Amount - p.Coupon,
		OpenID:          p.Payer,
		TradeCreateTime: p.CreatedAt.Unix(),
		PayTime:         p.PaidAt.Unix(),
		OrderState:      o.state(rules),
		InComplaint:     o.shipment.InComplaint,
		Shipping:        show(o.shipment),
	}}, nil
}

func show(s *books.Shipment) shownShipping {
	if s.Reports == 0 {
		return shownShipping{ShippingList: []shownParcel{}}
	}
	return shownShipping{
		DeliveryMode:        unifiedDelivery,
		LogisticsType:       s.LogisticsType,
		FinishShipping:      true,
		FinishShippingCount: s.Reports,
		ShippingList:        []shownParcel{{TrackingNo: s.TrackingNo, ExpressCompany: s.Courier, GoodsDesc: s.Goods, UploadTime: s.UploadedAt.Unix()}},
	}
}

type specialRequest struct {
	OrderID string `json:"order_id"`
	Type    int    `json:"type"`
	DelayTo int64  `json:"delay_to"`
}

func (in specialRequest) paymentName() string { return in.OrderID }

// declareSpecial takes the declaration of a pre-sale.
func (s *Server) declareSpecial(ctx context.Context, in specialRequest) (status, error) {
	const presale = 1
	errNotWaiting := status{268546002, "账户不存在这个待发货单号"}
	if in.Type != presale {
		return status{}, status{268546000, "type非法: the sandbox simulates only pre-sales"}
	}
	return ok, s.books.Change(ctx, func(tx *books.Tx) error {
		o, err := findOrder(ctx, tx, in.OrderID, tx.At)
		if errors.Is(err, errNoPayment) {
			return errNotWaiting
		}
		if err != nil {
			return err
		}
		if o.shipment.Stage != books.Unshipped || o.refundedInFull() {
			return errNotWaiting
		}
		delay := time.Duration(in.DelayTo-o.payment.PaidAt.Unix()) * time.Second
		if delay < 15*books.Day || delay > 330*books.Day {
			return status{268546001, "delay_to非法"}
		}
		o.shipment.PresaleUntil = time.Unix(in.DelayTo, 0)
		return tx.SaveShipment(ctx, o.shipment)
	})
}
