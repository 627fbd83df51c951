package payments_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func redirectionsPath(refund string) string { return "/v1/refunds/" + refund + "/redirections" }

func redirect(s *harness.Service, refund string, r payment.RedirectionRequest) payment.Redirection {
	s.T.Helper()
	return harness.Create[payment.Redirection](s, redirectionsPath(refund), r)
}

// fateOf returns a redirection's status as it is now, with its failure.
func fateOf(s *harness.Service, d payment.Redirection) string {
	d = harness.Get[payment.Redirection](s, "/v1/redirections/"+d.Number)
	return strings.TrimSpace(string(d.Status) + " " + string(d.Failure))
}

func cardAtChannel(s *harness.Service, refund string) string {
	theirs, err := s.Sandbox.Refund(s.T.Context(), refund)
	require.NoError(s.T, err)
	return theirs.Redirection.CardNumber + theirs.Redirection.CardHolder
}

func toAnotherCard() payment.RedirectionRequest {
	r := harness.RedirectionToCard()
	r.Card.Bank = "CMB"
	r.Card.Number = "6225 8801 0000 0403"
	return r
}

func requireCardIsNotStored(s *harness.Service) {
	for _, table := range []string{"redirections", "refunds", "events", "audit_log", "alerts", "discrepancies"} {
		stored := strings.Join(s.DumpTable(table), "\n")
		require.NotContains(s.T, stored, harness.BuyersCard.Number[:12], table)
		require.NotContains(s.T, stored, harness.BuyersCard.Name, table)
	}
}

func TestAbnormalRefundIsRedirectedOnceAndTheBillsAgree(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		buyer := s.FundedAccount("buyer", 0)
		stillAbnormal := s.AbnormalRefund(buyer)
		refund := s.AbnormalRefund(buyer)
		path := redirectionsPath(refund)
		request := harness.RedirectionToCard()
		s.WithoutScope(auth.Finance).Fails(http.StatusForbidden, "missing_scope", path, request)
		blank := harness.RedirectionToCard()
		blank.Reason = " "
		s.Refused("invalid_request", path, blank)
		s.Refused("wrong_status", redirectionsPath(s.RefundPayment(s.PaidPayment(buyer, channel.Alipay, 100).Number, 100).Number), request)

		// Two instances get one request twice, and two others.
		s.InjectFault(sandbox.OpRedirectRefund, sandbox.Hold)
		instances := []*harness.Service{s, s.StartSibling()}
		requests := []payment.RedirectionRequest{request, request, harness.RedirectionToCard(), harness.RedirectionToCard()}
		statuses := harness.Race(len(requests), func(i int) harness.Response { return instances[i%2].Post(path, requests[i]) })
		require.Equal(t, 1, statuses[http.StatusCreated], statuses)
		require.Equal(t, 3, statuses[http.StatusOK]+statuses[http.StatusUnprocessableEntity], statuses)
		made := harness.Items[payment.Redirection](s, "/v1/redirections?refund="+refund)
		require.Len(t, made, 1)
		d := made[0]
		require.Equal(t, payment.RedirectionProcessing, d.Status)
		require.Equal(t, &channel.Card{Bank: "ICBC", Number: "****3445", Name: "****明"}, d.Card)
		require.Equal(t, harness.BuyersCard.Number+harness.BuyersCard.Name, cardAtChannel(s, refund))
		require.Equal(t, []alert.Kind{alert.RefundRedirected}, s.AlertKinds(d.Number))

		request.Reference = d.Reference
		request.Card.Number = "6222020200992233445" // it is masked alike
		require.Equal(t, "card", s.Fails(http.StatusConflict, "reference_conflict", path, request).Field)

		// The bill has one refund as CHANGE, and one as PROCESSING. Both are abnormal here.
		s.ReconcileTomorrow()
		require.Len(t, harness.Items[discrepancy.Discrepancy](s, "/v1/discrepancies"), 2)
		require.Equal(t, payment.Abnormal, s.GetRefund(refund).Status)
		s.RequireBalance(buyer, 1200, 800)

		s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded, Sending: harness.LostCallback})
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatRedirectionCourse = books.EndsAtOnce })
		require.Equal(t, payment.RedirectionSucceeded, redirect(s, stillAbnormal, toAnotherCard()).Status)
		s.QueryPendingAfter(time.Hour)
		require.Equal(t, "succeeded", fateOf(s, d))
		require.Equal(t, "工商银行借记卡3445", s.GetRefund(refund).ReceivedBy)
		require.Zero(t, s.GetRefund(refund).Undelivered)
		s.RequireBalance(buyer, 1200, 0)
		s.Refused("wrong_status", path, harness.RedirectionToCard())

		s.ReconcileTomorrow()
		require.Empty(t, harness.Items[discrepancy.Discrepancy](s, "/v1/discrepancies?status=open"))
		require.Equal(t, 1, movedAtChannel(s, refund))
		requireCardIsNotStored(s)
		var told []string
		for _, item := range harness.Items[struct{ Event string }](s, "/v1/timeline?q="+refund) {
			told = append(told, item.Event)
		}
		require.Subset(t, told, []string{"redirection.requested", "redirection.succeeded"})
	})
}

