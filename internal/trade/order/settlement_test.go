package order

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPeriodsFollowBeijingTime(t *testing.T) {
	mondayInBeijing := time.Date(2026, 5, 31, 16, 0, 0, 0, time.UTC)
	sundayInBeijing := mondayInBeijing.Add(-time.Second)
	for period, want := range map[Period][2]string{
		Daily:   {"2026-05-31", "2026-06-01"},
		Weekly:  {"2026W22", "2026W23"},
		Monthly: {"2026-05", "2026-06"},
	} {
		assert.Equal(t, want, [2]string{period.Of(sundayInBeijing), period.Of(mondayInBeijing)})
	}
}

func TestLeadersShareATransactionWhileTheyFit(t *testing.T) {
	got := groupBacklogs([]backlog{{1, 990}, {2, 990}, {3, 1}, {4, 5000}, {5, 1}})
	assert.Equal(t, [][]backlog{{{1, 990}, {2, 990}}, {{3, 1}}, {{4, 5000}}, {{5, 1}}}, got)
}
