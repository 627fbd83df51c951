package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// pairing chooses who pays whom. Account 0 is the hot payee, and never pays.
type pairing func(random *rand.Rand, accounts int) (from, to int)

func randomPair(random *rand.Rand, accounts int) (from, to int) {
	from = 1 + random.IntN(accounts-1)
	return from, 1 + (from+random.IntN(accounts-2))%(accounts-1)
}

func hotPayee(random *rand.Rand, accounts int) (from, to int) {
	return 1 + random.IntN(accounts-1), 0
}

// call does one piece of work as one of the clients, and says how many transfers that was.
type call func(client int, random *rand.Rand) (int, error)

type result struct {
	rate        float64 // transfers a second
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
				latencies[client], counts[client] = append(latencies[client], time.Since(began)), counts[client]+count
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

// report prints results, and keeps the rates that later ones are compared with.
type report struct {
	baselineRandom, baselineHot float64
}

func (r *report) baseline() against { return against{"baseline", r.baselineRandom} }

// against is a rate to compare with; a zero rate was not measured.
type against struct {
	name string
	rate float64
}

func (r *report) heading(title string) { fmt.Printf("\n%s\n", title) }

func (r *report) line(workload string, got result, others ...against) {
	fmt.Printf("  %-24s %7.0f/s  median %6.1f ms  p99 %7.1f ms", workload, got.rate, got.median.Seconds()*1000, got.p99.Seconds()*1000)
	for _, other := range others {
		if other.rate > 0 {
			fmt.Printf("  %5.2f × %s", got.rate/other.rate, other.name)
		}
	}
	fmt.Println()
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }
