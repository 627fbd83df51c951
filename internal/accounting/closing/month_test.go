package closing

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// A day on which the ledger is empty has no lines, and can still fail a tie with the records.
func TestMonthDoesNotAgreeWithAnUnbalancedDayThatHasNoLines(t *testing.T) {
	balanced, unbalanced := seal{Figures: `{"balanced":true,"trial_balance":[]}`}, seal{Figures: `{"balanced":false,"trial_balance":[]}`}

	_, agrees, err := addUp([]seal{balanced, balanced})
	require.NoError(t, err)
	require.True(t, agrees)

	_, agrees, err = addUp([]seal{unbalanced, balanced})
	require.NoError(t, err)
	require.False(t, agrees)
}
