package wallets_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestTenOfAHundredRacingSpendsFitTheDailyLimit(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		instances := []*harness.Service{s, s.StartSibling()}
		seller := s.FundedAccount("seller", 0)
		accounts := []string{s.FundedAccount("buyer", 10_000_00), s.FundedAccount("buyer", 10_000_00), s.OpenAccount("buyer", ledger.Bonus)}
		s.Transact(ledger.Gift, "", accounts[2], 10_000_00)
		s.AddRule("limit", `{"kind":"consume","window":"day","max_amount":100000}`)

		require.Equal(t, map[int]int{201: 10, 422: 90}, harness.Race(100, func(i int) harness.Response {
			if i%10 == 9 {
				return instances[i%2].Post("/v1/holds", harness.HoldRequest(accounts[i%3], 100_00))
			}
			return instances[i%2].Post("/v1/transactions", harness.TransactionRequest(ledger.Consume, accounts[i%3], seller, 100_00))
		}))
		require.Len(t, harness.Items[risk.Hit](s, "/v1/risk-hits?action=deny&owner=buyer&rule=limit-rule/1"), 90)
		s.Transact(ledger.Consume, s.FundedAccount("someone else", 100), seller, 100)
	})
}

func TestLimitsTurnWithBeijingDaysAndMonths(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 10000)
		seller := s.FundedAccount("seller", 0)
		spend := func(amount money.Fen) wallet.TransactionRequest {
			return harness.TransactionRequest(ledger.Consume, buyer, seller, amount)
		}
		s.Transact(ledger.Consume, buyer, seller, 500)
		s.Clock.Set(time.Date(2026, 1, 30, 23, 59, 59, 0, clock.Beijing))
		s.Transact(ledger.Consume, buyer, seller, 300)
		s.AddRule("limit", `{"kind":"consume","window":"day","max_amount":1000}`)
		s.AddRule("limit", `{"kind":"consume","window":"month","max_amount":2000}`)

		problem := s.Refused("limit_exceeded", "/v1/transactions", spend(701))
		require.Equal(t, "limit-rule/1", problem.Rule)
		require.Equal(t, []money.Fen{1000, 700}, []money.Fen{*problem.Limit, *problem.Remaining}, "what was spent before the rule counts")
		first := spend(700)
		require.Equal(t, []int{422, 201, 422, 200}, postBatch(s, harness.TransactionRequest(ledger.Consume, buyer, buyer, 700), first, spend(1), first))

		s.Clock.Advance(time.Second)
		require.EqualValues(t, 500, s.RemainingLimit("/v1/transactions", spend(1001)), "the month's limit is the tighter")
		s.Transact(ledger.Transfer, buyer, seller, 5000)
		s.Clock.Advance(24 * time.Hour)
		harness.Create[ledger.Transaction](s, "/v1/transactions", spend(1000))
	})
}

func TestSingleLimitsAndLevels(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 10000)
		seller := s.FundedAccount("seller", 0)
		s.AddRule("limit", `{"kind":"transfer","window":"single","min_amount":10,"max_amount":100}`)
		s.AddRule("limit", `{"kind":"transfer","window":"single","level":"vip","max_amount":500}`)
		require.EqualValues(t, 10, *s.Refused("below_minimum", "/v1/transactions", harness.TransactionRequest(ledger.Transfer, buyer, seller, 9)).Limit)
		require.Equal(t,
			[]int{201, 201, 422},
			postBatch(
				s,
				harness.TransactionRequest(ledger.Transfer, buyer, seller, 10),
				harness.TransactionRequest(ledger.Transfer, buyer, seller, 100),
				harness.TransactionRequest(ledger.Transfer, buyer, seller, 101),
			),
		)

		s.SetLevel("buyer", "vip")
		s.Transact(ledger.Transfer, buyer, seller, 500)
		require.EqualValues(t, 500, s.RemainingLimit("/v1/transactions", harness.TransactionRequest(ledger.Transfer, buyer, seller, 501)))
	})
}

