package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	openingBalance = 1_000_000_000
	transferAmount = 10_000
	batchSize      = 500
	batchClients   = 4
)

// load is one application's funded accounts on a service, and the clients that move their money.
type load struct {
	clients    []*client
	accounts   []string
	references atomic.Int64
}

func measureTransfers(ctx context.Context, s settings, location string, r *report) error {
	r.heading("Transfers on " + engineOf(location))
	if err := s.serving(ctx, location, func(running *service) error { return s.transfer(ctx, running, location, r) }); err != nil {
		return err
	}
	return s.verify(ctx, location)
}

// transfer uses two applications, so that rounds with and without rules can alternate.
func (s settings) transfer(ctx context.Context, running *service, location string, r *report) error {
	var plain, ruled load
	defer plain.close()
	defer ruled.close()
	if err := errors.Join(s.open(ctx, &plain, running, location, "plain"), s.open(ctx, &ruled, running, location, "ruled")); err != nil {
		return err
	}
	if err := ruled.addRules(); err != nil {
		return err
	}
	// An owner's first transfer under a new limit counts their history, so it is reported apart.
	plainFirst, err := plain.warmUp()
	if err != nil {
		return err
	}
	ruledFirst, err := ruled.warmUp()
	if err != nil {
		return err
	}
	fmt.Printf("  warm-up, each account paying once: %.0f/s, and %.0f/s under a new limit\n", plainFirst, ruledFirst)

	got, err := s.compare(ctx, s.Clients, plain.single(randomPair), ruled.single(randomPair), plain.single(hotPayee))
	if err != nil {
		return err
	}
	baseline, own := r.baseline(), against{"own random pairs", got[0].rate}
	r.line("random pairs", got[0], baseline)
	r.line("one hot payee", got[2], against{"baseline", r.baselineHot}, own)
	r.line("with a fee and a limit", got[1], own)

	alone, err := s.measure(ctx, 1, plain.single(randomPair))
	if err != nil {
		return err
	}
	r.line("one client alone", alone)
	batches, err := s.measure(ctx, batchClients, plain.batch)
	if err != nil {
		return err
	}
	r.line(fmt.Sprintf("batches of %d", batchSize), batches, baseline)
	return nil
}

// open gives a load its application, its clients and its accounts.
func (s settings) open(ctx context.Context, l *load, running *service, location, application string) error {
	key, err := output(exec.CommandContext(ctx, s.binary, "key", "create", application, "--db", location))
	if err != nil {
		return err
	}
	if err := l.connect(running, key, max(s.Clients, batchClients)); err != nil {
		return err
	}
	l.accounts = make([]string, s.Accounts)
	return l.eachAccount(l.openAccount)
}

func (l *load) connect(running *service, key string, clients int) error {
	for range clients {
		c, err := running.dial(key)
		if err != nil {
			return err
		}
		l.clients = append(l.clients, c)
	}
	return nil
}

// reconnect is for after a long wait, in which the service has closed the idle connections.
func (l *load) reconnect(running *service) error {
	key, clients := l.clients[0].key, len(l.clients)
	l.close()
	l.clients = nil
	return l.connect(running, key, clients)
}

func (l *load) close() {
	for _, c := range l.clients {
		_ = c.conn.Close() // every answer has been read
	}
}

// addRules puts a tiered fee and a daily limit on transfers.
func (l *load) addRules() error {
	for path, rule := range map[string]string{
		"/v1/fee-rules":   `{"kind":"transfer","minimum":10,"tiers":[{"from":0,"rate_bp":60},{"from":100000,"rate_bp":50}]}`,
		"/v1/limit-rules": `{"kind":"transfer","window":"day","max_amount":100000000}`,
	} {
		if _, err := l.clients[0].post(path, []byte(rule), http.StatusCreated); err != nil {
			return err
		}
	}
	return nil
}

// warmUp has each account pay its neighbour, and returns the rate.
func (l *load) warmUp() (float64, error) {
	start := time.Now()
	err := l.eachAccount(func(c *client, i int) error {
		_, err := c.post("/v1/transactions", l.transfer(i, (i+1)%len(l.accounts)), http.StatusCreated)
		return err
	})
	return float64(len(l.accounts)) / time.Since(start).Seconds(), err
}

func (l *load) eachAccount(do func(c *client, i int) error) error {
	var all errgroup.Group
	for first, c := range l.clients {
		all.Go(func() error {
			for i := first; i < len(l.accounts); i += len(l.clients) {
				if err := do(c, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return all.Wait()
}

func (l *load) openAccount(c *client, i int) (err error) {
	if l.accounts[i], err = c.create("/v1/accounts", `{"reference":"user-%[1]d","owner":"user-%[1]d","type":"balance"}`, i); err == nil {
		_, err = c.create("/v1/transactions", `{"reference":"opening-%d","kind":"recharge","to":%q,"amount":%d}`, i, l.accounts[i], openingBalance)
	}
	return err
}

func (l *load) transfer(from, to int) []byte {
	return fmt.Appendf(nil, `{"reference":"order-%012d","kind":"transfer","from":"%s","to":"%s","amount":%d}`,
		l.references.Add(1), l.accounts[from], l.accounts[to], transferAmount)
}

func (l *load) single(pair pairing) call {
	return func(client int, random *rand.Rand) (int, error) {
		_, err := l.clients[client].post("/v1/transactions", l.transfer(pair(random, len(l.accounts))), http.StatusCreated)
		return 1, err
	}
}

func (l *load) batch(client int, random *rand.Rand) (int, error) {
	transfers := make([][]byte, batchSize)
	for i := range transfers {
		transfers[i] = l.transfer(randomPair(random, len(l.accounts)))
	}
	answer, err := l.clients[client].post("/v1/transactions/batch", fmt.Appendf(nil, `{"transactions":[%s]}`, bytes.Join(transfers, []byte(","))), http.StatusOK)
	if posted := bytes.Count(answer, []byte(`"status":201`)); err == nil && posted != batchSize {
		err = fmt.Errorf("a batch posted %d of %d", posted, batchSize)
	}
	return batchSize, err
}
