package main

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

func measureTransfers(ctx context.Context, s settings, location string, r *report) error {
	r.heading("Transfers on " + engineOf(location))
	if err := s.serving(ctx, location, func(running *service) error { return s.compareTransfers(ctx, running, location, r) }); err != nil {
		return err
	}
	return s.verify(ctx, location)
}

// compareTransfers uses two applications, so that rounds with and without rules can alternate.
func (s settings) compareTransfers(ctx context.Context, running *service, location string, r *report) error {
	var plain, ruled load
	defer plain.close()
	defer ruled.close()
	if err := s.open(ctx, &plain, running, location, "plain"); err != nil {
		return err
	}
	if err := s.open(ctx, &ruled, running, location, "ruled"); err != nil {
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
