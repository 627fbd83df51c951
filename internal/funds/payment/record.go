package payment

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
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
	Review      Status = "review"  // a withdrawal that waits for a person's approval
	Created     Status = "created" // saved; the channel may not have heard of it
	Processing  Status = "processing"
	AwaitsPayee Status = "awaits_payee" // a WeChat transfer that the payee must confirm
	Abnormal    Status = "abnormal"     // a WeChat refund that an operator must see to
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	Closed      Status = "closed" // a payment that was not paid, or a withdrawal that was never sent
)

// Header is what payments, refunds and withdrawals have in common.
type Header struct {
	ID          int64     `json:"-"`
	Number      string    `json:"number" doc:"Also what the channel knows it by." example:"PY8D3K6V1NW9Q4XA0H7MT2CB5R"`
	Application string    `json:"-"`
	Reference   string    `json:"reference" example:"top-up-20260105-0001"`
	Status      Status    `json:"status" enum:"review,created,processing,awaits_payee,abnormal,succeeded,failed,closed" doc:"Only a refund can be abnormal, and only a withdrawal review or awaits_payee. A refund is never closed." example:"processing"`
	Amount      money.Fen `json:"amount" example:"10000"`
	ledger.Charge
	Channel         channel.Name `json:"channel" example:"wechat"`
	MerchantAccount string       `json:"merchant_account,omitempty" example:"wechat"`
	ChannelNumber   string       `json:"channel_number,omitempty" doc:"The channel's own number for it."`
	Clearing        string       `json:"-"`
	Posting         string       `json:"transaction,omitempty" doc:"The ledger transaction, once it has succeeded."`
	Reason          string       `json:"reason,omitempty" doc:"Why it failed, was closed or is in review."`
	LastError       string       `json:"last_error,omitempty" doc:"Why the last call to the channel brought no result. It will be tried again."`
	Sends           int          `json:"-"`
	Accepted        bool         `json:"-"` // the channel has said that it has it
	SentAt          time.Time    `json:"-"`
	NextQueryAt     time.Time    `json:"-"`
	Actor           string       `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt       time.Time    `json:"created_at"`
	UpdatedAt       time.Time    `json:"updated_at"`
	SucceededAt     time.Time    `json:"succeeded_at,omitzero" doc:"By the channel's clock, where it says."`

	unanswered bool // the call just made did not get through
}

func (h *Header) header() *Header { return h }

func (h *Header) eventType() event.Type { return event.Type(h.Status) }

// external describes the record's money to the wallets.
func (h *Header) external(actor string) wallet.External {
	return wallet.External{
		Source: h.Number, Caller: idempotency.Caller{Application: h.Application, Actor: actor},
		Reference: h.Reference, Clearing: h.Clearing, Amount: h.Amount, Channel: h.Channel, Charge: h.Charge,
	}
}

// finish moves the record to a status in which the channel is asked no more.
func (h *Header) finish(status Status, reason string) {
	h.Status, h.Reason, h.LastError, h.NextQueryAt = status, reason, "", time.Time{}
}

func wrongStatus(h *Header, action string) error {
	return fault.Refuse("wrong_status", "%s is %s, and so cannot be %s", h.Number, h.Status, action).About(h.Number)
}
