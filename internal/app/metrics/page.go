package metrics

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

const (
	figureTimeout  = 2 * time.Second
	readingTimeout = 8 * time.Second // Prometheus gives up after ten
	maxScrapes     = 16              // at once

	// A reading is served again for restFactor times as long as it took. So however often
	// the page is asked for, one connection is busy for a small part of the time.
	restFactor   = 20
	shortestRest = time.Second
	longestRest  = time.Minute
)

// Page serves figures, together with what the process measures of itself.
func Page(d *db.DB, log *slog.Logger, figures []Figure, own ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(&reader{db: d, log: log, figures: figures})
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(own...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError), ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: maxScrapes,
	})
}

var unreadable = prometheus.NewDesc("zhangfang_figures_unreadable",
	"Metrics that are missing from this page because the database did not give them. The log says why.", nil, nil)

// reader is the collector of figures.
type reader struct {
	db      *db.DB
	log     *slog.Logger
	figures []Figure

	mu      sync.Mutex
	reading []prometheus.Metric
	staleAt time.Time
}

func (r *reader) Describe(out chan<- *prometheus.Desc) {
	out <- unreadable
	for _, f := range r.figures {
		out <- f.describe()
	}
}

func (r *reader) Collect(out chan<- prometheus.Metric) {
	for _, m := range r.current() {
		out <- m
	}
}

func (r *reader) current() []prometheus.Metric {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.db.Clock().Now().Before(r.staleAt) {
		began := time.Now()
		r.reading = r.read()
		rest := min(max(restFactor*time.Since(began), shortestRest), longestRest)
		r.staleAt = r.db.Clock().Now().Add(rest)
	}
	return r.reading
}

// read leaves out a figure that fails: a zero or an old value would say that all is well.
func (r *reader) read() (reading []prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readingTimeout)
	defer cancel()
	failures := 0
	for _, f := range r.figures {
		series, err := f.series(ctx, r.db)
		if err != nil {
			failures++
			r.log.Warn("cannot read a metric", "metric", f.Name, "error", err)
		}
		reading = append(reading, series...)
	}
	return append(reading, prometheus.MustNewConstMetric(unreadable, prometheus.GaugeValue, float64(failures)))
}

func (f Figure) describe() *prometheus.Desc {
	return prometheus.NewDesc(f.Name, f.Help, f.ifLabelled(f.Label), nil)
}

func (f Figure) ifLabelled(text string) []string {
	if f.Label == "" {
		return nil
	}
	return []string{text}
}

func (f Figure) series(ctx context.Context, d *db.DB) ([]prometheus.Metric, error) {
	ctx, cancel := context.WithTimeout(ctx, figureTimeout)
	defer cancel()
	samples, err := f.read(ctx, d)
	if err != nil {
		return nil, err
	}
	kind := prometheus.GaugeValue
	if strings.HasSuffix(f.Name, "_total") {
		kind = prometheus.CounterValue
	}
	description := f.describe()
	series := make([]prometheus.Metric, len(samples))
	for i, s := range samples {
		series[i], err = prometheus.NewConstMetric(description, kind, float64(s.Value), f.ifLabelled(s.Label)...)
		if err != nil {
			return nil, fmt.Errorf("make the series %q: %w", s.Label, err)
		}
	}
	return series, nil
}
