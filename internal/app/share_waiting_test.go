package app_test

import (
	"testing"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// outage makes every call of one kind meet an error, until endOutage. An empty code is a system error.
func (s *service) outage(operation sandbox.Operation, code string) {
	s.t.Helper()
	s.addFault(sandbox.Fault{Operation: operation, Effect: sandbox.Error, Code: code, Times: 100_000})
}

func (s *service) endOutage() {
	s.t.Helper()
	require.NoError(s.t, s.Sandbox.ClearFaults(s.t.Context()))
}

// payoutEvery lets time pass and runs the payout, a number of times.
func (s *service) payoutEvery(interval time.Duration, times int) {
	s.t.Helper()
	for range times {
		s.advance(interval)
		s.run("payout")
	}
}

func (s *service) orderRefund(r order.OrderRefund) order.OrderRefund {
	s.t.Helper()
	return get[order.OrderRefund](s, "/v1/order-refunds/"+r.Number)
}

// sellWithoutHelper returns a paid order whose only share is the platform's 1940.
func (m *market) sellWithoutHelper() order.Order {
	m.t.Helper()
	alone := *m
	alone.helper.Number = ""
	return alone.sell()
}

func TestSharesWaitOutPassingErrorsWithAnAlert(t *testing.T) {
	t.Parallel()
	for _, code := range []string{"SYSTEM_ERROR", "FREQUENCY_LIMITED", "NO_AUTH"} {
		t.Run(code, func(t *testing.T) {
			eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
				helped, alone := m.sell(), m.sellWithoutHelper()
				m.outage(sandbox.OpShare, code)
				m.paidOut(helped, alone)
				m.payoutEvery(5*time.Minute, 7)
				require.Equal(t, []string{"share helper 1000 processing"}, m.instructions(helped))
				require.Equal(t, []string{"share platform 1940 processing"}, m.instructions(alone))
				require.Equal(t, []alert.Kind{alert.PayoutStuck}, m.alerts(helped.Number))
				require.Equal(t, []alert.Kind{alert.PayoutStuck}, m.alerts(alone.Number))
				require.Contains(t, m.commissionOf(helped, split.Helper).Waiting, code)

				m.endOutage()
				m.payoutEvery(5*time.Minute, 1)
				require.Equal(t, parts(16000, 1000, 2880), m.agrees())
				require.Empty(t, m.debts())
			})
		})
	}
}

func TestReleaseAndReturnsWaitOutPassingErrorsWithAnAlert(t *testing.T) {
	eachMode(t, []mode{partner, alipayPage}, func(t *testing.T, m *market) {
		o := m.sell()
		m.outage(sandbox.OpRelease, "")
		m.paidOut(o)
		m.payoutEvery(5*time.Minute, 7)
		require.Equal(t, []string{"release supplier 8000 processing"}, m.instructions(o)[2:])
		require.Len(t, m.alerts(o.Number), 1)
		m.endOutage()
		m.payoutEvery(5*time.Minute, 1)

		m.outage(sandbox.OpReturnShare, "")
		m.refundOrder(o, returning(5000))
		m.payoutEvery(5*time.Minute, 7)
		require.Empty(t, m.debts())
		require.Len(t, m.alerts(o.Number), 3)

		m.endOutage()
		m.payoutEvery(5*time.Minute, 1)
		require.Empty(t, m.debts())
		require.EqualValues(t, 500, m.agrees().Helper)
	})
}

func TestRefundPassesAShareThatDoesNotGetThrough(t *testing.T) {
	eachMode(t, []mode{partner, alipayPage}, func(t *testing.T, m *market) {
		o := m.sell()
		m.outage(sandbox.OpShare, "")
		m.paidOut(o)
		refund := create[order.OrderRefund](m.service, refundsOfOrder(o), returning(5000))
		require.Equal(t, order.Created, refund.Status, "the last send may still be on its way")
		require.Contains(t, refund.Reason, m.payout(o).Sent[0].Number)

		m.payoutEvery(2*time.Minute, 1)
		require.Equal(t, order.Succeeded, m.orderRefund(refund).Status)
		require.Empty(t, m.orderRefund(refund).Reason)

		m.endOutage()
		m.payoutEvery(5*time.Minute, 1)
		require.Equal(t, []string{"share helper 1000 cancelled", "share helper 500 succeeded"}, m.instructions(o)[:2])
		require.EqualValues(t, 500, m.agrees().Helper)
		require.Empty(t, m.debts())
	})
}

