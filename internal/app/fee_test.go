package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// addRule adds a rule of a type such as "fee", and returns its version.
func (s *service) addRule(kind, body string) int64 {
	s.t.Helper()
	return create[rule.Header](s, "/v1/"+kind+"-rules", raw(body)).Version
}

func (s *service) setLevel(id, level string) {
	s.t.Helper()
	decode[rule.Owner](s.call(http.MethodPut, "/v1/owners/"+id, raw(`{"level":"`+level+`"}`)), http.StatusOK)
}

const onePercent = `"tiers":[{"from":0,"rate_bp":100}]`

func TestPayeeBearsTheQuotedFeeInTheSameTransaction(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 1_000_000), s.funded("seller", 0)
		version := s.addRule("fee", `{"kind":"consume","minimum":10,"tiers":[{"from":0,"rate_bp":60},{"from":100000,"rate_bp":50},{"from":500000,"rate_bp":40}]}`)

		quote := get[wallet.Quote](s, "/v1/fee-quote?kind=consume&amount=320000&owner=seller")
		paid := s.move(ledger.Consume, buyer, seller, 320000)
		require.Equal(t, ledger.Charge{Fee: 1600, FeeBasis: &ledger.FeeBasis{
			RuleVersion: version, TierFrom: 100000, RateBP: 50, Rounding: money.HalfUp, ByRate: 1600, Minimum: 10,
		}}, get[ledger.Transaction](s, transactions+"/"+paid.Number).Charge)
		require.Equal(t, wallet.Quote{Amount: 320000, Charge: paid.Charge, Net: 318400}, quote)
		require.Equal(t, []string{"consume 320000 0 320000", "fee -1600 320000 318400"}, s.statement(seller, ""))

		require.EqualValues(t, 7, s.move(ledger.Consume, buyer, seller, 7).Fee, "never more than the amount")
		require.Zero(t, s.move(ledger.Transfer, buyer, seller, 5000).Fee)
		create[wallet.HoldStep](s, s.hold(buyer, 5000)+"/capture", capturing(seller, 0))
		s.has(s.Ledger.Platform.FeeIncome, 1637, 0)

		points := s.open("buyer", ledger.Points)
		s.move(ledger.Gift, "", points, 5000)
		require.Zero(t, s.move(ledger.Consume, points, s.open("seller", ledger.Points), 5000).Fee)
	})
}

func TestPartialRefundsReturnExactlyTheFeeThatWasCharged(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		buyer, seller := s.funded("buyer", 1000), s.funded("seller", 0)
		s.addRule("fee", `{"kind":"consume",`+onePercent+`}`)
		paid := s.move(ledger.Consume, buyer, seller, 1000)
		s.addRule("fee", `{"kind":"consume","replaces":1,"kept_on_refund":true,"tiers":[{"from":0,"rate_bp":500}]}`)

		require.Equal(t, []money.Fen{3, 3, 4}, []money.Fen{s.refund(paid.Number, 333).Fee, s.refund(paid.Number, 333).Fee, s.refund(paid.Number, 334).Fee})
		s.has(seller, 0, 0)
		s.has(s.Ledger.Platform.FeeIncome, 0, 0)

		kept := s.move(ledger.Consume, buyer, seller, 1000)
		s.refused("insufficient_funds", refundsOf(kept.Number), refunding(1000))
		require.Zero(t, s.refund(kept.Number, 400).Fee)
		require.EqualValues(t, 50, create[ledger.Transaction](s, reversalsOf(kept.Number), reversing()).Fee)
		s.has(buyer, 1000, 0)
	})
}

func TestRulesThatTieAreRefusedAndOthersTakeTurns(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		other, buyer, seller := s.sibling(), s.funded("buyer", 1_000_000), s.funded("seller", 0)
		feeNow := func() money.Fen { return other.move(ledger.Consume, buyer, seller, 10000).Fee }
		at := func(d time.Duration) string { return `"` + epoch.Add(d).Format(time.RFC3339) + `"` }
		require.Zero(t, feeNow())

		require.Equal(t, map[int]int{201: 1, 422: 3}, race(4, func(int) response { return s.post("/v1/fee-rules", raw(`{"kind":"consume",`+onePercent+`}`)) }))
		require.Equal(t, "fee-rule/1", s.refused("rule_tie", "/v1/fee-rules", raw(`{"kind":"consume","starts_at":`+at(time.Hour)+`,`+onePercent+`}`)).Rule)
		require.EqualValues(t, 100, feeNow(), "at once, on another instance")

		s.addRule("fee", `{"kind":"consume","replaces":1,"starts_at":`+at(time.Hour)+`,"ends_at":`+at(2*time.Hour)+`,"tiers":[{"from":0,"rate_bp":200}],"remark":"大促"}`)
		s.addRule("fee", `{"kind":"consume","level":"vip","starts_at":`+at(3*time.Hour)+`,"tiers":[{"from":0,"rate_bp":30}]}`)
		require.Len(t, items[fee.FeeRule](s, "/v1/fee-rules?in_force=true"), 1)
		for _, want := range []money.Fen{100, 200, 100, 100} {
			require.Equal(t, want, feeNow())
			s.clock.Advance(time.Hour)
		}
		s.setLevel("seller", "vip")
		require.EqualValues(t, 30, feeNow())
		require.Equal(t, http.StatusOK, s.post("/v1/fee-rules/3/end", nil).status)
		require.EqualValues(t, 100, feeNow())

		change := items[audit.Record](s, "/v1/audit-log?subject=fee-rule/2")[0]
		require.Equal(t, "大促", change.Reason)
		require.Contains(t, string(change.Before), `"rate_bp":100`)
		require.Contains(t, string(change.After), `"rate_bp":200`)
		require.Len(t, items[audit.Record](s, "/v1/audit-log?subject=fee-rule/3"), 2)
		require.Len(t, items[audit.Record](s, "/v1/audit-log?subject=seller"), 1)
		require.Empty(t, items[fee.FeeRule](s.as("other"), "/v1/fee-rules"))
	})
}

