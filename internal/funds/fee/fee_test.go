package fee_test

import (
	"math/big"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

func TestTierAppliesToTheWholeAmount(t *testing.T) {
	r := fee.FeeRule{Kind: ledger.Consume, Minimum: 10, Tiers: []fee.Tier{{From: 0, RateBP: 60}, {From: 1000_00, RateBP: 50}, {From: 5000_00, RateBP: 40}}}
	require.NoError(t, r.Check())
	for amount, want := range map[money.Fen]money.Fen{3200_00: 16_00, 50_00: 30, 5_00: 10, 7: 7, 999_99: 6_00, 1000_00: 5_00, 5000_00: 20_00, 32_50: 20} {
		require.Equal(t, want, r.Charge(amount).Fee, amount)
	}
}

func anyAmount(random *rand.Rand) money.Fen {
	return 1 + money.Fen(random.Int64N(int64(money.Max))>>random.IntN(53))
}

func anyRule(t *testing.T, random *rand.Rand) fee.FeeRule {
	r := fee.FeeRule{Kind: ledger.Consume, Rounding: []money.Rounding{money.HalfUp, money.Down, money.Up}[random.IntN(3)]}
	for from := money.Fen(0); len(r.Tiers) < 5 && from < money.Max; from += anyAmount(random) {
		r.Tiers = append(r.Tiers, fee.Tier{From: from, RateBP: money.Rate(random.IntN(10001) >> random.IntN(8))})
	}
	r.Fixed = money.Fen(random.IntN(2) * random.IntN(500))
	r.Minimum = money.Fen(random.IntN(2) * random.IntN(500))
	r.Maximum = money.Fen(random.IntN(2)) * (r.Minimum + anyAmount(random)/2)
	require.NoError(t, r.Check())
	return r
}

// slowFee is the rule as the manual words it, in numbers of any size.
func slowFee(r fee.FeeRule, amount money.Fen) money.Fen {
	var rate money.Rate
	for _, tier := range r.Tiers {
		if amount >= tier.From {
			rate = tier.RateBP
		}
	}
	n := new(big.Int).Mul(big.NewInt(int64(amount)), big.NewInt(int64(rate)))
	n.Add(n, big.NewInt(map[money.Rounding]int64{money.HalfUp: 5000, money.Down: 0, money.Up: 9999}[r.Rounding]))
	want := money.Fen(n.Div(n, big.NewInt(10000)).Int64()) + r.Fixed
	if want < r.Minimum {
		want = r.Minimum
	}
	if r.Maximum > 0 && want > r.Maximum {
		want = r.Maximum
	}
	return min(want, amount)
}

func TestFeeAgreesWithPlainArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 3000 {
		r := anyRule(t, random)
		edge := r.Tiers[random.IntN(len(r.Tiers))].From
		for _, amount := range []money.Fen{anyAmount(random), max(edge-1, 1), max(edge, 1), money.Max} {
			require.Equal(t, slowFee(r, amount), r.Charge(amount).Fee, "%d under %+v", amount, r)
		}
	}
}

func TestRefundsReturnExactlyTheFeeEvenIfSomeFail(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 3000 {
		r, amount := anyRule(t, random), anyAmount(random)
		original := ledger.Transaction{Amount: amount, Charge: r.Charge(amount)}
		type refund struct{ amount, fee money.Fen }
		var live []refund
		for original.Refundable() > 0 {
			step := 1 + money.Fen(random.Int64N(int64(original.Refundable())))
			back := fee.Returned(original, step)
			if back < 0 || back > step { // package require is too slow for this loop
				t.Fatalf("a refund of %d returns a fee of %d", step, back)
			}
			live = append(live, refund{step, back})
			original.Refunded += step
			original.FeeRefunded += back
			if original.FeeRefunded > original.Fee {
				t.Fatalf("%d of a fee of %d has come back", original.FeeRefunded, original.Fee)
			}

			if random.IntN(5) == 0 { // the oldest fails, after later ones were worked out
				original.Refunded -= live[0].amount
				original.FeeRefunded -= live[0].fee
				live = live[1:]
			}
		}
		require.Equal(t, original.Fee, original.FeeRefunded)
	}
}

func TestMostSpecificRuleInForceWins(t *testing.T) {
	now := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	scoped := func(version int64, merchant, level string, via channel.Name) fee.FeeRule {
		return fee.FeeRule{Header: rule.Header{Version: version}, Kind: ledger.Recharge, Merchant: merchant, Level: level, Channel: via, Tiers: []fee.Tier{{}}, Rounding: money.Down}
	}
	ended := scoped(6, "shop", "vip", "wechat")
	ended.EndsAt = now
	schedule := fee.NewSchedule([]fee.FeeRule{
		scoped(1, "", "", ""), scoped(2, "", "", "wechat"), scoped(3, "", "vip", ""), scoped(4, "", "gold", "wechat"), scoped(5, "shop", "", ""), ended,
	})
	for c, want := range map[fee.Case]int64{
		{Channel: "alipay"}: 1, {Channel: "wechat"}: 2, {Level: "vip", Channel: "wechat"}: 3, {Level: "gold", Channel: "wechat"}: 4, {Level: "gold"}: 1,
		{Bearer: "shop", Level: "gold", Channel: "wechat"}: 5, {Bearer: "shop", Level: "vip", Channel: "wechat"}: 5,
	} {
		c.Kind = ledger.Recharge
		require.Equal(t, want, schedule.Charge(c, 100, now).FeeBasis.RuleVersion, c)
	}
	require.Zero(t, schedule.Charge(fee.Case{Kind: ledger.Consume}, 100, now))
}
