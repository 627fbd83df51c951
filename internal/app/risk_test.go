package app_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func (s *service) putOn(list risk.List, subject risk.Subject, value string) int64 {
	s.t.Helper()
	entry := risk.ListEntry{List: list, Subject: subject, Value: value, Reason: "测试", ExpiresAt: s.DB.Clock().Now().Add(time.Hour)}
	return decode[risk.ListEntry](s.post("/v1/list-entries", entry), http.StatusOK).ID
}

func TestBlockListStopsEitherPartyUntilItExpires(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 10000), s.funded("seller", 0)
		for _, c := range []struct {
			subject risk.Subject
			value   string
		}{
			{risk.ByOwner, "buyer"}, {risk.ByOwner, "seller"}, {risk.ByAccount, buyer}, {risk.ByAccount, seller},
			{risk.ByIP, "203.0.113.7"}, {risk.ByIP, "203.0.113.99/24"}, {risk.ByDevice, "imei-1"},
		} {
			request := moving(ledger.Consume, buyer, seller, 1)
			request.Metadata = ledger.Metadata{"ip": "::ffff:203.0.113.7", "device": "imei-1"}
			id := s.putOn(risk.Block, c.subject, c.value)
			require.Equal(t, id, s.putOn(risk.Block, c.subject, c.value))
			require.Equal(t, fmt.Sprint("list-entry/", id), s.refused("blocked", transactions, request).Rule, c.value)
			s.clock.Advance(time.Hour)
			create[ledger.Transaction](s, transactions, request)
		}
		require.Len(t, items[risk.ListEntry](s, "/v1/list-entries?value=203.0.113.7"), 1)

		hold := s.hold(buyer, 10)
		id := s.putOn(risk.Block, risk.ByOwner, "seller")
		s.refused("blocked", hold+"/capture", capturing(seller, 0))
		require.Equal(t, http.StatusOK, s.call(http.MethodDelete, fmt.Sprint("/v1/list-entries/", id), nil).status)
		create[wallet.HoldStep](s, hold+"/capture", capturing(seller, 0))
		require.Equal(t, "list_entry.removed", items[audit.Record](s, fmt.Sprint("/v1/audit-log?subject=list-entry/", id))[0].Action)
		s.refused("unknown_account", "/v1/list-entries", raw(`{"list":"block","subject":"account","value":"AC0","reason":"x"}`))
		withPort := moving(ledger.Consume, buyer, seller, 1)
		withPort.Metadata = ledger.Metadata{"ip": "203.0.113.9:5123"}
		require.Equal(t, "metadata.ip", s.refused("invalid_request", transactions, withPort).Field)
		s.refused("invalid_request", "/v1/list-entries", raw(`{"list":"block","subject":"ip","value":"203.0.113","reason":"x"}`))
	})
}

func TestAllowListSparesRulesButNotLimitsOrBlocks(t *testing.T) {
	each(t, func(_ *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 10000), s.funded("seller", 0)
		s.addRule("risk", `{"name":"all","action":"deny","expression":"true"}`)
		s.addRule("limit", `{"kind":"consume","window":"single","max_amount":100}`)
		s.putOn(risk.Allow, risk.ByOwner, "seller")
		s.refused("risk_denied", transactions, moving(ledger.Consume, buyer, seller, 1))

		s.putOn(risk.Allow, risk.ByOwner, "buyer")
		s.move(ledger.Consume, buyer, seller, 100)
		s.refused("limit_exceeded", transactions, moving(ledger.Consume, buyer, seller, 101))
		s.putOn(risk.Block, risk.ByAccount, buyer)
		s.refused("blocked", transactions, moving(ledger.Consume, buyer, seller, 1))
	})
}

func TestCustomRulesDenyOrObserve(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 10000), s.funded("seller", 0)
		s.move(ledger.Transfer, buyer, seller, 400)
		s.addRule("risk", `{"name":"新账户","kind":"transfer","action":"deny","expression":"account_age < duration('72h') && day_amount + amount > 1000 && level != 'vip'"}`)
		s.addRule("risk", `{"name":"夜间","action":"observe","expression":"metadata.scene.startsWith('game') && hour == 9 && kind == 'transfer' && owner == 'buyer'"}`)
		s.addRule("risk", `{"name":"broken","action":"deny","expression":"amount == 7 && 1 / (amount - 7) > 0"}`)

		require.Equal(t, "risk-rule/1", s.refused("risk_denied", transactions, moving(ledger.Transfer, buyer, seller, 601)).Rule)
		request := moving(ledger.Transfer, buyer, seller, 500)
		request.Metadata = ledger.Metadata{"scene": "game-1"}
		create[ledger.Transaction](s, transactions, request)
		require.Contains(t, s.refused("risk_denied", transactions, moving(ledger.Transfer, buyer, seller, 7)).Detail, "division by zero")

		var log []string
		for _, hit := range items[risk.Hit](s, "/v1/risk-hits?sort=oldest") {
			log = append(log, fmt.Sprint(hit.Action, " ", hit.Rule, " ", hit.Amount))
		}
		require.Equal(t, []string{"deny risk-rule/1 601", "observe risk-rule/2 500", "deny risk-rule/3 7"}, log)
	})
}

