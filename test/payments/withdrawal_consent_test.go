package payments_test

import (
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
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

var unheard = sandbox.Sending{Callbacks: new(0)}

func requireConsent(t *testing.T, c payment.Consent, status payment.ConsentStatus, ending channel.ConsentEnding) {
	t.Helper()
	require.Equal(t, fmt.Sprint(status, " ", ending), fmt.Sprint(c.Status, " ", c.Ending), c.LastError.String())
	require.Equal(t, status == payment.ConsentAwaitsPayee, c.Confirmation != nil)
}

func requireWay(t *testing.T, w payment.Withdrawal, status payment.Status, way payment.Way) {
	t.Helper()
	require.Equal(t, fmt.Sprint(status, " by ", way), fmt.Sprint(w.Status, " by ", w.Way), w.LastError.String())
	require.Equal(t, way == payment.ByConsent, w.Consent != "")
}

func TestConsentIsAskedForFollowedAndClosed(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatRefusesUnknownFields = true })
		seller := s.FundedAccount("seller", 10000)
		ask := func() payment.Consent {
			return harness.Create[payment.Consent](s, "/v1/consents", harness.ConsentRequest(seller))
		}
		closeConsent := func(number string) payment.Consent {
			return harness.Decode[payment.Consent](s.Post("/v1/consents/"+number+"/close", nil), http.StatusOK)
		}
		s.Refused("unknown_account", "/v1/consents", harness.ConsentRequest("AC0"))
		foreignApp := harness.ConsentRequest(seller)
		foreignApp.AppID = "wx0"
		require.Equal(t, "app_id", s.Refused("invalid_request", "/v1/consents", foreignApp).Field)

		t.Log("A refusal fails it. A lost answer does not, and it lapses after a day.")
		s.AddFault(sandbox.Fault{Operation: sandbox.OpRequestConsent, Effect: sandbox.Error, Code: "INVALID_REQUEST"})
		requireConsent(t, ask(), payment.ConsentFailed, payment.ConsentRefused)
		s.InjectFault(sandbox.OpRequestConsent, sandbox.ExecuteThenDrop)
		ignored := ask()
		requireConsent(t, ignored, payment.ConsentCreated, "")
		s.QueryPendingAfter(5 * time.Minute)
		requireConsent(t, s.GetConsent(ignored.Number), payment.ConsentAwaitsPayee, "")
		require.Equal(t, ignored.Number, s.Refused("consent_exists", "/v1/consents", harness.ConsentRequest(seller)).Record)
		requireWay(t, s.Withdraw(seller, channel.WeChat, 100), payment.AwaitsPayee, payment.ByConfirmation)
		s.QueryPendingAfter(24 * time.Hour)
		requireConsent(t, s.GetConsent(ignored.Number), payment.ConsentClosed, channel.ConsentLapsed)

		t.Log("It is given without a callback, and serves only its own payee and application.")
		given := ask()
		s.ResolveConsent(given.Number, sandbox.ConsentDecision{Sending: unheard})
		s.QueryPendingAfter(time.Minute)
		requireConsent(t, s.GetConsent(given.Number), payment.ConsentActive, "")
		paid := s.Withdraw(seller, channel.WeChat, 1000)
		requireWay(t, paid, payment.Succeeded, payment.ByConsent)
		require.Contains(t, timelineOf(s, paid.Number), "consent.given")
		stranger := harness.WithdrawalRequest(seller, channel.WeChat, 100)
		stranger.Payee.Account = "oStranger"
		requireWay(t, harness.Create[payment.Withdrawal](s, "/v1/withdrawals", stranger), payment.AwaitsPayee, payment.ByConfirmation)
		other := s.As("other", auth.All)
		requireWay(t, other.Withdraw(other.FundedAccount("seller", 100), channel.WeChat, 100), payment.AwaitsPayee, payment.ByConfirmation)

		t.Log("The openid is masked.")
		listed := harness.Items[payment.Consent](s.As("shop", auth.Read), "/v1/consents?status=active&account="+seller)
		require.Len(t, listed, 1)
		require.Equal(t, "****eS6o ****er", listed[0].OpenID+" "+listed[0].DisplayName)
		require.Contains(t, string(s.AwaitFeed(1, "type=consent.active")[0].Data), `"openid":"****eS6o"`)

		t.Log("Closing it takes it out of use before WeChat has heard.")
		s.AddFault(sandbox.Fault{Operation: sandbox.OpCloseConsent, Effect: sandbox.Drop, Times: 2})
		requireConsent(t, closeConsent(given.Number), payment.ConsentClosing, channel.ConsentClosedByMerchant)
		requireWay(t, s.Withdraw(seller, channel.WeChat, 100), payment.AwaitsPayee, payment.ByConfirmation)
		s.QueryPendingAfter(11 * time.Minute)
		require.Equal(t, []alert.Kind{alert.ConsentProblem}, s.AlertKinds(given.Number))
		s.QueryPendingAfter(time.Minute)
		requireConsent(t, s.GetConsent(given.Number), payment.ConsentClosed, channel.ConsentClosedByMerchant)

		t.Log("WeChat will not close one that waits, and the payee then gives it.")
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatKeepsUnconfirmedConsent = true })
		withdrawn := closeConsent(ask().Number)
		requireConsent(t, s.ResolveConsent(withdrawn.Number, sandbox.ConsentDecision{}), payment.ConsentClosing, channel.ConsentClosedByMerchant)
		s.QueryPendingAfter(time.Minute)
		requireConsent(t, s.GetConsent(withdrawn.Number), payment.ConsentClosed, channel.ConsentClosedByMerchant)

		t.Log("The payee closes it with a callback. WeChat closes it without one, and a new request finds that out.")
		requireConsent(t, s.ResolveConsent(s.GivenConsent(seller), sandbox.ConsentDecision{Status: sandbox.Closed}),
			payment.ConsentClosed, channel.ConsentClosedByPayee)
		risky := s.GivenConsent(seller)
		requireConsent(t, s.ResolveConsent(risky, sandbox.ConsentDecision{Status: sandbox.Closed, Reason: "TRANSFER_RISK"}), payment.ConsentActive, "")
		requireConsent(t, ask(), payment.ConsentAwaitsPayee, "")
		requireConsent(t, s.GetConsent(risky), payment.ConsentClosed, channel.ConsentClosedByChannel)
		require.Equal(t, []alert.Kind{alert.ConsentProblem}, s.AlertKinds(risky))
	})
}

