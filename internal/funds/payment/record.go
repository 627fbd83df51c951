package payment

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// Status is where a payment, refund or withdrawal stands. Each has its own table of transitions.
type Status string

// The statuses.
const (
	Review      Status = "review"       // a withdrawal that waits for a person's approval
	Created     Status = "created"      // saved, but the channel may not know of it yet
	Processing  Status = "processing"   // the channel has it, or a call to the channel has begun
	AwaitsPayee Status = "awaits_payee" // a WeChat transfer that the payee must confirm
	Abnormal    Status = "abnormal"     // a WeChat refund that could not reach the payer, and needs an operator
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	Closed      Status = "closed" // a payment that was not paid, or a withdrawal that was never sent
)

// Header holds the fields that payments, refunds and withdrawals have in common.
type Header struct {
	ID          int64     `json:"-"`
	Number      string    `json:"number" doc:"Also what the channel knows it by." example:"PY8D3K6V1NW9Q4XA0H7MT2CB5R"`
	Application string    `json:"-"`
	Reference   string    `json:"reference" example:"top-up-20260105-0001"`
	Status      Status    `json:"status" enum:"review,created,processing,awaits_payee,abnormal,succeeded,failed,closed" doc:"Only a refund can be abnormal, and only a withdrawal review or awaits_payee. A refund is never closed." example:"processing"`
	Amount      money.Fen `json:"amount" example:"10000"`
	ledger.Charge
	Channel         channel.Name  `json:"channel" example:"wechat"`
	MerchantAccount string        `json:"merchant_account,omitempty" example:"wechat"`
	ChannelNumber   string        `json:"channel_number,omitempty" doc:"The channel's own number for it."`
	Clearing        string        `json:"-"` // the ledger account for the money at the channel
	Posting         string        `json:"transaction,omitempty" doc:"The ledger transaction, once it has succeeded."`
	Reason          reason.Reason `json:"reason,omitzero" doc:"Why it failed, was closed or is in review."`
	LastError       reason.Reason `json:"last_error,omitzero" doc:"Why the last call to the channel brought no result. It will be tried again."`
	Sends           int           `json:"-"` // how many times a refund or withdrawal has been sent
	Accepted        bool          `json:"-"` // the channel has said that it has this record
	SentAt          time.Time     `json:"-"` // the last send, or when a payment got its checkout
	NextQueryAt     time.Time     `json:"-"` // zero if the record is not waiting for its channel
	Actor           string        `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt       time.Time     `json:"created_at"`
	UpdatedAt       time.Time     `json:"updated_at"`
	SucceededAt     time.Time     `json:"succeeded_at,omitzero" doc:"By the channel's clock, where it says."`

	unanswered bool // the call just made met a network error; this is not stored
}

func (h *Header) header() *Header { return h }

func (h *Header) eventType() event.Type { return event.Type(h.Status) }

func (h *Header) checkoutNumber() string { return h.Number }

// external describes the record's money in the form that package wallet takes.
func (h *Header) external(actor string) wallet.ExternalTransaction {
	return wallet.ExternalTransaction{
		Source:    h.Number,
		Caller:    idempotency.Caller{Application: h.Application, Actor: actor},
		Reference: h.Reference,
		Clearing:  h.Clearing,
		Amount:    h.Amount,
		Channel:   h.Channel,
		Charge:    h.Charge,
	}
}

// awaitsChannel reports whether the record's channel is still to be asked about it.
func (h *Header) awaitsChannel() bool { return !h.NextQueryAt.IsZero() }

// finish gives the record its last status, and stops the queries about it.
func (h *Header) finish(status Status, why reason.Reason) {
	h.Status = status
	h.Reason = why
	h.LastError = reason.Reason{}
	h.NextQueryAt = time.Time{}
}

// wrongStatus refuses an action that the record's status does not allow.
func (h *Header) wrongStatus() error { return fault.WrongStatus(h.Number, h.Status) }
