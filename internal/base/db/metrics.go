package db

import "github.com/prometheus/client_golang/prometheus"

var (
	commitSeconds = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name:    "zhangfang_commit_duration_seconds",
		Help:    "Time from asking for a write transaction to its durable commit, with waits and retries.",
		Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
	})
	groupSize = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "zhangfang_commit_group_size", Help: "Requests that shared one write transaction.",
		Buckets: prometheus.ExponentialBuckets(1, 4, 6),
	})
)

// Collectors measure the writes of this process.
func Collectors() []prometheus.Collector { return []prometheus.Collector{commitSeconds, groupSize} }