func TestHoldsCountWhileInFlightAndOnlyOnce(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 10000)
		seller := s.FundedAccount("seller", 0)
		s.AddRule("limit", `{"kind":"consume","window":"day","max_amount":1000}`)
		request := harness.HoldRequest(buyer, 1000)
		request.ExpiresAt = harness.Epoch.Add(time.Hour)
		hold := "/v1/holds/" + harness.Create[wallet.Hold](s, "/v1/holds", request).Number
		tooMuch := harness.TransactionRequest(ledger.Consume, buyer, seller, 1000)
		require.Zero(t, s.RemainingLimit("/v1/transactions", tooMuch))

		harness.Create[wallet.HoldStep](s, hold+"/capture", harness.CaptureRequest(seller, 300))
		harness.Create[wallet.HoldStep](s, hold+"/release", harness.ReleaseRequest(200))
		require.EqualValues(t, 200, s.RemainingLimit("/v1/transactions", tooMuch))
		s.Clock.Advance(time.Hour)
		s.RunJob("expire-holds")
		require.EqualValues(t, 700, s.RemainingLimit("/v1/transactions", tooMuch))
	})
}

func TestMoneyInFlightCountsAndWhatFailsIsGivenBack(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		s.Advance(clock.StartOfDay(s.Sandbox.Now()).Add(25 * time.Hour).Sub(s.Sandbox.Now())) // so that midnight cannot fall in the test
		buyer := s.FundedAccount("buyer", 5000)
		s.AddRule("limit", `{"kind":"recharge","window":"day","max_amount":8000}`)
		s.AddRule("limit", `{"kind":"recharge","window":"day","channel":"wechat","max_amount":1000}`)
		s.AddRule("limit", `{"kind":"withdrawal","window":"month","max_amount":1000}`)

		unpaid := s.StartPayment(buyer, channel.WeChat, 600)
		s.PaidPayment(buyer, channel.Alipay, 2000)
		require.EqualValues(t, 400, s.RemainingLimit("/v1/payments", harness.PaymentRequest(buyer, channel.Alipay, 401)))
		require.Equal(t, http.StatusOK, s.Post("/v1/payments/"+unpaid+"/close", nil).Status)
		s.StartPayment(buyer, channel.WeChat, 1000)

		w := s.Withdraw(buyer, channel.WeChat, 700)
		require.EqualValues(t, 300, s.RemainingLimit("/v1/withdrawals", harness.WithdrawalRequest(buyer, channel.Alipay, 301)))
		s.ResolveTransfer(w.Number, sandbox.TransferEnding{Status: sandbox.Failed})
		s.Withdraw(buyer, channel.Alipay, 1000)
	})
}

func TestFrequencyWindowSlides(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 10000)
		seller := s.FundedAccount("seller", 0)
		s.Transact(ledger.Transfer, buyer, seller, 1)
		s.AddRule("frequency", `{"kind":"transfer","max_count":2,"seconds":60}`)
		s.AddRule("frequency", `{"kind":"transfer","level":"vip","max_count":3,"seconds":60}`)
		s.Clock.Advance(40 * time.Second)
		s.Transact(ledger.Transfer, buyer, seller, 1)
		require.True(t,
			harness.Epoch.Add(time.Minute).
				Equal(s.Refused("too_frequent", "/v1/transactions", harness.TransactionRequest(ledger.Transfer, buyer, seller, 1)).RetryAt),
		)

		s.Clock.Advance(20 * time.Second)
		require.Equal(t,
			[]int{201, 422},
			postBatch(s, harness.TransactionRequest(ledger.Transfer, buyer, seller, 1), harness.TransactionRequest(ledger.Transfer, buyer, seller, 1)),
		)
		s.SetLevel("buyer", "vip")
		require.Equal(t,
			[]int{201, 422},
			postBatch(s, harness.TransactionRequest(ledger.Transfer, buyer, seller, 1), harness.TransactionRequest(ledger.Transfer, buyer, seller, 1)),
		)
	})
}

func TestCancellingAScheduledReplacementKeepsTheOldLimit(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 10000)
		seller := s.FundedAccount("seller", 0)
		s.AddRule("limit", `{"kind":"transfer","window":"day","max_amount":1000}`)
		require.Equal(t,
			"replaces",
			s.Refused("invalid_request", "/v1/limit-rules", harness.Raw(`{"kind":"gift","window":"day","max_amount":1,"replaces":1}`)).Field,
		)
		s.AddRule(
			"limit",
			`{"kind":"transfer","window":"day","max_amount":5000,"replaces":1,"starts_at":"`+harness.Epoch.Add(time.Hour).Format(time.RFC3339)+`"}`,
		)
		s.PostOK("/v1/limit-rules/2/end", nil)
		s.Clock.Advance(2 * time.Hour)
		require.EqualValues(t, 1000, s.RemainingLimit("/v1/transactions", harness.TransactionRequest(ledger.Transfer, buyer, seller, 1001)))
	})
}
