package channel

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Method is a way to pay.
type Method string

// The ways to pay, with each channel's name for them.
const (
	QR    Method = "qr"    // WeChat Native, Alipay precreate
	H5    Method = "h5"    // WeChat H5, Alipay wap
	App   Method = "app"   // both
	JSAPI Method = "jsapi" // WeChat official accounts and mini-programs, Alipay mini-programs
	Page  Method = "page"  // Alipay's desktop page
)

// Payment (支付) is what the channel is asked to collect.
type Payment struct {
	Number      string // out_trade_no
	SubMerchant string // at a WeChat partner: the sub-merchant that is paid
	Method      Method
	AppID       string // the app or mini-program in which the payer pays; empty for the merchant account's default
	Amount      money.Fen
	Description string // any text; the client makes it fit the channel's rules
	ExpiresAt   time.Time
	OpenID      string // the payer's id in that app, for JSAPI
	ClientIP    string // the payer's IP address, for H5
	ReturnURL   string // where the browser goes afterwards
	Shared      bool   // the channel holds the money for profit sharing

	// Subsidy (补差) is what the platform will add to the held money. It needs Shared, and at most [SharingRules.MaxSubsidy].
	Subsidy money.Fen
}

// Checkout is what the payer's device needs. The method decides which field is set.
type Checkout struct {
	QRCode      string       `json:"qr_code,omitempty" doc:"Text to show as a QR code."`
	URL         string       `json:"url,omitempty" doc:"Where to send the payer's browser."`
	OrderString string       `json:"order_string,omitempty" doc:"For Alipay's app SDK."`
	TradeNo     string       `json:"trade_no,omitempty" doc:"For my.tradePay in an Alipay mini-program, as tradeNO."`
	JSAPI       *JSAPIParams `json:"jsapi,omitempty" doc:"For wx.requestPayment or WeixinJSBridge, as it is."`
	App         *AppParams   `json:"app,omitempty" doc:"For WeChat's app SDK."`
}

// JSAPIParams is what WeChat's JSAPI needs. It keeps WeChat's own field names, so that a page can pass it on unchanged.
type JSAPIParams struct {
	AppID     string `json:"appId"`
	TimeStamp string `json:"timeStamp"`
	NonceStr  string `json:"nonceStr"`
	Package   string `json:"package"`
	SignType  string `json:"signType"`
	PaySign   string `json:"paySign"`
}

// AppParams is what WeChat's app SDK needs, under WeChat's own field names.
type AppParams struct {
	AppID        string `json:"appId"`
	PartnerID    string `json:"partnerId"`
	PrepayID     string `json:"prepayId"`
	PackageValue string `json:"packageValue"`
	NonceStr     string `json:"nonceStr"`
	TimeStamp    string `json:"timeStamp"`
	Sign         string `json:"sign"`
}

// PaymentResult is what the channel reports about a payment. Alipay calls a fully refunded
// trade closed too. The client reports that as Succeeded if the message shows that it was paid.
type PaymentResult struct {
	Number        string
	SubMerchant   string
	State         State     // Pending, Succeeded, Failed or Closed
	ChannelNumber string    // transaction_id, trade_no
	Amount        money.Fen // the order's total, before any coupon; always set on success
	Coupon        money.Fen // the part of Amount that the merchant funds, and so does not receive; 0 if the channel does not say
	PaidAt        time.Time
	Payer         string        // the payer's id at the channel
	Reason        reason.Reason // the channel's words, for Failed and Closed
}

// Refund (退款) is money to be given back from a payment.
type Refund struct {
	Number        string // out_refund_no, out_request_no
	PaymentNumber string
	SubMerchant   string
	Amount        money.Fen
	PaymentAmount money.Fen
	Reason        string
	MayAdvance    bool // the platform offers to pay it for the sub-merchant (垫付)

	// These let a channel that takes shares back by itself find out how much it took.
	Method               Method // the payment's
	PaymentChannelNumber string
	SharedWith           []PaidShare
}

// PaidShare is a share that a receiver had been paid when a refund began.
// Its JSON is stored with the refund, where an old one has only the receiver.
type PaidShare struct {
	Receiver
	Call     string    `json:"call,omitempty"`     // the number of the Share that paid it
	Returned money.Fen `json:"returned,omitempty"` // how much had gone back
	ProRata  money.Fen `json:"pro_rata,omitempty"` // how much goes back, if this refund takes its proportion

	OpenReturns []OpenReturn `json:"open_returns,omitempty"`
}

// OpenReturn is a return that had been asked for, and had no result yet.
type OpenReturn struct {
	Number string    `json:"number"`
	Amount money.Fen `json:"amount"`
}

// RefundResult is what the channel reports about a refund.
type RefundResult struct {
	Number        string
	PaymentNumber string
	State         State // Pending, Succeeded, Failed or Abnormal
	ChannelNumber string
	Amount        money.Fen // of this refund, never a running total; always set on success
	CostsBack     RefundCosts
	Funding       RefundFunding
	Advanced      money.Fen // with ByAdvance; a callback leaves it out
	RefundedAt    time.Time
	ReceivedBy    string          // the account that got the money; after Abnormal it may be the merchant's own
	Returned      []ReturnedShare // on success, all that the channel took back by itself; needs Refund.SharedWith
	Reason        reason.Reason
}
