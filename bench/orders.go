package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"
)

const helpers = 100

func measureOrders(ctx context.Context, s settings, location string, r *report) error {
	r.heading("A flash sale on " + engineOf(location))
	if err := s.serving(ctx, location, func(running *service) error { return s.flashSale(ctx, running, location, r) }); err != nil {
		return err
	}
	return s.verify(ctx, location)
}

// flashSale sells one SKU through many helpers, so that each order has two commissions.
func (s settings) flashSale(ctx context.Context, running *service, location string, r *report) (err error) {
	var l load
	defer l.close()
	if err := s.open(ctx, &l, running, location, shop.Application); err != nil {
		return err
	}
	leaders := make([]string, 1+helpers)
	for i := range leaders {
		leaders[i], err = l.clients[0].create("/v1/leaders", `{"reference":"leader-%d","name":"团长"}`, i)
		if err != nil {
			return err
		}
	}
	campaign, err := l.clients[0].create("/v1/campaigns", `{"reference":"sale","leader":%q,"title":"赣南脐橙","ends_at":%q,"helper_terms":{"rate_bp":1000},
		"skus":[{"code":"box","price":10000,"supply_price":8000,"stock":100000000}]}`, leaders[0], time.Now().Add(time.Hour).Format(time.RFC3339))
	if err != nil {
		return err
	}
	order := func(fromWallet bool) call {
		return func(client int, random *rand.Rand) (int, error) {
			buyer, wallet := random.IntN(len(l.accounts)), ""
			if fromWallet {
				wallet = l.accounts[buyer]
			}
			_, err := l.clients[client].post("/v1/orders", fmt.Appendf(nil,
				`{"reference":"order-%012d","campaign":"%s","buyer":"user-%d","helper":"%s","account":"%s","items":[{"sku":"box","quantity":1}]}`,
				l.references.Add(1), campaign, buyer, leaders[1+random.IntN(helpers)], wallet), http.StatusCreated)
			return 1, err
		}
	}
	got, err := s.compare(ctx, s.Clients, order(false), order(true))
	if err != nil {
		return err
	}
	r.line("orders", got[0], r.baseline())
	r.line("paid from a wallet too", got[1], r.baseline())
	return nil
}
