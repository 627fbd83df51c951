package wallets_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestBlockListStopsEitherPartyUntilItExpires(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 10000)
		seller := s.FundedAccount("seller", 0)
		for _, c := range []struct {
			subject risk.Subject
			value   string
		}{
			{risk.ByOwner, "buyer"}, {risk.ByOwner, "seller"}, {risk.ByAccount, buyer}, {risk.ByAccount, seller},
			{risk.ByIP, "203.0.113.7"}, {risk.ByIP, "203.0.113.99/24"}, {risk.ByDevice, "imei-1"},
		} {
			request := harness.TransactionRequest(ledger.Consume, buyer, seller, 1)
			request.Metadata = ledger.Metadata{"ip": "::ffff:203.0.113.7", "device": "imei-1"}
			id := s.AddListEntry(risk.Block, c.subject, c.value)
			require.Equal(t, id, s.AddListEntry(risk.Block, c.subject, c.value))
			require.Equal(t, fmt.Sprint("list-entry/", id), s.Refused("blocked", "/v1/transactions", request).Rule, c.value)
			s.Clock.Advance(time.Hour)
			harness.Create[ledger.Transaction](s, "/v1/transactions", request)
		}
		require.Len(t, harness.Items[risk.ListEntry](s, "/v1/list-entries?value=203.0.113.7"), 1)

		hold := s.Hold(buyer, 10)
		id := s.AddListEntry(risk.Block, risk.ByOwner, "seller")
		s.Refused("blocked", hold+"/capture", harness.CaptureRequest(seller, 0))
		require.Equal(t, http.StatusOK, s.Call(http.MethodDelete, fmt.Sprint("/v1/list-entries/", id), nil).Status)
		harness.Create[wallet.HoldStep](s, hold+"/capture", harness.CaptureRequest(seller, 0))
		require.Equal(t, "list_entry.removed", harness.Items[audit.Record](s, fmt.Sprint("/v1/audit-log?subject=list-entry/", id))[0].Action)
		s.Refused("unknown_account", "/v1/list-entries", harness.Raw(`{"list":"block","subject":"account","value":"AC0","reason":"x"}`))
		withPort := harness.TransactionRequest(ledger.Consume, buyer, seller, 1)
		withPort.Metadata = ledger.Metadata{"ip": "203.0.113.9:5123"}
		require.Equal(t, "metadata.ip", s.Refused("invalid_request", "/v1/transactions", withPort).Field)
		s.Refused("invalid_request", "/v1/list-entries", harness.Raw(`{"list":"block","subject":"ip","value":"203.0.113","reason":"x"}`))
	})
}

func TestAllowListSparesRulesButNotLimitsOrBlocks(t *testing.T) {
	harness.Each(t, func(_ *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 10000)
		seller := s.FundedAccount("seller", 0)
		s.AddRule("risk", `{"name":"all","action":"deny","expression":"true"}`)
		s.AddRule("limit", `{"kind":"consume","window":"single","max_amount":100}`)
		s.AddListEntry(risk.Allow, risk.ByOwner, "seller")
		s.Refused("risk_denied", "/v1/transactions", harness.TransactionRequest(ledger.Consume, buyer, seller, 1))

		s.AddListEntry(risk.Allow, risk.ByOwner, "buyer")
		s.Transact(ledger.Consume, buyer, seller, 100)
		s.Refused("limit_exceeded", "/v1/transactions", harness.TransactionRequest(ledger.Consume, buyer, seller, 101))
		s.AddListEntry(risk.Block, risk.ByAccount, buyer)
		s.Refused("blocked", "/v1/transactions", harness.TransactionRequest(ledger.Consume, buyer, seller, 1))
	})
}

func TestCustomRulesDenyOrObserve(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 10000)
		seller := s.FundedAccount("seller", 0)
		s.Transact(ledger.Transfer, buyer, seller, 400)
		s.AddRule(
			"risk",
			`{"name":"新账户","kind":"transfer","action":"deny","expression":"account_age < duration('72h') && day_amount + amount > 1000 && level != 'vip'"}`,
		)
		s.AddRule(
			"risk",
			`{"name":"夜间","action":"observe","expression":"metadata.scene.startsWith('game') && hour == 9 && kind == 'transfer' && owner == 'buyer'"}`,
		)
		s.AddRule("risk", `{"name":"broken","action":"deny","expression":"amount == 7 && 1 / (amount - 7) > 0"}`)

		require.Equal(t, "risk-rule/1", s.Refused("risk_denied", "/v1/transactions", harness.TransactionRequest(ledger.Transfer, buyer, seller, 601)).Rule)
		request := harness.TransactionRequest(ledger.Transfer, buyer, seller, 500)
		request.Metadata = ledger.Metadata{"scene": "game-1"}
		harness.Create[ledger.Transaction](s, "/v1/transactions", request)
		require.Contains(t,
			s.Refused("risk_denied", "/v1/transactions", harness.TransactionRequest(ledger.Transfer, buyer, seller, 7)).Detail,
			"division by zero",
		)

		var log []string
		for _, hit := range harness.Items[risk.Hit](s, "/v1/risk-hits?sort=oldest") {
			log = append(log, fmt.Sprint(hit.Action, " ", hit.Rule, " ", hit.Amount))
		}
		require.Equal(t, []string{"deny risk-rule/1 601", "observe risk-rule/2 500", "deny risk-rule/3 7"}, log)
	})
}

