package operations_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/metrics"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestCallbacksAndRecoveredPaymentsAreCountedOnce(t *testing.T) {
	harness.EachSandbox(t, func(_ *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		counted := func(rounds float64) {
			s.RequireMetrics(map[string]float64{
				`zhangfang_callbacks_total{outcome="applied"}`:       rounds,
				`zhangfang_callbacks_total{outcome="duplicate"}`:     2 * rounds,
				`zhangfang_callbacks_total{outcome="ignored"}`:       rounds,
				`zhangfang_payments_succeeded_total{via="callback"}`: rounds,
				`zhangfang_payments_succeeded_total{via="query"}`:    rounds,
			})
		}
		counted(0)
		for i, via := range harness.BothChannels {
			s.Pay(s.StartPayment(buyer, via, 100), sandbox.Paying{Sending: sandbox.Sending{Callbacks: new(3)}})
			unannounced := s.StartPayment(buyer, via, 100)
			s.Pay(unannounced, sandbox.Paying{Sending: harness.LostCallback})
			s.QueryPendingAfter(5 * time.Minute)
			s.Pay(unannounced, sandbox.Paying{}) // its callback comes after all
			counted(float64(i + 1))
			require.Positive(s.T, s.RunJob("tally"))
			require.Zero(s.T, s.RunJob("tally"))
			counted(float64(i + 1))
		}
		s.Restart()
		counted(2)
	})
}

func TestStuckRecordsAndDiscrepanciesAreCounted(t *testing.T) {
	harness.EachSandbox(t, func(_ *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 5000)
		stuck := func(payments, refunds, withdrawals float64) {
			s.RequireMetrics(map[string]float64{
				`zhangfang_stuck_records{type="payment"}`:    payments,
				`zhangfang_stuck_records{type="refund"}`:     refunds,
				`zhangfang_stuck_records{type="withdrawal"}`: withdrawals,
			})
		}
		refund := s.StartHeldRefund(s.PaidPayment(buyer, channel.WeChat, 1000))
		s.StartPayment(buyer, channel.WeChat, 100)
		s.InjectFault(sandbox.OpTransfer, sandbox.Drop)
		s.Withdraw(buyer, channel.Alipay, 1000)
		stuck(0, 0, 0)
		s.Advance(time.Hour)
		stuck(1, 0, 0)
		s.Advance(time.Hour)
		stuck(1, 0, 1)
		s.Advance(harness.Day)
		stuck(1, 1, 1)

		s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Abnormal})
		s.QueryPendingAfter(time.Minute)
		stuck(0, 1, 0)
		s.RequireMetrics(
			map[string]float64{`zhangfang_discrepancies_open{kind="status_mismatch"}`: 1, `zhangfang_discrepancies_open{kind="fee_mismatch"}`: 0},
		)
		require.NoError(s.T, s.Exec("UPDATE discrepancies SET status = 'review'"))
		s.RequireMetrics(map[string]float64{`zhangfang_discrepancies_open{kind="status_mismatch"}`: 1})
		require.NoError(s.T, s.Exec("UPDATE discrepancies SET status = 'open'"))
	})
}

func TestRequestsAreMeasuredByPatternAndThePageNamesNobody(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		before := s.Scrape()
		account := s.FundedAccount("zhangsan", 100)
		s.RequireBalance(account, 100, 0)
		s.Call(http.MethodGet, "/v1/zhangsan", nil)
		s.Call(http.MethodGet, "/zhangsan", nil)
		s.Call("ZHANGSAN", "/v1/accounts", nil)
		s.WithKey("zf_wrong").Call(http.MethodGet, "/v1/accounts/"+account, nil)
		after := s.Scrape()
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
		for _, private := range []string{"zhangsan", "ZHANGSAN", account, s.Key, "shop"} {
			require.NotContains(t, s.MetricsPage(), private)
		}
	})
}

func TestReadingIsSharedAndAFigureThatFailsIsLeftOut(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.RequireMetrics(map[string]float64{`zhangfang_alerts_raised_total{kind="bill_late"}`: 0})
		s.RaiseAlerts(harness.LateBillAlert("wechat", "late"))
		require.Contains(t, s.MetricsPage(), `zhangfang_alerts_raised_total{kind="bill_late"} 0`)

		require.NoError(t, s.Exec("DROP TABLE alert_destinations"))
		require.Subset(t, s.Scrape(), map[string]float64{"zhangfang_figures_unreadable": 2, `zhangfang_alerts_raised_total{kind="bill_late"}`: 1})
	})
}

func TestJobAgeEndsWithASuccess(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		const age = `zhangfang_job_age_seconds{name="settle"}`
		require.NoError(t, s.Exec("UPDATE job_states SET up_to_date_at = up_to_date_at - 86400000000"))
		s.Restart()
		require.GreaterOrEqual(t, s.Scrape()[age], harness.Day.Seconds())
		s.RunJobThroughQueue("settle")
		require.Less(t, s.Scrape()[age], harness.Day.Seconds())
	})
}

func TestNoFigureReadsAWholeTable(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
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
