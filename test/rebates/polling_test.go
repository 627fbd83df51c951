package rebates_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/union"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func networkLearns(s *harness.Service, via network.Name, changes union.AffiliateNews) {
	s.T.Helper()
	s.PostOK("/sandbox/affiliates/"+string(via)+"/orders", changes)
}

// nextDayAt moves the sandbox clock to a time of the next Beijing day.
func nextDayAt(s *harness.Service, timeOfDay time.Duration) {
	now := s.Sandbox.Now()
	s.Advance(clock.StartOfDay(now).Add(harness.Day + timeOfDay).Sub(now))
}

func TestPollingFollowsOrdersAndClaimsAtTaobao(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		rows := []network.OrderRow{s.OrderRow("1", network.Settled, 1000)}
		for i := range 120 { // a second page
			row := rows[0]
			row.RowID = fmt.Sprint("10", i)
			row.OrderNo = "800"
			row.Facts = network.Facts{State: network.Paid, Estimate: 10}
			rows = append(rows, row)
		}
		networkLearns(s, network.Taobao, union.AffiliateNews{Orders: rows})
		require.Equal(t, 121, s.RunJob("poll-rebates"))
		require.Zero(t, s.RunJob("poll-rebates"))
		require.Equal(t, rebate.PromoterEarnings{Estimated: 120 * 7, Settled: 630, Frozen: 630}, s.PromoterEarnings(p))

		// The claim shows only after the cursor has passed it. The overlap finds it.
		claim := network.ClaimRow{ClaimID: "5", RowID: "1", Upheld: true, Amount: 450, ModifiedAt: s.Sandbox.Now()}
		networkLearns(s, network.Taobao, union.AffiliateNews{Claims: []network.ClaimRow{claim}, Late: sandbox.Duration(6 * time.Minute)})
		s.Advance(5 * time.Minute)
		require.Zero(t, s.RunJob("poll-rebates"))
		s.Restart()
		s.Advance(5 * time.Minute)
		require.Equal(t, 1, s.RunJob("poll-rebates"))
		s.RequireBalance(p.Account, 0, 315)
	})
}

func TestJDOrderSettlesWhenItsDateComesAndASplitVoidsIt(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		completed := func(id string, fee money.Fen, due time.Time) network.OrderRow {
			row := s.OrderRow(id, network.Completed, fee)
			row.Commission, row.SettledAt = fee, due
			return row
		}
		nextDayAt(s, 22*time.Hour)
		due := clock.StartOfDay(s.Sandbox.Now()).Add(harness.Day)
		networkLearns(s, network.JD, union.AffiliateNews{Orders: []network.OrderRow{completed("1", 557, due)}})
		s.Advance(time.Hour) // so that the next poll's overlap does not reach it
		s.RunJob("poll-rebates")
		s.RequireBalance(p.Account, 0, 0)
		s.Advance(due.Sub(s.Sandbox.Now()))
		require.Equal(t, 1, s.RunJob("poll-rebates"))
		s.RequireBalance(p.Account, 0, 389)

		networkLearns(
			s,
			network.JD,
			union.AffiliateNews{Orders: []network.OrderRow{s.OrderRow("1", network.Void, 557), completed("2", 300, due), completed("3", 200, due)}},
		)
		s.RunJob("poll-rebates")
		s.RequireBalance(p.Account, 0, 350)

		networkLearns(s, network.JD, union.AffiliateNews{Orders: []network.OrderRow{s.OrderRow("2", network.Unknown, 0)}})
		s.RunJob("poll-rebates")
		s.RequireBalance(p.Account, 0, 350)
		require.Equal(t, []discrepancy.Kind{discrepancy.StatusMismatch}, openRebateDifferences(s))
		networkLearns(s, network.JD, union.AffiliateNews{Orders: []network.OrderRow{completed("2", 0, due)}})
		s.RunJob("poll-rebates")
		s.RequireBalance(p.Account, 0, 140)
		require.Empty(t, openRebateDifferences(s))
	})
}

