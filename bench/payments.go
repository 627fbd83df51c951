package main

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// resultsARound is how many payments one round books.
const resultsARound = 10_000

// measurePayments hands the cashier results as a callback does once its signature has been checked.
func measurePayments(ctx context.Context, s settings, location string, r *report) error {
	r.heading("Payment results on " + engineOf(location))
	defer app.TuneCollector()()
	if err := inProcess(ctx, location, true, func(a *app.App) error {
		c := collecting{App: a, settings: s}
		for _, workload := range []struct {
			name    string
			targets func(context.Context, int) ([]payment.PaymentRequest, error)
		}{{"into wallets", c.wallets}, {"for orders", c.orders}} {
			var rounds []result
			for range s.Rounds {
				got, err := c.round(ctx, workload.targets)
				if rounds = append(rounds, got); err != nil {
					return err
				}
			}
			r.line(workload.name, medianRound(rounds), r.baseline())
		}
		return nil
	}); err != nil {
		return err
	}
	return s.verify(ctx, location)
}

// collecting makes payments that wait for their results.
type collecting struct {
	*app.App
	settings
	references atomic.Int64
}

func (c *collecting) reference() string { return fmt.Sprint("r", c.references.Add(1)) }

func (c *collecting) wallets(ctx context.Context, count int) ([]payment.PaymentRequest, error) {
	requests := make([]payment.PaymentRequest, count)
	_, err := c.divide(count, func(i int) error {
		name := fmt.Sprint("user-", i%c.Accounts)
		account, err := c.Wallets.OpenAccount(ctx, shop, wallet.AccountRequest{Reference: name, Owner: name, Type: ledger.Balance})
		requests[i].Account = account.Record.Number
		return err
	})
	return requests, err
}

func (c *collecting) orders(ctx context.Context, count int) ([]payment.PaymentRequest, error) {
	leaders := make([]string, 1+helpers)
	for i := range leaders {
		added, err := c.Leaders.Add(ctx, shop, leader.LeaderRequest{Reference: fmt.Sprint("leader-", i), Name: "团长"})
		if leaders[i] = added.Record.Number; err != nil {
			return nil, err
		}
	}
	box := order.PricedItem{Item: split.Item{SKU: "box", Quantity: 1}, Price: transferAmount, SupplyPrice: 8000, Terms: split.Terms{RateBP: 1000}}
	requests := make([]payment.PaymentRequest, count)
	_, err := c.divide(count, func(i int) error {
		o, err := c.Orders.Place(ctx, shop, order.OrderRequest{
			Reference: c.reference(), Buyer: "buyer", Helper: leaders[1+i%helpers], Priced: &order.PricedLines{Leader: leaders[0], Items: []order.PricedItem{box}},
		})
		requests[i].Order = o.Record.Number
		return err
	})
	return requests, err
}

func (c *collecting) round(ctx context.Context, targets func(context.Context, int) ([]payment.PaymentRequest, error)) (result, error) {
	requests, err := targets(ctx, resultsARound)
	if err != nil {
		return result{}, err
	}
	waiting, err := c.start(ctx, requests)
	if err != nil {
		return result{}, err
	}
	got, err := c.divide(len(waiting), func(i int) error {
		p := waiting[i]
		return c.Payments.Notify(ctx, p.MerchantAccount, channel.Notice{Payment: &channel.PaymentResult{
			Number: p.Number, SubMerchant: p.SubMerchant, State: channel.Succeeded, Amount: p.Amount, ChannelNumber: fmt.Sprintf("42%026d", p.ID), PaidAt: time.Now(),
		}})
	})
	booked, countErr := db.One[int](ctx, c.DB, `SELECT COUNT(*) FROM payments WHERE id BETWEEN $1 AND $2 AND status = 'succeeded' AND surplus = ''`, waiting[0].ID, waiting[len(waiting)-1].ID)
	if err = cmp.Or(err, countErr); err == nil && booked != len(waiting) {
		err = fmt.Errorf("%d of %d payments were booked", booked, len(waiting))
	}
	return got, err
}

// start makes the first payment at the stand-in channel, and the others as copies of it, which spares their signatures.
func (c *collecting) start(ctx context.Context, requests []payment.PaymentRequest) (waiting []payment.Payment, err error) {
	first := requests[0]
	first.Reference, first.Amount, first.Description, first.Channel = c.reference(), transferAmount, "两箱赣南脐橙", channel.WeChat
	model, err := c.Payments.Pay(ctx, shop, first)
	if err != nil {
		return nil, err
	}
	causes := make([]idempotency.Cause, len(requests)-1)
	for i := range causes {
		causes[i].Name = c.reference()
	}
	err = c.DB.Write(ctx, func(tx *db.Tx) error {
		identities, err := c.Directory.DeriveAll(ctx, tx, idempotency.Payments, causes...)
		waiting = []payment.Payment{model.Record}
		for i, identity := range identities {
			p := model.Record
			p.ID, p.Number, p.Reference, p.Account, p.OrderNumber = identity.ID, identity.Number, causes[i].Name, requests[i+1].Account, requests[i+1].Order
			waiting = append(waiting, p)
		}
		return cmp.Or(err, db.Insert(ctx, tx, "payments", waiting[1:]...))
	})
	return waiting, err
}
