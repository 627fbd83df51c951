package books

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// AlipayRules choose among behaviours on which Alipay's documents are silent, or which only some
// merchants meet. Each is optional, and its zero value is the default.
type AlipayRules struct {
	AlipayUnknownShare    UnknownShareReply `json:"alipay_unknown_share,omitempty" enum:"invalid_parameter,trade_not_exist,bare_success,no_lines" doc:"The reply to a query for a share or release that Alipay never accepted. invalid_parameter if left out."`
	AlipayReceiverShownAs ReceiverForm      `json:"alipay_receiver_shown_as,omitempty" enum:"sent,user_id,openid" doc:"How a query names a receiver. As they were sent, if left out."`
	AlipayReturnsShownIn  ReturnsPlace      `json:"alipay_returns_shown_in,omitempty" enum:"trade_and_share,trade,share,refund_number,refund,nowhere" doc:"Which queries list the shares that have gone back. The trade's and the share's, if left out."`

	AlipayJSAPIReturnsShares bool  `json:"alipay_jsapi_returns_shares,omitempty" doc:"A mini-program payment's refund takes shares back by itself, as a QR payment's does."`
	AlipayUnpaidHasPayDate   bool  `json:"alipay_unpaid_has_pay_date,omitempty" doc:"A query gives send_pay_date for a trade that was closed unpaid."`
	AlipayZeroRefundFee      bool  `json:"alipay_zero_refund_fee,omitempty" doc:"A payment's callback has refund_fee=0.00, as in Alipay's sample."`
	AlipayNeedsTransferScene bool  `json:"alipay_needs_transfer_scene,omitempty" doc:"A transfer without a scene is refused."`
	AlipayNewCertificate     bool  `json:"alipay_new_certificate,omitempty" doc:"Alipay signs with a new certificate, which an app in certificate mode has to download."`
	AlipayMaxReceivers       int64 `json:"alipay_max_receivers,omitempty" minimum:"0" doc:"The most receivers that a seller can bind. 20000 if left out."`
}

// UnknownShareReply is how Alipay answers a query for a share order that it does not have.
type UnknownShareReply string

// The replies. The zero value means InvalidParameter.
const (
	InvalidParameter UnknownShareReply = "invalid_parameter" // the only listed error that could mean it
	TradeNotExist    UnknownShareReply = "trade_not_exist"
	BareSuccess      UnknownShareReply = "bare_success" // code 10000 and nothing else, as for an unknown refund
	NoLines          UnknownShareReply = "no_lines"     // the same, with the number repeated
)

// ReceiverForm is the kind of id by which a query names a receiver.
type ReceiverForm string

// The forms. The zero value means AsSent.
const (
	AsSent   ReceiverForm = "sent"
	AsUserID ReceiverForm = "user_id"
	AsOpenID ReceiverForm = "openid"
)

// ReturnsPlace says which queries list the shares that have gone back.
type ReturnsPlace string

// The places. The zero value means InTradeAndShare, which is what the documents describe.
const (
	InTradeAndShare   ReturnsPlace = "trade_and_share"
	InTrade           ReturnsPlace = "trade"         // alipay.trade.query, with trade_settle_info
	InShare           ReturnsPlace = "share"         // alipay.trade.order.settle.query, under the share's number
	UnderRefundNumber ReturnsPlace = "refund_number" // the same, under the refund's
	InRefund          ReturnsPlace = "refund"        // refund_royaltys, which is documented for 直付通 only
	Nowhere           ReturnsPlace = "nowhere"
)

// ShowsReturns reports whether returned shares are listed in one of the single places.
func (r AlipayRules) ShowsReturns(place ReturnsPlace) bool {
	if r.AlipayReturnsShownIn == "" || r.AlipayReturnsShownIn == InTradeAndShare {
		return place == InTrade || place == InShare
	}
	return place == r.AlipayReturnsShownIn
}

// CheckAlipay refuses a choice that does not exist.
func (r AlipayRules) CheckAlipay() error {
	if err := checkChoice("alipay_unknown_share", r.AlipayUnknownShare, InvalidParameter, TradeNotExist, BareSuccess, NoLines); err != nil {
		return err
	}
	if err := checkChoice("alipay_receiver_shown_as", r.AlipayReceiverShownAs, AsSent, AsUserID, AsOpenID); err != nil {
		return err
	}
	return checkChoice("alipay_returns_shown_in", r.AlipayReturnsShownIn, InTradeAndShare, InTrade, InShare, UnderRefundNumber, InRefund, Nowhere)
}

func checkChoice[T ~string](field string, chosen T, choices ...T) error {
	if chosen != "" && !slices.Contains(choices, chosen) {
		return fault.NotOneOf(field, choices...)
	}
	return nil
}
