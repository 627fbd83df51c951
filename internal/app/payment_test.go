package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func TestEveryMethodIsPaidIntoTheWallet(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer, total := s.funded("buyer", 0), money.Fen(0)
		for _, account := range items[payment.MerchantAccount](s, "/v1/merchant-accounts") {
			require.Len(t, account.Methods, 4)
			for _, method := range account.Methods {
				request := paying(buyer, account.Channel, 100)
				request.Method, request.Payer = method, payment.Payer{OpenID: payees[channel.WeChat].Account, IP: "203.0.113.7"}
				if account.Partner {
					request.SubMerchant = s.Sandbox.Credentials().WeChatPlatform.SubMerchants[0]
				}
				p := create[payment.Payment](s, payments, request)
				require.Equal(t, account.Name, p.MerchantAccount)
				require.NotEmpty(t, p.Checkout, "%s %s: %s", account.Name, method, p.Reason+p.LastError)
				require.Equal(t, http.StatusOK, s.post("/sandbox/payments/"+p.Number+"/pay", nil).status)

				p, total = s.payment(p.Number), total+100
				require.Equal(t, payment.Succeeded, p.Status)
				require.NotEmpty(t, p.ChannelNumber)
				s.has(buyer, total, 0)
			}
		}
		s.has(s.platformAccount("clearing:alipay"), -400, 0)
	})
}

func TestFiftyConcurrentCopiesOfACallbackCreditOnce(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		for _, via := range bothChannels {
			buyer := s.funded("buyer", 0)
			statuses := s.pay(s.startPayment(buyer, via, 1000), sandbox.Paying{Sending: sandbox.Sending{Callbacks: new(50), Concurrent: true}})
			require.Len(t, statuses, 50)
			require.Contains(t, statuses, http.StatusOK)
			require.Subset(t, []int{0, http.StatusOK}, statuses, "a copy may outwait the channel on a slow machine, but none is refused")
			require.Equal(t, []string{"recharge 1000 0 1000"}, s.statement(buyer, ""))
		}
	})
}

func TestNoticesInEveryOrderCreditOnce(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		// Alipay has no failure, so its stale notice is "waiting".
		for via, stale := range map[channel.Name]sandbox.Status{channel.WeChat: sandbox.Failed, channel.Alipay: sandbox.Waiting} {
			paid, closed := sandbox.Succeeded, sandbox.Closed
			for _, order := range [][]sandbox.Status{
				{paid, stale, closed}, {paid, closed, stale}, {stale, paid, closed}, {stale, closed, paid}, {closed, paid, stale}, {closed, stale, paid},
			} {
				buyer := s.funded("buyer", 0)
				number := s.startPayment(buyer, via, 500)
				s.pay(number, sandbox.Paying{Sending: lost})
				for _, says := range order {
					require.Equal(t, []int{200}, s.delivered(s.Sandbox.Notify(t.Context(), number, sandbox.Notice{Says: says})))
				}
				require.Equal(t, payment.Succeeded, s.payment(number).Status, order)
				require.Equal(t, []string{"recharge 500 0 500"}, s.statement(buyer, ""), order)
			}
		}
		require.Zero(t, s.sweepAfter(time.Hour))
	})
}

func TestBadlySignedCallbackIsRefusedAndTheGoodCopyPosts(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		for via, c := range map[channel.Name]struct{ bad, good []sandbox.Effect }{
			channel.WeChat: {[]sandbox.Effect{sandbox.ProbeSignature, sandbox.BadSignature, sandbox.NoSignature}, []sandbox.Effect{sandbox.SignWithCertificate, sandbox.SignWithPublicKey}},
			channel.Alipay: {[]sandbox.Effect{sandbox.BadSignature, sandbox.NoSignature}, []sandbox.Effect{sandbox.GBK, ""}},
		} {
			for _, good := range c.good {
				buyer := s.funded("buyer", 0)
				number := s.startPayment(buyer, via, 500)
				for _, bad := range c.bad {
					require.Equal(t, []int{400}, s.pay(number, sandbox.Paying{Sending: sandbox.Sending{Effect: bad}}), bad)
				}
				s.has(buyer, 0, 0)
				require.Equal(t, []int{200}, s.pay(number, sandbox.Paying{Sending: sandbox.Sending{Effect: good}}), good)
				s.has(buyer, 500, 0)
			}
			require.Equal(t, http.StatusBadRequest, s.post("/notices/"+string(via), raw(`{"out_trade_no":"x"}`)).status)
		}
		require.Equal(t, http.StatusNotFound, s.post("/notices/nobody", nil).status)
	})
}

func TestLostCallbackIsMadeUpForByTheSweep(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		for _, via := range bothChannels {
			s.pay(s.startPayment(buyer, via, 500), sandbox.Paying{Sending: lost})
		}
		require.Zero(t, s.run("query-pending"), "they are not three minutes old")
		require.Equal(t, 2, s.sweepAfter(3*time.Minute))
		s.has(buyer, 1000, 0)
		require.Zero(t, s.run("query-pending"))
	})
}

func TestTradeThatAlipayHasNotHeardOfCanStillBePaid(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		number := s.startPayment(buyer, channel.Alipay, 500)
		require.Equal(t, 1, s.sweepAfter(5*time.Minute))
		require.Equal(t, payment.Processing, s.payment(number).Status)
		s.pay(number, sandbox.Paying{})
		s.has(buyer, 500, 0)
	})
}

