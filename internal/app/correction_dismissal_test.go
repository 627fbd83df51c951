package app_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// askToDismiss dismisses a discrepancy as the console does, and returns it.
func (s *service) askToDismiss(d discrepancy.Discrepancy, reason string) discrepancy.Discrepancy {
	s.t.Helper()
	d, err := s.Corrections.DismissOrPropose(s.t.Context(), idempotency.Caller{Application: "shop", Actor: "user:li"}, d.Number, reason)
	require.NoError(s.t, err)
	return d
}

// waitingCorrection returns the number of the correction that keeps a discrepancy in review.
func (s *service) waitingCorrection(d discrepancy.Discrepancy) string {
	s.t.Helper()
	require.Equal(s.t, discrepancy.Review, d.Status)
	waiting := items[correction.Correction](s, "/v1/corrections?status=proposed&discrepancy="+d.Number)
	require.Len(s.t, waiting, 1)
	return waiting[0].Number
}

func TestNoUserDismissesAGapAlone(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		s.paidElsewhere("wechat", "STRANGE0001", 1700)
		s.reconcileTomorrow()
		d := s.discrepancyOf("STRANGE0001")

		first := s.waitingCorrection(s.askToDismiss(d, "测试订单"))
		require.Equal(t, first, s.waitingCorrection(s.askToDismiss(d, "测试订单")))
		_, err := s.Corrections.Approve(t.Context(), idempotency.Caller{Application: "shop", Actor: "user:li"}, first, "")
		require.Equal(t, "own_correction", fault.Code(err))
		s.do("/v1/corrections/"+first+"/reject", api.Reason{Reason: "请再核实"})
		require.Equal(t, []string{"STRANGE0001 channel_only open 1700"}, s.found(nil))

		entries := s.dumpTable("entries")
		s.do("/v1/corrections/"+s.waitingCorrection(s.askToDismiss(d, "确为测试订单"))+"/approve", nil)
		s.askToDismiss(d, "确为测试订单")
		require.Equal(t, []string{"STRANGE0001 channel_only dismissed 1700"}, s.found(nil))
		require.Equal(t, entries, s.dumpTable("entries"))
	})
}

func TestDismissingNeedsASecondPersonOnlyWhereMoneyIsLeft(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 0)
		surplus := s.startPayment(buyer, channel.Alipay, 1000)
		s.pay(surplus, sandbox.Paying{Amount: 999})
		s.waitingCorrection(s.askToDismiss(s.discrepancyOf(surplus), "不再处理"))

		s.chargeFees(100)
		dear := s.paid(buyer, channel.WeChat, 1000).Number
		s.reconcileTomorrow()
		s.askToDismiss(s.discrepancyOf(dear), "费率已调整")
		require.Equal(t, []string{"fee_mismatch dismissed"}, s.queued(dear))
	})
}

func TestGapThatABillShowsAfterADismissalIsRaised(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		s.paidElsewhere("wechat", "STRANGE0001", 1700)
		require.NoError(t, s.Payments.Notify(t.Context(), "wechat", channel.Notice{
			Payment: &channel.PaymentResult{Number: "STRANGE0001", State: channel.Succeeded, Amount: 1700, PaidAt: s.Sandbox.Now()},
		}))
		s.do(discrepancies+"/"+s.discrepancyOf("STRANGE0001").Number+"/dismiss", api.Reason{Reason: "不是我们的订单"})
		s.reconcileTomorrow()
		require.ElementsMatch(t, []string{"STRANGE0001 channel_only dismissed 0", "STRANGE0001 amount_mismatch open 1700"}, s.found(nil))
	})
}
