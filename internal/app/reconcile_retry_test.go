package app_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func TestBillThatWasSaidNotToExistIsAskedForAgain(t *testing.T) {
	for name, late := range map[string]time.Duration{"an hour": time.Hour, "five days": 5 * day} {
		t.Run(name, func(t *testing.T) {
			eachDay(t, func(t *testing.T, s *service, _ string) {
				s.reconcileTomorrow()
				today, number := clock.Date(s.Sandbox.Now()), s.paid(s.funded("buyer", 0), channel.WeChat, 1000).Number
				s.addFault(sandbox.Fault{Operation: sandbox.OpRequestBill, Channel: channel.WeChat, Effect: sandbox.Error, Code: "NO_STATEMENT_EXIST", Times: 100})
				s.reconcileTomorrow()
				require.Equal(t, []string{"local_only open"}, s.queued(number))

				require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
				s.advance(late)
				s.run("reconcile")
				require.Equal(t, []string{"local_only repaired"}, s.queued(number))
				require.Equal(t, recon.BillChecked, s.reconciliation("wechat", today).Bills[1].Status)
				require.Empty(t, s.openDiscrepancies())
			})
		})
	}
}

func TestPaymentThatABillHasAsPaidIsQueriedUntilTheChannelConfirms(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 0)
		number := s.startPayment(buyer, channel.Alipay, 1000)
		s.pay(number, sandbox.Paying{Sending: lost})
		s.addFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.Error, Code: "ACQ.TRADE_NOT_EXIST", Times: 100})
		s.reconcileTomorrow()
		s.run("reconcile")
		require.Len(t, s.discrepancyOf(number).History, 2, "raised, and queried once")

		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		s.advance(time.Hour)
		s.run("reconcile")
		s.has(buyer, 1000, 0)
	})
}

func TestPaymentWhoseQueryFailsHoldsUpNoOther(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 0)
		stuck, other := s.startPayment(buyer, channel.Alipay, 1000), s.startPayment(buyer, channel.Alipay, 2000)
		s.pay(stuck, sandbox.Paying{Sending: lost})
		s.advance(time.Minute)
		s.pay(other, sandbox.Paying{Sending: lost})
		s.addFault(sandbox.Fault{Operation: sandbox.OpQueryPayment, Number: stuck, Effect: sandbox.BadSignature, Times: 100})
		s.reconcileTomorrow()
		require.Equal(t, []string{"status_mismatch open"}, s.queued(stuck))
		require.Equal(t, []string{"status_mismatch repaired"}, s.queued(other))
	})
}
