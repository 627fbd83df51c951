package rebate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

func TestPayoutAmountMustBeExpectedOrExplained(t *testing.T) {
	for _, c := range []struct {
		amount, expected money.Fen
		seen             *money.Fen
		reason, code     string
	}{
		{900, 900, nil, "", ""},
		{0, 0, nil, "", ""},
		{0, 900, nil, "", "amount_changed"},
		{0, 900, nil, "处罚", "amount_changed"},
		{0, 900, new(money.Fen(900)), " ", "amount_changed"},
		{0, 900, new(money.Fen(800)), "处罚", "amount_changed"},
		{0, 900, new(money.Fen(900)), "处罚", ""},
		{50, 0, nil, "补发", "amount_changed"},
		{50, 0, new(money.Fen(0)), "补发", ""},
		{0, -300, new(money.Fen(-300)), "下月扣回", ""},
	} {
		r := NetworkPayoutRequest{Amount: c.amount, Expected: c.seen, Reason: c.reason}
		require.Equal(t, c.code, fault.Code(r.checkAmount(c.expected)), "%+v", c)
	}
}

func TestOrderIsTooEarlyUntilItsRuleLetsItIn(t *testing.T) {
	order := func(month string, rule int64, tooEarly bool) *SubOrder {
		return &SubOrder{Month: month, Terms: Terms{RuleVersion: rule}, BeforeSettledFrom: tooEarly}
	}
	for name, c := range map[string]struct {
		now, stored *SubOrder
		from        string
		want        bool
	}{
		"not settled":              {order("", 1, false), &SubOrder{}, "2026-01", false},
		"in the month":             {order("2026-01", 1, false), &SubOrder{}, "2026-01", false},
		"before it":                {order("2025-12", 1, false), &SubOrder{}, "2026-01", true},
		"known, and just settled":  {order("2025-12", 1, false), order("", 1, false), "2026-01", true},
		"no rule":                  {order("2025-12", 0, false), &SubOrder{}, "", false},
		"a rule at last":           {order("2025-12", 1, false), order("2025-12", 0, false), "2026-01", true},
		"its promoter's own rule":  {order("2025-12", 2, false), order("2025-12", 1, false), "2026-01", true},
		"let in before":            {order("2025-12", 1, false), order("2025-12", 1, false), "2026-01", false},
		"still too early":          {order("2025-12", 1, true), order("2025-12", 1, true), "2026-01", true},
		"the month has moved back": {order("2025-12", 1, true), order("2025-12", 1, true), "2025-12", false},
	} {
		require.Equal(t, c.want, c.now.settledTooEarly(c.stored, c.from), name)
	}
}

func TestClaimIsDoubtedIfTheFirstReportMayBeNetOfIt(t *testing.T) {
	reported := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	claim := func(amount money.Fen, after time.Duration) storedClaim {
		return storedClaim{ClaimRow: network.ClaimRow{Upheld: true, Amount: amount}, UpheldAt: reported.Add(after)}
	}
	for name, c := range map[string]struct {
		highest, present money.Fen
		claims           []storedClaim
		want             money.Fen
	}{
		"older":                {700, 700, []storedClaim{claim(300, -time.Hour)}, 300},
		"as old":               {700, 700, []storedClaim{claim(300, 0)}, 300},
		"newer":                {700, 700, []storedClaim{claim(300, time.Second)}, 0},
		"one of each":          {700, 700, []storedClaim{claim(300, 0), claim(100, time.Hour)}, 300},
		"more than is left":    {200, 200, []storedClaim{claim(800, 0)}, 200},
		"the row fell by it":   {1000, 700, []storedClaim{claim(300, 0)}, 0},
		"the row fell by less": {1000, 900, []storedClaim{claim(300, 0)}, 200},
	} {
		o := SubOrder{Facts: network.Facts{State: network.Settled, Commission: c.present}, Highest: c.highest, FirstReportAt: reported}
		for _, claim := range c.claims {
			o.Claimed += claim.Amount
		}
		require.Equal(t, c.want, o.doubt(c.claims), name)
	}
}