// WeChat refuses both the shares and the queries of a seller whose right to share is suspended.
func TestRefundPassesARefusedShareThatCannotBeQueried(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		refused, inDoubt := m.sell(), m.sell()
		m.addFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.ExecuteThenError, Number: inDoubt.Funding.Payment})
		m.outage(sandbox.OpShare, "NO_AUTH")
		m.outage(sandbox.OpQueryShare, "NO_AUTH")
		m.paidOut(refused, inDoubt)
		m.advance(2 * time.Minute)
		require.Equal(t, order.Succeeded, create[order.OrderRefund](m.service, refundsOfOrder(refused), returning(10000)).Status)
		require.Equal(t, order.Created, create[order.OrderRefund](m.service, refundsOfOrder(inDoubt), returning(10000)).Status)

		m.endOutage()
		m.payoutEvery(5*time.Minute, 2)
		require.Zero(t, m.agrees())
	})
}

func TestShareWaitsOnlyUntilTheChannelsDeadline(t *testing.T) {
	eachMode(t, []mode{direct, alipayPage}, func(t *testing.T, m *market) {
		o := m.sell()
		m.outage(sandbox.OpShare, "")
		m.paidOut(o)
		m.payoutEvery(2*day, 11)
		require.Empty(t, m.debts())

		m.payoutEvery(2*day, 1)
		require.Equal(t, []string{"supplier helper 1000", "supplier platform 940"}, m.debts())
		require.Contains(t, m.alerts(o.Number), alert.DeadlineMissed)
		require.Equal(t, parts(9940, 0, 0), m.agrees())
	})
}

func TestWaitingShareLetsThePlatformsPassNearTheDeadline(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		m.addFault(sandbox.Fault{Operation: sandbox.OpAddReceiver, Effect: sandbox.Error, Number: m.helper.Payout.Alipay.Account, Times: 1000})
		m.paidOut(m.sell())
		m.payoutEvery(21*day, 1)
		require.Equal(t, parts(0, 0, 940), m.atChannel())

		m.endOutage()
		m.payoutEvery(2*time.Hour, 1)
		require.Equal(t, parts(8000, 1000, 940), m.agrees())
	})
}

func TestWaitingShareFollowsADisputeAndNewPayoutDetails(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sell()
		m.outage(sandbox.OpShare, "")
		m.paidOut(o)
		m.personalHelper()
		m.payoutEvery(2*time.Minute, 1)
		require.Equal(t, m.helper.Payout.WeChat, m.payout(o).Sent[1].Receiver)

		m.do("/v1/leaders/"+m.helper.Number+"/dispute", complaint)
		m.endOutage()
		m.payoutEvery(2*time.Minute, 1)
		require.Zero(t, m.atChannel())

		m.do("/v1/leaders/"+m.helper.Number+"/end-dispute", nil)
		m.payoutEvery(2*time.Minute, 1)
		require.Equal(t, parts(8000, 1000, 940), m.agrees())
	})
}

func TestPlatformsShareThatFailsIsTriedAgain(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		o := m.sellWithoutHelper()
		m.addFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Code: "ACQ.ROYALTY_RECEIVER_INVALID"})
		m.paidOut(o)
		m.payoutEvery(time.Hour, 1)
		require.Equal(t, []string{"share platform 1940 failed"}, m.instructions(o))
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, m.alerts(o.Number))
		require.Contains(t, m.commissionOf(o, split.Supplier).Waiting, "the platform's share comes first")

		m.payoutEvery(day, 1)
		require.Equal(t, parts(8000, 0, 1940), m.agrees())
	})
}

func TestFailuresWithAPassingCauseUseUpNoTries(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		m.addFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Code: "NO_AUTH", Times: 4})
		m.paidOut(m.sell())
		m.payoutEvery(7*day, 4)
		require.Empty(t, m.debts())
		require.Equal(t, parts(8000, 1000, 940), m.agrees())
	})
}

func TestWithdrawalWaitsOutPassingErrorsWithAnAlert(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		s.outage(sandbox.OpTransfer, "")
		w := s.withdraw(s.funded("seller", 1000), channel.Alipay, 1000)
		for range 7 {
			s.sweepAfter(5 * time.Minute)
		}
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, s.alerts(w.Number))

		s.endOutage()
		s.sweepAfter(5 * time.Minute)
		require.EqualValues(t, "succeeded", s.withdrawal(w.Number).Status)
	})
}