func TestBanPausesOneNetworkAndLosesNothing(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		for _, via := range network.Names {
			networkLearns(s, via, union.AffiliateNews{Orders: []network.OrderRow{s.OrderRow("1", network.Settled, 1000)}})
		}
		s.PostOK("/sandbox/affiliates/taobao/ban", harness.Raw(`{"length":"2h"}`))
		require.Contains(t,
			harness.Decode[job.Run](s.Post("/v1/jobs/poll-rebates/run", nil), http.StatusOK).Error,
			"poll taobao: taobao.tbk.order.details.get: rate limited",
		)
		s.RequireBalance(p.Account, 0, 700)
		require.Zero(t, s.RunJob("poll-rebates"), "it does not call during the ban")
		require.Greater(t, s.Scrape()[`zhangfang_rebate_poll_lag_seconds{network="taobao"}`], 7200.0)
		s.Advance(121 * time.Minute)
		s.RunJob("poll-rebates")
		s.RequireBalance(p.Account, 0, 700+630)
		for _, cursor := range harness.Items[rebate.NetworkCursor](s, "/v1/rebates/cursors") {
			require.Empty(t, cursor.LastError)
		}
	})
}

func TestDailyAuditBooksWhatIsMissingAndQueuesTheRest(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		nextDayAt(s, 12*time.Hour)
		known := s.OrderRow("1", network.Settled, 1000)
		outdated := s.OrderRow("2", network.Paid, 1000)
		invented := s.OrderRow("3", network.Paid, 1000)
		truths := []network.OrderRow{
			known,
			s.OrderRow("2", network.Settled, 1000),
			s.OrderRow("4", network.Settled, 1000),
			s.OrderRow("5", network.Settled, 1000),
		}
		s.PushRows(known, outdated, invented, s.OrderRow("5", network.Settled, 2000))
		networkLearns(s, network.Taobao, union.AffiliateNews{Orders: truths})
		due := func() bool {
			due, err := s.Rebates.AuditDue(t.Context())
			require.NoError(t, err)
			return due
		}
		nextDayAt(s, 119*time.Minute)
		require.False(t, due())
		s.Advance(time.Minute)
		require.True(t, due())

		require.Equal(t, 2, s.RunJob("audit-rebates"))
		require.False(t, due())
		require.Zero(t, s.RunJob("audit-rebates"))
		s.RequireBalance(p.Account, 0, 3*630+1260)
		require.Equal(t, []discrepancy.Kind{discrepancy.AmountMismatch, discrepancy.LocalOnly}, openRebateDifferences(s))
		alerts := harness.Items[alert.Alert](s, "/v1/alerts?kind=missing_rate")
		require.Len(t, alerts, 1)
		require.Contains(t, alerts[0].Message.String(), "2 of 4 taobao orders")

		s.PushRows(known)
		s.RequireMetrics(map[string]float64{
			`zhangfang_rebate_duplicates_total{source="push"}`:                1,
			`zhangfang_rebate_updates_total{outcome="created"}`:               5,
			`zhangfang_rebate_orders_missing_total{network="taobao"}`:         2,
			`zhangfang_rebate_compensation_attempts_total{network="taobao"}`:  2,
			`zhangfang_rebate_compensation_successes_total{network="taobao"}`: 2,
		})

		// A day on which the job did not run is caught up on.
		networkLearns(s, network.JD, union.AffiliateNews{Orders: []network.OrderRow{s.OrderRow("6", network.Paid, 1000)}})
		s.Advance(2 * harness.Day)
		require.Equal(t, 1, s.RunJob("audit-rebates"))
		again := harness.Decode[rebate.DayAudit](
			s.Post("/v1/rebates/audits", api.DayAuditRequest{Network: network.Taobao, Day: clock.Date(known.OrderedAt)}),
			http.StatusOK,
		)
		require.Equal(t, [2]int{4, 0}, [2]int{again.Checked, again.Missing})
	})
}
