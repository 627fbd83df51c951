package app_test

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
)

func (s *service) networkLearns(via network.Name, news union.AffiliateNews) {
	s.t.Helper()
	s.do("/sandbox/affiliates/"+string(via)+"/orders", news)
}

// nextDayAt moves the sandbox clock to a time of the next Beijing day.
func (s *service) nextDayAt(timeOfDay time.Duration) {
	now := s.Sandbox.Now()
	s.advance(clock.StartOfDay(now).Add(day + timeOfDay).Sub(now))
}

func TestPollingFollowsOrdersAndClaimsAtTaobao(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		p := s.promoting()
		rows := []network.OrderRow{s.orderRow("1", network.Settled, 1000)}
		for i := range 120 { // a second page
			row := rows[0]
			row.RowID, row.OrderNo, row.Facts = fmt.Sprint("10", i), "800", network.Facts{State: network.Paid, Estimate: 10}
			rows = append(rows, row)
		}
		s.networkLearns(network.Taobao, union.AffiliateNews{Orders: rows})
		require.Equal(t, 121, s.run("poll-rebates"))
		require.Zero(t, s.run("poll-rebates"))
		require.Equal(t, rebate.PromoterEarnings{Estimated: 120 * 7, Settled: 630, Frozen: 630}, s.promoterEarnings(p))

		// The claim shows only after the cursor has passed it. The overlap finds it.
		claim := network.ClaimRow{ClaimID: "5", RowID: "1", Upheld: true, Amount: 450, ModifiedAt: s.Sandbox.Now()}
		s.networkLearns(network.Taobao, union.AffiliateNews{Claims: []network.ClaimRow{claim}, Late: sandbox.Duration(6 * time.Minute)})
		s.advance(5 * time.Minute)
		require.Zero(t, s.run("poll-rebates"))
		s.restart()
		s.advance(5 * time.Minute)
		require.Equal(t, 1, s.run("poll-rebates"))
		s.has(p.Account, 0, 315)
	})
}

func TestJDOrderSettlesWhenItsDateComesAndASplitVoidsIt(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		p := s.promoting()
		completed := func(id string, fee money.Fen, due time.Time) network.OrderRow {
			row := s.orderRow(id, network.Completed, fee)
			row.Commission, row.SettledAt = fee, due
			return row
		}
		s.nextDayAt(22 * time.Hour)
		due := clock.StartOfDay(s.Sandbox.Now()).Add(day)
		s.networkLearns(network.JD, union.AffiliateNews{Orders: []network.OrderRow{completed("1", 557, due)}})
		s.advance(time.Hour) // so that the next poll's overlap does not reach it
		s.run("poll-rebates")
		s.has(p.Account, 0, 0)
		s.advance(due.Sub(s.Sandbox.Now()))
		require.Equal(t, 1, s.run("poll-rebates"))
		s.has(p.Account, 0, 389)

		s.networkLearns(network.JD, union.AffiliateNews{Orders: []network.OrderRow{s.orderRow("1", network.Void, 557), completed("2", 300, due), completed("3", 200, due)}})
		s.run("poll-rebates")
		s.has(p.Account, 0, 350)

		s.networkLearns(network.JD, union.AffiliateNews{Orders: []network.OrderRow{s.orderRow("2", network.Unknown, 0)}})
		s.run("poll-rebates")
		s.has(p.Account, 0, 350)
		require.Equal(t, []discrepancy.Kind{discrepancy.StatusMismatch}, s.openRebateDifferences())
		s.networkLearns(network.JD, union.AffiliateNews{Orders: []network.OrderRow{completed("2", 0, due)}})
		s.run("poll-rebates")
		s.has(p.Account, 0, 140)
		require.Empty(t, s.openRebateDifferences())
	})
}

func TestBanPausesOneNetworkAndLosesNothing(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		p := s.promoting()
		for _, via := range network.Names {
			s.networkLearns(via, union.AffiliateNews{Orders: []network.OrderRow{s.orderRow("1", network.Settled, 1000)}})
		}
		s.do("/sandbox/affiliates/taobao/ban", raw(`{"length":"2h"}`))
		require.Contains(t, decode[job.Run](s.post("/v1/jobs/poll-rebates/run", nil), http.StatusOK).Error, "poll taobao: taobao.tbk.order.details.get: rate limited")
		s.has(p.Account, 0, 700)
		require.Zero(t, s.run("poll-rebates"), "it does not call during the ban")
		require.Greater(t, s.scrape()[`zhangfang_rebate_poll_lag_seconds{network="taobao"}`], 7200.0)
		s.advance(121 * time.Minute)
		s.run("poll-rebates")
		s.has(p.Account, 0, 700+630)
		for _, cursor := range items[rebate.NetworkCursor](s, "/v1/rebates/cursors") {
			require.Empty(t, cursor.LastError)
		}
	})
}

func TestDailyAuditBooksWhatIsMissingAndQueuesTheRest(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		p := s.promoting()
		s.nextDayAt(12 * time.Hour)
		known, outdated, invented := s.orderRow("1", network.Settled, 1000), s.orderRow("2", network.Paid, 1000), s.orderRow("3", network.Paid, 1000)
		truths := []network.OrderRow{known, s.orderRow("2", network.Settled, 1000), s.orderRow("4", network.Settled, 1000), s.orderRow("5", network.Settled, 1000)}
		s.pushRows(known, outdated, invented, s.orderRow("5", network.Settled, 2000))
		s.networkLearns(network.Taobao, union.AffiliateNews{Orders: truths})
		due := func() bool {
			due, err := s.Rebates.AuditDue(t.Context())
			require.NoError(t, err)
			return due
		}
		s.nextDayAt(119 * time.Minute)
		require.False(t, due())
		s.advance(time.Minute)
		require.True(t, due())

		require.Equal(t, 2, s.run("audit-rebates"))
		require.False(t, due())
		require.Zero(t, s.run("audit-rebates"))
		s.has(p.Account, 0, 3*630+1260)
		require.Equal(t, []discrepancy.Kind{discrepancy.AmountMismatch, discrepancy.LocalOnly}, s.openRebateDifferences())
		alerts := items[alert.Alert](s, "/v1/alerts?kind=missing_rate")
		require.Len(t, alerts, 1)
		require.Contains(t, alerts[0].Message, "2 of 4 taobao orders")

		s.pushRows(known)
		s.measures(map[string]float64{
			`zhangfang_rebate_duplicates_total{source="push"}`:                1,
			`zhangfang_rebate_updates_total{outcome="created"}`:               5,
			`zhangfang_rebate_orders_missing_total{network="taobao"}`:         2,
			`zhangfang_rebate_compensation_attempts_total{network="taobao"}`:  2,
			`zhangfang_rebate_compensation_successes_total{network="taobao"}`: 2,
		})

		// A day on which the job did not run is caught up on.
		s.networkLearns(network.JD, union.AffiliateNews{Orders: []network.OrderRow{s.orderRow("6", network.Paid, 1000)}})
		s.advance(2 * day)
		require.Equal(t, 1, s.run("audit-rebates"))
		again := decode[rebate.DayAudit](s.post("/v1/rebates/audits", api.DayAuditRequest{Network: network.Taobao, Day: clock.Date(known.OrderedAt)}), http.StatusOK)
		require.Equal(t, [2]int{4, 0}, [2]int{again.Checked, again.Missing})
	})
}
