package main

import (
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

// resultsPerRound is how many payments one round books.
const resultsPerRound = 10_000

// measurePayments hands results to the payment service, as a callback does once its signature has been checked.
func measurePayments(ctx context.Context, s settings, location string, r *report) error {
	r.heading("Payment results on " + engineOf(location))
	undoTuning := app.TuneCollector()
	defer undoTuning()
	if err := inProcess(ctx, location, true, func(a *app.App) error {
		c := paymentLoad{App: a, settings: s}
		for _, workload := range []struct {
			name    string
			targets func(context.Context, int) ([]payment.PaymentRequest, error)
		}{{"into wallets", c.wallets}, {"for orders", c.orders}} {
			var rounds []result
			for range s.Rounds {
				got, err := c.round(ctx, workload.targets)
				if err != nil {
					return err
				}
				rounds = append(rounds, got)
			}
			r.line(workload.name, medianRound(rounds), r.baseline())
		}
		return nil
	}); err != nil {
		return err
	}
	return s.verify(ctx, location)
}

// paymentLoad makes payments that wait for their results.
type paymentLoad struct {
	*app.App
	settings
	references atomic.Int64
}

func (c *paymentLoad) reference() string { return fmt.Sprint("r", c.references.Add(1)) }

func (c *paymentLoad) wallets(ctx context.Context, count int) ([]payment.PaymentRequest, error) {
	requests := make([]payment.PaymentRequest, count)
	_, err := c.divide(count, func(i int) error {
		name := fmt.Sprint("user-", i%c.Accounts)
		account, err := c.Wallets.OpenAccount(ctx, shop, wallet.AccountRequest{Reference: name, Owner: name, Type: ledger.Balance})
		requests[i].Account = account.Record.Number
		return err
	})
	return requests, err
}

func (c *paymentLoad) orders(ctx context.Context, count int) ([]payment.PaymentRequest, error) {
	leaders := make([]string, 1+helpers)
	for i := range leaders {
		added, err := c.Leaders.Add(ctx, shop, leader.LeaderRequest{Reference: fmt.Sprint("leader-", i), Name: "团长"})
		if err != nil {
			return nil, fmt.Errorf("add a leader: %w", err)
		}
		leaders[i] = added.Record.Number
	}
	box := order.PricedItem{
		Item:        split.Item{SKU: "box", Quantity: 1},
		Price:       transferAmount,
		SupplyPrice: 8000,
		Terms:       split.Terms{RateBP: 1000},
	}
	requests := make([]payment.PaymentRequest, count)
	_, err := c.divide(count, func(i int) error {
		o, err := c.Orders.Place(ctx, shop, order.OrderRequest{
			Reference: c.reference(),
			Buyer:     "buyer",
			Helper:    leaders[1+i%helpers],
			Priced:    &order.PricedLines{Leader: leaders[0], Items: []order.PricedItem{box}},
		})
		requests[i].Order = o.Record.Number
		return err
	})
	return requests, err
}

func (c *paymentLoad) round(ctx context.Context, targets func(context.Context, int) ([]payment.PaymentRequest, error)) (result, error) {
	requests, err := targets(ctx, resultsPerRound)
	if err != nil {
		return result{}, err
	}
	waiting, err := c.start(ctx, requests)
	if err != nil {
		return result{}, err
	}
	got, err := c.divide(len(waiting), func(i int) error {
		p := waiting[i]
		return c.Payments.HandleCallback(ctx, p.MerchantAccount, channel.Callback{Payment: &channel.PaymentResult{
			Number:        p.Number,
			SubMerchant:   p.SubMerchant,
			State:         channel.Succeeded,
			Amount:        p.Amount,
			ChannelNumber: fmt.Sprintf("42%026d", p.ID),
			PaidAt:        time.Now(),
		}})
	})
	if err != nil {
		return result{}, fmt.Errorf("book the results: %w", err)
	}
	booked, err := db.One[int](ctx, c.DB, `SELECT COUNT(*) FROM payments WHERE id BETWEEN $1 AND $2 AND status = 'succeeded' AND surplus = ''`,
		waiting[0].ID, waiting[len(waiting)-1].ID)
	if err != nil {
		return result{}, fmt.Errorf("count the booked payments: %w", err)
	}
	if booked != len(waiting) {
		return result{}, fmt.Errorf("%d of %d payments were booked", booked, len(waiting))
	}
	return got, nil
}

// start makes the first payment at the stand-in channel, and the others as copies of it, which spares their signatures.
func (c *paymentLoad) start(ctx context.Context, requests []payment.PaymentRequest) (waiting []payment.Payment, err error) {
	first := requests[0]
	first.Reference = c.reference()
	first.Amount = transferAmount
	first.Description = "两箱赣南脐橙"
	first.Channel = channel.WeChat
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
		if err != nil {
			return fmt.Errorf("number the payments: %w", err)
		}
		waiting = []payment.Payment{model.Record}
		for i, identity := range identities {
			p := model.Record
			p.ID, p.Number = identity.ID, identity.Number
			p.Reference = causes[i].Name
			p.Account = requests[i+1].Account
			p.OrderNumber = requests[i+1].Order
			waiting = append(waiting, p)
		}
		return db.Insert(ctx, tx, "payments", waiting[1:]...)
	})
	return waiting, err
}
