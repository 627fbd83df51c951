package payments_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestEveryMethodIsPaidIntoTheWallet(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		total := money.Fen(0)
		for _, account := range harness.Items[payment.MerchantAccount](s, "/v1/merchant-accounts") {
			require.Len(t, account.Methods, map[channel.Name]int{channel.WeChat: 4, channel.Alipay: 5}[account.Channel])
			for _, method := range account.Methods {
				request := harness.PaymentRequest(buyer, account.Channel, 100)
				request.Method = method
				request.Payer = payment.Payer{OpenID: harness.Payees[channel.WeChat].Account, IP: "203.0.113.7"}
				if account.Channel == channel.Alipay && method == channel.JSAPI {
					request.Payer.OpenID = alipayOpenID
				}
				if account.Partner {
					request.SubMerchant = s.Sandbox.Credentials().WeChatPlatform.SubMerchants[0]
				}
				p := harness.Create[payment.Payment](s, "/v1/payments", request)
				require.Equal(t, account.Name, p.MerchantAccount)
				require.NotEmpty(t, p.Checkout, "%s %s: %s", account.Name, method, p.Reason.String()+p.LastError.String())
				require.Equal(t, http.StatusOK, s.Post("/sandbox/payments/"+p.Number+"/pay", nil).Status)

				p, total = s.GetPayment(p.Number), total+100
				require.Equal(t, payment.Succeeded, p.Status)
				require.NotEmpty(t, p.ChannelNumber)
				s.RequireBalance(buyer, total, 0)
			}
		}
		s.RequireBalance(s.PlatformAccount("clearing:alipay"), -500, 0)
	})
}

func TestFiftyConcurrentCopiesOfACallbackCreditOnce(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		for _, via := range harness.BothChannels {
			buyer := s.FundedAccount("buyer", 0)
			statuses := s.Pay(s.StartPayment(buyer, via, 1000), sandbox.Paying{Sending: sandbox.Sending{Callbacks: new(50), Concurrent: true}})
			require.Len(t, statuses, 50)
			require.Contains(t, statuses, http.StatusOK)
			require.Subset(t, []int{0, http.StatusOK}, statuses, "a copy may outwait the channel on a slow machine, but none is refused")
			require.Equal(t, []string{"recharge 1000 0 1000"}, s.Statement(buyer, ""))
		}
	})
}

func TestCallbacksInEveryOrderCreditOnce(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		// Alipay has no failure, so its stale callback is "waiting".
		for via, stale := range map[channel.Name]sandbox.Status{channel.WeChat: sandbox.Failed, channel.Alipay: sandbox.Waiting} {
			paid, closed := sandbox.Succeeded, sandbox.Closed
			for _, order := range [][]sandbox.Status{
				{paid, stale, closed}, {paid, closed, stale}, {stale, paid, closed}, {stale, closed, paid}, {closed, paid, stale}, {closed, stale, paid},
			} {
				buyer := s.FundedAccount("buyer", 0)
				number := s.StartPayment(buyer, via, 500)
				s.Pay(number, sandbox.Paying{Sending: harness.LostCallback})
				for _, says := range order {
					require.Equal(t, []int{200}, s.CallbackStatuses(s.Sandbox.Notify(t.Context(), number, sandbox.Notice{Says: says})))
				}
				require.Equal(t, payment.Succeeded, s.GetPayment(number).Status, order)
				require.Equal(t, []string{"recharge 500 0 500"}, s.Statement(buyer, ""), order)
			}
		}
		require.Zero(t, s.QueryPendingAfter(time.Hour))
	})
}

