package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

const commissionsPerLeader = 100

// measureSettlement unfreezes and settles while one client goes on making transfers.
// The commissions are written straight into their table and have no orders, so verify is not run.
func measureSettlement(ctx context.Context, s settings, location string, r *report) error {
	leaders := s.Commissions / commissionsPerLeader
	r.heading(fmt.Sprintf("Unfreezing and settling %d commissions of %d leaders on %s", s.Commissions, leaders, engineOf(location)))
	var l load
	defer l.close()
	s.Accounts = min(s.Accounts, 1000)
	return s.serving(ctx, location, func(running *service) error {
		if err := s.open(ctx, &l, running, location, shop.Application); err != nil {
			return err
		}
		for _, name := range []string{"unfreeze", "settle"} {
			if err := awaitFirstRun(l.clients[0], name); err != nil {
				return err
			}
		}
		if err := inProcess(ctx, location, false, func(a *app.App) error { return s.addFrozenCommissions(ctx, a, leaders) }); err != nil {
			return err
		}
		if err := l.reconnect(running); err != nil {
			return err
		}
		var transfers errgroup.Group
		var done atomic.Bool
		var latencies []time.Duration
		start := time.Now()
		transfers.Go(func() error {
			random := rand.New(rand.NewPCG(1, 1))
			for !done.Load() {
				began := time.Now()
				if _, err := l.single(randomPair)(1, random); err != nil {
					return err
				}
				latencies = append(latencies, time.Since(began))
				time.Sleep(5 * time.Millisecond)
			}
			return nil
		})
		err := runJob(l.clients[0], "unfreeze", s.Commissions)
		if err == nil {
			err = runJob(l.clients[0], "settle", leaders)
		}
		done.Store(true)
		if err := cmp.Or(transfers.Wait(), err); err != nil {
			return err
		}
		fmt.Printf("  %-24s %6.1f s\n", "both", time.Since(start).Seconds())
		r.line("one client's transfers", resultOf(len(latencies), time.Since(start), latencies))
		return nil
	})
}

// awaitFirstRun lets the timetable make the run that follows a start, which would otherwise take a part of the work.
func awaitFirstRun(c *client, name string) error {
	for range 600 {
		runs, err := c.call(http.MethodGet, "/v1/jobs/"+name+"/runs", nil, http.StatusOK)
		if err != nil {
			return err
		}
		if bytes.Contains(runs, []byte(`"succeeded"`)) {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return fmt.Errorf("the timetable has not run %s", name)
}

func runJob(c *client, name string, want int) error {
	start := time.Now()
	answer, err := c.post("/v1/jobs/"+name+"/run", nil, http.StatusOK)
	if err != nil {
		return err
	}
	var run struct{ Records int }
	if err := json.Unmarshal(answer, &run); err != nil {
		return fmt.Errorf("read the run of %s: %w", name, err)
	}
	if run.Records != want {
		return fmt.Errorf("%s should count %d: %s", name, want, answer)
	}
	fmt.Printf("  %-24s %6.1f s\n", name, time.Since(start).Seconds())
	return nil
}

// addFrozenCommissions gives the leaders frozen commissions in turn, as a day's orders would.
func (s settings) addFrozenCommissions(ctx context.Context, a *app.App, count int) error {
	leaders := make([]leader.Leader, count)
	if _, err := s.divide(count, func(i int) error {
		added, err := a.Leaders.Add(ctx, shop, leader.LeaderRequest{Reference: fmt.Sprint("leader-", i), Name: "团长"})
		leaders[i] = added.Record
		return err
	}); err != nil {
		return err
	}
	const firstID = 1 << 32 // beyond the directory's
	freezeEnd, rows := time.Now().Add(-24*time.Hour), make([]order.Commission, count)
	for round := range commissionsPerLeader {
		for i, earner := range leaders {
			id := int64(round*count + i)
			number := a.Directory.Number(idempotency.Orders, "", fmt.Sprint(id))
			rows[i] = order.Commission{
				LeaderID:        earner.ID,
				Leader:          earner.Number,
				ID:              firstID + id,
				Number:          idempotency.Commissions.Twin(number),
				Serial:          number + "-helper-v0",
				Application:     earner.Application,
				Actor:           "key:3fk9x2qa",
				SupplierID:      leaders[0].ID,
				OrderID:         firstID + id,
				OrderNumber:     number,
				SourceReference: number,
				Role:            split.Helper,
				Source:          order.FromOrder,
				Amount:          1000,
				Net:             1000,
				Status:          order.Frozen,
				LineStatus:      order.LineUnpaid,
				Basis:           order.Basis{Calculator: 1, FreezeDays: 7, Rates: []order.Rate{{SKU: "box", Quantity: 1, RateBP: 1000}}},
				FrozenUntil:     freezeEnd.Add(time.Duration(id) * time.Millisecond),
				CreatedAt:       freezeEnd.AddDate(0, 0, -7).Add(time.Duration(id) * time.Millisecond),
			}
		}
		if err := a.DB.Write(ctx, func(tx *db.Tx) error { return db.Insert(ctx, tx, "commissions", rows...) }); err != nil {
			return err
		}
	}
	return nil
}
