// Package bill reads the trade bills (交易账单) and fund-flow bills (资金账单) of WeChat Pay and Alipay.
//
// Errors about a bill name the file, the line and the cause. Users read them as they are.
package bill

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// ChannelTitle returns a channel's name for people.
func ChannelTitle(name channel.Name) reason.Reason {
	switch name {
	case channel.WeChat:
		return wechatTitle.With()
	case channel.Alipay:
		return alipayTitle.With()
	default:
		return reason.Term(name)
	}
}

// Kind is the direction of a line's money.
type Kind string

// The kinds of line.
const (
	Payment Kind = "payment"
	Refund  Kind = "refund"
)

// Status is how far a payment or refund has come. A bill shows the status at the
// moment when the channel made the bill. Its payments have always succeeded; its refunds may not have.
type Status string

// The statuses.
const (
	Succeeded Status = "succeeded"
	Pending   Status = "pending"
	Failed    Status = "failed"
	Abnormal  Status = "abnormal" // the refund left the merchant but did not reach the buyer
)

// Line (账单明细) is one payment or refund of a trade bill.
type Line struct {
	Kind      Kind
	Status    Status
	OrderNo   string    // 商户订单号; on a refund, that of the payment
	RefundNo  string    // the merchant's number for a refund, if it has one
	ChannelNo string    // the channel's number for the payment
	Amount    money.Fen // what the merchant asked for, before coupons and fees; never negative
	Coupon    money.Fen // the part of Amount that the merchant bears, and so is not settled
	Fee       Fee
	Time      time.Time
	Revoked   bool // a refund that undoes a barcode payment (撤销)

	NoCouponColumn bool // WeChat's older layout does not say what was settled, so Coupon means nothing

	SubMerchant string // in the bill of a 收付通 platform or a service provider

	Table string // the file, sheet or archive member that it was read from
	Row   int    // its line number there
}
