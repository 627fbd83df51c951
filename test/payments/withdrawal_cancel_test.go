package payments_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func cancelPath(w payment.Withdrawal) string { return "/v1/withdrawals/" + w.Number + "/cancel" }

func cancelWithdrawal(s *harness.Service, w payment.Withdrawal) payment.Withdrawal {
	s.T.Helper()
	return harness.Decode[payment.Withdrawal](s.Post(cancelPath(w), api.Reason{Reason: "用户撤回"}), http.StatusOK)
}

func requireCancel(t *testing.T, w payment.Withdrawal, status payment.Status, cancel payment.CancelStatus) {
	t.Helper()
	require.Equal(t, fmt.Sprint(status, " ", cancel), fmt.Sprint(w.Status, " ", w.Cancel.Status), w.LastError.String())
	require.Nil(t, w.Confirmation)
}

func TestCancelledWithdrawalIsHeldUntilWeChatHasEndedIt(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		seller := s.FundedAccount("seller", 10000)
		s.AddRule("fee", `{"reference":"fee","kind":"withdrawal",`+harness.OnePercent+`}`)
		s.AddRule("limit", `{"reference":"limit","kind":"withdrawal","window":"day","max_amount":5000}`)

		t.Log("The fee and the limit come back, so each of these can take the whole limit.")
		plain := s.Withdraw(seller, channel.WeChat, 5000)
		require.EqualValues(t, 50, plain.Fee)
		require.Equal(t, http.StatusUnprocessableEntity, s.Post("/v1/withdrawals", harness.WithdrawalRequest(seller, channel.WeChat, 200)).Status)
		for range 2 {
			plain = cancelWithdrawal(s, plain)
			requireCancel(t, plain, payment.Failed, payment.Cancelled)
			require.Equal(t, payment.ReasonCancelled.String(), plain.Reason.String())
			s.RequireBalance(seller, 10000, 0)
		}
		requireCancel(t, cancelWithdrawal(s.As("shop", auth.Finance), s.Withdraw(seller, channel.Manual, 5000)), payment.Closed, payment.Cancelled)

		t.Log("WeChat stays CANCELING.")
		slow := s.Withdraw(seller, channel.WeChat, 5000)
		s.InjectFault(sandbox.OpCancelTransfer, sandbox.Hold)
		requireCancel(t, cancelWithdrawal(s, slow), payment.AwaitsPayee, payment.CancelPending)
		s.QueryPendingAfter(11 * time.Minute)
		s.RequireBalance(seller, 5000, 5000)
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, s.AlertKinds(slow.Number))
		require.Equal(t, payment.Failed, s.ResolveTransfer(slow.Number, sandbox.TransferEnding{Status: sandbox.Closed}))

		t.Log("The call is lost twice, with a restart between. The withdrawal is old, and still does not wait long.")
		lost := s.Withdraw(seller, channel.WeChat, 5000)
		s.QueryPendingAfter(6 * time.Hour)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpCancelTransfer, Effect: sandbox.Drop})
		s.AddFault(sandbox.Fault{Operation: sandbox.OpCancelTransfer, Effect: sandbox.ExecuteThenDrop})
		lost = cancelWithdrawal(s, lost)
		requireCancel(t, lost, payment.AwaitsPayee, payment.CancelPending)
		require.NotEmpty(t, lost.LastError)
		s.Restart()
		s.QueryPendingAfter(2 * time.Minute)
		requireCancel(t, s.GetWithdrawal(lost.Number), payment.Failed, payment.Cancelled)

		t.Log("The send never reached WeChat. It might still arrive, and is not made again.")
		s.InjectFault(sandbox.OpTransfer, sandbox.Drop)
		unsent := cancelWithdrawal(s, s.Withdraw(seller, channel.WeChat, 5000))
		requireCancel(t, unsent, payment.Processing, payment.CancelPending)
		s.QueryPendingAfter(2 * time.Minute)
		requireCancel(t, s.GetWithdrawal(unsent.Number), payment.Failed, payment.Cancelled)
		require.Equal(t, "not_found", fault.Code(harness.ErrorOf(s.Sandbox.Transfer(t.Context(), unsent.Number))))

		t.Log("The payee wins: before the call without our hearing, or while WeChat is cancelling.")
		quiet := s.Withdraw(seller, channel.WeChat, 1000)
		s.ResolveTransfer(quiet.Number, sandbox.TransferEnding{Sending: unheard})
		overtaken := s.Withdraw(seller, channel.WeChat, 1000)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpCancelTransfer, Effect: sandbox.Succeed, Number: overtaken.Number})
		for _, w := range []payment.Withdrawal{quiet, overtaken, quiet} {
			requireCancel(t, cancelWithdrawal(s, w), payment.Succeeded, payment.CancelTooLate)
		}
		s.Refused("already_received", cancelPath(s.Withdraw(seller, channel.Alipay, 1000)), nil)
		s.RequireBalance(seller, 7000, 0)
		s.RequireBalance(s.PlatformAccount("clearing:wechat:operation"), 1980, 0)

		s.AwaitFeed(6, "type=withdrawal.cancel_requested")
		require.Contains(t, timelineOf(s, lost.Number), "withdrawal.cancel_requested")
		s.ReconcileTomorrow()
		require.Empty(t, s.AllDiscrepancies(nil))
		require.Contains(t, timelineOf(s, plain.Number), "bill.listed")
	})
}

func timelineOf(s *harness.Service, number string) (events []string) {
	for _, item := range harness.Items[report.TimelineItem](s, "/v1/timeline?q="+number) {
		events = append(events, item.Event)
	}
	return events
}
