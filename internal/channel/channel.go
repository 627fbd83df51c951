// Package channel describes what a payment channel (支付渠道) can do, in terms common to all
// channels. Its subpackages implement each channel's protocol. None of them stores anything.
package channel

import (
	"context"
	"io"
	"net/http"
	"slices"
	"time"
)

// Name is a payment channel.
type Name string

// The channels.
const (
	WeChat Name = "wechat"
	Alipay Name = "alipay"
	Manual Name = "manual" // bank transfers that a person makes; it has no Client
)

// Client calls one merchant account at one channel.
//
// A method returns a result only if the channel's signature on it is good and it
// is about the merchant and the number asked for. Every other answer is an error,
// which [OutcomeOf] classifies. No method retries a call that could move money.
// Every call can be repeated under the same number.
//
// Callers store an error's reason and show it to people, as last_error or as a reason.
// So a client passes an [Error] up as it is, and adds no words about its own steps.
type Client interface {
	// Methods lists the ways to pay that the merchant account offers.
	Methods() []Method
	// PaysInApp reports whether a payment can be made in an app. The sub-merchant is empty for a direct merchant.
	PaysInApp(appID, subMerchant string) bool

	// CreatePayment places a payment (下单), and returns what the payer needs to pay it.
	CreatePayment(ctx context.Context, payment Payment) (Checkout, error)
	// QueryPayment asks how a payment stands.
	QueryPayment(ctx context.Context, payment Payment) (PaymentResult, error)
	// ClosePayment returns nil only if the payment can no longer be paid.
	ClosePayment(ctx context.Context, payment Payment) error

	// Refund asks the channel to give back part or all of a payment.
	Refund(ctx context.Context, refund Refund) (RefundResult, error)
	// QueryRefund asks how a refund stands.
	QueryRefund(ctx context.Context, refund Refund) (RefundResult, error)

	// CheckTransfer says, without calling the channel, why it would refuse a
	// transfer, as a *fault.Error that names the field. It runs before money is held.
	CheckTransfer(transfer Transfer) error
	// Transfer pays money from the merchant's balance to a payee.
	Transfer(ctx context.Context, transfer Transfer) (TransferResult, error)
	// QueryTransfer asks how a channel transfer stands.
	QueryTransfer(ctx context.Context, transfer Transfer) (TransferResult, error)

	Sharer

	// DownloadBill writes the bill of the business day that contains day, as the channel
	// issued it. After an error, such as a wrong hash, what was written must be thrown away.
	DownloadBill(ctx context.Context, kind BillKind, day time.Time, to io.Writer) error

	// QueryFeeAccount asks whether the merchant has a fee account (手续费账户), and how much is in it.
	QueryFeeAccount(ctx context.Context) (FeeAccount, error)

	// ReadCallback verifies a callback, and checks that it is for this merchant and app, in yuan.
	ReadCallback(request *http.Request) (Callback, error)
	// AnswerCallback replies to a callback. Status 200 accepts it. Any other makes the channel send it again.
	AnswerCallback(w http.ResponseWriter, status int)
}

// BillKind is a kind of daily bill (账单).
type BillKind string

// The bills.
const (
	TradeBill     BillKind = "trade"     // payments and refunds
	FundsBill     BillKind = "funds"     // every movement of the merchant's balance
	OperationBill BillKind = "operation" // the same for WeChat's operation account, which pays transfers
	FeesBill      BillKind = "fees"      // the same for WeChat's fee account
	SharingBill   BillKind = "sharing"   // WeChat's list of shares and their returns (分账账单)
	SubFundsBill  BillKind = "sub_funds" // every movement of the sub-merchants' balances (二级商户资金账单)
)

// OptionalBills are those that a channel need not grant, and whose columns it does not publish.
var OptionalBills = []BillKind{SharingBill, SubFundsBill}

// Optional reports whether the kind is one of OptionalBills.
func (k BillKind) Optional() bool { return slices.Contains(OptionalBills, k) }

// Callback (回调) is a channel's verified message. At most one of its results is set.
// If none is, the message has nothing to book, and only needs to be acknowledged.
type Callback struct {
	Payment  *PaymentResult
	Cart     *CartResult
	Refund   *RefundResult
	Transfer *TransferResult
	Consent  *ConsentResult

	Withdrawal *WithdrawalResult
}

// State is where a payment, refund or transfer stands at the channel.
type State string

// The states. A payment that was paid stays Succeeded, however much of it is refunded.
const (
	Pending     State = "pending"
	Succeeded   State = "succeeded"
	Failed      State = "failed"       // final, and no money moved
	Closed      State = "closed"       // a payment that can no longer be paid; at Alipay, see PaymentResult
	Abnormal    State = "abnormal"     // a WeChat refund that left the merchant but did not reach the buyer
	AwaitsPayee State = "awaits_payee" // a WeChat transfer that the payee has yet to confirm
)
