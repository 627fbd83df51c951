package books

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Topic is what a callback is about.
type Topic string

// The topics.
const (
	AboutPayment  Topic = "payment"
	AboutRefund   Topic = "refund"
	AboutTransfer Topic = "transfer"
	AboutConsent  Topic = "consent"

	AboutSupplierWithdrawal Topic = "supplier_withdrawal"
)

// Finished is what Alipay says of a paid trade that can no longer be refunded. Only callbacks have this status.
const Finished Status = "finished"

// Callback is one event that a channel has to tell a merchant of. Its ID is 0
// where there is nothing to send, because the merchant gave no notify_url.
type Callback struct {
	ID            int64        `json:"id"`
	Channel       channel.Name `json:"channel"`
	Merchant      string       `json:"merchant"`
	Topic         Topic        `json:"topic" enum:"payment,refund,transfer,consent,supplier_withdrawal"`
	Number        string       `json:"number"`
	PaymentNumber string       `json:"payment_number,omitempty"`
	Status        Status       `json:"says" db:"says" doc:"The status that it reports."`
	URL           string       `json:"url" doc:"The notify_url that the merchant gave."`
	KeyID         string       `json:"-"` // the Wechatpay-Serial that the merchant asked for
	Nonce         string       `json:"-"` // kept, so that every delivery has the same body
	Snapshot      Snapshot     `json:"-" db:"facts"`
	Attempts      int          `json:"attempts"`
	CreatedAt     time.Time    `json:"created_at"`
	DueAt         time.Time    `json:"due_at,omitzero" doc:"When it is next sent."`
	Deliveries    []Delivery   `json:"deliveries" db:"-"`
}

// Snapshot is the records as they were when a callback was raised.
type Snapshot struct {
	Payment   Payment   `json:",omitzero"`
	SubOrders []Payment `json:",omitzero"` // all of those of Payment's combined order
	Refund    Refund    `json:",omitzero"`
	Transfer  Transfer  `json:",omitzero"`

	Withdrawal SupplierWithdrawal `json:",omitzero"`
	Consent    Consent            `json:",omitzero"`
}

// Delivery is one copy of a callback, and the merchant's answer to it.
type Delivery struct {
	ID       int64     `json:"-"`
	Callback int64     `json:"callback"`
	Status   int       `json:"status" doc:"The HTTP status, or 0 if there was no answer." example:"204"`
	Accepted bool      `json:"accepted" doc:"The channel takes the answer as an acknowledgement."`
	Answer   string    `json:"answer,omitempty" doc:"The start of the body, or why there was no answer."`
	SentAt   time.Time `json:"sent_at"`
}

// RaisePaymentCallback raises a callback that gives a payment's status, rightly or not.
func (tx *Tx) RaisePaymentCallback(ctx context.Context, p Payment, says Status) (Callback, error) {
	c := Callback{
		Channel: p.Channel, Merchant: p.Merchant, Topic: AboutPayment, Number: p.Number, PaymentNumber: p.Number,
		Status: says, URL: p.NotifyURL, KeyID: p.NotifyKey, Snapshot: Snapshot{Payment: p}, DueAt: tx.At.Add(ProcessingTime),
	}
	if p.CombinedNumber != "" {
		subOrders, err := SubOrders(ctx, tx, p.Merchant, p.CombinedNumber)
		if err != nil {
			return Callback{}, err
		}
		c.Number = p.CombinedNumber
		c.Snapshot.SubOrders = subOrders
	}
	return tx.raiseCallback(ctx, c)
}

func (tx *Tx) raiseRefundCallback(ctx context.Context, p Payment, r Refund) (Callback, error) {
	c := Callback{
		Channel: p.Channel, Merchant: p.Merchant, Topic: AboutRefund, Number: r.Number, PaymentNumber: p.Number,
		Status: r.Status, URL: r.NotifyURL, KeyID: r.NotifyKey, Snapshot: Snapshot{Payment: p, Refund: r}, DueAt: tx.At.Add(ProcessingTime),
	}
	if p.Channel == channel.Alipay {
		if r.Status != Succeeded {
			return Callback{}, nil
		}
		if p.Refunded == p.Amount { // Alipay may never tell of a full refund, so this one goes only on request
			c.DueAt = time.Time{}
		}
	}
	return tx.raiseCallback(ctx, c)
}

