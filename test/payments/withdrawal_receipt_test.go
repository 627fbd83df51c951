package payments_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestReceiptIsFetchedCheckedAndKept(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 10000)
		path := func(withdrawal string) string { return "/v1/withdrawals/" + withdrawal + "/receipt" }
		paid := func() string { return s.PaidAtWeChat(harness.WithdrawalRequest(seller, channel.WeChat, 100)) }
		swept := func(withdrawal string, after time.Duration) payment.WithdrawalReceipt {
			s.QueryPendingAfter(after)
			return harness.Get[payment.WithdrawalReceipt](s, path(withdrawal))
		}
		fileRefusal := func(as *harness.Service, withdrawal string, status int) string {
			return harness.Decode[api.Problem](as.Call(http.MethodGet, path(withdrawal)+"/file", nil), status).Code
		}

		nameless := harness.WithdrawalRequest(seller, channel.WeChat, 100)
		nameless.Payee.Name = ""
		s.Refused("receipt_needs_name", path(s.PaidAtWeChat(nameless)), nil)
		s.Refused("receipt_not_paid", path(s.Withdraw(seller, channel.WeChat, 100).Number), nil)
		s.Refused("receipt_not_wechat", path(s.Withdraw(seller, channel.Alipay, 100).Number), nil)
		s.Refused("receipt_not_wechat", path(s.Withdraw(seller, channel.Manual, 100).Number), nil)

		t.Log("WeChat is queried at most every two minutes, and a damaged file is not kept.")
		first := paid()
		require.Equal(t, "receipt_not_requested", fileRefusal(s, first, http.StatusUnprocessableEntity))
		s.InjectFault(sandbox.OpDownloadReceipt, sandbox.Corrupt)
		for range 3 {
			require.Equal(t, payment.Processing, s.RequestReceipt(first).Status)
		}
		s.Advance(2 * time.Minute)
		require.Contains(t, s.RequestReceipt(first).LastError.String(), "BAD_HASH")
		require.Equal(t, "receipt_not_ready", fileRefusal(s, first, http.StatusUnprocessableEntity))
		require.Equal(t, payment.Processing, swept(first, 5*time.Minute).Status)
		s.Restart()
		kept := swept(first, 6*time.Minute) // the first link has expired
		require.Equal(t, payment.Succeeded, kept.Status, kept.LastError.String())
		theirs, err := s.Sandbox.TransferReceipt(t.Context(), first)
		require.NoError(t, err)
		require.Equal(t, 2, theirs.Queries)
		require.Subset(t, timelineOf(s, first), []string{"withdrawal_receipt.requested", "withdrawal_receipt.succeeded"})
		s.AwaitFeed(1, "type=withdrawal_receipt.succeeded")

		t.Log("One that is late, and one that fails, raise alerts. The second can be asked for again.")
		late, failing := paid(), paid()
		s.AddFault(sandbox.Fault{Operation: sandbox.OpRequestReceipt, Effect: sandbox.Hold, Number: late})
		s.AddFault(sandbox.Fault{Operation: sandbox.OpRequestReceipt, Effect: sandbox.Fail, Number: failing})
		s.RequestReceipt(late)
		s.RequestReceipt(failing)
		require.Equal(t, payment.ReceiptNotMade, swept(failing, 2*time.Hour).Failure)
		require.Equal(t, []alert.Kind{alert.ReceiptProblem}, s.AlertKinds(late))
		require.Equal(t, []alert.Kind{alert.ReceiptProblem}, s.AlertKinds(failing))
		require.Equal(t, payment.Created, s.RequestReceipt(failing).Status)
		swept(failing, 2*time.Minute)
		require.Equal(t, payment.Succeeded, swept(failing, 10*time.Minute).Status)

		t.Log("The answer is lost, WeChat refuses the repeat without a signature, and its hash is SM3.")
		s.ChangeSandboxRules(func(r *sandbox.Rules) {
			r.WechatRefusesRepeatedReceipt = true
			r.UnsignedErrors = true
			r.WechatHashesReceiptsWithSM3 = true
		})
		lost, forgotten := paid(), paid()
		s.InjectFault(sandbox.OpRequestReceipt, sandbox.ExecuteThenDrop)
		require.Equal(t, payment.Created, s.RequestReceipt(lost).Status)
		require.Equal(t, "SM3", swept(lost, 10*time.Minute).HashType)

		t.Log("After six months only a receipt that was kept can be had.")
		s.Advance(185 * 24 * time.Hour)
		s.Refused("receipt_too_old", path(forgotten), nil)
		require.Equal(t, kept, s.RequestReceipt(first))
		require.Equal(t, "missing_scope", fileRefusal(s.As("shop", auth.Read), first, http.StatusForbidden))
		for _, scope := range []auth.Scope{auth.Withdrawals, auth.Finance} {
			file := s.As("shop", scope).Call(http.MethodGet, path(first)+"/file", nil)
			require.Equal(t, "application/pdf", file.Header.Get("Content-Type"))
			require.Contains(t, string(file.Body), first)
			require.Equal(t, kept.Hash, fmt.Sprintf("%x", sha256.Sum256(file.Body)))
		}
	})
}
