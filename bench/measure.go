package main

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// call does one piece of work as one of the clients, and says how many transfers, orders or reads that was.
type call func(client int, random *rand.Rand) (int, error)

type result struct {
	rate        float64 // a second
	median, p99 time.Duration
}

// measure returns the round with the median rate.
func (s settings) measure(ctx context.Context, clients int, do call) (result, error) {
	medians, err := s.compare(ctx, clients, do)
	if err != nil {
		return result{}, err
	}
	return medians[0], nil
}

// compare measures workloads round by round in turn, so that the database's growth and the machine's noise hit them alike.
func (s settings) compare(ctx context.Context, clients int, workloads ...call) ([]result, error) {
	rounds := make([][]result, len(workloads))
	for round := range s.Rounds {
		for i, do := range workloads {
			got, err := s.measureOnce(ctx, uint64(round), clients, do)
			if err != nil {
				return nil, err
			}
			rounds[i] = append(rounds[i], got)
		}
	}
	medians := make([]result, len(workloads))
	for i, results := range rounds {
		medians[i] = medianRound(results)
	}
	return medians, nil
}

func (s settings) measureOnce(ctx context.Context, seed uint64, clients int, do call) (result, error) {
	all, ctx := errgroup.WithContext(ctx)
	latencies, counts := make([][]time.Duration, clients), make([]int, clients)
	start := time.Now()
	for client := range clients {
		all.Go(func() error {
			random := rand.New(rand.NewPCG(seed, uint64(client)))
			for began := time.Now(); began.Sub(start) < s.Duration && ctx.Err() == nil; began = time.Now() {
				count, err := do(client, random)
				if err != nil {
					return err
				}
				latencies[client] = append(latencies[client], time.Since(began))
				counts[client] += count
			}
			return ctx.Err()
		})
	}
	if err := all.Wait(); err != nil {
		return result{}, err
	}
	elapsed, total := time.Since(start), 0
	for _, count := range counts {
		total += count
	}
	return resultOf(total, elapsed, slices.Concat(latencies...)), nil
}

func resultOf(count int, elapsed time.Duration, latencies []time.Duration) result {
	slices.Sort(latencies)
	return result{float64(count) / elapsed.Seconds(), latencies[len(latencies)/2], latencies[len(latencies)*99/100]}
}

func medianRound(rounds []result) result {
	slices.SortFunc(rounds, func(a, b result) int { return cmp.Compare(a.rate, b.rate) })
	return rounds[len(rounds)/2]
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// divide deals out some pieces of work among the clients, and times each.
func (s settings) divide(count int, do func(i int) error) (result, error) {
	var all errgroup.Group
	var next atomic.Int64
	latencies, start := make([]time.Duration, count), time.Now()
	for range s.Clients {
		all.Go(func() error {
			for {
				i := int(next.Add(1)) - 1
				if i >= count {
					return nil
				}
				began := time.Now()
				if err := do(i); err != nil {
					return err
				}
				latencies[i] = time.Since(began)
			}
		})
	}
	err := all.Wait()
	return resultOf(count, time.Since(start), latencies), err
}