func (tx *Tx) raiseTransferCallback(ctx context.Context, t Transfer) (Callback, error) {
	return tx.raiseCallback(ctx, Callback{
		Channel: t.Channel, Merchant: t.Merchant, Topic: AboutTransfer, Number: t.Number,
		Status: t.Status, URL: t.NotifyURL, KeyID: t.NotifyKey, Snapshot: Snapshot{Transfer: t}, DueAt: tx.At.Add(ProcessingTime),
	})
}

func (tx *Tx) raiseCallback(ctx context.Context, c Callback) (Callback, error) {
	if c.URL == "" {
		return Callback{}, nil
	}
	c.ID = tx.NextSerial()
	c.Nonce = rand.Text()
	c.CreatedAt = tx.At
	return c, db.Insert(ctx, tx.Tx, "sandbox_callbacks", c)
}

// Reschedule saves a callback's attempts and due time.
func (tx *Tx) Reschedule(ctx context.Context, c Callback) error {
	_, err := tx.Exec(ctx, `UPDATE sandbox_callbacks SET attempts = $2, due_at = $3 WHERE id = $1`, c.ID, c.Attempts, c.DueAt)
	if err != nil {
		return fmt.Errorf("reschedule callback %d: %w", c.ID, err)
	}
	return nil
}

// RecordDeliveries logs the answers to a callback. One acknowledgement ends its retries.
func (tx *Tx) RecordDeliveries(ctx context.Context, deliveries []Delivery) error {
	var acknowledged int64
	for i, d := range deliveries {
		deliveries[i].ID = tx.NextSerial()
		if d.Accepted {
			acknowledged = d.Callback
		}
	}
	if _, err := tx.Exec(ctx, `UPDATE sandbox_callbacks SET due_at = 0 WHERE id = $1`, acknowledged); err != nil {
		return fmt.Errorf("end the retries of callback %d: %w", acknowledged, err)
	}
	return db.Insert(ctx, tx.Tx, "sandbox_deliveries", deliveries...)
}

var selectCallback = db.Select[Callback]("sandbox_callbacks")

// Callback returns a callback by its id.
func (tx *Tx) Callback(ctx context.Context, id int64) (Callback, error) {
	c, err := db.One[Callback](ctx, tx, selectCallback+` WHERE id = $1`, id)
	return c, db.OrMissing(err, fault.New(fault.NotFound, "not_found", noSuchCallback.With(reason.Count(id))))
}

// SuccessCallback returns the callback that was raised when p was paid.
func (tx *Tx) SuccessCallback(ctx context.Context, p Payment) (Callback, error) {
	c, err := db.One[Callback](ctx, tx, selectCallback+`
		WHERE number = $1 AND merchant = $2 AND topic = 'payment' AND says = 'succeeded' ORDER BY id LIMIT 1`,
		cmp.Or(p.CombinedNumber, p.Number), p.Merchant)
	return c, db.OrMissing(err, nil)
}

// DueCallback returns the callback that has been due for longest; its ID is 0 if none is.
func (tx *Tx) DueCallback(ctx context.Context) (Callback, error) {
	c, err := db.One[Callback](ctx, tx, selectCallback+` WHERE due_at > 0 AND due_at <= $1 ORDER BY due_at, id LIMIT 1`, tx.At)
	return c, db.OrMissing(err, nil)
}

// CallbacksOf lists the callbacks about a number, a payment's refunds and combined order included, oldest first.
func (b *Books) CallbacksOf(ctx context.Context, number string) ([]Callback, error) {
	all, err := db.All[Callback](ctx, b, selectCallback+` WHERE $1 <> '' AND (number = $1 OR payment_number = $1
		OR number IN (SELECT combined_number FROM sandbox_payments WHERE number = $1)) ORDER BY id`, number)
	if err != nil {
		return nil, fmt.Errorf("list the callbacks about %s: %w", number, err)
	}
	selectDeliveries := db.Select[Delivery]("sandbox_deliveries") + ` WHERE callback = $1 ORDER BY id`
	for i, c := range all {
		all[i].Deliveries, err = db.All[Delivery](ctx, b, selectDeliveries, c.ID)
		if err != nil {
			return nil, fmt.Errorf("list the deliveries of callback %d: %w", c.ID, err)
		}
	}
	return all, nil
}
