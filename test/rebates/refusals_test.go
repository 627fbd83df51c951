package rebates_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/job"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/union"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func setNetworkRules(s *harness.Service, affiliates books.AffiliateRules) {
	s.T.Helper()
	rules, err := s.Sandbox.Rules(s.T.Context())
	require.NoError(s.T, err)
	rules.Affiliates = affiliates
	require.NoError(s.T, s.Sandbox.SetRules(s.T.Context(), rules))
}

// underEach runs a test once for each way in which the networks may behave.
func underEach(t *testing.T, variants map[string]books.AffiliateRules, test func(*testing.T, *harness.Service, books.AffiliateRules)) {
	t.Parallel()
	for name, rules := range variants {
		t.Run(name, func(t *testing.T) {
			harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
				setNetworkRules(s, rules)
				test(t, s, rules)
			})
		})
	}
}

func refuseWith(s *harness.Service, via network.Name, code string, length time.Duration) {
	s.T.Helper()
	s.PostOK("/sandbox/affiliates/"+string(via)+"/ban", union.Ban{Length: sandbox.Duration(length), Code: code})
}

func jobError(s *harness.Service, name string) string {
	s.T.Helper()
	return harness.Decode[job.Run](s.Post("/v1/jobs/"+name+"/run", nil), http.StatusOK).Error
}

func cursorOf(s *harness.Service, via network.Name) rebate.NetworkCursor {
	s.T.Helper()
	for _, cursor := range harness.Items[rebate.NetworkCursor](s, "/v1/rebates/cursors") {
		if cursor.Network == via {
			return cursor
		}
	}
	require.FailNow(s.T, "no cursor", via)
	return rebate.NetworkCursor{}
}

func alertsOf(s *harness.Service, kind string) []alert.Alert {
	s.T.Helper()
	return harness.Items[alert.Alert](s, "/v1/alerts?sort=oldest&kind="+kind)
}

var taobaoCodePlaces = map[string]books.AffiliateRules{"sub_code": {}, "code": {TaobaoCodesAtTop: true}}

func TestThrottledTaobaoAccountIsLeftAloneUntilTheNextDay(t *testing.T) {
	underEach(t, taobaoCodePlaces, func(t *testing.T, s *harness.Service, _ books.AffiliateRules) {
		p := s.SetUpPromoter()
		nextDayAt(s, 3*time.Hour)
		networkLearns(s, network.Taobao, union.AffiliateNews{Orders: []network.OrderRow{s.OrderRow("1", network.Settled, 1000)}})
		tomorrow := clock.StartOfDay(s.Sandbox.Now()).Add(harness.Day)
		refuseWith(s, network.Taobao, "3000", 20*time.Hour)

		require.Contains(t, jobError(s, "audit-rebates"), "3000")
		require.Empty(t, jobError(s, "poll-rebates"), "the audit's refusal pauses the poll too")
		require.WithinDuration(t, tomorrow, cursorOf(s, network.Taobao).PausedUntil, 0)
		require.Len(t, alertsOf(s, "network_refused"), 1)

		s.Advance(10 * time.Hour)
		due, err := s.Rebates.AuditDue(t.Context())
		require.NoError(t, err)
		require.False(t, due)
		require.Empty(t, jobError(s, "audit-rebates"))

		nextDayAt(s, time.Minute)
		s.RunJob("poll-rebates")
		s.RequireBalance(p.Account, 0, 630)
	})
}

func TestTaobaosLimitForEachSecondPausesPollingIfItLasts(t *testing.T) {
	underEach(t, taobaoCodePlaces, func(t *testing.T, s *harness.Service, _ books.AffiliateRules) {
		p := s.SetUpPromoter()
		networkLearns(s, network.Taobao, union.AffiliateNews{Orders: []network.OrderRow{s.OrderRow("1", network.Settled, 1000)}})
		refuseWith(s, network.Taobao, "9100", 8*time.Minute)
		require.Contains(t, jobError(s, "poll-rebates"), "rate limited")
		s.Advance(5 * time.Minute)
		require.Empty(t, jobError(s, "poll-rebates"))
		s.Advance(6 * time.Minute)
		s.RunJob("poll-rebates")
		s.RequireBalance(p.Account, 0, 630)
		require.Empty(t, alertsOf(s, "network_refused"))
	})
}

func TestWindowsThatTheNetworksRefuseAreReadInParts(t *testing.T) {
	underEach(t, map[string]books.AffiliateRules{
		"as documented": {TaobaoBigSale: true, JDWindowMax: 3},
		"other codes":   {TaobaoBigSale: true, JDWindowMax: 3, TaobaoCodesAtTop: true, JDShortCodes: true},
	}, func(t *testing.T, s *harness.Service, _ books.AffiliateRules) {
		s.SetUpPromoter()
		var rows []network.OrderRow
		for i := range 12 {
			rows = append(rows, s.OrderRow(fmt.Sprint(i+1), network.Paid, 1000))
			s.Advance(time.Duration(i%3) * 4 * time.Minute)
		}
		for _, via := range network.Names {
			networkLearns(s, via, union.AffiliateNews{Orders: rows})
		}
		require.Equal(t, 24, s.RunJob("poll-rebates"))
	})
}

func TestRefusalWaitsAndAlertsUnlessItPassesByItself(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		nextDayAt(s, time.Hour)
		for _, via := range network.Names {
			networkLearns(s, via, union.AffiliateNews{Orders: []network.OrderRow{s.OrderRow("1", network.Settled, 1000)}})
		}
		for _, step := range []struct {
			taobao, jd string
			alerts     int
		}{
			{"3001", "2002500", 0},                      // busy
			{"isp.pubrpt-service-unavailable", "66", 0}, // down
			{"11", "2002403", 2},                        // no permission
			{"11", "2002403", 2},                        // once a day
			{"4711", "2002777", 2},                      // not listed
		} {
			refuseWith(s, network.Taobao, step.taobao, time.Hour)
			refuseWith(s, network.JD, step.jd, time.Hour)
			require.NotEmpty(t, jobError(s, "poll-rebates"))
			require.Contains(t, cursorOf(s, network.Taobao).LastError.String(), step.taobao)
			require.Contains(t, cursorOf(s, network.JD).LastError.String(), step.jd)
			require.Len(t, alertsOf(s, "network_refused"), step.alerts, step)
		}
		require.Len(t, alertsOf(s, "unknown_code"), 2)
		s.Advance(time.Hour)
		s.RunJob("poll-rebates")
		s.RequireBalance(p.Account, 0, 630+700)
	})
}
