package app_test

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
)

// remains requires that a request is over a limit, and returns what remains of it.
func (s *service) remains(path string, body any) money.Fen {
	s.t.Helper()
	return *s.refused("limit_exceeded", path, body).Remaining
}

func TestTenOfAHundredRacingSpendsFitTheDailyLimit(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		instances, seller := []*service{s, s.sibling()}, s.funded("seller", 0)
		accounts := []string{s.funded("buyer", 10_000_00), s.funded("buyer", 10_000_00), s.open("buyer", ledger.Bonus)}
		s.move(ledger.Gift, "", accounts[2], 10_000_00)
		s.addRule("limit", `{"kind":"consume","window":"day","max_amount":100000}`)

		require.Equal(t, map[int]int{201: 10, 422: 90}, race(100, func(i int) response {
			if i%10 == 9 {
				return instances[i%2].post("/v1/holds", holding(accounts[i%3], 100_00))
			}
			return instances[i%2].post(transactions, moving(ledger.Consume, accounts[i%3], seller, 100_00))
		}))
		require.Len(t, items[risk.Hit](s, "/v1/risk-hits?action=deny&owner=buyer&rule=limit-rule/1"), 90)
		s.move(ledger.Consume, s.funded("someone else", 100), seller, 100)
	})
}

func TestLimitsTurnWithBeijingDaysAndMonths(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 10000), s.funded("seller", 0)
		spend := func(amount money.Fen) wallet.TransactionRequest { return moving(ledger.Consume, buyer, seller, amount) }
		s.move(ledger.Consume, buyer, seller, 500)
		s.clock.Set(time.Date(2026, 1, 30, 23, 59, 59, 0, clock.Beijing))
		s.move(ledger.Consume, buyer, seller, 300)
		s.addRule("limit", `{"kind":"consume","window":"day","max_amount":1000}`)
		s.addRule("limit", `{"kind":"consume","window":"month","max_amount":2000}`)

		problem := s.refused("limit_exceeded", transactions, spend(701))
		require.Equal(t, "limit-rule/1", problem.Rule)
		require.Equal(t, []money.Fen{1000, 700}, []money.Fen{*problem.Limit, *problem.Remaining}, "what was spent before the rule counts")
		first := spend(700)
		require.Equal(t, []int{422, 201, 422, 200}, s.batch(moving(ledger.Consume, buyer, buyer, 700), first, spend(1), first))

		s.clock.Advance(time.Second)
		require.EqualValues(t, 500, s.remains(transactions, spend(1001)), "the month's limit is the tighter")
		s.move(ledger.Transfer, buyer, seller, 5000)
		s.clock.Advance(24 * time.Hour)
		create[ledger.Transaction](s, transactions, spend(1000))
	})
}

func TestSingleLimitsAndLevels(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 10000), s.funded("seller", 0)
		s.addRule("limit", `{"kind":"transfer","window":"single","min_amount":10,"max_amount":100}`)
		s.addRule("limit", `{"kind":"transfer","window":"single","level":"vip","max_amount":500}`)
		require.EqualValues(t, 10, *s.refused("below_minimum", transactions, moving(ledger.Transfer, buyer, seller, 9)).Limit)
		require.Equal(t, []int{201, 201, 422}, s.batch(moving(ledger.Transfer, buyer, seller, 10), moving(ledger.Transfer, buyer, seller, 100), moving(ledger.Transfer, buyer, seller, 101)))

		s.setLevel("buyer", "vip")
		s.move(ledger.Transfer, buyer, seller, 500)
		require.EqualValues(t, 500, s.remains(transactions, moving(ledger.Transfer, buyer, seller, 501)))
	})
}

