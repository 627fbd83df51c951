package payment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// RedirectionStatus is where a redirection stands.
type RedirectionStatus string

// The statuses of a redirection.
const (
	RedirectionSending    RedirectionStatus = "sending"    // the channel may or may not have it
	RedirectionProcessing RedirectionStatus = "processing" // the channel has taken it
	RedirectionSucceeded  RedirectionStatus = "succeeded"
	RedirectionFailed     RedirectionStatus = "failed"
)

var redirectionStates = db.Machine[RedirectionStatus]{
	RedirectionSending:    {RedirectionProcessing, RedirectionSucceeded, RedirectionFailed},
	RedirectionProcessing: {RedirectionSucceeded, RedirectionFailed},
	RedirectionFailed:     {RedirectionSucceeded}, // only if it was abandoned, and the channel had it after all
}

// RedirectionFailure says why a redirection did not deliver the money.
type RedirectionFailure string

// The failures. After the first three the refund is still abnormal, and can be redirected again.
const (
	RedirectionRefused   RedirectionFailure = "refused"
	AbnormalAgain        RedirectionFailure = "abnormal_again"
	RedirectionAbandoned RedirectionFailure = "abandoned"
	WentElsewhere        RedirectionFailure = "went_elsewhere" // someone redirected the refund in the channel's own console
	RefundClosed         RedirectionFailure = "refund_closed"
)

// Recipient is who gets a redirected refund.
type Recipient string

// The recipients.
const (
	BuyerCard    Recipient = "buyer_card"
	MerchantBank Recipient = "merchant_bank"
)

// Destination is where an abnormal refund is to go.
type Destination struct {
	To   Recipient     `json:"to" db:"recipient" enum:"buyer_card,merchant_bank" doc:"merchant_bank is the bank account of the merchant or sub-merchant who collected the payment. They must then pay the buyer." example:"buyer_card"`
	Card *channel.Card `json:"card,omitempty" doc:"The buyer's debit card, for buyer_card."`
}

// Redirection (异常退款处理单) is one attempt to send an abnormal refund somewhere else. It posts nothing: its refund does.
// It changes only under its refund's lock.
type Redirection struct {
	ID          int64             `json:"-"`
	Number      string            `json:"number" example:"RD6T2K9W4XC1M8Q5HA0VB7NE3D"`
	Application string            `json:"-"`
	Reference   string            `json:"reference" example:"redirect-0001"`
	Refund      string            `json:"refund" doc:"Its number under /v1/refunds."`
	OrderRefund string            `json:"order_refund,omitempty"`
	Status      RedirectionStatus `json:"status" enum:"sending,processing,succeeded,failed" doc:"sending: WeChat has not said whether it took it."`
	Amount      money.Fen         `json:"amount" example:"3000"`
	Destination
	Failure        RedirectionFailure `json:"failure,omitempty" enum:"refused,abnormal_again,abandoned,went_elsewhere,refund_closed"`
	ChannelMessage reason.Reason      `json:"channel_message,omitzero" doc:"WeChat's own words: its refusal, the last call's error, or the account that got the money."`
	Reason         string             `json:"reason" doc:"Why it was asked for."`
	Actor          string             `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt      time.Time          `json:"created_at"`
	UpdatedAt      time.Time          `json:"updated_at"`

	SealedCard  *channel.SealedCard `json:"-"` // kept only while it may have to be sent again
	Sends       int                 `json:"-"`
	SentAt      time.Time           `json:"-"` // the last send
	UnderWay    bool                `json:"-"` // the channel has shown the refund as processing since this was first sent
	NextQueryAt time.Time           `json:"-"` // zero once it has ended
}

// Open reports whether it has yet to end.
func (d Redirection) Open() bool {
	return d.Status == RedirectionSending || d.Status == RedirectionProcessing
}

var selectRedirections = db.Select[Redirection]("redirections")

func redirectionByID(ctx context.Context, q db.Querier, id int64) (Redirection, error) {
	d, err := db.One[Redirection](ctx, q, selectRedirections+" WHERE id = $1", id)
	if err != nil {
		return d, fmt.Errorf("load the redirection with id %d: %w", id, err)
	}
	return d, nil
}

// redirectionsOf returns a refund's redirections, with the open one first, and then the newest.
func redirectionsOf(ctx context.Context, q db.Querier, refund string) ([]Redirection, error) {
	all, err := db.All[Redirection](ctx, q, selectRedirections+" WHERE refund = $1 ORDER BY next_query_at DESC, created_at DESC, id DESC", refund)
	if err != nil {
		return nil, fmt.Errorf("load the redirections of refund %s: %w", refund, err)
	}
	return all, nil
}

// FindRedirection loads one of an application's redirections.
func (s *Service) FindRedirection(ctx context.Context, application, number string) (Redirection, error) {
	d, err := db.One[Redirection](ctx, s.DB, selectRedirections+idempotency.ByNumber("redirections")+" AND application = $2", number, application)
	if errors.Is(err, db.ErrNoRows) {
		return d, fault.Missing("redirection", number)
	}
	if err != nil {
		return d, fmt.Errorf("load redirection %s: %w", number, err)
	}
	return d, nil
}

// RedirectionFilter narrows a list of redirections.
type RedirectionFilter struct {
	Status    RedirectionStatus `query:"status" enum:"sending,processing,succeeded,failed"`
	Refund    string            `query:"refund" doc:"The number of a payment's refund, or of an order's."`
	Reference string            `query:"reference"`
}

// ListRedirections lists an application's redirections.
func (s *Service) ListRedirections(ctx context.Context, application string, f RedirectionFilter, paging db.Paging) (db.Page[Redirection], error) {
	byRefund := "refund = ?"
	if idempotency.OrderRefunds.Has(f.Refund) {
		byRefund = "order_refund = ?"
	}
	where := db.Filter{}.And("application = ?", application).If("status = ?", f.Status).If(byRefund, f.Refund)
	if f.Reference != "" {
		where = idempotency.WithNumbers(where, "redirections", s.Directory.Number(idempotency.Redirections, application, f.Reference))
	}
	listing := db.Listing[Redirection]{
		Select:   selectRedirections,
		Time:     "created_at",
		ID:       "id",
		Position: func(d Redirection) (time.Time, int64) { return d.CreatedAt, d.ID },
	}
	page, err := listing.Page(ctx, s.DB, where, paging)
	if err != nil {
		return page, fmt.Errorf("list redirections: %w", err)
	}
	return page, nil
}

// saveRedirection saves a change. A new status gets an event, and a failure that nobody chose gets an alert too.
func saveRedirection(ctx context.Context, tx *db.Tx, before Redirection, after *Redirection) error {
	if after.Status != RedirectionSending {
		after.SealedCard = nil
	}
	if !after.Open() {
		after.NextQueryAt = time.Time{}
	}
	if after.Status != before.Status {
		after.UpdatedAt = tx.Now()
		if err := after.emit(ctx, tx); err != nil {
			return err
		}
		if err := after.alertOfFailure(ctx, tx); err != nil {
			return err
		}
	}
	if err := db.Advance(ctx, tx, "redirections", redirectionStates, before.Status, *after); err != nil {
		return fmt.Errorf("save redirection %s: %w", after.Number, err)
	}
	return nil
}

func (d Redirection) emit(ctx context.Context, tx *db.Tx) error {
	if err := event.Emit(ctx, tx, d.Application, "redirection."+event.Type(d.Status), d); err != nil {
		return fmt.Errorf("emit the event of redirection %s: %w", d.Number, err)
	}
	return nil
}
