package orders_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// startOutage makes every call of one kind meet an error, until endOutage. An empty code is a system error.
func startOutage(s *harness.Service, operation sandbox.Operation, code string) {
	s.T.Helper()
	s.AddFault(sandbox.Fault{Operation: operation, Effect: sandbox.Error, Code: code, Times: 100_000})
}

func endOutage(s *harness.Service) {
	s.T.Helper()
	require.NoError(s.T, s.Sandbox.ClearFaults(s.T.Context()))
}

// payoutEvery lets time pass and runs the payout, a number of times.
func payoutEvery(s *harness.Service, interval time.Duration, times int) {
	s.T.Helper()
	for range times {
		s.Advance(interval)
		s.RunJob("payout")
	}
}

func getOrderRefund(s *harness.Service, r order.OrderRefund) order.OrderRefund {
	s.T.Helper()
	return harness.Get[order.OrderRefund](s, "/v1/order-refunds/"+r.Number)
}

// sellWithoutHelper returns a paid order whose only share is the platform's 1940.
func sellWithoutHelper(m *harness.Market) order.Order {
	m.T.Helper()
	alone := *m
	alone.Helper.Number = ""
	return alone.Sell()
}

func TestSharesWaitOutPassingErrorsWithAnAlert(t *testing.T) {
	t.Parallel()
	for _, code := range []string{"SYSTEM_ERROR", "FREQUENCY_LIMITED", "NO_AUTH"} {
		t.Run(code, func(t *testing.T) {
			harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
				helped := m.Sell()
				alone := sellWithoutHelper(m)
				startOutage(m.Service, sandbox.OpShare, code)
				m.SettleAndPayOut(helped, alone)
				payoutEvery(m.Service, 5*time.Minute, 7)
				require.Equal(t, []string{"share helper 1000 processing", "share platform 940 processing"}, m.ShareOrders(helped))
				require.Equal(t, []string{"share platform 1940 processing"}, m.ShareOrders(alone))
				require.Equal(t, []alert.Kind{alert.PayoutStuck}, m.AlertKinds(helped.Number))
				require.Equal(t, []alert.Kind{alert.PayoutStuck}, m.AlertKinds(alone.Number))
				require.Contains(t, m.CommissionOf(helped, split.Helper).Waiting, code)

				endOutage(m.Service)
				payoutEvery(m.Service, 5*time.Minute, 1)
				require.Equal(t, harness.Parts(16000, 1000, 2880), m.RequireBooksMatchChannel())
				require.Empty(t, m.DebtsByRole())
			})
		})
	}
}

func TestReleaseAndReturnsWaitOutPassingErrorsWithAnAlert(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		startOutage(m.Service, sandbox.OpRelease, "")
		m.SettleAndPayOut(o)
		payoutEvery(m.Service, 5*time.Minute, 7)
		require.Equal(t, []string{"release supplier 8000 processing"}, m.ShareOrders(o)[2:])
		require.Len(t, m.AlertKinds(o.Number), 1)
		endOutage(m.Service)
		payoutEvery(m.Service, 5*time.Minute, 1)

		startOutage(m.Service, sandbox.OpReturnShare, "")
		m.RefundOrder(o, harness.OrderRefundRequest(5000))
		payoutEvery(m.Service, 5*time.Minute, 7)
		require.Empty(t, m.DebtsByRole())
		require.Len(t, m.AlertKinds(o.Number), 3)

		endOutage(m.Service)
		payoutEvery(m.Service, 5*time.Minute, 1)
		require.Empty(t, m.DebtsByRole())
		require.EqualValues(t, 500, m.RequireBooksMatchChannel().Helper)
	})
}

func TestRefundPassesAShareThatDoesNotGetThrough(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		startOutage(m.Service, sandbox.OpShare, "")
		m.SettleAndPayOut(o)
		refund := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(5000))
		require.Equal(t, order.Created, refund.Status, "the last send may still be on its way")
		require.Contains(t, refund.Reason.String(), m.GetPayout(o).ShareOrders[0].Number)

		payoutEvery(m.Service, 2*time.Minute, 1)
		require.Equal(t, order.Succeeded, getOrderRefund(m.Service, refund).Status)
		require.Empty(t, getOrderRefund(m.Service, refund).Reason)

		endOutage(m.Service)
		payoutEvery(m.Service, 5*time.Minute, 1)
		require.Equal(t, []string{"share helper 1000 cancelled", "share platform 940 cancelled", "share helper 500 succeeded"}, m.ShareOrders(o)[:3])
		require.EqualValues(t, 500, m.RequireBooksMatchChannel().Helper)
		require.Empty(t, m.DebtsByRole())
	})
}