func TestHoldsCountWhileInFlightAndOnlyOnce(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 10000), s.funded("seller", 0)
		s.addRule("limit", `{"kind":"consume","window":"day","max_amount":1000}`)
		request := holding(buyer, 1000)
		request.ExpiresAt = epoch.Add(time.Hour)
		hold, tooMuch := "/v1/holds/"+create[wallet.Hold](s, "/v1/holds", request).Number, moving(ledger.Consume, buyer, seller, 1000)
		require.Zero(t, s.remains(transactions, tooMuch))

		create[wallet.HoldStep](s, hold+"/capture", capturing(seller, 300))
		create[wallet.HoldStep](s, hold+"/release", releasing(200))
		require.EqualValues(t, 200, s.remains(transactions, tooMuch))
		s.clock.Advance(time.Hour)
		s.run("expire-holds")
		require.EqualValues(t, 700, s.remains(transactions, tooMuch))
	})
}

func TestMoneyInFlightCountsAndWhatFailsIsGivenBack(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		s.advance(clock.StartOfDay(s.Sandbox.Now()).Add(25 * time.Hour).Sub(s.Sandbox.Now())) // so that midnight cannot fall in the test
		buyer := s.funded("buyer", 5000)
		s.addRule("limit", `{"kind":"recharge","window":"day","max_amount":8000}`)
		s.addRule("limit", `{"kind":"recharge","window":"day","channel":"wechat","max_amount":1000}`)
		s.addRule("limit", `{"kind":"withdrawal","window":"month","max_amount":1000}`)

		unpaid := s.startPayment(buyer, channel.WeChat, 600)
		s.paid(buyer, channel.Alipay, 2000)
		require.EqualValues(t, 400, s.remains(payments, paying(buyer, channel.Alipay, 401)))
		require.Equal(t, http.StatusOK, s.post(payments+"/"+unpaid+"/close", nil).status)
		s.startPayment(buyer, channel.WeChat, 1000)

		w := s.withdraw(buyer, channel.WeChat, 700)
		require.EqualValues(t, 300, s.remains(withdrawals, withdrawing(buyer, channel.Alipay, 301)))
		s.resolveTransfer(w.Number, sandbox.TransferEnding{Status: sandbox.Failed})
		s.withdraw(buyer, channel.Alipay, 1000)
	})
}

func TestFrequencyWindowSlides(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 10000), s.funded("seller", 0)
		s.move(ledger.Transfer, buyer, seller, 1)
		s.addRule("frequency", `{"kind":"transfer","max_count":2,"seconds":60}`)
		s.addRule("frequency", `{"kind":"transfer","level":"vip","max_count":3,"seconds":60}`)
		s.clock.Advance(40 * time.Second)
		s.move(ledger.Transfer, buyer, seller, 1)
		require.True(t, epoch.Add(time.Minute).Equal(s.refused("too_frequent", transactions, moving(ledger.Transfer, buyer, seller, 1)).RetryAt))

		s.clock.Advance(20 * time.Second)
		require.Equal(t, []int{201, 422}, s.batch(moving(ledger.Transfer, buyer, seller, 1), moving(ledger.Transfer, buyer, seller, 1)))
		s.setLevel("buyer", "vip")
		require.Equal(t, []int{201, 422}, s.batch(moving(ledger.Transfer, buyer, seller, 1), moving(ledger.Transfer, buyer, seller, 1)))
	})
}

func TestCancellingAScheduledReplacementKeepsTheOldLimit(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 10000), s.funded("seller", 0)
		s.addRule("limit", `{"kind":"transfer","window":"day","max_amount":1000}`)
		require.Equal(t, "replaces", s.refused("invalid_request", "/v1/limit-rules", raw(`{"kind":"gift","window":"day","max_amount":1,"replaces":1}`)).Field)
		s.addRule("limit", `{"kind":"transfer","window":"day","max_amount":5000,"replaces":1,"starts_at":"`+epoch.Add(time.Hour).Format(time.RFC3339)+`"}`)
		s.do("/v1/limit-rules/2/end", nil)
		s.clock.Advance(2 * time.Hour)
		require.EqualValues(t, 1000, s.remains(transactions, moving(ledger.Transfer, buyer, seller, 1001)))
	})
}
