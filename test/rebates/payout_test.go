package rebates_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// payingOtherwise is Taobao's payout for January, from someone who knows that it is not what was expected.
func payingOtherwise(amount, expected money.Fen) rebate.NetworkPayoutRequest {
	r := harness.NetworkPayoutRequest(network.Taobao, "2026-01", amount)
	r.Expected = &expected
	r.Reason = "与联盟后台核对无误"
	return r
}

func expectedForJanuary(s *harness.Service) money.Fen {
	s.T.Helper()
	return harness.Get[api.ExpectedPayout](s, "/v1/network-payouts/expected?network=taobao&month=2026-01").Expected
}

func openRebateDiscrepancies(s *harness.Service) []discrepancy.Discrepancy {
	s.T.Helper()
	return harness.Items[discrepancy.Discrepancy](s, "/v1/discrepancies?status=open&sort=oldest")
}

func openGaps(s *harness.Service) (gaps []money.Fen) {
	s.T.Helper()
	for _, d := range openRebateDiscrepancies(s) {
		gaps = append(gaps, d.Gap)
	}
	return gaps
}

func TestUnexpectedPayoutIsRefusedUnlessItIsExplained(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		s.PushRows(s.OrderRow("1", network.Settled, 1000))
		s.Clock.Advance(46 * harness.Day)

		unexplained := payingOtherwise(0, 900)
		blank := payingOtherwise(0, 900)
		unseen := payingOtherwise(0, 900)
		unexplained.Reason = ""
		blank.Reason = " "
		unseen.Expected = nil
		for _, r := range []rebate.NetworkPayoutRequest{
			harness.NetworkPayoutRequest(network.Taobao, "2026-01", 0), harness.NetworkPayoutRequest(network.Taobao, "2026-01", 9000), unexplained, blank, unseen, payingOtherwise(0, 0), payingOtherwise(800, 899),
		} {
			require.Contains(t, s.Refused("amount_changed", "/v1/network-payouts", r).Detail, "¥9.00")
		}
		s.RequireBalance(p.Account, 0, 630)

		harness.Create[harness.Identity](s, "/v1/network-payouts", harness.NetworkPayoutRequest(network.Taobao, "2026-01", 900))
		s.RequireBalance(p.Account, 630, 0)
		s.Refused("amount_changed", "/v1/network-payouts", harness.NetworkPayoutRequest(network.Taobao, "2026-01", 900))
	})
}

func TestFurtherPayoutsMakeUpAShortfall(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		late := s.OrderRow("2", network.Settled, 500)
		s.PushRows(s.OrderRow("1", network.Settled, 1000))
		s.Clock.Advance(46 * harness.Day)

		short := payingOtherwise(0, 900)
		first := harness.Create[rebate.NetworkPayout](s, "/v1/network-payouts", short)
		require.Equal(t, short.Reason, first.Reason)
		require.Equal(t, []money.Fen{-900}, openGaps(s))
		s.RequireBalance(p.Account, 630, 0)

		harness.Create[harness.Identity](s, "/v1/network-payouts", payingOtherwise(600, 900))
		require.Equal(t, []money.Fen{-300}, openGaps(s))
		s.PushRows(late)
		require.Equal(t, []money.Fen{-750}, openGaps(s))
		require.EqualValues(t, 750, expectedForJanuary(s))

		harness.Create[harness.Identity](s, "/v1/network-payouts", harness.NetworkPayoutRequest(network.Taobao, "2026-01", 750))
		require.Empty(t, openGaps(s))
		require.Zero(t, expectedForJanuary(s))
		requirePlatformTotal(s, "receivable:taobao", 0)
		require.Equal(t, first.Number, harness.Decode[harness.Identity](s.Post("/v1/network-payouts", short), http.StatusOK).Number)
	})
}

func TestCorrectionsClearWhatANetworkWillNotPay(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.SetUpPromoter()
		late := s.OrderRow("2", network.Settled, 500)
		s.PushRows(s.OrderRow("1", network.Settled, 1000))
		s.Clock.Advance(46 * harness.Day)
		harness.Create[harness.Identity](s, "/v1/network-payouts", payingOtherwise(600, 900))

		s.Correct(openRebateDiscrepancies(s)[0], harness.CorrectionRequest(correction.Book, s.PlatformAccount("rebate_income")))
		require.Empty(t, openGaps(s))
		require.Zero(t, expectedForJanuary(s))
		requirePlatformTotal(s, "receivable:taobao", 0)
		requirePlatformTotal(s, "rebate_income", 600)

		s.PushRows(late)
		require.Equal(t, []money.Fen{-450}, openGaps(s), "a new difference is not hidden by the corrected one")
		harness.Create[harness.Identity](s, "/v1/network-payouts", payingOtherwise(500, 450))
		require.Equal(t, []money.Fen{50}, openGaps(s))
		s.Correct(openRebateDiscrepancies(s)[0], harness.CorrectionRequest(correction.Book, s.PlatformAccount("rebate_income")))
		requirePlatformTotal(s, "receivable:taobao", 0)
	})
}

func TestLateClaimThatExplainsAShortfallClosesIt(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.SetUpPromoter()
		row := s.OrderRow("1", network.Settled, 1000)
		s.PushRows(row)
		s.Clock.Advance(46 * harness.Day)
		harness.Create[harness.Identity](s, "/v1/network-payouts", payingOtherwise(600, 900))

		pushClaim(s, "1", 300, row.ModifiedAt.Add(harness.Day))
		require.Empty(t, openGaps(s))
		require.Zero(t, expectedForJanuary(s))
		require.Zero(t, harness.Get[api.ExpectedPayout](s, "/v1/network-payouts/expected?network=taobao&month=2026-02").Expected)
		requirePlatformTotal(s, "receivable:taobao", 0)
	})
}

func TestPayoutOfNothingCannotReleaseAMonthThatHasOnlyBegun(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		s.Refused("payout_too_early", "/v1/network-payouts", harness.NetworkPayoutRequest(network.JD, "2026-01", 0))
	})
}

func TestRacingCopiesOfAPayoutUnderDifferentReferencesPostOnce(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		s.SetUpPromoter()
		s.PushRows(s.OrderRow("1", network.Settled, 1000))
		s.Clock.Advance(46 * harness.Day)
		require.Equal(t,
			map[int]int{201: 1, 422: 7},
			harness.Race(8, func(int) harness.Response { return s.Post("/v1/network-payouts", payingOtherwise(600, 900)) }),
		)
		requirePlatformTotal(s, "receivable:taobao", -300)
	})
}