func TestRedirectionWithoutAnAnswerEndsAsItDidAtWeChat(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		inDoubt := func(effect sandbox.Effect) (string, payment.Redirection) {
			refund := s.AbnormalRefund(buyer)
			s.InjectFault(sandbox.OpRedirectRefund, effect)
			d := redirect(s, refund, harness.RedirectionToCard())
			require.Equal(t, payment.RedirectionSending, d.Status, effect)
			require.NotEmpty(t, d.ChannelMessage, effect)
			s.Refused("redirection_open", redirectionsPath(refund), toAnotherCard())
			s.Refused("may_be_paid", "/v1/redirections/"+d.Number+"/abandon", harness.Raw(`{"reason":"等不及"}`))
			return refund, d
		}

		// A call that never arrived is sent again after a restart, but not during a recovery.
		refund, lost := inDoubt(sandbox.Drop)
		requireCardIsNotStored(s)
		waiting := s.AbnormalRefund(buyer)
		s.Restart()
		paused, err := recovery.Begin(t.Context(), s.DB, s.Directory, "test", "the disk was rolled back")
		require.NoError(t, err)
		s.Refused("payouts_paused", redirectionsPath(waiting), harness.RedirectionToCard())
		s.QueryPendingAfter(2 * time.Minute)
		require.Empty(t, cardAtChannel(s, refund))
		s.PostOK("/v1/recoveries/"+paused.Number+"/end", harness.Raw(`{"reason":"已核对","nothing_lost":true}`))
		s.QueryPendingAfter(2 * time.Minute)
		s.Advance(time.Minute)
		require.Equal(t, "succeeded", fateOf(s, lost))

		for _, effect := range []sandbox.Effect{sandbox.ExecuteThenDrop, sandbox.BadSignature} {
			_, d := inDoubt(effect)
			s.QueryPendingAfter(2 * time.Minute)
			require.Equal(t, "succeeded", fateOf(s, d), effect)
		}

		// This WeChat shows nothing of a redirection until it ends, and refuses its repeat.
		s.ChangeSandboxRules(func(r *sandbox.Rules) {
			r.WechatRedirectionCourse = books.StaysAbnormal
			r.WechatRefusesRepeatedRedirection = true
		})
		s.InjectFault(sandbox.OpRedirectRefund, sandbox.Hold)
		refund, hidden := inDoubt(sandbox.ExecuteThenDrop)
		s.QueryPendingAfter(11 * time.Minute)
		require.Equal(t, "sending", fateOf(s, hidden))
		require.Contains(t, s.AlertKinds(hidden.Number), alert.PayoutStuck)
		s.Advance(time.Minute)
		s.PostOK("/v1/redirections/"+hidden.Number+"/abandon", harness.Raw(`{"reason":"等不及"}`))
		require.Equal(t, payment.RedirectionRefused, redirect(s, refund, toAnotherCard()).Failure)
		s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded})
		require.Equal(t, "succeeded", fateOf(s, hidden))
		s.RequireBalance(buyer, 3000, 400)
	})
}

