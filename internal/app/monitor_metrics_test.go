package app_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/metrics"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func (s *service) metricsPage() string {
	s.t.Helper()
	answer := s.call(http.MethodGet, "/metrics", nil)
	require.Equal(s.t, http.StatusOK, answer.status)
	return string(answer.body)
}

// scrape moves the clock past the last reading, and returns each series' value.
func (s *service) scrape() map[string]float64 {
	s.t.Helper()
	if s.Sandbox != nil {
		s.advance(time.Minute)
	} else {
		s.clock.Advance(time.Minute)
	}
	series := map[string]float64{}
	for line := range strings.Lines(s.metricsPage()) {
		if at := strings.LastIndex(line, " "); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
			require.NoError(s.t, err)
			series[line[:at]] = value
		}
	}
	return series
}

func (s *service) measures(want map[string]float64) {
	s.t.Helper()
	page := s.scrape()
	require.Zero(s.t, page["zhangfang_figures_unreadable"])
	require.Subset(s.t, page, want)
}

func TestCallbacksAndRecoveredPaymentsAreCountedOnce(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		counted := func(rounds float64) {
			s.measures(map[string]float64{
				`zhangfang_callbacks_total{outcome="applied"}`:       rounds,
				`zhangfang_callbacks_total{outcome="duplicate"}`:     2 * rounds,
				`zhangfang_callbacks_total{outcome="ignored"}`:       rounds,
				`zhangfang_payments_succeeded_total{via="callback"}`: rounds,
				`zhangfang_payments_succeeded_total{via="query"}`:    rounds,
			})
		}
		counted(0)
		for i, via := range bothChannels {
			s.pay(s.startPayment(buyer, via, 100), sandbox.Paying{Sending: sandbox.Sending{Callbacks: new(3)}})
			unannounced := s.startPayment(buyer, via, 100)
			s.pay(unannounced, sandbox.Paying{Sending: lost})
			s.sweepAfter(5 * time.Minute)
			s.pay(unannounced, sandbox.Paying{}) // its callback comes after all
			counted(float64(i + 1))
			require.Positive(s.t, s.run("tally"))
			require.Zero(s.t, s.run("tally"))
			counted(float64(i + 1))
		}
		s.restart()
		counted(2)
	})
}

func TestStuckRecordsAndDiscrepanciesAreCounted(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *service) {
		buyer := s.funded("buyer", 5000)
		stuck := func(payments, refunds, withdrawals float64) {
			s.measures(map[string]float64{
				`zhangfang_stuck_records{type="payment"}`: payments, `zhangfang_stuck_records{type="refund"}`: refunds, `zhangfang_stuck_records{type="withdrawal"}`: withdrawals,
			})
		}
		refund := s.heldRefund(s.paid(buyer, channel.WeChat, 1000))
		s.startPayment(buyer, channel.WeChat, 100)
		s.trouble(sandbox.OpTransfer, sandbox.Drop)
		s.withdraw(buyer, channel.Alipay, 1000)
		stuck(0, 0, 0)
		s.advance(time.Hour)
		stuck(1, 0, 0)
		s.advance(time.Hour)
		stuck(1, 0, 1)
		s.advance(day)
		stuck(1, 1, 1)

		s.resolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Abnormal})
		s.sweepAfter(time.Minute)
		stuck(0, 1, 0)
		s.measures(map[string]float64{`zhangfang_discrepancies_open{kind="status_mismatch"}`: 1, `zhangfang_discrepancies_open{kind="fee_mismatch"}`: 0})
		require.NoError(s.t, s.exec("UPDATE discrepancies SET status = 'review'"))
		s.measures(map[string]float64{`zhangfang_discrepancies_open{kind="status_mismatch"}`: 1})
		require.NoError(s.t, s.exec("UPDATE discrepancies SET status = 'open'"))
	})
}

func TestRequestsAreMeasuredByPatternAndThePageNamesNobody(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		before := s.scrape()
		account := s.funded("zhangsan", 100)
		s.has(account, 100, 0)
		s.call(http.MethodGet, "/v1/zhangsan", nil)
		s.call(http.MethodGet, "/zhangsan", nil)
		s.call("ZHANGSAN", "/v1/accounts", nil)
		(&service{s.instance, t, "zf_wrong"}).call(http.MethodGet, "/v1/accounts/"+account, nil)
		after := s.scrape()
		for _, series := range []string{
			`zhangfang_http_requests_total{route="GET /v1/accounts/{number}",status="200"}`,
			`zhangfang_http_requests_total{route="GET /v1/accounts/{number}",status="401"}`,
			`zhangfang_http_requests_total{route="unmatched",status="404"}`,
			`zhangfang_http_requests_total{route="console",status="303"}`,
			`zhangfang_http_request_duration_seconds_sum{route="POST /v1/transactions"}`,
			"zhangfang_commit_duration_seconds_sum", "zhangfang_commit_group_size_count",
		} {
			require.Greater(t, after[series], before[series], series)
		}
		for _, private := range []string{"zhangsan", "ZHANGSAN", account, s.key, "shop"} {
			require.NotContains(t, s.metricsPage(), private)
		}
	})
}

func TestReadingIsSharedAndAFigureThatFailsIsLeftOut(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.measures(map[string]float64{`zhangfang_alerts_raised_total{kind="bill_late"}`: 0})
		s.raise(lateBill("wechat", "late"))
		require.Contains(t, s.metricsPage(), `zhangfang_alerts_raised_total{kind="bill_late"} 0`)

		require.NoError(t, s.exec("DROP TABLE alert_destinations"))
		require.Subset(t, s.scrape(), map[string]float64{"zhangfang_figures_unreadable": 2, `zhangfang_alerts_raised_total{kind="bill_late"}`: 1})
	})
}

func TestJobAgeEndsWithASuccess(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		const age = `zhangfang_job_age_seconds{name="settle"}`
		require.NoError(t, s.exec("UPDATE job_states SET up_to_date_at = up_to_date_at - 86400000000"))
		s.restart()
		require.GreaterOrEqual(t, s.scrape()[age], day.Seconds())
		s.run("settle")
		require.Less(t, s.scrape()[age], day.Seconds())
	})
}

func TestNoFigureReadsAWholeTable(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		if s.DB.Dialect() != db.SQLite {
			t.Skip("PostgreSQL's plans depend on the tables' sizes")
		}
		partial, err := db.All[string](t.Context(), s.DB, `SELECT name FROM sqlite_schema WHERE type = 'index' AND sql LIKE '% WHERE %'`)
		require.NoError(t, err)
		type step struct {
			ID, Parent, Notused int
			Detail              string
		}
		for _, f := range metrics.Books {
			plan, err := db.All[step](t.Context(), s.DB, "EXPLAIN QUERY PLAN "+strings.NewReplacer("$1", "1", "$2", "2").Replace(f.Query))
			require.NoError(t, err)
			for _, step := range plan {
				// alert_destinations is as small as the configuration.
				if words := strings.Fields(step.Detail); words[0] == "SCAN" && !strings.Contains(f.Query, "alert_destinations") {
					require.Contains(t, partial, words[len(words)-1], "%s: %s", f.Name, step.Detail)
				}
			}
		}
	})
}
