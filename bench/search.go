package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/finder"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// searchRuns is how often each search is timed.
const searchRuns = 31

// measureSearch times the console's search box, with the page that it answers.
func measureSearch(ctx context.Context, s settings, location string, r *report) error {
	r.heading(fmt.Sprintf("Searching %d leaders and %d orders on %s", s.SearchedLeaders, s.SearchedOrders, engineOf(location)))
	s.Accounts = 100
	var supplier, order string
	if err := s.serving(ctx, location, func(running *service) (err error) {
		supplier, order, err = s.placeOneOrder(ctx, running, location)
		return err
	}); err != nil {
		return err
	}
	if err := s.fillForSearch(ctx, location, supplier); err != nil {
		return err
	}
	return s.serving(ctx, location, func(running *service) error {
		console, err := signIn(ctx, running, location)
		if err != nil {
			return err
		}
		for _, search := range []struct {
			name, path, text string
			status           int
		}{
			{"a whole name", "/search", "赣南果园", http.StatusSeeOther},
			{"a common surname", "/search", "王", http.StatusOK},
			{"a suggestion", "/suggestions/any", "王", http.StatusOK},
			{"an owner's id", "/search", "user-7", http.StatusSeeOther},
			{"an order's reference", "/search", "Order-1", http.StatusOK},
			{"a shortened number", "/search", finder.Shorten(order), http.StatusOK},
			{"a channel's number", "/search", "`4200000000000000001000000077", http.StatusOK},
			{"nothing found", "/search", "没有这个人", http.StatusNotFound},
		} {
			times, err := timeEach(func() error { return console.get(ctx, search.path+"?q="+url.QueryEscape(search.text), search.status) })
			if err != nil {
				return fmt.Errorf("%s: %w", search.name, err)
			}
			fmt.Printf("  %-24s best %6.1f ms  median %6.1f ms  worst %6.1f ms\n", search.name, times[0], times[searchRuns/2], times[searchRuns-1])
		}
		return nil
	})
}

// timeEach returns the milliseconds that each run took, the shortest first.
func timeEach(do func() error) ([]float64, error) {
	times := make([]float64, searchRuns)
	for i := range times {
		began := time.Now()
		if err := do(); err != nil {
			return nil, err
		}
		times[i] = time.Since(began).Seconds() * 1000
	}
	slices.Sort(times)
	return times, nil
}

func (s settings) placeOneOrder(ctx context.Context, running *service, location string) (supplier, order string, err error) {
	var l load
	defer l.close()
	if err := s.open(ctx, &l, running, location, shop.Application); err != nil {
		return "", "", err
	}
	c := l.clients[0]
	supplier, err = c.create("/v1/leaders", `{"reference":"supplier","name":"赣南果园"}`)
	if err != nil {
		return "", "", err
	}
	campaign, err := c.create("/v1/campaigns", `{"reference":"sale","leader":%q,"title":"脐橙","ends_at":%q,
		"skus":[{"code":"box","price":10000,"supply_price":8000,"stock":1}]}`, supplier, time.Now().Add(time.Hour).Format(time.RFC3339))
	if err != nil {
		return "", "", err
	}
	order, err = c.create("/v1/orders", `{"reference":"order-1","campaign":%q,"buyer":"buyer","account":%q,"items":[{"sku":"box","quantity":1}]}`,
		campaign, l.accounts[0])
	return supplier, order, err
}

// oneOf is SQL that picks one of ten characters by a digit of n.
func oneOf(characters string, place int) string {
	return fmt.Sprintf("SUBSTR('%s', CAST(n / %d %% 10 + 1 AS integer), 1)", characters, place)
}

// fillForSearch adds as many promoters and campaigns as leaders, and a payment for each order.
func (s settings) fillForSearch(ctx context.Context, location, supplier string) error {
	d, err := db.Open(ctx, location, clock.Wall{})
	if err != nil {
		return err
	}
	defer d.Close()
	ofSupplier := func(column string) string {
		return fmt.Sprintf("(SELECT %s FROM leaders WHERE id = (SELECT id FROM directory WHERE number = '%s'))", column, supplier)
	}
	person := oneOf("王李张刘陈杨黄赵吴周", 1) + " || " + oneOf("秀桂玉建志春海晓文美", 10) + " || " + oneOf("英兰华国明芳军平丽强", 100)
	goods := "'产地直发' || " + oneOf("鲜甜脆香大小红金有冰", 1) + " || " + oneOf("橙梨桃枣柚李杏莓瓜蕉", 10) + " || '五斤装第' || n || '期'"
	tables := []bulkRows{
		{"leaders", "LD", s.SearchedLeaders, map[string]string{"name": person + " || '的团' || n", "account": ofSupplier("account")}},
		{"promoters", "PM", s.SearchedLeaders, map[string]string{"name": person, "account": "'wallet-' || n"}},
		{"campaigns", "CP", s.SearchedLeaders, map[string]string{"title": goods, "leader_id": ofSupplier("id"), "status": "'closed'"}},
		{"orders", "OD", s.SearchedOrders, map[string]string{"leader_id": fmt.Sprint("n % ", s.SearchedLeaders), "buyer": "'buyer-' || n % 200000", "total": "1", "status": "'expired'"}},
		{"payments", "PY", s.SearchedOrders, map[string]string{"channel_number": "'420000000000000000' || (1000000000 + n)", "amount": "1", "status": "'closed'"}},
	}
	for i, rows := range tables {
		if err := rows.insert(ctx, d, int64(i+1)<<32); err != nil {
			return err
		}
	}
	if d.Dialect() == db.SQLite {
		return nil
	}
	return vacuum(ctx, location)
}

// vacuum does what autovacuum would have done while so many rows came in.
func vacuum(ctx context.Context, location string) error {
	connection, err := pgx.Connect(ctx, location)
	if err != nil {
		return err
	}
	_, err = connection.Exec(ctx, "VACUUM ANALYZE")
	return errors.Join(err, connection.Close(ctx))
}