func TestRedirectionThatIsRefusedBouncesOrIsOvertaken(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		refund := s.StartHeldRefund(s.PaidPayment(buyer, channel.WeChat, 1000))
		s.AddFault(sandbox.Fault{Operation: sandbox.OpCallback, Effect: sandbox.Delay, Delay: sandbox.Duration(5 * time.Minute)})
		s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Abnormal})
		s.PostOK("/v1/refunds/"+refund+"/query", nil)
		s.InjectFault(sandbox.OpQueryRefund, sandbox.Drop)
		s.Fails(http.StatusServiceUnavailable, "channel_unavailable", redirectionsPath(refund), harness.RedirectionToCard())

		s.AddFault(sandbox.Fault{Operation: sandbox.OpRedirectRefund, Effect: sandbox.Error, Code: "INVALID_REQUEST"})
		refused := redirect(s, refund, harness.RedirectionToCard())
		require.Equal(t, payment.RedirectionRefused, refused.Failure)
		require.Contains(t, refused.ChannelMessage.String(), "INVALID_REQUEST")

		s.InjectFault(sandbox.OpRedirectRefund, sandbox.Hold)
		bounced := redirect(s, refund, harness.RedirectionToCard())
		s.QueryPendingAfter(6 * time.Minute)
		require.Equal(t, "processing", fateOf(s, bounced), "the late callback is about the first time")
		s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Abnormal})
		s.QueryPendingAfter(2 * time.Minute)
		require.Equal(t, "failed abnormal_again", fateOf(s, bounced))
		require.Contains(t, s.AlertKinds(bounced.Number), alert.PayoutStuck)
		require.Equal(t, []string{"status_mismatch open"}, s.DiscrepanciesOf(refund))

		// Someone uses WeChat's own console while our call is lost.
		s.InjectFault(sandbox.OpRedirectRefund, sandbox.Drop)
		overtaken := redirect(s, refund, toAnotherCard())
		s.PostOK("/sandbox/refunds/"+refund+"/redirect", sandbox.ConsoleRedirection{Card: "建设银行借记卡7777"})
		s.QueryPendingAfter(2 * time.Minute)
		s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded})
		require.Equal(t, "failed went_elsewhere", fateOf(s, overtaken))
		require.Equal(t, []string{"status_mismatch repaired"}, s.DiscrepanciesOf(refund))

		// Or before we ask.
		refund = s.AbnormalRefund(buyer)
		s.PostOK("/sandbox/refunds/"+refund+"/redirect", sandbox.ConsoleRedirection{})
		s.Refused("no_longer_abnormal", redirectionsPath(refund), harness.RedirectionToCard())

		refund = s.AbnormalRefund(buyer)
		s.InjectFault(sandbox.OpRedirectRefund, sandbox.Hold)
		closed := redirect(s, refund, harness.RedirectionToMerchant())
		require.Equal(t, payment.Failed, s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Failed}))
		require.Equal(t, "failed refund_closed", fateOf(s, closed))
		s.RequireBalance(buyer, 2200, 400)
	})
}

func TestPayerIsStillOwedARefundThatWentToTheMerchant(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		owed := func(refund string) discrepancy.Discrepancy {
			r := s.GetRefund(refund)
			require.Equal(t, []any{payment.Succeeded, r.Amount, "wechat"}, []any{r.Status, r.Undelivered, r.HeldBy})
			open := harness.Items[discrepancy.Discrepancy](s, "/v1/discrepancies?status=open&record="+refund)
			require.Len(t, open, 1)
			require.Equal(t, r.Amount, open[0].Owed)
			return open[0]
		}

		// The money is put back in the payer's wallet, out of the bank account that got it.
		refund := s.AbnormalRefund(buyer)
		redirect(s, refund, harness.RedirectionToMerchant())
		s.Advance(time.Minute)
		d := owed(refund)
		fromBank := harness.CorrectionRequest(correction.Adjust, s.Ledger.Platform.Clearing)
		fromBank.Amount = -400
		s.Correct(d, fromBank)
		toWallet := harness.CorrectionRequest(correction.Adjust, buyer)
		toWallet.Amount = 400
		s.Correct(d, toWallet)
		require.Equal(t, []string{"status_mismatch corrected"}, s.DiscrepanciesOf(refund))
		s.RequireBalance(buyer, 1000, 0)

		// Someone had dismissed the discrepancy while the refund was abnormal.
		refund = s.AbnormalRefund(buyer)
		s.PostOK("/v1/discrepancies/"+s.DiscrepancyOf(refund).Number+"/dismiss", harness.Raw(`{"reason":"已知"}`))
		redirect(s, refund, harness.RedirectionToMerchant())
		s.Advance(time.Minute)
		owed(refund)

		// The merchant has WeChat do this by itself, so the refund is never abnormal.
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatAbnormalToMerchant = true })
		refund = s.StartHeldRefund(s.PaidPayment(buyer, channel.WeChat, 1000))
		s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Abnormal})
		owed(refund)
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, s.AlertKinds(refund))
	})
}
