package harness

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// InMiniProgram returns a request for a payment in the mini-program whose shipments the service reports.
func InMiniProgram(r payment.PaymentRequest) payment.PaymentRequest {
	r.Method = channel.JSAPI
	r.AppID = sandbox.MiniProgramID
	r.Payer.OpenID = sandbox.OpenID("buyer", sandbox.MiniProgramID)
	return r
}

// SellInMiniProgram is [Market.Sell] for a buyer in that mini-program.
func (m *Market) SellInMiniProgram() order.Order {
	m.T.Helper()
	o := Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1))
	m.Pay(Create[payment.Payment](m.Service, "/v1/payments", InMiniProgram(m.PaymentRequestFor(o))).Number, sandbox.Paying{})
	return m.GetOrder(o)
}

// ShipPath is where an order's shipment is posted.
func ShipPath(o order.Order) string { return "/v1/orders/" + o.Number + "/ship" }

// ByCourier returns a request to ship an order by courier.
func ByCourier(trackingNo string) order.ShipRequest {
	details := order.ShipmentDetails{Method: channel.ByCourier, Courier: "ZTO", TrackingNo: trackingNo}
	return order.ShipRequest{Reference: NewReference(), ShipmentDetails: details}
}

// Ship ships an order by courier.
func (s *Service) Ship(o order.Order) order.Order {
	s.T.Helper()
	return Create[order.Order](s, ShipPath(o), ByCourier("7531"))
}

// FollowShipmentsAfter lets time pass, and runs the job follow-shipments.
func (s *Service) FollowShipmentsAfter(by time.Duration) {
	s.T.Helper()
	s.Advance(by)
	s.RunJob("follow-shipments")
}

// ShipmentAtWeChat returns the stand-in's record of the goods of an order that was paid in the mini-program.
func (s *Service) ShipmentAtWeChat(o order.Order) books.Shipment {
	s.T.Helper()
	theirs, err := s.Sandbox.Payment(s.T.Context(), o.Funding.Payment)
	require.NoError(s.T, err)
	require.NotNil(s.T, theirs.Shipment)
	return *theirs.Shipment
}

// ConfirmReceipt plays a buyer who confirms receipt at WeChat.
func (s *Service) ConfirmReceipt(o order.Order) {
	s.T.Helper()
	_, err := s.Sandbox.SettlePayment(s.T.Context(), o.Funding.Payment)
	require.NoError(s.T, err)
}