// WeChat refuses both the shares and the queries of a seller whose right to share is suspended.
func TestRefundPassesARefusedShareThatCannotBeQueried(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		refused, inDoubt := m.Sell(), m.Sell()
		m.AddFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.ExecuteThenError, Number: inDoubt.Funding.Payment})
		startOutage(m.Service, sandbox.OpShare, "NO_AUTH")
		startOutage(m.Service, sandbox.OpQueryShare, "NO_AUTH")
		m.SettleAndPayOut(refused, inDoubt)
		m.Advance(2 * time.Minute)
		require.Equal(t,
			order.Succeeded,
			harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(refused), harness.OrderRefundRequest(10000)).Status,
		)
		require.Equal(t,
			order.Created,
			harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(inDoubt), harness.OrderRefundRequest(10000)).Status,
		)

		endOutage(m.Service)
		payoutEvery(m.Service, 5*time.Minute, 2)
		require.Zero(t, m.RequireBooksMatchChannel())
	})
}

func TestShareWaitsOnlyUntilTheChannelsDeadline(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatDirect, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		startOutage(m.Service, sandbox.OpShare, "")
		m.SettleAndPayOut(o)
		payoutEvery(m.Service, 2*harness.Day, 11)
		require.Empty(t, m.DebtsByRole())

		payoutEvery(m.Service, 2*harness.Day, 1)
		require.Equal(t, []string{"supplier helper 1000", "supplier platform 940"}, m.DebtsByRole())
		require.Contains(t, m.AlertKinds(o.Number), alert.DeadlineMissed)
		require.Equal(t, harness.Parts(9940, 0, 0), m.RequireBooksMatchChannel())
	})
}

func TestWaitingShareLetsThePlatformsPassNearTheDeadline(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		m.AddFault(sandbox.Fault{Operation: sandbox.OpAddReceiver, Effect: sandbox.Error, Number: m.Helper.Payout.Alipay.Account, Times: 1000})
		m.SettleAndPayOut(m.Sell())
		payoutEvery(m.Service, 21*harness.Day, 1)
		require.Equal(t, harness.Parts(0, 0, 940), m.ReceivedAtChannel())

		endOutage(m.Service)
		payoutEvery(m.Service, 2*time.Hour, 1)
		require.Equal(t, harness.Parts(8000, 1000, 940), m.RequireBooksMatchChannel())
	})
}

func TestWaitingShareFollowsADisputeAndNewPayoutDetails(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		startOutage(m.Service, sandbox.OpShare, "")
		m.SettleAndPayOut(o)
		personalHelper(m)
		payoutEvery(m.Service, 2*time.Minute, 1)
		require.Equal(t, m.Helper.Payout.WeChat, m.GetPayout(o).ShareOrders[2].Receiver)

		m.PostOK("/v1/leaders/"+m.Helper.Number+"/dispute", complaint)
		endOutage(m.Service)
		payoutEvery(m.Service, 2*time.Minute, 1)
		require.Zero(t, m.ReceivedAtChannel())

		m.PostOK("/v1/leaders/"+m.Helper.Number+"/end-dispute", nil)
		payoutEvery(m.Service, 2*time.Minute, 1)
		require.Equal(t, harness.Parts(8000, 1000, 940), m.RequireBooksMatchChannel())
	})
}

func TestPlatformsShareThatFailsIsTriedAgain(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		o := sellWithoutHelper(m)
		m.AddFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Code: "ACQ.ROYALTY_RECEIVER_INVALID"})
		m.SettleAndPayOut(o)
		payoutEvery(m.Service, time.Hour, 1)
		require.Equal(t, []string{"share platform 1940 failed"}, m.ShareOrders(o))
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, m.AlertKinds(o.Number))
		require.Contains(t, m.CommissionOf(o, split.Supplier).Waiting, "the platform's share comes first")

		payoutEvery(m.Service, harness.Day, 1)
		require.Equal(t, harness.Parts(8000, 0, 1940), m.RequireBooksMatchChannel())
	})
}

func TestFailuresWithAPassingCauseUseUpNoTries(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		m.AddFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Code: "NO_AUTH", Times: 4})
		m.SettleAndPayOut(m.Sell())
		payoutEvery(m.Service, 7*harness.Day, 4)
		require.Empty(t, m.DebtsByRole())
		require.Equal(t, harness.Parts(8000, 1000, 940), m.RequireBooksMatchChannel())
	})
}

func TestWithdrawalWaitsOutPassingErrorsWithAnAlert(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		startOutage(s, sandbox.OpTransfer, "")
		w := s.Withdraw(s.FundedAccount("seller", 1000), channel.Alipay, 1000)
		for range 7 {
			s.QueryPendingAfter(5 * time.Minute)
		}
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, s.AlertKinds(w.Number))

		endOutage(s)
		s.QueryPendingAfter(5 * time.Minute)
		require.EqualValues(t, "succeeded", s.GetWithdrawal(w.Number).Status)
	})
}
