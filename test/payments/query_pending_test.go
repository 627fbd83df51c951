package payments_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestPaymentsThatGetNoAnswerDoNotKeepLaterOnesFromBeingQueried(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		for range 20 {
			number := s.StartPayment(buyer, channel.WeChat, 100)
			s.AddFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Drop, Number: number, Times: 1000})
		}
		last := s.StartPayment(buyer, channel.WeChat, 700)
		s.Pay(last, sandbox.Paying{Sending: harness.LostCallback})
		for range 3 {
			s.QueryPendingAfter(5 * time.Minute)
		}
		require.Equal(t, payment.Succeeded, s.GetPayment(last).Status)
	})
}

func TestPaymentsThatStayOpenPastTheirTimeRaiseOneAlertADay(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		now := s.DB.Clock().Now()
		s.Advance(clock.StartOfDay(now).Add(harness.Day).Sub(now))
		buyer := s.FundedAccount("buyer", 0)
		number := s.StartPayment(buyer, channel.WeChat, 100)
		s.StartPayment(buyer, channel.WeChat, 100)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Error, Times: 1000})
		s.QueryPendingAfter(35 * time.Minute)
		require.Empty(t, s.AlertKinds("wechat"))

		s.QueryPendingAfter(10 * time.Minute)
		s.QueryPendingAfter(time.Hour)
		require.Equal(t, []alert.Kind{alert.PaymentsOverdue}, s.AlertKinds("wechat"))
		s.QueryPendingAfter(harness.Day)
		require.Len(t, s.AlertKinds("wechat"), 2)

		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		s.QueryPendingAfter(harness.Day)
		require.Equal(t, payment.Closed, s.GetPayment(number).Status)
		require.Len(t, s.AlertKinds("wechat"), 2)
	})
}
