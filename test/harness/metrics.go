package harness

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

// MetricsPage returns the text that Prometheus would read.
func (s *Service) MetricsPage() string {
	s.T.Helper()
	answer := s.Call(http.MethodGet, "/metrics", nil)
	require.Equal(s.T, http.StatusOK, answer.Status)
	return string(answer.Body)
}

// Scrape moves the clock past the service's cached reading, and returns the value of each series.
func (s *Service) Scrape() map[string]float64 {
	s.T.Helper()
	s.advanceAnyClock(time.Minute)
	series := map[string]float64{}
	for line := range strings.Lines(s.MetricsPage()) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		lastSpace := strings.LastIndex(line, " ")
		value, err := strconv.ParseFloat(strings.TrimSpace(line[lastSpace:]), 64)
		require.NoError(s.T, err)
		series[line[:lastSpace]] = value
	}
	return series
}

// RequireMetrics requires that every figure could be read, and that some series have these values.
func (s *Service) RequireMetrics(want map[string]float64) {
	s.T.Helper()
	page := s.Scrape()
	require.Zero(s.T, page["zhangfang_figures_unreadable"])
	require.Subset(s.T, page, want)
}
