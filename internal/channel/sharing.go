package channel

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Sharer pays others out of a payment that the channel holds for profit sharing (分账).
// The rules of [Client] hold for it too.
//
// A share is accepted or refused as a whole, and then each of its lines succeeds or fails
// by itself. A line that has failed is tried again under a new number.
type Sharer interface {
	// SharingRules says what the channel allows for payments made by a method.
	SharingRules(method Method) SharingRules
	// SharesInApp reports whether a payee can share with a person by their openid in an app.
	SharesInApp(appID, subMerchant string) bool

	// QueryCap asks what rate of a payment the channel lets a payee share. The sub-merchant is empty
	// for a direct merchant. Where the channel has no call for this, it returns [SharingRules.Cap].
	QueryCap(ctx context.Context, subMerchant string) (money.Rate, error)
	// QueryHeld asks how much of a payment the channel still holds for sharing.
	QueryHeld(ctx context.Context, from SharedPayment) (money.Fen, error)

	// NeedsAdding reports whether a receiver must be added first, and so takes a place on a list.
	NeedsAdding(receiver Receiver) bool
	// AddReceiver lets the payment's payee share with someone. It moves no money and can be repeated.
	AddReceiver(ctx context.Context, from SharedPayment, receiver Receiver) error
	// RemoveReceiver undoes AddReceiver, to make room on a list that is full. It can be repeated.
	RemoveReceiver(ctx context.Context, from SharedPayment, receiver Receiver) error

	// Share sends parts of the held money to receivers, and leaves the rest held.
	Share(ctx context.Context, share Share) (ShareReport, error)
	// QueryShare asks how a share stands.
	QueryShare(ctx context.Context, share Share) (ShareReport, error)

	// Release gives all that is still held to the payee. After it, nothing more can be shared.
	// It reports Succeeded if nothing is held any more, whether the money was released, expired or refunded.
	Release(ctx context.Context, release Release) (ShareResult, error)
	// QueryRelease asks how a release stands.
	QueryRelease(ctx context.Context, release Release) (ShareResult, error)

	// ReturnShare takes back part of a share (分账回退), into the payee's available balance.
	// While a WeChat return is Pending, send it again: a query alone does not move it on.
	ReturnShare(ctx context.Context, shareReturn ShareReturn) (ShareResult, error)
	// QueryReturn asks how a return stands.
	QueryReturn(ctx context.Context, shareReturn ShareReturn) (ShareResult, error)

	// The calls about a subsidy (补差) have no query, and are never Pending. To learn the result, send the same call again.

	// Subsidize pays the subsidy that was declared with a payment. Nothing can be shared before it is paid or cancelled.
	// After Failed, it can be tried again under a new number. Exists means that it was paid under another number.
	Subsidize(ctx context.Context, subsidy Subsidy) (ShareResult, error)
	// CancelSubsidy says that the declared subsidy will not be paid. The payment must have had a refund.
	CancelSubsidy(ctx context.Context, from SharedPayment) (ShareResult, error)
	// ReturnSubsidy takes back part of a subsidy, once for each refund. NeedsFunds means that the payee has too little.
	ReturnSubsidy(ctx context.Context, subsidyReturn SubsidyReturn) (ShareResult, error)
}

// SharingRules are a channel's limits on sharing.
type SharingRules struct {
	Cap               money.Rate    // the most that a payment's shares may add up to, as a rate of its amount, rounded down
	CapAfterRefunds   bool          // the cap is a rate of what refunds have left of the amount
	ReceiversPerPayee bool          // each sub-merchant has a list of receivers of its own
	FailsTogether     bool          // if one line of a share fails, so do the others
	HeldFor           time.Duration // how long after payment the channel releases the rest by itself
	FirstCallAfter    time.Duration // how long after payment the first share or release may be sent
	CallGap           time.Duration // the least time between two shares or releases of one payment
	ReturnsFor        time.Duration // how long after payment a share can be taken back; 0 is no limit
	ReturnsFromPeople bool          // a share to a Person can be asked back
	ReturnsByItself   bool          // a refund takes shares back pro rata, and they cannot be asked back
	MaxSubsidy        money.Fen     // the largest subsidy (补差) of one payment; 0 where the channel has none
	RefundsFee        bool          // a refund gives the channel's fee back pro rata
	// RefundsWithinHeld is set if, once part of a payment is shared,
	// a refund of more than is still held needs a Release first.
	RefundsWithinHeld bool
}

