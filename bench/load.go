package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"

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

// open gives a load its application, its clients and its accounts.
func (s settings) open(ctx context.Context, l *load, running *service, location, application string) error {
	key, err := s.createKey(ctx, location, application)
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

func (l *load) openAccount(c *client, i int) error {
	account, err := c.create("/v1/accounts", `{"reference":"user-%[1]d","owner":"user-%[1]d","type":"balance"}`, i)
	if err != nil {
		return err
	}
	l.accounts[i] = account
	_, err = c.create("/v1/transactions", `{"reference":"opening-%d","kind":"recharge","to":%q,"amount":%d}`, i, account, openingBalance)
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
	body := fmt.Appendf(nil, `{"transactions":[%s]}`, bytes.Join(transfers, []byte(",")))
	answer, err := l.clients[client].post("/v1/transactions/batch", body, http.StatusOK)
	if err != nil {
		return 0, err
	}
	if posted := bytes.Count(answer, []byte(`"status":201`)); posted != batchSize {
		return 0, fmt.Errorf("a batch posted %d of %d", posted, batchSize)
	}
	return batchSize, nil
}

// pairing chooses who pays whom. Account 0 is the hot payee, and never pays.
type pairing func(random *rand.Rand, accounts int) (from, to int)

func randomPair(random *rand.Rand, accounts int) (from, to int) {
	from = 1 + random.IntN(accounts-1)
	return from, 1 + (from+random.IntN(accounts-2))%(accounts-1)
}

func hotPayee(random *rand.Rand, accounts int) (from, to int) {
	return 1 + random.IntN(accounts-1), 0
}
