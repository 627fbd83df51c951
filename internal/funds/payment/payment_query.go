package payment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// QueryPayment asks the channel about a payment now, and applies the answer.
func (c *Service) QueryPayment(ctx context.Context, caller idempotency.Caller, number string) (Payment, error) {
	p, err := c.FindPayment(ctx, caller.Application, number)
	if err != nil || p.Status == Succeeded {
		return p, err
	}
	return c.followPayment(ctx, p, caller.Actor)
}

// ClosePayment stops a payment from being paid. If it turns out to have been paid, it is
// booked instead. If the channel does not answer, closing is tried again later.
func (c *Service) ClosePayment(ctx context.Context, caller idempotency.Caller, number string) (Payment, error) {
	if _, err := c.FindPayment(ctx, caller.Application, number); err != nil {
		return Payment{}, err
	}
	p, err := payments.update(ctx, c.DB, number, func(tx *db.Tx, p *Payment) error {
		if p.Status == Succeeded {
			return wrongStatus(&p.Header, "closed")
		}
		if p.open() {
			p.Abandoned, p.NextQueryAt = true, tx.Now()
		}
		return nil
	})
	if err != nil || !p.open() {
		return p, err
	}
	return c.followPayment(ctx, p, caller.Actor)
}

// followPayment queries a payment, and closes it if it is unpaid and no longer wanted.
func (c *Service) followPayment(ctx context.Context, p Payment, actor string) (Payment, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	client, err := c.client(p.Header)
	if err != nil {
		return p, err
	}
	unwanted, err := c.whyClose(ctx, &p)
	if err != nil {
		return p, err
	}
	result, payable, failure := queryOrClose(ctx, client, p.forChannel(), unwanted)
	c.logFailure(p.Header, failure)
	return payments.update(ctx, c.DB, p.Number, func(tx *db.Tx, p *Payment) error {
		if failure == nil {
			if err := c.applyPayment(ctx, tx, p, result, actor); err != nil {
				return err
			}
		}
		p.planQuery(tx.Now(), failure, payable)
		return p.warnIfOverdue(ctx, tx)
	})
}

// overdueAfter is how long after its expiry a payment may stay open before an alert is raised. Querying goes on.
const overdueAfter = 10 * time.Minute

// warnIfOverdue raises one alert a day for each merchant account, since an outage strikes all its payments at once.
func (p *Payment) warnIfOverdue(ctx context.Context, tx *db.Tx) error {
	if !p.open() || tx.Now().Sub(p.ExpiresAt) < overdueAfter {
		return nil
	}
	message := fmt.Sprintf("The channel has not said how expired payments ended, such as %s. They stay open and are queried again, and their orders keep their stock.", p.Number)
	if p.LastError != "" {
		message += " The last query met: " + p.LastError
	}
	return alert.Raise(ctx, tx, alert.Alert{
		Application: p.Application, Kind: alert.PaymentsOverdue, Subject: p.MerchantAccount,
		DedupKey: p.Application + " " + clock.Date(tx.Now()), Message: message,
	})
}

// queryOrClose asks the channel about a payment, and closes it there if it is unpaid and there is a reason why
// it is unwanted. It also reports whether the channel might still take the payer's money.
func queryOrClose(ctx context.Context, client channel.Client, p channel.Payment, unwanted string) (result channel.PaymentResult, payable bool, failure error) {
	result, failure = client.QueryPayment(ctx, p)
	if failure == nil && result.State == channel.Pending && unwanted != "" {
		if client.ClosePayment(ctx, p) == nil {
			result.State, result.Reason = channel.Closed, unwanted
			return result, false, nil
		}
		result, failure = client.QueryPayment(ctx, p) // it may just have been paid
	}
	if channel.OutcomeOf(failure) != channel.NotFound {
		return result, result.State == channel.Pending, failure
	}
	// Alipay hears of a payment only when the payer opens it, so this means "not paid yet".
	if unwanted != "" {
		return channel.PaymentResult{State: channel.Closed, Reason: unwanted}, true, nil
	}
	return channel.PaymentResult{State: channel.Pending}, true, nil
}

// whyClose says why a payment should no longer be payable, or "".
func (c *Service) whyClose(ctx context.Context, p *Payment) (string, error) {
	switch {
	case !p.open():
		return p.Reason, nil
	case p.Abandoned:
		return "closed by the caller", nil
	case !c.DB.Clock().Now().Before(p.ExpiresAt):
		return "expired", nil
	case p.OrderNumber != "":
		return c.Orders.Unwanted(ctx, p)
	}
	winner, err := paidBy(ctx, c.DB, p)
	if err != nil || winner == "" {
		return "", err
	}
	return "its purchase was paid by " + winner, nil
}

// planQuery sets when the channel is next asked. A payment that is closed here
// but could still be paid there gets a last query once its time is up.
func (p *Payment) planQuery(now time.Time, failure error, payable bool) {
	switch {
	case p.open(), failure != nil && !p.NextQueryAt.IsZero():
		p.waitOn(now, failure)
		if now.Before(p.ExpiresAt) {
			p.NextQueryAt = earlier(p.NextQueryAt, p.ExpiresAt)
		}
	case p.Status == Closed && payable && now.Before(p.ExpiresAt):
		p.NextQueryAt = p.ExpiresAt
	default:
		p.NextQueryAt = time.Time{}
	}
}