// ReceiverType says what kind of account receives a share.
type ReceiverType string

// The kinds of receiver.
const (
	Merchant ReceiverType = "merchant"
	Person   ReceiverType = "person"
)

// Receiver (分账接收方) is an account that can be paid a share.
type Receiver struct {
	Type    ReceiverType `json:"type" enum:"merchant,person" example:"person"`
	Account string       `json:"account" minLength:"1" maxLength:"128" doc:"WeChat: a merchant's mchid, or a person's openid. Alipay: the user id (2088…), login or openid." example:"oUpF8uMuAJO_M2pxb1Q9zNjWeS6o"`
	Name    string       `json:"name,omitempty" maxLength:"64" doc:"The legal name. Needed for a WeChat merchant and for an Alipay login."`

	AppID       string `json:"app_id,omitempty" pattern:"^[0-9A-Za-z]{1,32}$" doc:"WeChat: the app that a person's openid belongs to. Without it, the merchant account's app_id."`
	SubMerchant bool   `json:"sub_merchant,omitempty" doc:"WeChat: the merchant is a sub-merchant of your 收付通 platform, and so takes no place on its list of receivers."`
}

// SharedPayment names a payment that was made with Shared set.
type SharedPayment struct {
	Number        string
	ChannelNumber string
	SubMerchant   string
}

// Share (分账) is one call that pays receivers out of a held payment.
type Share struct {
	Number      string // out_order_no, out_request_no
	From        SharedPayment
	Lines       []ShareLine // at most one for each receiver
	Description string      // the client makes it fit the channel's rules
}

// ShareLine is what a share pays to one receiver.
type ShareLine struct {
	Receiver Receiver
	Amount   money.Fen
}

// ShareReport is the channel's record of a share. It can have other lines than were asked
// about, because after a backup is restored a number may be used again for other lines.
type ShareReport struct {
	Results []ShareResult // one for each of the share's lines, in order; Absent if the record lacks it
	Others  []OtherLine
}

// OtherLine is a line that the channel has under a share's number, and that the share lacks.
type OtherLine struct {
	Account string // as the channel names the receiver, which at Alipay need not be as we did
	Amount  money.Fen
	Result  ShareResult
}

// Absent is the state of a line that the channel's record of a share does not have.
const Absent State = "absent"

// ReportAll returns a report in which every line of the share has the same result.
func (s Share) ReportAll(result ShareResult) ShareReport {
	return ShareReport{Results: slices.Repeat([]ShareResult{result}, len(s.Lines))}
}

// Release (解冻) ends the sharing of a payment, and gives the payee what is left.
type Release struct {
	Number string // must be new: under a share's number the channel would release nothing
	From   SharedPayment
}

// ShareReturn (分账回退) is part or all of a share's line, to be taken back from its receiver.
type ShareReturn struct {
	Number      string
	From        SharedPayment
	ShareNumber string
	Line        ShareLine
	Amount      money.Fen
}

// ShareResult is what the channel reports about a share's line, a release, a subsidy or a return.
type ShareResult struct {
	State         State  // Pending, Succeeded or Failed
	ChannelNumber string // the receipt, as the fund-flow bill will show it
	Reason        reason.Reason
	Permanent     bool // with Failed: trying again under a new number will not help
	Transient     bool // with Failed: the cause is a limit or the payee's own set-up, and is temporary
	Inferred      bool // the channel shows no record of this release, but the payment holds nothing, so it counts as done
	Unconfirmed   bool // with Inferred: the channel would not show its record, so the release may be under way, and may yet fail
}

// ReturnedShare is money that the channel took back from a receiver by itself, for one refund.
type ReturnedShare struct {
	Account string // as in the Receiver that was paid
	Amount  money.Fen
}
