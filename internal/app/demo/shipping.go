package demo

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// shipOrders plays sales in a mini-program: one that is received and paid out, one on its way, and a pre-sale that waits.
func (s *story) shipOrders() {
	switch s.today {
	case 3:
		o := s.sellInMiniProgram("有机蔬菜 次日达", time.Time{})
		s.ship(o, order.ShipmentDetails{Method: channel.LocalDelivery})
	case 6: // WeChat's timer has run out
		s.run("follow-shipments")
	case days - 3:
		o := s.sellInMiniProgram("阳澄湖大闸蟹", time.Time{})
		s.ship(o, order.ShipmentDetails{Method: channel.ByCourier, Courier: channel.SFExpress, TrackingNo: "SF1402857713906", Contact: "****6620"})
		s.sellInMiniProgram("智利车厘子 预售", s.start.AddDate(0, 0, days+25))
		s.pass(2 * time.Minute)
		s.run("follow-shipments")
	}
}

// sellInMiniProgram opens a campaign that completes after shipping, and returns its first order, paid.
func (s *story) sellInMiniProgram(title string, shipBy time.Time) order.Order {
	if s.err != nil {
		return order.Order{}
	}
	c := recordOf(s.Orders.AddCampaign(s.ctx, s.caller, order.CampaignRequest{
		Reference:     s.reference("TG"),
		Leader:        s.campaigns[0].Leader,
		Title:         title,
		Category:      "生鲜",
		EndsAt:        s.start.AddDate(0, 2, 0).Add(20 * time.Hour),
		HelperTerms:   &split.Terms{RateBP: 800},
		SKUs:          []order.SKU{{Code: "1箱", Offer: order.Offer{Price: 99_00, SupplyPrice: 84_00, Stock: 200}}},
		DeliveryTerms: order.DeliveryTerms{Completes: order.AfterShipping, ShipBy: shipBy},
	}))(s)
	buyer := s.buyers[0].Owner
	o := recordOf(s.Orders.Place(s.ctx, s.caller, order.OrderRequest{
		Reference: s.reference("DD"),
		Campaign:  c.Number,
		Helper:    s.helpers[0].Number,
		Buyer:     buyer,
		Items:     []split.Item{{SKU: "1箱", Quantity: 1}},
	}))(s)
	p := recordOf(s.Payments.Pay(s.ctx, s.caller, payment.PaymentRequest{
		Reference:       s.reference("ZF"),
		Order:           o.Number,
		Amount:          o.Total,
		Description:     title,
		MerchantAccount: "wechat-partner",
		Method:          channel.JSAPI,
		AppID:           sandbox.MiniProgramID,
		Payer:           payment.Payer{OpenID: sandbox.OpenID(buyer, sandbox.MiniProgramID)},
	}))(s)
	s.check(errorOf(s.Sandbox.Pay(s.ctx, p.Number, sandbox.Paying{})))
	return o
}

func (s *story) ship(o order.Order, details order.ShipmentDetails) {
	s.pass(10 * time.Minute)
	s.check(errorOf(s.Orders.Ship(s.ctx, s.caller, order.ShipRequest{Order: o.Number, Reference: s.reference("FH"), ShipmentDetails: details})))
	s.run("follow-shipments")
}
