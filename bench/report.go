package main

import "fmt"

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
