package app_test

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
)

// oldRow is one of promoter 7's that was settled in July 2024.
func (s *service) oldRow(id string) network.OrderRow {
	row := s.orderRow(id, network.Settled, 1000)
	row.SettledAt = row.SettledAt.AddDate(0, -18, 0)
	return row
}

func (s *service) pushClaim(rowID string, amount money.Fen, at time.Time) {
	s.t.Helper()
	claim := network.ClaimRow{ClaimID: "c" + rowID, RowID: rowID, Upheld: true, Amount: amount, ModifiedAt: at}
	s.pushUpdates(rebate.Updates{Network: network.Taobao, Claims: []network.ClaimRow{claim}})
}

func TestOrdersSettledBeforeTheFirstRuleAreKeptAndNotCredited(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		old := s.oldRow("1")
		require.Equal(t, rebate.Intake{Rows: 2, Created: 2, BeforeSettledFrom: 1}, s.pushRows(old, s.orderRow("2", network.Settled, 1000)))
		s.pushClaim("1", 100, old.ModifiedAt)
		s.has(p.Account, 0, 630)
		s.platformHas("receivable:taobao", -900)
		require.True(t, items[rebate.SubOrder](s, subOrders+"?order_no=91")[0].BeforeSettledFrom)
		require.Empty(t, s.openGaps())

		s.clock.Advance(60 * day)
		next := create[rebate.Rule](s, "/v1/rebate-rules", rebate.Rule{Header: rule.Header{Replaces: 1}, ShareBP: 5000})
		require.Equal(t, "2026-01", next.SettledFrom)
		file := taobaoExport("3,5,订单结算,20,1.00,1.00,2025-12-31 23:59:59", "4,5,订单结算,20,1.00,1.00,2026-01-01 00:00:00")
		require.Equal(t, rebate.Intake{Rows: 2, Created: 2, BeforeSettledFrom: 1}, s.importExport(taobaoImports, file))
		require.Equal(t, 1, items[rebate.ImportedExport](s, "/v1/rebates/imports")[0].BeforeSettledFrom)
		s.has(p.Account, 0, 630+50)

		// An earlier month lets them in when they are reported again, and a later one takes nothing back.
		s.shareRebates(rebate.Rule{Header: rule.Header{Replaces: 2}, ShareBP: 5000, SettledFrom: "2025-12"})
		require.Equal(t, rebate.Intake{Rows: 2, Duplicates: 2}, s.importExport(taobaoImports, file))
		s.shareRebates(rebate.Rule{Header: rule.Header{Replaces: 3}, ShareBP: 5000, SettledFrom: "2026-03"})
		require.Equal(t, rebate.Intake{Rows: 2, Duplicates: 2}, s.importExport(taobaoImports, file))
		s.has(p.Account, 0, 630+50+50)

		require.Equal(t, "settled_from", s.refused("invalid_request", "/v1/rebate-rules", rebate.Rule{Network: network.JD, SettledFrom: "2026-1"}).Field)
	})
}

func TestChangingTheShareKeepsTheMonthFromWhichOrdersAreCredited(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		p := s.promoting()
		s.shareRebates(rebate.Rule{Header: rule.Header{Replaces: 1}, ShareBP: 7000, SettledFrom: "2026-02"})
		row := s.orderRow("1", network.Settled, 1000)
		s.pushRows(row)
		s.shareRebates(rebate.Rule{Header: rule.Header{Replaces: 2}, ShareBP: 6000})
		s.shareRebates(rebate.Rule{Promoter: p.Number, ShareBP: 8000})
		s.pushRows(row)
		s.has(p.Account, 0, 0)
	})
}

func TestOldOrderIsNotCreditedByALaterRuleOrPromoter(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.addPromoter("7")
		stray := s.oldRow("2")
		stray.Tags = network.PromoterTags{}
		s.pushRows(s.oldRow("1"), stray)
		s.shareRebates(rebate.Rule{ShareBP: 7000})
		s.run("poll-rebates")
		s.do(subOrders+"/"+items[rebate.SubOrder](s, subOrders+"?unattributed=true")[0].Number+"/assign", api.Assignment{Promoter: p.Number})
		s.has(p.Account, 0, 0)
		require.Equal(t, rebate.PromoterEarnings{}, s.promoterEarnings(p))
		s.platformHas("receivable:taobao", -1800)
	})
}

func TestSubOrdersAreListedByTheMonthOfSettlement(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.pushRows(s.oldRow("1"), s.orderRow("2", network.Settled, 1000))
		for query, want := range map[string]int{"month=2024-07": 1, "month=2026-01": 1, "month=2024-07&day=2026-01-05": 1, "month=2024-07&day=2026-01-06": 0} {
			require.Len(t, items[rebate.SubOrder](s, subOrders+"?"+query), want, query)
		}
		require.Equal(t, "month", decode[api.Problem](s.call(http.MethodGet, subOrders+"?month=2024-7", nil), http.StatusUnprocessableEntity).Field)
	})
}

