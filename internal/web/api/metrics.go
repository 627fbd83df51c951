package api

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
)

var (
	requestCount = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "zhangfang_http_requests_total",
		Help: "Requests answered, by route pattern and status.",
	}, []string{"route", "status"})
	requestSeconds = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "zhangfang_http_request_duration_seconds",
		Help:    "Time taken to answer, by route pattern.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30},
	}, []string{"route"})
)

// Collectors measure the requests that this process answers.
func Collectors() []prometheus.Collector { return []prometheus.Collector{requestCount, requestSeconds} }

// measureRequest takes no label from the request itself:
// a path names records, and callers could make series without end.
func measureRequest(r *http.Request, pattern string, status int, took time.Duration) {
	if pattern == "" || r.Method == http.MethodConnect { // for CONNECT, the mux may give the path as the pattern
		pattern = "unmatched"
	}
	requestCount.WithLabelValues(pattern, strconv.Itoa(status)).Inc()
	requestSeconds.WithLabelValues(pattern).Observe(took.Seconds())
}

// Monitor adds the page of metrics. It needs a scope of its own, since it counts every application's business.
func (s *Server) Monitor(metrics http.Handler) {
	s.mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if err := requestOf(r.Context()).key.Require(auth.Metrics); err != nil {
			writeProblem(w, r, err)
			return
		}
		metrics.ServeHTTP(w, r)
	})
}