func TestWithdrawalSentToReviewIsHeldUntilAPersonDecides(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 10000)
		s.AddRule("risk", `{"name":"大额","kind":"withdrawal","action":"review","expression":"amount >= 2000 && channel == 'alipay'"}`)
		require.Equal(t, payment.Succeeded, s.Withdraw(seller, channel.Alipay, 1000).Status)
		approved := s.Withdraw(seller, channel.Alipay, 2000)
		rejected := s.Withdraw(seller, channel.Alipay, 3000)
		require.Equal(t, []string{"review", "risk-rule/1 (大额)"}, []string{string(approved.Status), approved.Reason.String()})

		require.Zero(t, s.QueryPendingAfter(time.Hour))
		require.Equal(t, payment.Review, s.DecideWithdrawal(approved.Number, "query", ""))
		s.RequireBalance(seller, 4000, 5000)
		require.Equal(t, payment.Succeeded, s.DecideWithdrawal(approved.Number, "approve", ""))
		require.Equal(t, payment.Closed, s.DecideWithdrawal(rejected.Number, "reject", `{"reason":"疑似套现"}`))
		s.RequireBalance(seller, 7000, 0)
	})
}

func TestRulesNeverRefuseWhatAChannelHasDone(t *testing.T) {
	harness.EachSandbox(t, func(_ *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		number := s.StartPayment(buyer, channel.WeChat, 500)
		w := s.Withdraw(buyer, channel.WeChat, 300)
		s.AddListEntry(risk.Block, risk.ByOwner, "buyer")
		s.AddListEntry(risk.Block, risk.ByIP, "2001:db8::/32")
		s.AddRule("limit", `{"kind":"recharge","window":"day","max_amount":0}`)
		s.AddRule("risk", `{"name":"all","action":"deny","expression":"true"}`)

		s.Pay(number, sandbox.Paying{})
		s.ResolveTransfer(w.Number, sandbox.TransferEnding{})
		s.RequireBalance(buyer, 1200, 0)
		s.Refused("blocked", "/v1/withdrawals", harness.WithdrawalRequest(buyer, channel.WeChat, 100))
		request := harness.PaymentRequest(s.OpenAccount("other", ledger.Balance), channel.WeChat, 1)
		request.Payer.IP = "2001:DB8::1"
		s.Refused("blocked", "/v1/payments", request)
	})
}

func TestRuleIsTriedAgainstThePast(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 10000)
		seller := s.FundedAccount("seller", 0)
		var numbers []string
		for _, amount := range []money.Fen{600, 500, 400, 900} {
			numbers = append(numbers, s.Transact(ledger.Consume, buyer, seller, amount).Number)
			s.Clock.Advance(time.Minute)
		}
		before := s.Dump()
		since := harness.Epoch.Add(time.Minute).Format(time.RFC3339)
		for trial, want := range map[string][]string{
			`"limit_rule":{"kind":"consume","window":"day","max_amount":1000}`:                                    {numbers[1], numbers[3]},
			`"frequency_rule":{"kind":"consume","max_count":1,"seconds":90}`:                                      {numbers[1], numbers[3]},
			`"risk_rule":{"name":"a","kind":"consume","action":"observe","expression":"month_amount >= 1100"}`:    {numbers[2], numbers[3]},
			`"risk_rule":{"name":"a","action":"deny","expression":"amount > 550 && account_age > duration('0')"}`: {numbers[3]},
		} {
			result := harness.Decode[risk.TrialResult](s.Post("/v1/rule-trials", harness.Raw(`{"since":"`+since+`",`+trial+`}`)), http.StatusOK)
			var matched []string
			for _, example := range result.Examples {
				matched = append(matched, example.Number)
			}
			require.Equal(t, want, matched, trial)
			require.Equal(t, []int{3, len(want)}, []int{result.Examined, result.Matched})
		}
		require.Equal(t, before, s.Dump())
		broken := harness.Decode[risk.TrialResult](
			s.Post("/v1/rule-trials", harness.Raw(`{"risk_rule":{"name":"a","kind":"consume","action":"deny","expression":"1 / (amount - amount) > 0"}}`)),
			http.StatusOK,
		)
		require.Equal(t, []int{0, 4}, []int{broken.Matched, broken.Errors})
		require.Equal(t,
			"risk_rule.expression",
			s.Refused("invalid_request", "/v1/rule-trials", harness.Raw(`{"risk_rule":{"name":"a","action":"deny","expression":"("}}`)).Field,
		)
	})
}

func TestWaitingWithdrawalsOfABlockedOwnerStayPut(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 1000)
		inReview := s.Withdraw(seller, channel.Manual, 100).Number
		s.DecideWithdrawal(s.Withdraw(seller, channel.Manual, 100).Number, "approve", "")
		s.DecideWithdrawal(s.Withdraw(s.FundedAccount("other", 1000), channel.Manual, 300).Number, "approve", "")
		s.AddListEntry(risk.Block, risk.ByOwner, "seller")

		s.As("shop", auth.Finance).Refused("blocked", "/v1/withdrawals/"+inReview+"/approve", nil)
		require.EqualValues(t, 300, harness.Create[payment.PaymentList](s, "/v1/payment-lists", payment.PaymentListRequest{Reference: "a"}).TotalAmount)
	})
}