func TestClaimThatARowMayAlreadyReflectIsQueued(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		noFee := func(id string, commission money.Fen) network.OrderRow {
			row := s.orderRow(id, network.Settled, commission)
			row.ServiceFee = 0
			return row
		}
		original, lowered := noFee("1", 1000), noFee("1", 700)
		s.pushRows(lowered)
		s.pushClaim("1", 300, lowered.ModifiedAt)
		require.Equal(t, []money.Fen{300}, s.openGaps())
		s.has(p.Account, 0, 280)

		s.pushClaim("1", 300, lowered.ModifiedAt.Add(time.Minute))
		s.pushRows(lowered)
		require.Len(t, s.openRebateDifferences(), 1, "a later step of the same claim settles nothing")

		s.pushRows(original)
		s.has(p.Account, 0, 490)
		require.Empty(t, s.openGaps())

		second := noFee("2", 1000)
		s.pushClaim("2", 200, second.ModifiedAt.Add(-time.Hour))
		s.pushRows(second)
		require.Equal(t, []money.Fen{200}, s.openGaps(), "the claim came first")
		s.pushRows(noFee("2", 800))
		require.Empty(t, s.openGaps(), "the row has fallen by the claim since")

		third := noFee("3", 1000)
		s.pushClaim("3", 100, third.ModifiedAt.Add(time.Second))
		s.pushRows(third)
		require.Empty(t, s.openGaps(), "the row was seen before its claim")

		fourth := noFee("4", 700)
		s.clock.Advance(5 * time.Hour)
		s.pushRows(fourth)
		s.pushClaim("4", 300, fourth.ModifiedAt.Add(3*time.Hour))
		require.Equal(t, []money.Fen{300}, s.openGaps(), "the row may have been lowered without a new time")
	})
}

func TestOrderWithoutATimeOfOrderingIsAttributedOnRequest(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		s.shareRebates(rebate.Rule{ShareBP: 7000})
		row := s.orderRow("1", network.Settled, 1000)
		row.OrderedAt = time.Time{}
		s.pushRows(row)
		p := s.addPromoter("7")
		s.do(subOrders+"/attribute", api.AttributionRequest{Since: row.ModifiedAt.Add(-day)})
		s.has(p.Account, 0, 630)
	})
}

func TestAuditCatchesUpOnEveryDayThatTheNetworkKeeps(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		p := s.promoting()
		s.nextDayAt(3 * time.Hour)
		s.run("audit-rebates")
		s.networkLearns(network.Taobao, union.AffiliateNews{Orders: []network.OrderRow{s.orderRow("1", network.Settled, 1000)}})
		s.advance(33 * day)
		require.Equal(t, 1, s.run("audit-rebates"))
		s.has(p.Account, 0, 630)
	})
}

func TestAuditLooksAgainForWhatANetworkShowsLate(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		p := s.promoting()
		s.nextDayAt(3 * time.Hour)
		row := s.orderRow("1", network.Settled, 1000)
		s.advance(day)
		require.Zero(t, s.run("audit-rebates"))
		s.networkLearns(network.Taobao, union.AffiliateNews{Orders: []network.OrderRow{row}})
		s.advance(6 * day)
		require.Equal(t, 1, s.run("audit-rebates"))
		s.has(p.Account, 0, 630)

		audits := len(items[rebate.DayAudit](s, "/v1/rebates/audits"))
		s.run("audit-rebates")
		require.Len(t, items[rebate.DayAudit](s, "/v1/rebates/audits"), audits+len(network.Names), "only yesterday is pulled again")
	})
}

func TestDaysThatANetworkNoLongerKeepsAreQueued(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		s.promoting()
		s.run("poll-rebates")
		s.advance(95 * day)
		s.do("/sandbox/affiliates/taobao/ban", raw(`{"length":"2h"}`))
		for range 2 {
			s.post("/v1/jobs/poll-rebates/run", nil)
			require.Len(t, s.openRebateDifferences(), len(network.Names))
			s.advance(time.Hour)
		}
	})
}

func TestOneSubOrderThatCannotBeBookedHoldsUpNoOther(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.addPromoter("7")
		s.pushRows(s.orderRow("1", network.Settled, 1000), s.orderRow("2", network.Settled, 1000))
		s.shareRebates(rebate.Rule{ShareBP: 7000})
		require.NoError(t, s.exec(`UPDATE sub_orders SET postings = 0 WHERE row_id = '1'`)) // so its next transaction's key is taken
		_, err := s.Rebates.Poll(t.Context())
		require.Error(t, err)
		s.has(p.Account, 0, 630)

		require.NoError(t, s.exec(`UPDATE sub_orders SET postings = 1 WHERE row_id = '1'`))
		s.run("poll-rebates")
		s.has(p.Account, 0, 1260)
	})
}