func TestPaymentThatNeverReachedTheChannelClosesAtItsDeadline(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		for _, via := range bothChannels {
			s.trouble(sandbox.OpCreatePayment, sandbox.Drop)
			p := create[payment.Payment](s, payments, paying(buyer, via, 500))
			require.Equal(t, payment.Created, p.Status)
			require.NotEmpty(t, p.LastError)

			s.sweepAfter(20 * time.Minute)
			require.Equal(t, payment.Created, s.payment(p.Number).Status)
			s.sweepAfter(10 * time.Minute)
			p = s.payment(p.Number)
			require.Equal(t, []string{"closed", "expired"}, []string{string(p.Status), p.Reason})
		}
		require.Zero(t, s.sweepAfter(time.Hour))
	})
}

func TestSameRequestFetchesTheCheckoutThatWasLost(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		request := paying(s.funded("buyer", 0), channel.WeChat, 500)
		s.trouble(sandbox.OpCreatePayment, sandbox.ExecuteThenDrop)
		require.Nil(t, create[payment.Payment](s, payments, request).Checkout)
		s.restart()
		require.NotEmpty(t, decode[payment.Payment](s.post(payments, request), http.StatusOK).Checkout.QRCode)

		s.addFault(sandbox.Fault{Operation: sandbox.OpCreatePayment, Effect: sandbox.Error, Code: "PARAM_ERROR"})
		refused := create[payment.Payment](s, payments, paying(request.Account, channel.WeChat, 500))
		require.Equal(t, payment.Failed, refused.Status)
		require.Contains(t, refused.Reason, "PARAM_ERROR")
	})
}

func TestClosingAPayment(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		closing := func(number string) payment.Status {
			return decode[payment.Payment](s.post(payments+"/"+number+"/close", nil), http.StatusOK).Status
		}
		unpaid := s.startPayment(buyer, channel.WeChat, 500)
		s.trouble(sandbox.OpClosePayment, sandbox.Drop)
		require.Equal(t, payment.Processing, closing(unpaid))
		s.run("query-pending")
		require.Equal(t, payment.Closed, closing(unpaid))
		_, err := s.Sandbox.Pay(t.Context(), unpaid, sandbox.Paying{})
		require.Error(t, err, "the channel has closed it too")

		quick := s.startPayment(buyer, channel.WeChat, 500)
		s.pay(quick, sandbox.Paying{Sending: lost})
		require.Equal(t, payment.Succeeded, closing(quick))
		s.refused("wrong_status", payments+"/"+quick+"/close", nil)
		s.has(buyer, 500, 0)
	})
}

func TestPaymentsAreRefusedBeforeTheChannelHearsOfThem(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer, suspended := s.funded("buyer", 0), s.funded("buyer", 0)
		s.setStatus(suspended, "suspend")
		for _, c := range []struct {
			code, field string
			change      func(*payment.PaymentRequest)
		}{
			{"unknown_account", "account", func(r *payment.PaymentRequest) { r.Account = "AC0" }},
			{"account_suspended", "account", func(r *payment.PaymentRequest) { r.Account = suspended }},
			{"unit_mismatch", "account", func(r *payment.PaymentRequest) { r.Account = s.open("buyer", ledger.Points) }},
			{"no_channel", "channel", func(r *payment.PaymentRequest) { r.Method = channel.Page }},
			{"invalid_request", "payer.openid", func(r *payment.PaymentRequest) { r.Method = channel.JSAPI }},
			{"invalid_request", "payer.ip", func(r *payment.PaymentRequest) { r.Method = channel.H5 }},
			{"invalid_request", "expires_at", func(r *payment.PaymentRequest) { r.ExpiresAt = s.Sandbox.Now().Add(time.Second) }},
		} {
			request := paying(buyer, channel.WeChat, 100)
			c.change(&request)
			require.Equal(t, c.field, s.refused(c.code, payments, request).Field)
		}
	})
}

func TestSandboxAndLiveDatabasesDoNotMix(t *testing.T) {
	for _, first := range []bool{true, false} {
		t.Run("", func(t *testing.T) {
			dbtest.Each(t, func(t *testing.T, location string) {
				s := start(t, app.Options{Database: location, Sandbox: first, Clock: clock.Wall{}, NoTimetable: true})
				require.Equal(t, first, s.post("/sandbox/clock", raw(`{"advance":"1h"}`)).status != http.StatusNotFound)
				s.options.Sandbox, s.options.Listen = !first, "127.0.0.1:0"
				_, err := app.Open(t.Context(), s.options)
				require.ErrorContains(t, err, "--sandbox")
			})
		})
	}
}

func TestSameRequestRenewsAnOldCheckout(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		request := paying(s.funded("buyer", 0), channel.WeChat, 500)
		request.Method, request.Payer.OpenID = channel.JSAPI, payees[channel.WeChat].Account
		first := create[payment.Payment](s, payments, request)
		require.Equal(t, first, decode[payment.Payment](s.post(payments, request), http.StatusOK))
		s.advance(5 * time.Minute)
		require.NotEqual(t, first.Checkout, decode[payment.Payment](s.post(payments, request), http.StatusOK).Checkout)
	})
}

func TestChannelThatDoesNotAnswerIsLeftForTheNextSweep(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		for range 20 {
			s.startPayment(buyer, channel.WeChat, 1)
		}
		s.pay(s.startPayment(buyer, channel.Alipay, 500), sandbox.Paying{Sending: lost})
		s.addFault(sandbox.Fault{Channel: channel.WeChat, Operation: sandbox.OpQueryPayment, Effect: sandbox.Drop, Times: 999})
		require.Less(t, s.sweepAfter(3*time.Minute), 18, "eight in a row, and those already under way")
		s.has(buyer, 500, 0)
	})
}
