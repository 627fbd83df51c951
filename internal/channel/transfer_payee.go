package channel

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// TransferCanceller is a [Client] whose channel lets a transfer be taken back until its payee has confirmed it (撤销转账).
type TransferCanceller interface {
	// CancelTransfer returns nil if the channel has accepted the request.
	// The transfer may still be paid, so only a query or a callback says how it ended.
	CancelTransfer(ctx context.Context, transfer Transfer) error
}

// Consenter is a [Client] whose channel lets a payee agree once to all later transfers.
type Consenter interface {
	// ConsentScope returns what a consent of this payee would cover. Without calling
	// the channel, it refuses one that cannot be had, with a *fault.Error that names the field.
	ConsentScope(payee Payee) (ConsentScope, error)
	// RequestConsent returns what the payee needs in order to agree.
	RequestConsent(ctx context.Context, consent Consent) (ConsentResult, error)
	// QueryConsent asks how a consent stands.
	QueryConsent(ctx context.Context, consent Consent) (ConsentResult, error)
	// CloseConsent ends a consent.
	CloseConsent(ctx context.Context, consent Consent) (ConsentResult, error)
}

// ConsentScope says which of a merchant's transfers a consent covers.
type ConsentScope struct {
	AppID  string
	OpenID string
	Scene  string
}

// Consent is a standing consent (免确认收款授权): a payee's leave to be paid without confirming each transfer.
type Consent struct {
	Number string // out_authorization_no
	ConsentScope
	DisplayName string // what the payee sees as their account with the merchant; the client makes it fit
}

// ConsentResult is what the channel reports about a consent.
type ConsentResult struct {
	Number        string
	State         State // AwaitsPayee, Succeeded while it is in force, or Closed
	ChannelNumber string
	AppID         string // with OpenID, whose consent it is; the reply to a request has neither
	OpenID        string
	Confirmation  *Confirmation // only in the reply to a request
	CreatedAt     time.Time     // zero where the message leaves it out, like the next two
	GivenAt       time.Time
	ClosedAt      time.Time
	Ending        ConsentEnding // with Closed
	Reason        reason.Reason // the channel's own word for the ending
}

// ConsentEnding says why a consent is no longer in force, or never was.
type ConsentEnding string

// The endings.
const (
	ConsentClosedByMerchant ConsentEnding = "by_merchant"
	ConsentClosedByPayee    ConsentEnding = "by_payee"
	ConsentClosedByChannel  ConsentEnding = "by_channel" // for a risk, or the state of the payee's account
	ConsentLapsed           ConsentEnding = "lapsed"
)

// ReceiptIssuer is a [Client] whose channel issues an electronic receipt (电子回单) for a transfer that it has paid.
type ReceiptIssuer interface {
	// CheckReceipt says, without calling the channel, why a transfer that was paid at a time can have no receipt, as a *fault.Error.
	CheckReceipt(transfer Transfer, paidAt, now time.Time) error
	// RequestReceipt asks the channel to make the receipt. It returns Pending, Succeeded or Failed.
	RequestReceipt(ctx context.Context, transferNumber string) (State, error)
	// FetchReceipt asks how the receipt stands and, if it has been made, downloads it and checks its hash.
	FetchReceipt(ctx context.Context, transferNumber string) (ReceiptResult, error)
}

// ReceiptResult is what the channel has of a receipt.
type ReceiptResult struct {
	State    State  // Pending, Succeeded or Failed
	PDF      []byte // with Succeeded, like the hash
	HashType string
	Hash     string // in lower-case hex
}