func TestMistakenRulesAreNamed(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		for _, c := range []struct{ kind, field, body string }{
			{"fee", "tiers[0].from", `{"kind":"consume","tiers":[{"from":1,"rate_bp":1}]}`},
			{"fee", "tiers[1].from", `{"kind":"consume","tiers":[{"from":0,"rate_bp":1},{"from":0,"rate_bp":2}]}`},
			{"fee", "tiers[0].rate_bp", `{"kind":"consume","tiers":[{"from":0,"rate_bp":0.6}]}`},
			{"fee", "minimum", `{"kind":"consume","minimum":2,"maximum":1,` + onePercent + `}`},
			{"fee", "channel", `{"kind":"consume","channel":"wechat",` + onePercent + `}`},
			{"fee", "ends_at", `{"kind":"consume","ends_at":"2020-01-01T00:00:00Z",` + onePercent + `}`},
			{"limit", "max_amount", `{"kind":"consume","window":"day"}`},
			{"limit", "min_amount", `{"kind":"consume","window":"day","min_amount":1,"max_amount":2}`},
			{"risk", "action", `{"name":"a","action":"review","expression":"true"}`},
			{"risk", "expression", `{"name":"a","action":"deny","expression":"amont > 1"}`},
			{"risk", "expression", `{"name":"a","action":"deny","expression":"amount > 1.5"}`},
			{"risk", "expression", `{"name":"a","action":"deny","expression":"amount + 1"}`},
			{"risk", "expression", `{"name":"a","action":"deny","expression":"account_age < duration('3 days')"}`},
			{"risk", "expression", `{"name":"a","action":"deny","expression":"metadata.all(a, metadata.all(b, metadata.all(c, a + b != c)))"}`},
		} {
			require.Equal(t, c.field, s.refused("invalid_request", "/v1/"+c.kind+"-rules", raw(c.body)).Field, c.body)
		}
		s.refused("unknown_rule", "/v1/fee-rules", raw(`{"kind":"consume","replaces":9,`+onePercent+`}`))
	})
}

func TestPaymentKeepsTheFeeOfItsCreationThroughItsRefunds(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		s.addRule("fee", `{"kind":"recharge","channel":"wechat",`+onePercent+`}`)
		number := s.startPayment(buyer, channel.WeChat, 1000)
		s.addRule("fee", `{"kind":"recharge","channel":"wechat","replaces":1,"tiers":[{"from":0,"rate_bp":900}]}`)
		s.pay(number, sandbox.Paying{})
		s.has(buyer, 990, 0)

		failing := s.heldRefund(s.payment(number))
		s.has(buyer, 594, 396)
		s.advance(time.Minute)
		require.EqualValues(t, 5, s.refundPayment(number, 555).Fee)
		s.resolveRefund(failing, sandbox.RefundEnding{Status: sandbox.Failed})
		s.advance(time.Minute)
		require.EqualValues(t, 5, s.refundPayment(number, 445).Fee)
		s.advance(time.Minute)
		s.has(buyer, 0, 0)
		s.has(s.Ledger.Platform.FeeIncome, 0, 0)
	})
}

func TestWithdrawerBearsTheFeeOnlyIfItSucceeds(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 10000)
		s.addRule("fee", `{"kind":"withdrawal","fixed":100,`+onePercent+`}`)
		w := s.withdraw(seller, channel.Alipay, 5000)
		theirs, err := s.Sandbox.Transfer(t.Context(), w.Number)
		require.NoError(t, err)
		require.Equal(t, []money.Fen{150, 4850}, []money.Fen{w.Fee, theirs.Amount})
		require.Equal(t, []string{"withdrawal -4850 10000 5150", "fee -150 5150 5000"}, s.statement(seller, "direction=out"))

		require.Equal(t, payment.Failed, s.resolveTransfer(s.withdraw(seller, channel.WeChat, 5000).Number, sandbox.TransferEnding{Status: sandbox.Failed}))
		s.refused("below_minimum", withdrawals, withdrawing(seller, channel.Manual, 100))
		s.has(seller, 5000, 0)
		s.has(s.Ledger.Platform.FeeIncome, 150, 0)
	})
}
