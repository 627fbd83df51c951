package app_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func TestPaymentsThatGetNoAnswerDoNotKeepLaterOnesFromBeingQueried(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		for range 20 {
			number := s.startPayment(buyer, channel.WeChat, 100)
			s.addFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Drop, Number: number, Times: 1000})
		}
		last := s.startPayment(buyer, channel.WeChat, 700)
		s.pay(last, sandbox.Paying{Sending: lost})
		for range 3 {
			s.sweepAfter(5 * time.Minute)
		}
		require.Equal(t, payment.Succeeded, s.payment(last).Status)
	})
}

func TestPaymentsThatStayOpenPastTheirTimeRaiseOneAlertADay(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		now := s.DB.Clock().Now()
		s.advance(clock.StartOfDay(now).Add(day).Sub(now))
		buyer := s.funded("buyer", 0)
		number := s.startPayment(buyer, channel.WeChat, 100)
		s.startPayment(buyer, channel.WeChat, 100)
		s.addFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Error, Times: 1000})
		s.sweepAfter(35 * time.Minute)
		require.Empty(t, s.alerts("wechat"))

		s.sweepAfter(10 * time.Minute)
		s.sweepAfter(time.Hour)
		require.Equal(t, []alert.Kind{alert.PaymentsOverdue}, s.alerts("wechat"))
		s.sweepAfter(day)
		require.Len(t, s.alerts("wechat"), 2)

		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		s.sweepAfter(day)
		require.Equal(t, payment.Closed, s.payment(number).Status)
		require.Len(t, s.alerts("wechat"), 2)
	})
}
