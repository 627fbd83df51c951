package wallets_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestPayeeBearsTheQuotedFeeInTheSameTransaction(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1_000_000)
		seller := s.FundedAccount("seller", 0)
		version := s.AddRule(
			"fee",
			`{"kind":"consume","minimum":10,"tiers":[{"from":0,"rate_bp":60},{"from":100000,"rate_bp":50},{"from":500000,"rate_bp":40}]}`,
		)

		quote := harness.Get[wallet.Quote](s, "/v1/fee-quote?kind=consume&amount=320000&owner=seller")
		paid := s.Transact(ledger.Consume, buyer, seller, 320000)
		require.Equal(t, ledger.Charge{Fee: 1600, FeeBasis: &ledger.FeeBasis{
			RuleVersion: version, TierFrom: 100000, RateBP: 50, Rounding: money.HalfUp, ByRate: 1600, Minimum: 10,
		}}, harness.Get[ledger.Transaction](s, "/v1/transactions/"+paid.Number).Charge)
		require.Equal(t, wallet.Quote{Amount: 320000, Charge: paid.Charge, Net: 318400}, quote)
		require.Equal(t, []string{"consume 320000 0 320000", "fee -1600 320000 318400"}, s.Statement(seller, ""))

		require.EqualValues(t, 7, s.Transact(ledger.Consume, buyer, seller, 7).Fee, "never more than the amount")
		require.Zero(t, s.Transact(ledger.Transfer, buyer, seller, 5000).Fee)
		harness.Create[wallet.HoldStep](s, s.Hold(buyer, 5000)+"/capture", harness.CaptureRequest(seller, 0))
		s.RequireBalance(s.Ledger.Platform.FeeIncome, 1637, 0)

		points := s.OpenAccount("buyer", ledger.Points)
		s.Transact(ledger.Gift, "", points, 5000)
		require.Zero(t, s.Transact(ledger.Consume, points, s.OpenAccount("seller", ledger.Points), 5000).Fee)
	})
}

func TestPartialRefundsReturnExactlyTheFeeThatWasCharged(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		seller := s.FundedAccount("seller", 0)
		s.AddRule("fee", `{"kind":"consume",`+harness.OnePercent+`}`)
		paid := s.Transact(ledger.Consume, buyer, seller, 1000)
		s.AddRule("fee", `{"kind":"consume","replaces":1,"kept_on_refund":true,"tiers":[{"from":0,"rate_bp":500}]}`)

		require.Equal(t,
			[]money.Fen{3, 3, 4},
			[]money.Fen{s.RefundTransaction(paid.Number, 333).Fee, s.RefundTransaction(paid.Number, 333).Fee, s.RefundTransaction(paid.Number, 334).Fee},
		)
		s.RequireBalance(seller, 0, 0)
		s.RequireBalance(s.Ledger.Platform.FeeIncome, 0, 0)

		kept := s.Transact(ledger.Consume, buyer, seller, 1000)
		s.Refused("insufficient_funds", harness.RefundsPath(kept.Number), harness.RefundRequest(1000))
		require.Zero(t, s.RefundTransaction(kept.Number, 400).Fee)
		require.EqualValues(t, 50, harness.Create[ledger.Transaction](s, harness.ReversalsPath(kept.Number), harness.ReversalRequest()).Fee)
		s.RequireBalance(buyer, 1000, 0)
	})
}

func TestRulesThatTieAreRefusedAndOthersTakeTurns(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		other := s.StartSibling()
		buyer := s.FundedAccount("buyer", 1_000_000)
		seller := s.FundedAccount("seller", 0)
		feeNow := func() money.Fen { return other.Transact(ledger.Consume, buyer, seller, 10000).Fee }
		at := func(d time.Duration) string { return `"` + harness.Epoch.Add(d).Format(time.RFC3339) + `"` }
		require.Zero(t, feeNow())

		require.Equal(t, map[int]int{201: 1, 422: 3}, harness.Race(4, func(int) harness.Response {
			return s.Post("/v1/fee-rules", harness.Raw(`{"kind":"consume",`+harness.OnePercent+`}`))
		}))
		require.Equal(t,
			"fee-rule/1",
			s.Refused("rule_tie", "/v1/fee-rules", harness.Raw(`{"kind":"consume","starts_at":`+at(time.Hour)+`,`+harness.OnePercent+`}`)).Rule,
		)
		require.EqualValues(t, 100, feeNow(), "at once, on another instance")

		s.AddRule(
			"fee",
			`{"kind":"consume","replaces":1,"starts_at":`+at(time.Hour)+`,"ends_at":`+at(2*time.Hour)+`,"tiers":[{"from":0,"rate_bp":200}],"remark":"大促"}`,
		)
		s.AddRule("fee", `{"kind":"consume","level":"vip","starts_at":`+at(3*time.Hour)+`,"tiers":[{"from":0,"rate_bp":30}]}`)
		require.Len(t, harness.Items[fee.FeeRule](s, "/v1/fee-rules?in_force=true"), 1)
		for _, want := range []money.Fen{100, 200, 100, 100} {
			require.Equal(t, want, feeNow())
			s.Clock.Advance(time.Hour)
		}
		s.SetLevel("seller", "vip")
		require.EqualValues(t, 30, feeNow())
		require.Equal(t, http.StatusOK, s.Post("/v1/fee-rules/3/end", nil).Status)
		require.EqualValues(t, 100, feeNow())

		change := harness.Items[audit.Record](s, "/v1/audit-log?subject=fee-rule/2")[0]
		require.Equal(t, "大促", change.Reason.String())
		require.Contains(t, string(change.Before), `"rate_bp":100`)
		require.Contains(t, string(change.After), `"rate_bp":200`)
		require.Len(t, harness.Items[audit.Record](s, "/v1/audit-log?subject=fee-rule/3"), 2)
		require.Len(t, harness.Items[audit.Record](s, "/v1/audit-log?subject=seller"), 1)
		require.Empty(t, harness.Items[fee.FeeRule](s.As("other"), "/v1/fee-rules"))
	})
}