func TestWithdrawalSentToReviewIsHeldUntilAPersonDecides(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 10000)
		s.addRule("risk", `{"name":"大额","kind":"withdrawal","action":"review","expression":"amount >= 2000 && channel == 'alipay'"}`)
		require.Equal(t, payment.Succeeded, s.withdraw(seller, channel.Alipay, 1000).Status)
		approved, rejected := s.withdraw(seller, channel.Alipay, 2000), s.withdraw(seller, channel.Alipay, 3000)
		require.Equal(t, []string{"review", "risk-rule/1 (大额)"}, []string{string(approved.Status), approved.Reason})

		require.Zero(t, s.sweepAfter(time.Hour))
		require.Equal(t, payment.Review, s.decide(approved.Number, "query", ""))
		s.has(seller, 4000, 5000)
		require.Equal(t, payment.Succeeded, s.decide(approved.Number, "approve", ""))
		require.Equal(t, payment.Closed, s.decide(rejected.Number, "reject", `{"reason":"疑似套现"}`))
		s.has(seller, 7000, 0)
	})
}

func TestRulesNeverRefuseWhatAChannelHasDone(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *service) {
		buyer := s.funded("buyer", 1000)
		number, w := s.startPayment(buyer, channel.WeChat, 500), s.withdraw(buyer, channel.WeChat, 300)
		s.putOn(risk.Block, risk.ByOwner, "buyer")
		s.putOn(risk.Block, risk.ByIP, "2001:db8::/32")
		s.addRule("limit", `{"kind":"recharge","window":"day","max_amount":0}`)
		s.addRule("risk", `{"name":"all","action":"deny","expression":"true"}`)

		s.pay(number, sandbox.Paying{})
		s.resolveTransfer(w.Number, sandbox.TransferEnding{})
		s.has(buyer, 1200, 0)
		s.refused("blocked", withdrawals, withdrawing(buyer, channel.WeChat, 100))
		request := paying(s.open("other", ledger.Balance), channel.WeChat, 1)
		request.Payer.IP = "2001:DB8::1"
		s.refused("blocked", payments, request)
	})
}

func TestRuleIsTriedAgainstThePast(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 10000), s.funded("seller", 0)
		var numbers []string
		for _, amount := range []money.Fen{600, 500, 400, 900} {
			numbers = append(numbers, s.move(ledger.Consume, buyer, seller, amount).Number)
			s.clock.Advance(time.Minute)
		}
		before := s.dump()
		since := epoch.Add(time.Minute).Format(time.RFC3339)
		for trial, want := range map[string][]string{
			`"limit_rule":{"kind":"consume","window":"day","max_amount":1000}`:                                    {numbers[1], numbers[3]},
			`"frequency_rule":{"kind":"consume","max_count":1,"seconds":90}`:                                      {numbers[1], numbers[3]},
			`"risk_rule":{"name":"a","kind":"consume","action":"observe","expression":"month_amount >= 1100"}`:    {numbers[2], numbers[3]},
			`"risk_rule":{"name":"a","action":"deny","expression":"amount > 550 && account_age > duration('0')"}`: {numbers[3]},
		} {
			result := decode[risk.TrialResult](s.post("/v1/rule-trials", raw(`{"since":"`+since+`",`+trial+`}`)), http.StatusOK)
			var matched []string
			for _, example := range result.Examples {
				matched = append(matched, example.Number)
			}
			require.Equal(t, want, matched, trial)
			require.Equal(t, []int{3, len(want)}, []int{result.Examined, result.Matched})
		}
		require.Equal(t, before, s.dump())
		broken := decode[risk.TrialResult](s.post("/v1/rule-trials", raw(`{"risk_rule":{"name":"a","kind":"consume","action":"deny","expression":"1 / (amount - amount) > 0"}}`)), http.StatusOK)
		require.Equal(t, []int{0, 4}, []int{broken.Matched, broken.Errors})
		require.Equal(t, "risk_rule.expression", s.refused("invalid_request", "/v1/rule-trials", raw(`{"risk_rule":{"name":"a","action":"deny","expression":"("}}`)).Field)
	})
}

func TestWaitingWithdrawalsOfABlockedOwnerStayPut(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 1000)
		inReview := s.withdraw(seller, channel.Manual, 100).Number
		s.decide(s.withdraw(seller, channel.Manual, 100).Number, "approve", "")
		s.decide(s.withdraw(s.funded("other", 1000), channel.Manual, 300).Number, "approve", "")
		s.putOn(risk.Block, risk.ByOwner, "seller")

		s.as("shop", auth.Finance).refused("blocked", withdrawals+"/"+inReview+"/approve", nil)
		require.EqualValues(t, 300, create[payment.PaymentList](s, "/v1/payment-lists", payment.PaymentListRequest{Reference: "a"}).TotalAmount)
	})
}