func TestBadlySignedCallbackIsRefusedAndTheGoodCopyPosts(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		for via, c := range map[channel.Name]struct{ bad, good []sandbox.Effect }{
			channel.WeChat: {[]sandbox.Effect{sandbox.ProbeSignature, sandbox.BadSignature, sandbox.NoSignature}, []sandbox.Effect{sandbox.SignWithCertificate, sandbox.SignWithPublicKey}},
			channel.Alipay: {[]sandbox.Effect{sandbox.BadSignature, sandbox.NoSignature}, []sandbox.Effect{sandbox.GBK, ""}},
		} {
			for _, good := range c.good {
				buyer := s.FundedAccount("buyer", 0)
				number := s.StartPayment(buyer, via, 500)
				for _, bad := range c.bad {
					require.Equal(t, []int{400}, s.Pay(number, sandbox.Paying{Sending: sandbox.Sending{Effect: bad}}), bad)
				}
				s.RequireBalance(buyer, 0, 0)
				require.Equal(t, []int{200}, s.Pay(number, sandbox.Paying{Sending: sandbox.Sending{Effect: good}}), good)
				s.RequireBalance(buyer, 500, 0)
			}
			require.Equal(t, http.StatusBadRequest, s.Post("/notices/"+string(via), harness.Raw(`{"out_trade_no":"x"}`)).Status)
		}
		require.Equal(t, http.StatusNotFound, s.Post("/notices/nobody", nil).Status)
	})
}

func TestLostCallbackIsMadeUpForByTheSweep(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		for _, via := range harness.BothChannels {
			s.Pay(s.StartPayment(buyer, via, 500), sandbox.Paying{Sending: harness.LostCallback})
		}
		require.Zero(t, s.RunJob("query-pending"), "they are not three minutes old")
		require.Equal(t, 2, s.QueryPendingAfter(3*time.Minute))
		s.RequireBalance(buyer, 1000, 0)
		require.Zero(t, s.RunJob("query-pending"))
	})
}

func TestTradeThatAlipayHasNotHeardOfCanStillBePaid(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		number := s.StartPayment(buyer, channel.Alipay, 500)
		require.Equal(t, 1, s.QueryPendingAfter(5*time.Minute))
		require.Equal(t, payment.Processing, s.GetPayment(number).Status)
		s.Pay(number, sandbox.Paying{})
		s.RequireBalance(buyer, 500, 0)
	})
}

func TestPaymentThatNeverReachedTheChannelClosesAtItsDeadline(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		for _, via := range harness.BothChannels {
			s.InjectFault(sandbox.OpCreatePayment, sandbox.Drop)
			p := harness.Create[payment.Payment](s, "/v1/payments", harness.PaymentRequest(buyer, via, 500))
			require.Equal(t, payment.Created, p.Status)
			require.NotEmpty(t, p.LastError.String())

			s.QueryPendingAfter(20 * time.Minute)
			require.Equal(t, payment.Created, s.GetPayment(p.Number).Status)
			s.QueryPendingAfter(10 * time.Minute)
			p = s.GetPayment(p.Number)
			require.Equal(t, []string{"closed", "expired"}, []string{string(p.Status), p.Reason.String()})
		}
		require.Zero(t, s.QueryPendingAfter(time.Hour))
	})
}

func TestSameRequestFetchesTheCheckoutThatWasLost(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		request := harness.PaymentRequest(s.FundedAccount("buyer", 0), channel.WeChat, 500)
		s.InjectFault(sandbox.OpCreatePayment, sandbox.ExecuteThenDrop)
		require.Nil(t, harness.Create[payment.Payment](s, "/v1/payments", request).Checkout)
		s.Restart()
		require.NotEmpty(t, harness.Decode[payment.Payment](s.Post("/v1/payments", request), http.StatusOK).Checkout.QRCode)

		s.AddFault(sandbox.Fault{Operation: sandbox.OpCreatePayment, Effect: sandbox.Error, Code: "PARAM_ERROR"})
		refused := harness.Create[payment.Payment](s, "/v1/payments", harness.PaymentRequest(request.Account, channel.WeChat, 500))
		require.Equal(t, payment.Failed, refused.Status)
		require.Contains(t, refused.Reason.String(), "PARAM_ERROR")
	})
}

func TestClosingAPayment(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		closing := func(number string) payment.Status {
			return harness.Decode[payment.Payment](s.Post("/v1/payments/"+number+"/close", nil), http.StatusOK).Status
		}
		unpaid := s.StartPayment(buyer, channel.WeChat, 500)
		s.InjectFault(sandbox.OpClosePayment, sandbox.Drop)
		require.Equal(t, payment.Processing, closing(unpaid))
		s.RunJob("query-pending")
		require.Equal(t, payment.Closed, closing(unpaid))
		_, err := s.Sandbox.Pay(t.Context(), unpaid, sandbox.Paying{})
		require.Error(t, err, "the channel has closed it too")

		quick := s.StartPayment(buyer, channel.WeChat, 500)
		s.Pay(quick, sandbox.Paying{Sending: harness.LostCallback})
		require.Equal(t, payment.Succeeded, closing(quick))
		s.Refused("wrong_status", "/v1/payments/"+quick+"/close", nil)
		s.RequireBalance(buyer, 500, 0)
	})
}

