package closing

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// A day on which the ledger is empty has no lines, and can still fail a tie with the records.
func TestMonthDoesNotAgreeWithAnUnbalancedDayThatHasNoLines(t *testing.T) {
	balanced := seal{Figures: `{"balanced":true,"trial_balance":[]}`}
	unbalanced := seal{Figures: `{"balanced":false,"trial_balance":[]}`}

	_, agrees, err := addUp([]seal{balanced, balanced})
	require.NoError(t, err)
	require.True(t, agrees)

	_, agrees, err = addUp([]seal{unbalanced, balanced})
	require.NoError(t, err)
	require.False(t, agrees)
}

func TestLeadersAccountsMustAddUpToTheirLine(t *testing.T) {
	lines := []TrialLine{yuanLine("leaders", 1000, 1000, 700, 700)}
	paid := AccountMonth{TrialLine: yuanLine("leader:A", 1000, 1000, 0, 0)}
	for _, row := range []struct {
		name    string
		earning TrialLine
		agrees  bool
	}{
		{"one leader was paid 10.00 and another earned 7.00", yuanLine("leader:B", 0, 0, 700, 700), true},
		{"the ledger has another closing balance", yuanLine("leader:B", 0, 0, 700, 800), false},
		{"the accounts have more than the daily closes", yuanLine("leader:B", 0, 0, 800, 800), false},
	} {
		t.Run(row.name, func(t *testing.T) {
			require.Equal(t, row.agrees, accountsAgree([]AccountMonth{paid, {TrialLine: row.earning}}, lines))
		})
	}
}
