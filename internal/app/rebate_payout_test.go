package app_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// payingOtherwise is Taobao's payout for January, from someone who knows that it is not what was expected.
func payingOtherwise(amount, expected money.Fen) rebate.NetworkPayoutRequest {
	r := payingOut(network.Taobao, "2026-01", amount)
	r.Expected, r.Reason = &expected, "与联盟后台核对无误"
	return r
}

func (s *service) expectedForJanuary() money.Fen {
	s.t.Helper()
	return get[api.ExpectedPayout](s, networkPayouts+"/expected?network=taobao&month=2026-01").Expected
}

func (s *service) openRebateDiscrepancies() []discrepancy.Discrepancy {
	s.t.Helper()
	return items[discrepancy.Discrepancy](s, discrepancies+"?status=open&sort=oldest")
}

func (s *service) openGaps() (gaps []money.Fen) {
	s.t.Helper()
	for _, d := range s.openRebateDiscrepancies() {
		gaps = append(gaps, d.Gap)
	}
	return gaps
}

func TestUnexpectedPayoutIsRefusedUnlessItIsExplained(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		s.pushRows(s.orderRow("1", network.Settled, 1000))
		s.clock.Advance(46 * day)

		unexplained, blank, unseen := payingOtherwise(0, 900), payingOtherwise(0, 900), payingOtherwise(0, 900)
		unexplained.Reason, blank.Reason, unseen.Expected = "", " ", nil
		for _, r := range []rebate.NetworkPayoutRequest{
			payingOut(network.Taobao, "2026-01", 0), payingOut(network.Taobao, "2026-01", 9000), unexplained, blank, unseen, payingOtherwise(0, 0), payingOtherwise(800, 899),
		} {
			require.Contains(t, s.refused("amount_changed", networkPayouts, r).Detail, "900")
		}
		s.has(p.Account, 0, 630)

		create[identity](s, networkPayouts, payingOut(network.Taobao, "2026-01", 900))
		s.has(p.Account, 630, 0)
		s.refused("amount_changed", networkPayouts, payingOut(network.Taobao, "2026-01", 900))
	})
}

func TestFurtherPayoutsMakeUpAShortfall(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		p := s.promoting()
		late := s.orderRow("2", network.Settled, 500)
		s.pushRows(s.orderRow("1", network.Settled, 1000))
		s.clock.Advance(46 * day)

		short := payingOtherwise(0, 900)
		first := create[rebate.NetworkPayout](s, networkPayouts, short)
		require.Equal(t, short.Reason, first.Reason)
		require.Equal(t, []money.Fen{-900}, s.openGaps())
		s.has(p.Account, 630, 0)

		create[identity](s, networkPayouts, payingOtherwise(600, 900))
		require.Equal(t, []money.Fen{-300}, s.openGaps())
		s.pushRows(late)
		require.Equal(t, []money.Fen{-750}, s.openGaps())
		require.EqualValues(t, 750, s.expectedForJanuary())

		create[identity](s, networkPayouts, payingOut(network.Taobao, "2026-01", 750))
		require.Empty(t, s.openGaps())
		require.Zero(t, s.expectedForJanuary())
		s.platformHas("receivable:taobao", 0)
		require.Equal(t, first.Number, decode[identity](s.post(networkPayouts, short), http.StatusOK).Number)
	})
}

func TestCorrectionsClearWhatANetworkWillNotPay(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.promoting()
		late := s.orderRow("2", network.Settled, 500)
		s.pushRows(s.orderRow("1", network.Settled, 1000))
		s.clock.Advance(46 * day)
		create[identity](s, networkPayouts, payingOtherwise(600, 900))

		s.correct(s.openRebateDiscrepancies()[0], correcting(correction.Book, s.platformAccount("rebate_income")))
		require.Empty(t, s.openGaps())
		require.Zero(t, s.expectedForJanuary())
		s.platformHas("receivable:taobao", 0)
		s.platformHas("rebate_income", 600)

		s.pushRows(late)
		require.Equal(t, []money.Fen{-450}, s.openGaps(), "a new difference is not hidden by the corrected one")
		create[identity](s, networkPayouts, payingOtherwise(500, 450))
		require.Equal(t, []money.Fen{50}, s.openGaps())
		s.correct(s.openRebateDiscrepancies()[0], correcting(correction.Book, s.platformAccount("rebate_income")))
		s.platformHas("receivable:taobao", 0)
	})
}

func TestLateClaimThatExplainsAShortfallClosesIt(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.promoting()
		row := s.orderRow("1", network.Settled, 1000)
		s.pushRows(row)
		s.clock.Advance(46 * day)
		create[identity](s, networkPayouts, payingOtherwise(600, 900))

		s.pushClaim("1", 300, row.ModifiedAt.Add(day))
		require.Empty(t, s.openGaps())
		require.Zero(t, s.expectedForJanuary())
		require.Zero(t, get[api.ExpectedPayout](s, networkPayouts+"/expected?network=taobao&month=2026-02").Expected)
		s.platformHas("receivable:taobao", 0)
	})
}

func TestPayoutOfNothingCannotReleaseAMonthThatHasOnlyBegun(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		s.refused("payout_too_early", networkPayouts, payingOut(network.JD, "2026-01", 0))
	})
}

func TestRacingCopiesOfAPayoutUnderDifferentReferencesPostOnce(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		s.promoting()
		s.pushRows(s.orderRow("1", network.Settled, 1000))
		s.clock.Advance(46 * day)
		require.Equal(t, map[int]int{201: 1, 422: 7}, race(8, func(int) response { return s.post(networkPayouts, payingOtherwise(600, 900)) }))
		s.platformHas("receivable:taobao", -300)
	})
}
