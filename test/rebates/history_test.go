package rebates_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/union"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// oldRow is one of promoter 7's that was settled in July 2024.
func oldRow(s *harness.Service, id string) network.OrderRow {
	row := s.OrderRow(id, network.Settled, 1000)
	row.SettledAt = row.SettledAt.AddDate(0, -18, 0)
	return row
}

func pushClaim(s *harness.Service, rowID string, amount money.Fen, at time.Time) {
	s.T.Helper()
	claim := network.ClaimRow{ClaimID: "c" + rowID, RowID: rowID, Upheld: true, Amount: amount, ModifiedAt: at}
	s.PushUpdates(rebate.Updates{Network: network.Taobao, Claims: []network.ClaimRow{claim}})
}

func TestOrdersSettledBeforeTheFirstRuleAreKeptAndNotCredited(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		old := oldRow(s, "1")
		require.Equal(t, rebate.RowCounts{Rows: 2, Created: 2, BeforeSettledFrom: 1}, s.PushRows(old, s.OrderRow("2", network.Settled, 1000)))
		pushClaim(s, "1", 100, old.ModifiedAt)
		s.RequireBalance(p.Account, 0, 630)
		requirePlatformTotal(s, "receivable:taobao", -900)
		require.True(t, harness.Items[rebate.SubOrder](s, "/v1/sub-orders?order_no=91")[0].BeforeSettledFrom)
		require.Empty(t, openGaps(s))

		s.Clock.Advance(60 * harness.Day)
		next := harness.Create[rebate.Rule](s, "/v1/rebate-rules", rebate.Rule{Header: rule.Header{Replaces: 1}, RateBP: 5000})
		require.Equal(t, "2026-01", next.SettledFrom)
		file := harness.TaobaoExport("3,5,订单结算,20,1.00,1.00,2025-12-31 23:59:59", "4,5,订单结算,20,1.00,1.00,2026-01-01 00:00:00")
		require.Equal(t, rebate.RowCounts{Rows: 2, Created: 2, BeforeSettledFrom: 1}, importExport(s, "/v1/rebates/imports?network=taobao", file))
		require.Equal(t, 1, harness.Items[rebate.ImportedExport](s, "/v1/rebates/imports")[0].BeforeSettledFrom)
		s.RequireBalance(p.Account, 0, 630+50)

		// An earlier month lets them in when they are reported again, and a later one takes nothing back.
		s.AddRebateRule(rebate.Rule{Header: rule.Header{Replaces: 2}, RateBP: 5000, SettledFrom: "2025-12"})
		require.Equal(t, rebate.RowCounts{Rows: 2, Duplicates: 2}, importExport(s, "/v1/rebates/imports?network=taobao", file))
		s.AddRebateRule(rebate.Rule{Header: rule.Header{Replaces: 3}, RateBP: 5000, SettledFrom: "2026-03"})
		require.Equal(t, rebate.RowCounts{Rows: 2, Duplicates: 2}, importExport(s, "/v1/rebates/imports?network=taobao", file))
		s.RequireBalance(p.Account, 0, 630+50+50)

		require.Equal(t, "settled_from", s.Refused("invalid_request", "/v1/rebate-rules", rebate.Rule{Network: network.JD, SettledFrom: "2026-1"}).Field)
	})
}

func TestChangingTheRateKeepsTheMonthFromWhichOrdersAreCredited(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		s.AddRebateRule(rebate.Rule{Header: rule.Header{Replaces: 1}, RateBP: 7000, SettledFrom: "2026-02"})
		row := s.OrderRow("1", network.Settled, 1000)
		s.PushRows(row)
		s.AddRebateRule(rebate.Rule{Header: rule.Header{Replaces: 2}, RateBP: 6000})
		s.AddRebateRule(rebate.Rule{Promoter: p.Number, RateBP: 8000})
		s.PushRows(row)
		s.RequireBalance(p.Account, 0, 0)
	})
}

func TestOldOrderIsNotCreditedByALaterRuleOrPromoter(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.AddPromoter("7")
		stray := oldRow(s, "2")
		stray.Tags = network.PromoterTags{}
		s.PushRows(oldRow(s, "1"), stray)
		s.AddRebateRule(rebate.Rule{RateBP: 7000})
		s.RunJob("poll-rebates")
		s.PostOK(
			"/v1/sub-orders/"+harness.Items[rebate.SubOrder](s, "/v1/sub-orders?unattributed=true")[0].Number+"/assign",
			api.Assignment{Promoter: p.Number},
		)
		s.RequireBalance(p.Account, 0, 0)
		require.Equal(t, rebate.PromoterEarnings{}, s.PromoterEarnings(p))
		requirePlatformTotal(s, "receivable:taobao", -1800)
	})
}

func TestSubOrdersAreListedByTheMonthOfSettlement(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.PushRows(oldRow(s, "1"), s.OrderRow("2", network.Settled, 1000))
		for query, want := range map[string]int{
			"month=2024-07":                1,
			"month=2026-01":                1,
			"month=2024-07&day=2026-01-05": 1,
			"month=2024-07&day=2026-01-06": 0,
		} {
			require.Len(t, harness.Items[rebate.SubOrder](s, "/v1/sub-orders?"+query), want, query)
		}
		require.Equal(t,
			"month",
			harness.Decode[api.Problem](s.Call(http.MethodGet, "/v1/sub-orders?month=2024-7", nil), http.StatusUnprocessableEntity).Field,
		)
	})
}

