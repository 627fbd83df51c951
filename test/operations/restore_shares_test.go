package operations_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// After a restore, other shares may be due together than were before it.
func TestSharesAreNotPaidTwiceWhenARestoreGroupsThemOtherwise(t *testing.T) {
	type situation func(m *harness.Market, o order.Order) (end func())
	nothing := func(*harness.Market, order.Order) func() { return func() {} }
	disputed := func(m *harness.Market, l leader.Leader) func() {
		m.PostOK("/v1/leaders/"+l.Number+"/dispute", harness.Raw(`{"reason":"投诉"}`))
		return func() { m.PostOK("/v1/leaders/"+l.Number+"/end-dispute", nil) }
	}
	supplierWaits := func(m *harness.Market, _ order.Order) func() { return disputed(m, m.Supplier) }
	helperWaitsUntilTheDeadlineIsNear := func(m *harness.Market, _ order.Order) func() {
		m.Advance(21 * harness.Day)
		return disputed(m, m.Helper)
	}

	// The dispute lasts until the restore, which loses it.
	helperWaitsForGood := func(m *harness.Market, o order.Order) func() {
		helperWaitsUntilTheDeadlineIsNear(m, o)
		return func() {}
	}
	cannotAskWhatIsHeld := func(m *harness.Market, o order.Order) func() {
		m.InjectFault(sandbox.OpQueryShare, sandbox.Error)
		return helperWaitsUntilTheDeadlineIsNear(m, o)
	}

	for name, tc := range map[string]struct{ before, after situation }{
		"together, then the helper's alone":   {nothing, supplierWaits},
		"together, then the platform's alone": {nothing, helperWaitsUntilTheDeadlineIsNear},
		"together, then unasked":              {nothing, cannotAskWhatIsHeld},
		"the platform's alone, then together": {helperWaitsForGood, nothing},
		"one by one, then together":           {supplierWaits, nothing},
	} {
		for _, how := range []harness.PayMode{harness.AlipayPage, harness.WeChatDirect} {
			t.Run(name+"/"+how.MerchantAccount, func(t *testing.T) {
				harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
					m := s.OpenMarket(how, s.AddLeader(how))
					o := m.Sell()
					s.Settle(o)
					restore := takeBackup(s)
					payOut := func(meanwhile situation) {
						end := meanwhile(m, o)
						s.RunJob("payout")
						end()
						for range 2 {
							s.Advance(2 * time.Minute)
							s.RunJob("payout")
						}
					}
					payOut(tc.before)

					restoreBackup(s, restore)
					open := harness.Items[recovery.Recovery](s, "/v1/recoveries?status=open")[0]
					s.PostOK("/v1/recoveries/"+open.Number+"/end", recon.RecoveryEnding{Reason: "已核对", NothingLost: true})
					payOut(tc.after)
					require.Equal(t, harness.Parts(8000, 1000, 940), m.RequireBooksMatchChannel())
					require.Empty(t, m.DebtsByRole())
				})
			})
		}
	}
}

// With an inviter, any of three shares may have begun a call.
func TestAnInvitersShareIsNotPaidTwiceWhenARestoreGroupsItOtherwise(t *testing.T) {
	for name, tc := range map[string]struct{ helperWaitsBefore, helperWaitsAfter bool }{
		"together, and then without the helper": {helperWaitsAfter: true},
		"without the helper, and then together": {helperWaitsBefore: true},
	} {
		t.Run(name, func(t *testing.T) {
			harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
				inviter := s.AddLeader(harness.AlipayPage)
				request := leader.LeaderRequest{Reference: harness.NewReference(), Name: "帮卖", Inviter: inviter.Number}
				m := s.OpenMarket(harness.AlipayPage, harness.Create[leader.Leader](s, "/v1/leaders", request))
				s.AddRule("commission", `{"inviter_bp":2000}`)
				s.Settle(m.Sell())
				s.Advance(21 * harness.Day) // near the deadline, the platform's share goes with the inviter's
				restore := takeBackup(s)
				payOut := func(helperWaits bool) {
					if helperWaits {
						s.PostOK("/v1/leaders/"+m.Helper.Number+"/dispute", harness.Raw(`{"reason":"投诉"}`))
					}
					for range 2 {
						s.RunJob("payout")
						s.Advance(2 * time.Minute)
					}
				}
				payOut(tc.helperWaitsBefore)

				restoreBackup(s, restore)
				open := harness.Items[recovery.Recovery](s, "/v1/recoveries?status=open")[0]
				s.PostOK("/v1/recoveries/"+open.Number+"/end", recon.RecoveryEnding{Reason: "已核对", NothingLost: true})
				payOut(tc.helperWaitsAfter)
				s.PostOK("/v1/leaders/"+m.Helper.Number+"/end-dispute", nil)
				payOut(false)
				require.Equal(t, harness.Parts(8000, 1000, 740), m.RequireBooksMatchChannel())
				require.EqualValues(t, 200, s.GainedAtChannel(inviter.Payout.Alipay.Account))
				require.Empty(t, m.DebtsByRole())
			})
		})
	}
}
