package accounting_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// askToDismiss dismisses a discrepancy as the console does, and returns it.
func askToDismiss(s *harness.Service, d discrepancy.Discrepancy, reason string) discrepancy.Discrepancy {
	s.T.Helper()
	d, err := s.Corrections.DismissOrPropose(s.T.Context(), idempotency.Caller{Application: "shop", Actor: "user:li"}, d.Number, reason)
	require.NoError(s.T, err)
	return d
}

// waitingCorrection returns the number of the correction that keeps a discrepancy in review.
func waitingCorrection(s *harness.Service, d discrepancy.Discrepancy) string {
	s.T.Helper()
	require.Equal(s.T, discrepancy.Review, d.Status)
	waiting := harness.Items[correction.Correction](s, "/v1/corrections?status=proposed&discrepancy="+d.Number)
	require.Len(s.T, waiting, 1)
	return waiting[0].Number
}

func TestNoUserDismissesAGapAlone(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		paidElsewhere(s, "wechat", "STRANGE0001", 1700)
		s.ReconcileTomorrow()
		d := s.DiscrepancyOf("STRANGE0001")

		first := waitingCorrection(s, askToDismiss(s, d, "测试订单"))
		require.Equal(t, first, waitingCorrection(s, askToDismiss(s, d, "测试订单")))
		_, err := s.Corrections.Approve(t.Context(), idempotency.Caller{Application: "shop", Actor: "user:li"}, first, "")
		require.Equal(t, "own_correction", fault.Code(err))
		s.PostOK("/v1/corrections/"+first+"/reject", api.Reason{Reason: "请再核实"})
		require.Equal(t, []string{"STRANGE0001 channel_only open 1700"}, s.AllDiscrepancies(nil))

		entries := s.DumpTable("entries")
		s.PostOK("/v1/corrections/"+waitingCorrection(s, askToDismiss(s, d, "确为测试订单"))+"/approve", nil)
		askToDismiss(s, d, "确为测试订单")
		require.Equal(t, []string{"STRANGE0001 channel_only dismissed 1700"}, s.AllDiscrepancies(nil))
		require.Equal(t, entries, s.DumpTable("entries"))
	})
}

func TestDismissingNeedsASecondPersonOnlyWhereMoneyIsLeft(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		buyer := s.FundedAccount("buyer", 0)
		surplus := s.StartPayment(buyer, channel.Alipay, 1000)
		s.Pay(surplus, sandbox.Paying{Amount: 999})
		waitingCorrection(s, askToDismiss(s, s.DiscrepancyOf(surplus), "不再处理"))

		chargeFees(s, 100)
		dear := s.PaidPayment(buyer, channel.WeChat, 1000).Number
		s.ReconcileTomorrow()
		askToDismiss(s, s.DiscrepancyOf(dear), "费率已调整")
		require.Equal(t, []string{"fee_mismatch dismissed"}, s.DiscrepanciesOf(dear))
	})
}

func TestGapThatABillShowsAfterADismissalIsRaised(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		paidElsewhere(s, "wechat", "STRANGE0001", 1700)
		require.NoError(t, s.Payments.HandleCallback(t.Context(), "wechat", channel.Callback{
			Payment: &channel.PaymentResult{Number: "STRANGE0001", State: channel.Succeeded, Amount: 1700, PaidAt: s.Sandbox.Now()},
		}))
		s.PostOK("/v1/discrepancies/"+s.DiscrepancyOf("STRANGE0001").Number+"/dismiss", api.Reason{Reason: "不是我们的订单"})
		s.ReconcileTomorrow()
		require.ElementsMatch(t, []string{"STRANGE0001 channel_only dismissed 0", "STRANGE0001 amount_mismatch open 1700"}, s.AllDiscrepancies(nil))
	})
}