func TestClaimThatARowMayAlreadyReflectIsQueued(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		noFee := func(id string, commission money.Fen) network.OrderRow {
			row := s.OrderRow(id, network.Settled, commission)
			row.ServiceFee = 0
			return row
		}
		original := noFee("1", 1000)
		lowered := noFee("1", 700)
		s.PushRows(lowered)
		pushClaim(s, "1", 300, lowered.ModifiedAt)
		require.Equal(t, []money.Fen{300}, openGaps(s))
		s.RequireBalance(p.Account, 0, 280)

		pushClaim(s, "1", 300, lowered.ModifiedAt.Add(time.Minute))
		s.PushRows(lowered)
		require.Len(t, openRebateDifferences(s), 1, "a later step of the same claim settles nothing")

		s.PushRows(original)
		s.RequireBalance(p.Account, 0, 490)
		require.Empty(t, openGaps(s))

		second := noFee("2", 1000)
		pushClaim(s, "2", 200, second.ModifiedAt.Add(-time.Hour))
		s.PushRows(second)
		require.Equal(t, []money.Fen{200}, openGaps(s), "the claim came first")
		s.PushRows(noFee("2", 800))
		require.Empty(t, openGaps(s), "the row has fallen by the claim since")

		third := noFee("3", 1000)
		pushClaim(s, "3", 100, third.ModifiedAt.Add(time.Second))
		s.PushRows(third)
		require.Empty(t, openGaps(s), "the row was seen before its claim")

		fourth := noFee("4", 700)
		s.Clock.Advance(5 * time.Hour)
		s.PushRows(fourth)
		pushClaim(s, "4", 300, fourth.ModifiedAt.Add(3*time.Hour))
		require.Equal(t, []money.Fen{300}, openGaps(s), "the row may have been lowered without a new time")
	})
}

func TestOrderWithoutATimeOfOrderingIsAttributedOnRequest(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		s.AddRebateRule(rebate.Rule{RateBP: 7000})
		row := s.OrderRow("1", network.Settled, 1000)
		row.OrderedAt = time.Time{}
		s.PushRows(row)
		p := s.AddPromoter("7")
		s.PostOK("/v1/sub-orders/attribute", api.AttributionRequest{Since: row.ModifiedAt.Add(-harness.Day)})
		s.RequireBalance(p.Account, 0, 630)
	})
}

func TestAuditCatchesUpOnEveryDayThatTheNetworkKeeps(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		nextDayAt(s, 3*time.Hour)
		s.RunJob("audit-rebates")
		networkLearns(s, network.Taobao, union.AffiliateNews{Orders: []network.OrderRow{s.OrderRow("1", network.Settled, 1000)}})
		s.Advance(33 * harness.Day)
		require.Equal(t, 1, s.RunJob("audit-rebates"))
		s.RequireBalance(p.Account, 0, 630)
	})
}

func TestAuditLooksAgainForWhatANetworkShowsLate(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		nextDayAt(s, 3*time.Hour)
		row := s.OrderRow("1", network.Settled, 1000)
		s.Advance(harness.Day)
		require.Zero(t, s.RunJob("audit-rebates"))
		networkLearns(s, network.Taobao, union.AffiliateNews{Orders: []network.OrderRow{row}})
		s.Advance(6 * harness.Day)
		require.Equal(t, 1, s.RunJob("audit-rebates"))
		s.RequireBalance(p.Account, 0, 630)

		audits := len(harness.Items[rebate.DayAudit](s, "/v1/rebates/audits"))
		s.RunJob("audit-rebates")
		require.Len(t, harness.Items[rebate.DayAudit](s, "/v1/rebates/audits"), audits+len(network.Names), "only yesterday is pulled again")
	})
}

func TestDaysThatANetworkNoLongerKeepsAreQueued(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		s.SetUpPromoter()
		s.RunJob("poll-rebates")
		s.Advance(95 * harness.Day)
		s.PostOK("/sandbox/affiliates/taobao/ban", harness.Raw(`{"length":"2h"}`))
		for range 2 {
			s.Post("/v1/jobs/poll-rebates/run", nil)
			require.Len(t, openRebateDifferences(s), len(network.Names))
			s.Advance(time.Hour)
		}
	})
}

func TestOneSubOrderThatCannotBeBookedHoldsUpNoOther(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.AddPromoter("7")
		s.PushRows(s.OrderRow("1", network.Settled, 1000), s.OrderRow("2", network.Settled, 1000))
		s.AddRebateRule(rebate.Rule{RateBP: 7000})
		require.NoError(t, s.Exec(`UPDATE sub_orders SET postings = 0 WHERE row_id = '1'`)) // so its next transaction's key is taken
		_, err := s.Rebates.Poll(t.Context())
		require.Error(t, err)
		s.RequireBalance(p.Account, 0, 630)

		require.NoError(t, s.Exec(`UPDATE sub_orders SET postings = 1 WHERE row_id = '1'`))
		s.RunJob("poll-rebates")
		s.RequireBalance(p.Account, 0, 1260)
	})
}
