package app_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/api"
	"github.com/zhangfang-ledger/zhangfang/internal/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/recon/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// askToDismiss dismisses a discrepancy that is about money, and returns the path of the correction that then waits.
func (s *service) askToDismiss(d discrepancy.Discrepancy, reason string) string {
	s.t.Helper()
	d = decode[discrepancy.Discrepancy](s.post(discrepancies+"/"+d.Number+"/dismiss", api.Reason{Reason: reason}), http.StatusOK)
	require.Equal(s.t, discrepancy.Review, d.Status)
	waiting := items[correction.Correction](s, "/v1/corrections?status=proposed&discrepancy="+d.Number)
	require.Len(s.t, waiting, 1)
	return "/v1/corrections/" + waiting[0].Number
}

// dismiss asks to dismiss a discrepancy that is about money, and has another key approve that.
func (s *service) dismiss(d discrepancy.Discrepancy, reason string) {
	s.t.Helper()
	s.as("shop", auth.Finance).do(s.askToDismiss(d, reason)+"/approve", nil)
}

func TestNobodyDismissesAGapAlone(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		s.paidElsewhere("wechat", "STRANGE0001", 1700)
		s.reconcileTomorrow()
		d, second := s.discrepancyOf("STRANGE0001"), s.as("shop")

		first := s.askToDismiss(d, "测试订单")
		require.Equal(t, first, s.askToDismiss(d, "测试订单"))
		s.refused("own_correction", first+"/approve", nil)
		second.do(first+"/reject", api.Reason{Reason: "请再核实"})
		require.Equal(t, []string{"STRANGE0001 channel_only open 1700"}, s.found(nil))

		entries := s.dumpTable("entries")
		s.dismiss(d, "确为测试订单")
		s.do(discrepancies+"/"+d.Number+"/dismiss", api.Reason{Reason: "确为测试订单"})
		require.Equal(t, []string{"STRANGE0001 channel_only dismissed 1700"}, s.found(nil))
		require.Equal(t, entries, s.dumpTable("entries"))
	})
}

func TestDismissingNeedsASecondPersonOnlyWhereMoneyIsLeft(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 0)
		surplus := s.startPayment(buyer, channel.Alipay, 1000)
		s.pay(surplus, sandbox.Paying{Amount: 999})
		s.askToDismiss(s.discrepancyOf(surplus), "不再处理")

		s.chargeFees(100)
		dear := s.paid(buyer, channel.WeChat, 1000).Number
		s.reconcileTomorrow()
		s.do(discrepancies+"/"+s.discrepancyOf(dear).Number+"/dismiss", api.Reason{Reason: "费率已调整"})
		require.Equal(t, []string{"fee_mismatch dismissed"}, s.queued(dear))
	})
}

func TestGapThatABillShowsAfterADismissalIsRaised(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		s.paidElsewhere("wechat", "STRANGE0001", 1700)
		require.NoError(t, s.Cashier.Notify(t.Context(), "wechat", channel.Notice{
			Payment: &channel.PaymentResult{Number: "STRANGE0001", State: channel.Succeeded, Amount: 1700, PaidAt: s.Sandbox.Now()},
		}))
		s.do(discrepancies+"/"+s.discrepancyOf("STRANGE0001").Number+"/dismiss", api.Reason{Reason: "不是我们的订单"})
		s.reconcileTomorrow()
		require.ElementsMatch(t, []string{"STRANGE0001 channel_only dismissed 0", "STRANGE0001 amount_mismatch open 1700"}, s.found(nil))
	})
}