func TestWithdrawalUnderAClosedConsentIsPaidAtMostOnce(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		seller := s.FundedAccount("seller", 10000)
		closeUnheard := func(consent string) {
			s.ResolveConsent(consent, sandbox.ConsentDecision{Status: sandbox.Closed, Sending: unheard})
		}
		swept := func(w payment.Withdrawal) payment.Withdrawal {
			s.QueryPendingAfter(4 * time.Minute)
			return s.GetWithdrawal(w.Number)
		}

		t.Log("The query before the send finds it closed.")
		closeUnheard(s.GivenConsent(seller))
		requireWay(t, s.Withdraw(seller, channel.WeChat, 100), payment.AwaitsPayee, payment.ByConfirmation)

		t.Log("That query is lost, so the send finds it closed, however WeChat says so.")
		for _, answer := range []books.ClosedConsentAnswer{"", books.ClosedConsentNoAuth, books.ClosedConsentFails} {
			s.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatClosedConsent = answer })
			closeUnheard(s.GivenConsent(seller))
			s.AddFault(sandbox.Fault{Operation: sandbox.OpQueryConsent, Effect: sandbox.Error})
			w := s.Withdraw(seller, channel.WeChat, 200)
			if answer == books.ClosedConsentFails {
				requireWay(t, w, payment.Failed, payment.ByConsent)
				continue
			}
			requireWay(t, w, payment.Processing, payment.ByConsent)
			w = swept(w)
			requireWay(t, w, payment.AwaitsPayee, payment.ByConfirmation)
			require.NotNil(t, w.Confirmation)
			require.Equal(t, payment.Succeeded, s.ResolveTransfer(w.Number, sandbox.TransferEnding{}))
		}

		t.Log("A send by confirmation is lost, and stays so although a consent is then given.")
		s.InjectFault(sandbox.OpTransfer, sandbox.Drop)
		early := s.Withdraw(seller, channel.WeChat, 300)
		consent := s.GivenConsent(seller)
		requireWay(t, swept(early), payment.AwaitsPayee, payment.ByConfirmation)

		t.Log("Under a consent that is in force, a refusal is a failure, and a slow transfer is followed by query.")
		s.AddFault(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.Error, Code: "USER_ERROR"})
		requireWay(t, s.Withdraw(seller, channel.WeChat, 400), payment.Failed, payment.ByConsent)
		s.InjectFault(sandbox.OpTransfer, sandbox.Hold)
		slow := s.Withdraw(seller, channel.WeChat, 500)

		t.Log("It is paid, the answer is lost, and then the consent is closed.")
		s.InjectFault(sandbox.OpTransfer, sandbox.ExecuteThenDrop)
		lost := s.Withdraw(seller, channel.WeChat, 600)
		s.ResolveConsent(consent, sandbox.ConsentDecision{Status: sandbox.Closed})
		requireWay(t, swept(lost), payment.Succeeded, payment.ByConsent)
		s.QueryPendingAfter(11 * time.Minute)
		require.Equal(t, payment.Processing, s.ResolveTransfer(slow.Number, sandbox.TransferEnding{}), "there is no callback")
		requireWay(t, swept(slow), payment.Succeeded, payment.ByConsent)

		s.RequireBalance(s.PlatformAccount("clearing:wechat:operation"), 1500, 0)
		s.ReconcileTomorrow()
		require.Empty(t, s.AllDiscrepancies(nil))
	})
}
