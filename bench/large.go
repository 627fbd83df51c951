package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// measureLarge fills a database through the API, and compares it with what it was when empty.
func measureLarge(ctx context.Context, s settings, location string, r *report) error {
	r.heading(fmt.Sprintf("%d entries on %s", s.Entries, engineOf(location)))
	var l load
	defer l.close()
	if err := s.serving(ctx, location, func(running *service) error {
		if err := s.open(ctx, &l, running, location, shop.Application); err != nil {
			return err
		}
		empty, err := s.measure(ctx, s.Clients, l.single(randomPair))
		if err != nil {
			return err
		}
		r.line("transfers when empty", empty)
		halfway, err := s.fill(ctx, &l)
		if err != nil {
			return err
		}
		if err := l.reconnect(running); err != nil {
			return err
		}
		full, err := s.measure(ctx, s.Clients, l.single(randomPair))
		if err != nil {
			return err
		}
		r.line("transfers when full", full, against{"empty", empty.rate})
		return s.measureReads(ctx, running, location, &l, halfway, r)
	}); err != nil {
		return err
	}
	return printStorage(ctx, location, l.references.Load())
}

func printStorage(ctx context.Context, location string, transfers int64) error {
	sizes, err := sizesOf(ctx, location)
	if err != nil {
		return fmt.Errorf("measure the tables: %w", err)
	}
	var total int64
	var largest []string
	for i, table := range sizes {
		total += table.Bytes
		if i < 4 {
			largest = append(largest, fmt.Sprint(table.Name, " ", table.Bytes/transfers))
		}
	}
	fmt.Printf("  storage: %d bytes a transfer, with indexes (%s)\n", total/transfers, strings.Join(largest, ", "))
	return nil
}

// fill posts batches until there are enough entries, and returns when half of them had been.
func (s settings) fill(ctx context.Context, l *load) (halfway time.Time, err error) {
	all, ctx := errgroup.WithContext(ctx)
	start, before := time.Now(), l.references.Load()
	for client := range batchClients {
		all.Go(func() error {
			random := rand.New(rand.NewPCG(2, uint64(client)))
			for 2*l.references.Load() < int64(s.Entries) && ctx.Err() == nil {
				if _, err := l.batch(client, random); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	err = all.Wait()
	took := time.Since(start)
	fmt.Printf("  %-24s %7.0f/s\n", "filling it in batches", float64(l.references.Load()-before)/took.Seconds())
	return start.Add(took / 2), err
}

func (s settings) measureReads(ctx context.Context, running *service, location string, l *load, halfway time.Time, r *report) error {
	console, err := signIn(ctx, running, location)
	if err != nil {
		return err
	}
	overview := func(int, *rand.Rand) (int, error) { return 1, console.get(ctx, "/", http.StatusOK) }
	get := func(path func(*rand.Rand) string) call {
		return func(client int, random *rand.Rand) (int, error) {
			_, err := l.clients[client].call(http.MethodGet, path(random), nil, http.StatusOK)
			return 1, err
		}
	}
	account := func(random *rand.Rand) string { return "/v1/accounts/" + l.accounts[random.IntN(len(l.accounts))] }
	s.Duration = min(s.Duration, time.Second)
	got, err := s.compare(ctx, 1,
		get(func(random *rand.Rand) string { return account(random) + "/entries" }),
		get(func(random *rand.Rand) string {
			return account(random) + "/balance?at=" + halfway.UTC().Format(time.RFC3339)
		}),
		get(func(random *rand.Rand) string {
			return fmt.Sprintf("/v1/timeline?q=order-%012d", 1+random.Int64N(l.references.Load()))
		}),
		overview)
	for i := range got {
		r.line([]string{"a statement's page", "a past balance", "a timeline", "the console's overview"}[i], got[i])
	}
	return err
}

type tableSize struct {
	Name  string
	Bytes int64
}

// sizesOf lists every table, the largest first.
func sizesOf(ctx context.Context, location string) ([]tableSize, error) {
	d, err := db.Open(ctx, location, clock.Wall{})
	if err != nil {
		return nil, err
	}
	defer d.Close()
	if d.Dialect() == db.Postgres {
		return db.All[tableSize](ctx, d, `SELECT COALESCE(pg_partition_root(oid), oid)::regclass::text AS name,
				SUM(pg_total_relation_size(oid))::bigint AS bytes
			FROM pg_class WHERE relkind = 'r' GROUP BY 1 ORDER BY 2 DESC`)
	}
	return db.All[tableSize](ctx, d, `SELECT tbl_name AS name, SUM(pgsize) AS bytes
		FROM dbstat('main', true) JOIN sqlite_schema USING (name) GROUP BY 1 ORDER BY 2 DESC`)
}
