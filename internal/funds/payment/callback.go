package payment

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Callback is a verified message from a channel, as it is logged.
type Callback struct {
	Subject         string
	MerchantAccount string
	State           channel.State
	Amount          money.Fen
	Applied         bool
	CreatedAt       time.Time
}

// Client returns the client that reads and answers a merchant account's callbacks.
func (c *Service) Client(merchantAccount string) (channel.Client, error) {
	m, ok := c.merchant(merchantAccount)
	if !ok {
		return nil, fault.Missing("merchant account", merchantAccount)
	}
	return m.Client, nil
}

// Notify applies a verified callback. Once it returns nil, the channel need not send that again.
func (c *Service) Notify(ctx context.Context, merchantAccount string, notice channel.Notice) error {
	m, _ := c.merchant(merchantAccount)
	actor := "channel:" + m.Name
	if notice.Payment != nil { // these come in floods, and all want one account
		_, err := c.notices.Do(ctx, paymentNotice{*notice.Payment, m, actor})
		return err
	}
	return c.DB.Write(ctx, func(tx *db.Tx) error {
		switch refunded, sent := notice.Refund, notice.Transfer; {
		case refunded != nil:
			return applyCallback(ctx, c, tx, m, refunds, refunded.Number, side(refunded.State, refunded.Amount, refunded.ChannelNumber), func(r *Refund) error {
				return c.applyRefund(ctx, tx, r, *refunded, actor)
			})
		case sent != nil:
			return applyCallback(ctx, c, tx, m, withdrawals, sent.Number, side(sent.State, sent.Amount, sent.ChannelNumber), func(w *Withdrawal) error {
				return c.applyTransfer(ctx, tx, w, *sent, actor)
			})
		}
		return nil
	})
}

type paymentNotice struct {
	channel.PaymentResult
	merchant Merchant
	actor    string
}

// noticePayments believes a success, but takes anything else only as a reason to
// query: notices come in any order, and Alipay's "closed" can overtake its "paid".
func (c *Service) noticePayments(ctx context.Context, tx *db.Tx, notices []paymentNotice) ([]struct{}, error) {
	numbers := make([]string, len(notices))
	for i, n := range notices {
		numbers[i] = n.Number
	}
	stored, err := payments.lockAll(ctx, tx, numbers...)
	if err != nil {
		return nil, err
	}
	locked, paid := make(map[string]*Payment, len(stored)), map[*Payment]bool{}
	for _, p := range stored {
		locked[p.Number] = &p // a copy, so that stored stays as it was read
	}
	var arrivals []PaidPayment
	for _, n := range notices {
		p, applied := locked[n.Number], false
		known := p != nil && p.MerchantAccount == n.merchant.Name && p.SubMerchant == n.SubMerchant
		switch {
		case !known || p.Status == Succeeded || paid[p]:
		case n.State == channel.Succeeded:
			arrivals = append(arrivals, PaidPayment{p, n.actor, n.PaymentResult, p.Header})
			paid[p], applied = true, true
		case p.open() && n.State != channel.Pending:
			p.NextQueryAt = earlier(p.NextQueryAt, tx.Now())
		}
		if err := c.logCallback(ctx, tx, n.merchant, payments.noun, n.Number, side(n.State, n.Amount, n.ChannelNumber), known, applied); err != nil {
			return nil, err
		}
	}
	if err := c.book(ctx, tx, arrivals...); err != nil {
		return nil, err
	}
	for _, before := range stored {
		if err := payments.save(ctx, tx, before, locked[before.Number]); err != nil {
			return nil, err
		}
	}
	return make([]struct{}, len(notices)), nil
}

// applyCallback applies a callback to its record and logs it. A number that we have at another merchant account is unknown at this one.
func applyCallback[T any, P record[T]](ctx context.Context, c *Service, tx *db.Tx, m Merchant, t table[T, P], number string, theirs *discrepancy.Side, apply func(P) error) error {
	found, err := t.lockAll(ctx, tx, number)
	if err != nil {
		return err
	}
	known, applied := len(found) > 0 && P(&found[0]).header().MerchantAccount == m.Name, false
	if known {
		before, after := found[0], found[0]
		if err := apply(&after); err != nil {
			return err
		}
		if err := t.save(ctx, tx, before, &after); err != nil {
			return err
		}
		applied = P(&after).header().Status != P(&before).header().Status
	}
	return c.logCallback(ctx, tx, m, t.noun, number, theirs, known, applied)
}

// logCallback also queues money that moved under a number that we do not have.
func (c *Service) logCallback(ctx context.Context, tx *db.Tx, m Merchant, noun, number string, theirs *discrepancy.Side, known, applied bool) error {
	if !known && theirs.Status == string(channel.Succeeded) {
		if err := c.Discrepancies.Raise(ctx, tx, unknownNumber.Explain(discrepancy.Discrepancy{
			Kind: discrepancy.ChannelOnly, Channel: m.Channel, MerchantAccount: m.Name, RecordType: discrepancy.RecordType(noun), Record: number, Theirs: theirs,
		})); err != nil {
			return err
		}
	}
	return db.Append(ctx, tx, "callbacks", Callback{number, m.Name, channel.State(theirs.Status), theirs.Amount, applied, tx.Now()})
}
