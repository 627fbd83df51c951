package rebate

import (
	"testing"

	"github.com/stretchr/testify/require"
)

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
