package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// measureCancellation cancels two campaigns: one paid from wallets, and one through the stand-in for 收付通.
// The stand-in runs inside the service, so its signatures and books count towards the time.
func measureCancellation(ctx context.Context, s settings, location string, r *report) error {
	r.heading("Cancelling a campaign on " + engineOf(location))
	s.Accounts = min(s.Accounts, 500)
	var l cancellationLoad
	defer l.close()
	err := s.serving(ctx, location, func(running *service) error {
		if err := s.open(ctx, &l.load, running, location, shop.Application); err != nil {
			return err
		}
		if err := l.addLeaders(); err != nil {
			return err
		}
		if err := l.round("paid from wallets", s.Cancelled, l.sellFromWallet); err != nil {
			return err
		}
		return l.round("paid through WeChat", s.CancelledAtChannel, l.sellThroughChannel)
	}, "--sandbox")
	if err != nil {
		return err
	}
	return s.verify(ctx, location)
}

// cancellationLoad sells one supplier's campaigns through a helper, and cancels them.
type cancellationLoad struct {
	load
	supplier, helper string
}

// seller makes one paid order of a campaign, and returns its number.
type seller func(c *client, campaign string) (string, error)

func (l *cancellationLoad) addLeaders() (err error) {
	l.supplier, err = l.clients[0].create("/v1/leaders", `{"reference":"supplier","name":"团长"}`)
	if err != nil {
		return err
	}
	l.helper, err = l.clients[0].create("/v1/leaders", `{"reference":"helper","name":"团长"}`)
	return err
}

func (l *cancellationLoad) place(c *client, campaign, wallet string) (string, error) {
	return c.create("/v1/orders", `{"reference":"order-%d","campaign":%q,"buyer":"buyer","helper":%q,"account":%q,"items":[{"sku":"box","quantity":1}]}`,
		l.references.Add(1), campaign, l.helper, wallet)
}

func (l *cancellationLoad) sellFromWallet(c *client, campaign string) (string, error) {
	return l.place(c, campaign, l.accounts[rand.IntN(len(l.accounts))])
}

func (l *cancellationLoad) sellThroughChannel(c *client, campaign string) (string, error) {
	order, err := l.place(c, campaign, "")
	if err != nil {
		return "", err
	}
	payment, err := c.create("/v1/payments",
		`{"reference":"pay-%[1]s","order":%[1]q,"amount":10000,"description":"脐橙","merchant_account":"wechat-partner","method":"qr"}`, order)
	if err != nil {
		return "", err
	}
	_, err = c.post("/sandbox/payments/"+payment+"/pay", nil, http.StatusOK)
	return order, err
}

// sellCampaign opens a campaign, and sells some orders of it.
func (l *cancellationLoad) sellCampaign(count int, sell seller) (campaign string, orders []string, err error) {
	campaign, err = l.clients[0].create("/v1/campaigns", `{"reference":"sale-%d","leader":%q,"title":"赣南脐橙","ends_at":%q,"helper_terms":{"rate_bp":1000},
		"skus":[{"code":"box","price":10000,"supply_price":8000,"stock":100000000}]}`,
		l.references.Add(1), l.supplier, time.Now().Add(24*time.Hour).Format(time.RFC3339))
	if err != nil {
		return "", nil, err
	}
	orders = make([]string, count)
	var all errgroup.Group
	for first, c := range l.clients {
		all.Go(func() (err error) {
			for i := first; i < count && err == nil; i += len(l.clients) {
				orders[i], err = sell(c, campaign)
			}
			return err
		})
	}
	return campaign, orders, all.Wait()
}

// round sells a campaign and times its cancellation, while one client makes transfers and another refunds other orders.
func (l *cancellationLoad) round(name string, count int, sell seller) error {
	const bystanders = 20
	_, others, err := l.sellCampaign(bystanders, l.sellThroughChannel)
	if err != nil {
		return err
	}
	campaign, _, err := l.sellCampaign(count, sell)
	if err != nil {
		return err
	}
	if err := l.reconnect(l.clients[0].service); err != nil {
		return err
	}

	var beside errgroup.Group
	var done atomic.Bool
	var transfers, refunds []time.Duration
	beside.Go(func() (err error) {
		transfers, err = l.timeTransfers(&done)
		return err
	})
	beside.Go(func() (err error) {
		refunds, err = l.timeRefunds(others, &done)
		return err
	})
	fmt.Printf("  %d orders %s\n", count, name)
	err = l.cancel(campaign, count)
	done.Store(true)
	if err := errors.Join(err, beside.Wait()); err != nil {
		return err
	}
	printWaits("transfers beside it", transfers)
	printWaits("other buyers' refunds", refunds)
	return l.reconnect(l.clients[0].service)
}

// cancel cancels a campaign, and says how long each stage took to reach.
func (l *cancellationLoad) cancel(campaign string, count int) error {
	type progress struct {
		Counts struct{ Waiting, Refunding, Refunded int }
	}
	c := l.clients[0]
	start := time.Now()
	reached := func(stage string) { fmt.Printf("    %-22s %6.1f s\n", stage, time.Since(start).Seconds()) }
	number, err := c.create("/v1/campaigns/"+campaign+"/cancel", `{"reference":"cancel-%s","reason":"未成团"}`, campaign)
	if err != nil {
		return err
	}
	reached("the call's answer")
	path := "/v1/cancellations/" + number
	const every = 250 * time.Millisecond
	if _, err := await(c, path, every, func(p progress) bool { return p.Counts.Waiting == 0 }); err != nil {
		return err
	}
	reached("all under way")
	last, err := await(c, path, every, func(p progress) bool { return p.Counts.Refunding == 0 })
	if err != nil {
		return err
	}
	reached("all refunded")
	if last.Counts.Refunded != count {
		return fmt.Errorf("%d of %d orders were refunded", last.Counts.Refunded, count)
	}
	return nil
}

func (l *cancellationLoad) timeTransfers(done *atomic.Bool) (waits []time.Duration, err error) {
	random := rand.New(rand.NewPCG(1, 1))
	for len(waits) == 0 || !done.Load() {
		began := time.Now()
		if _, err := l.single(randomPair)(1, random); err != nil {
			return nil, err
		}
		waits = append(waits, time.Since(began))
		time.Sleep(20 * time.Millisecond)
	}
	return waits, nil
}

// timeRefunds refunds an order each second. The answer comes once the channel has accepted the refund.
func (l *cancellationLoad) timeRefunds(orders []string, done *atomic.Bool) (waits []time.Duration, err error) {
	for _, order := range orders {
		time.Sleep(time.Second)
		began := time.Now()
		if _, err := l.clients[2].create("/v1/orders/"+order+"/refunds", `{"reference":"refund-%s","amount":1000}`, order); err != nil {
			return nil, err
		}
		waits = append(waits, time.Since(began))
		if done.Load() {
			break
		}
	}
	return waits, nil
}

func printWaits(name string, waits []time.Duration) {
	got := resultOf(len(waits), time.Second, waits)
	fmt.Printf("    %-22s median %d ms, p99 %d ms, of %d\n", name, got.median.Milliseconds(), got.p99.Milliseconds(), len(waits))
}