func TestMistakenRulesAreNamed(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		for _, c := range []struct{ kind, field, body string }{
			{"fee", "tiers[0].from", `{"kind":"consume","tiers":[{"from":1,"rate_bp":1}]}`},
			{"fee", "tiers[1].from", `{"kind":"consume","tiers":[{"from":0,"rate_bp":1},{"from":0,"rate_bp":2}]}`},
			{"fee", "tiers[0].rate_bp", `{"kind":"consume","tiers":[{"from":0,"rate_bp":0.6}]}`},
			{"fee", "minimum", `{"kind":"consume","minimum":2,"maximum":1,` + harness.OnePercent + `}`},
			{"fee", "channel", `{"kind":"consume","channel":"wechat",` + harness.OnePercent + `}`},
			{"fee", "ends_at", `{"kind":"consume","ends_at":"2020-01-01T00:00:00Z",` + harness.OnePercent + `}`},
			{"limit", "max_amount", `{"kind":"consume","window":"day"}`},
			{"limit", "min_amount", `{"kind":"consume","window":"day","min_amount":1,"max_amount":2}`},
			{"risk", "action", `{"name":"a","action":"review","expression":"true"}`},
			{"risk", "expression", `{"name":"a","action":"deny","expression":"amont > 1"}`},
			{"risk", "expression", `{"name":"a","action":"deny","expression":"amount > 1.5"}`},
			{"risk", "expression", `{"name":"a","action":"deny","expression":"amount + 1"}`},
			{"risk", "expression", `{"name":"a","action":"deny","expression":"account_age < duration('3 days')"}`},
			{"risk", "expression", `{"name":"a","action":"deny","expression":"metadata.all(a, metadata.all(b, metadata.all(c, a + b != c)))"}`},
		} {
			require.Equal(t, c.field, s.Refused("invalid_request", "/v1/"+c.kind+"-rules", harness.Raw(c.body)).Field, c.body)
		}
		s.Refused("unknown_rule", "/v1/fee-rules", harness.Raw(`{"kind":"consume","replaces":9,`+harness.OnePercent+`}`))
	})
}

func TestPaymentKeepsTheFeeOfItsCreationThroughItsRefunds(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		s.AddRule("fee", `{"kind":"recharge","channel":"wechat",`+harness.OnePercent+`}`)
		number := s.StartPayment(buyer, channel.WeChat, 1000)
		s.AddRule("fee", `{"kind":"recharge","channel":"wechat","replaces":1,"tiers":[{"from":0,"rate_bp":900}]}`)
		s.Pay(number, sandbox.Paying{})
		s.RequireBalance(buyer, 990, 0)

		failing := s.StartHeldRefund(s.GetPayment(number))
		s.RequireBalance(buyer, 594, 396)
		s.Advance(time.Minute)
		require.EqualValues(t, 5, s.RefundPayment(number, 555).Fee)
		s.ResolveRefund(failing, sandbox.RefundEnding{Status: sandbox.Failed})
		s.Advance(time.Minute)
		require.EqualValues(t, 5, s.RefundPayment(number, 445).Fee)
		s.Advance(time.Minute)
		s.RequireBalance(buyer, 0, 0)
		s.RequireBalance(s.Ledger.Platform.FeeIncome, 0, 0)
	})
}

func TestWithdrawerBearsTheFeeOnlyIfItSucceeds(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 10000)
		s.AddRule("fee", `{"kind":"withdrawal","fixed":100,`+harness.OnePercent+`}`)
		w := s.Withdraw(seller, channel.Alipay, 5000)
		theirs, err := s.Sandbox.Transfer(t.Context(), w.Number)
		require.NoError(t, err)
		require.Equal(t, []money.Fen{150, 4850}, []money.Fen{w.Fee, theirs.Amount})
		require.Equal(t, []string{"withdrawal -4850 10000 5150", "fee -150 5150 5000"}, s.Statement(seller, "direction=out"))

		require.Equal(t, payment.Failed, s.ResolveTransfer(s.Withdraw(seller, channel.WeChat, 5000).Number, sandbox.TransferEnding{Status: sandbox.Failed}))
		s.Refused("below_minimum", "/v1/withdrawals", harness.WithdrawalRequest(seller, channel.Manual, 100))
		s.RequireBalance(seller, 5000, 0)
		s.RequireBalance(s.Ledger.Platform.FeeIncome, 150, 0)
	})
}