func TestPaymentsAreRefusedBeforeTheChannelHearsOfThem(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		suspended := s.FundedAccount("buyer", 0)
		s.SetAccountStatus(suspended, "suspend")
		for _, c := range []struct {
			code, field string
			change      func(*payment.PaymentRequest)
		}{
			{"unknown_account", "account", func(r *payment.PaymentRequest) { r.Account = "AC0" }},
			{"account_suspended", "account", func(r *payment.PaymentRequest) { r.Account = suspended }},
			{"unit_mismatch", "account", func(r *payment.PaymentRequest) { r.Account = s.OpenAccount("buyer", ledger.Points) }},
			{"no_channel", "channel", func(r *payment.PaymentRequest) { r.Method = channel.Page }},
			{"invalid_request", "payer.openid", func(r *payment.PaymentRequest) { r.Method = channel.JSAPI }},
			{"invalid_request", "payer.ip", func(r *payment.PaymentRequest) { r.Method = channel.H5 }},
			{"invalid_request", "expires_at", func(r *payment.PaymentRequest) { r.ExpiresAt = s.Sandbox.Now().Add(time.Second) }},
		} {
			request := harness.PaymentRequest(buyer, channel.WeChat, 100)
			c.change(&request)
			require.Equal(t, c.field, s.Refused(c.code, "/v1/payments", request).Field)
		}
	})
}

func TestSandboxAndLiveDatabasesDoNotMix(t *testing.T) {
	for _, first := range []bool{true, false} {
		t.Run("", func(t *testing.T) {
			harness.EachDatabase(t, func(t *testing.T, location string) {
				s := harness.Start(t, app.Options{Database: location, Sandbox: first, Clock: clock.Wall{}, NoTimetable: true})
				require.Equal(t, first, s.Post("/sandbox/clock", harness.Raw(`{"advance":"1h"}`)).Status != http.StatusNotFound)
				s.Options.Sandbox = !first
				s.Options.Listen = "127.0.0.1:0"
				_, err := app.Open(t.Context(), s.Options)
				require.ErrorContains(t, err, "--sandbox")
			})
		})
	}
}

func TestSameRequestRenewsAnOldCheckout(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		request := harness.PaymentRequest(s.FundedAccount("buyer", 0), channel.WeChat, 500)
		request.Method = channel.JSAPI
		request.Payer.OpenID = harness.Payees[channel.WeChat].Account
		first := harness.Create[payment.Payment](s, "/v1/payments", request)
		require.Equal(t, first, harness.Decode[payment.Payment](s.Post("/v1/payments", request), http.StatusOK))
		s.Advance(5 * time.Minute)
		require.NotEqual(t, first.Checkout, harness.Decode[payment.Payment](s.Post("/v1/payments", request), http.StatusOK).Checkout)
	})
}

func TestChannelThatDoesNotAnswerIsLeftForTheNextSweep(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		for range 20 {
			s.StartPayment(buyer, channel.WeChat, 1)
		}
		s.Pay(s.StartPayment(buyer, channel.Alipay, 500), sandbox.Paying{Sending: harness.LostCallback})
		s.AddFault(sandbox.Fault{Channel: channel.WeChat, Operation: sandbox.OpQueryPayment, Effect: sandbox.Drop, Times: 999})
		require.Less(t, s.QueryPendingAfter(3*time.Minute), 18, "eight in a row, and those already under way")
		s.RequireBalance(buyer, 500, 0)
	})
}

// movedAtChannel says how often the stand-in moved money under a number.
func movedAtChannel(s *harness.Service, number string) int {
	s.T.Helper()
	movements, err := s.Sandbox.Movements(s.T.Context(), number)
	require.NoError(s.T, err)
	return movements.Count
}
